"""The peer for answers: logistic regression, with rows chosen by CLUE (Prabhu et al. 2021)."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ..datasets import Task
from .unadapted import standardiser

_COMPONENTS = 200
# scikit-learn's C, for rows whose squared length is about 1.
_STRENGTH = 30
# The answers together count as this share of the source.
_SHARE_OF_SOURCE = 0.25


def clue_rounds(task: Task, per_round: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The predictions and the rows asked so far, before any answer and after each round.

    CLUE clusters the target with rows weighted by their entropy, and asks about those nearest the centres.
    """
    task = task.prepared(standardiser(task.X).fit(task.X).transform)
    rows = StandardScaler().fit_transform(np.vstack([task.X, task.X_target]))
    rows = PCA(min(_COMPONENTS, *rows.shape), random_state=0).fit_transform(rows) / np.sqrt(rows.shape[1])
    source, target = np.split(rows, [len(task.y)])
    asked: list[int] = []
    while True:
        weight = max(_SHARE_OF_SOURCE * len(source) / max(len(asked), 1), 1)
        weights = _STRENGTH * np.repeat([1, weight], [len(source), len(asked)])
        model = LogisticRegression(max_iter=1000)
        model.fit(np.vstack([source, target[asked]]), np.append(task.y, task.y_target[asked]), weights)
        yield model.predict(target), np.array(asked, int)
        entropies = entr(model.predict_proba(target)).sum(1) + 1e-9
        distances = KMeans(per_round, n_init=1, random_state=0).fit_transform(target, sample_weight=entropies)
        for from_centre in distances.T:
            from_centre[asked] = np.inf
            asked.append(int(from_centre.argmin()))

"""Plain classifiers, built differently from the model that is being judged, and what they say."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import add_to_diagonal, gram, matmul, solver
from ..core.blocks import sample_rows
from ..core.kernels import Kernel, Nystrom
from ..core.rows import unit_rows
from ..methods.base import softmax
from .anchors import balancing_weights
from .neighbours import mutual_graph, smoothed
from .viewpoints import Viewpoint
from .views import Scaled

_LANDMARKS, _RIDGE = (256, 2048), 0.1
_ROUNDS, _PULL = 8, 0.9


class Testimony(NamedTuple):
    """Class probabilities for each source row, from a fit that left it out, and for each target row.

    The distances are those from the nearest source rows: each source row's, and the target's mean.
    """

    source: np.ndarray
    target: np.ndarray
    source_distance: np.ndarray
    target_distance: float


def hear(view: Viewpoint, labels: np.ndarray) -> Testimony:
    """The mean of a kernel classifier and a vote of neighbours, from one viewpoint."""
    truth = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    source, target = (
        (probabilities + truth[side.neighbours].mean(axis=1)) / 2
        for probabilities, side in zip(_kernel_ridge(view, truth), (view.source, view.target), strict=True)
    )
    return Testimony(source, target, view.source.distance, float(view.target.distance.mean()))


def _kernel_ridge(view: Viewpoint, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    source, target = view.source.points, view.target.points
    landmarks = sample_rows(np.concatenate([source, target]), int(np.clip(4 * truth.shape[1], *_LANDMARKS)))
    nystrom = Nystrom(Kernel("rbf", 0.5), landmarks)
    weights = balancing_weights(truth.argmax(axis=1)).astype(np.float32)[:, None]
    features = nystrom.features(source)
    influence = solver(add_to_diagonal(gram(features * weights**0.5), _RIDGE))((features * weights).T)
    coefficients = matmul(influence, truth)
    # Ridge regression gives each row's leave-one-out score in closed form.
    leverage = np.einsum("ij,ji->i", features, influence)[:, None].clip(max=0.999)
    held_out = (matmul(features, coefficients) - leverage * truth) / (1 - leverage)

    def log_loss(sharpness: float) -> float:
        return -float(weights[:, 0] @ np.log(np.sum(softmax(sharpness * held_out) * truth, axis=1) + 1e-4))

    sharpness = min(np.geomspace(1, 60, 14).tolist(), key=log_loss)
    scores = matmul(nystrom.features(target), coefficients)
    return softmax(sharpness * held_out), softmax(sharpness * scores)


def settled_labels(views: list[Viewpoint], said: list[Testimony], prior: np.ndarray) -> list[np.ndarray]:
    """Each witness's labels, once it has let them settle into the target's clusters.

    Where the classes lie apart, witnesses that start from different guesses end with the same labels. Each
    settles in the aligned viewpoint of its own view; `views` holds those two.
    """
    graphs = [mutual_graph(Scaled(view.target.points)) for view in views]
    return [
        _settle(view.target.points, graph, (prior * each.target).argmax(axis=1), len(prior))
        for each, view, graph in zip(said, 2 * views, 2 * graphs, strict=True)
    ]


def _settle(points: np.ndarray, graph: sparse.csr_array, guess: np.ndarray, n_classes: int) -> np.ndarray:
    """K-means from a guess, with each round's labels smoothed over the neighbour graph."""
    marks = np.eye(n_classes, dtype=np.float32)
    for _ in range(_ROUNDS):
        present = np.unique(guess)
        centres = unit_rows(matmul(marks[guess].T[present], points))
        nearest = present[matmul(points, centres.T).argmax(axis=1)]
        guess, last = smoothed(marks[nearest], graph, _PULL).argmax(axis=1), guess
        if np.array_equal(guess, last):
            break
    return guess

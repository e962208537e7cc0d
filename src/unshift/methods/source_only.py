"""A baseline without adaptation: a linear model on the scaling that the source's own folds prefer."""

import numpy as np
from sklearn.base import clone

from ..core.backend import to_numpy
from ..core.blocks import sample_indices, take_rows
from ..core.progress import track
from .base import Classifier, Estimator, Regressor
from .domains import Domains
from .linear import LogisticClassifier, RidgeRegressor

_FOLDS, _MOST_ROWS = 3, 3000


class _SourceOnly(Estimator):
    """`model_` is the best of `_candidates`, refitted on the source, and `loss_` its held-out loss a row."""

    def _reads_tables(self) -> bool:
        return True

    def _candidates(self) -> list:
        raise NotImplementedError

    def _loss(self, predicted: np.ndarray, y: np.ndarray) -> float:
        raise NotImplementedError

    def _fit(self, domains: Domains) -> None:
        classes = domains.y if isinstance(self, Classifier) else None
        kept = sample_indices(len(domains.y), _MOST_ROWS, classes)
        X, y = to_numpy(take_rows(domains.source, kept)), domains.y[kept]
        # Dealing the rows out in the order of their labels gives every fold its share of each.
        order = np.lexsort((np.random.default_rng(0).random(len(y)), y.reshape(len(y), -1)[:, 0]))
        folds = [np.argsort(order) % _FOLDS == fold for fold in range(min(_FOLDS, len(y)))]
        folds = [fold for fold in folds if len(np.unique(y[~fold])) > 1]
        candidates = self._candidates()
        losses = [
            sum(self._loss(clone(model).fit(X[~fold], y[~fold]).predict(X[fold]), y[fold]) for fold in folds)
            for model in track(candidates, "Fitting without adaptation")
        ]
        self.loss_ = min(losses) / max(sum(int(fold.sum()) for fold in folds), 1)
        self.model_ = candidates[np.argmin(losses)].fit(domains.source, domains.y)
        self.steps_ = self.model_.steps_


class SourceOnlyClassifier(Classifier, _SourceOnly):
    """Logistic regression that ignores the target."""

    def _candidates(self) -> list:
        return [LogisticClassifier(10, "unit"), LogisticClassifier(0.01), LogisticClassifier(1)]

    def _loss(self, predicted: np.ndarray, y: np.ndarray) -> float:
        return float(np.sum(predicted != y))


class SourceOnlyRegressor(Regressor, _SourceOnly):
    """Ridge regression that ignores the target."""

    def _candidates(self) -> list:
        return [
            RidgeRegressor(alpha, scaling) for scaling in ("standard", "shared") for alpha in (1, 30, 1000)
        ]

    def _loss(self, predicted: np.ndarray, y: np.ndarray) -> float:
        return float(np.sum((predicted - y) ** 2))

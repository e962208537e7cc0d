"""The anchors: logistic regressions that treat all classes alike and know how often they are right."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..core.backend import Array, like
from ..methods.base import softmax
from .views import Frame, Scaled, Viewed

_C, _STEPS = 10, 40
# A small source is held out a quarter at a time. Of a larger one, a single part of this size is enough.
_FOLDS, _HELD_OUT_ROWS = 4, 600
# The intercept's own feature: about as large as unit rows are along their main directions.
_INTERCEPT = 0.3


class Anchor(NamedTuple):
    frame: Frame
    coef: np.ndarray  # (width, n_classes)
    intercept: np.ndarray
    sharpness: float  # the factor that calibrates the scores on held-out source rows

    def scores(self, rows: Array, frame: Frame | None = None) -> Array:
        return (frame or self.frame).scale(rows).times(self.coef) + like(self.intercept, rows)


def balancing_weights(labels: np.ndarray) -> np.ndarray:
    """Row weights that average 1 and give each class the same total."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.mean()


def balanced_accuracy(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.average(scores.argmax(1) == labels, weights=balancing_weights(labels)))


def held_out_folds(labels: np.ndarray) -> np.ndarray:
    """Which rows each fold holds out, (n_rows, n_folds). Every class keeps a row to learn from."""
    n_rows = len(labels)
    turns = np.argsort(np.lexsort((np.random.default_rng(0).random(n_rows), labels)))
    period = max(_FOLDS, n_rows // _HELD_OUT_ROWS)
    folds = (turns % period)[:, None] == np.arange(_FOLDS if period == _FOLDS else 1)
    return folds & (np.bincount(labels)[labels] > 1)[:, None]


def logistic_loss(
    flat: np.ndarray, rows: Scaled, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The summed losses of one model per column of `weights`, and the gradient. One product serves all."""
    coef, everyone = flat.reshape(rows.stored.shape[1] + 1, -1), np.arange(len(labels))
    logs, penalty = _log_probabilities(coef, rows, weights.shape[1]), 1 / (_C * len(labels))
    errors = np.exp(logs)
    errors[everyone, :, labels] -= 1
    errors = (errors * weights[:, :, None]).reshape(len(labels), -1)
    loss = penalty / 2 * np.sum(coef[:-1] ** 2) - np.sum(weights * logs[everyone, :, labels])
    gradient = np.vstack([rows.combined(errors) + penalty * coef[:-1], _INTERCEPT * errors.sum(0)])
    return float(loss), gradient.ravel()


def _log_probabilities(coef: np.ndarray, rows: Scaled, n_models: int) -> np.ndarray:
    scores = rows.times(coef[:-1]) + like(_INTERCEPT * coef[-1], rows.stored)
    return log_softmax(scores.reshape(len(scores), n_models, -1), axis=2)


def fit_anchor(viewed: Viewed, labels: np.ndarray, folds: np.ndarray) -> tuple[Anchor, float]:
    """The mean of the folds' models, and their balanced accuracy on the rows that they held out."""
    frame, n_folds, n_classes = viewed.pooled_frame(), folds.shape[1], labels.max() + 1
    rows = frame.scale(viewed.source).compact()
    weights = np.zeros(folds.shape, rows.stored.dtype)
    for column, kept in enumerate(~folds.T):
        weights[kept, column] = balancing_weights(labels[kept]) / kept.sum()
    start = np.zeros((rows.stored.shape[1] + 1) * n_folds * n_classes)
    options = {"maxiter": _STEPS, "ftol": 1e-4, "maxcor": 5}
    found = minimize(logistic_loss, start, (rows, labels, weights), "L-BFGS-B", jac=True, options=options)
    coef = found.x.reshape(-1, n_folds * n_classes)
    held_out, fold = np.nonzero(folds)
    sharpness, accuracy = calibrate(_log_probabilities(coef, rows, n_folds)[held_out, fold], labels[held_out])
    mean = coef.reshape(-1, n_folds, n_classes).mean(1).astype(np.float32)
    return Anchor(frame, mean[:-1], _INTERCEPT * mean[-1], sharpness), accuracy


def calibrate(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The factor that makes held-out scores the best probabilities, and their balanced accuracy."""
    if not len(labels):  # every class has a single row
        return 1.0, 1 / scores.shape[1]
    factors, weights = np.geomspace(0.5, 8, 13), balancing_weights(labels)
    # The floor under each probability keeps one wrong label from deciding.
    fits = [weights @ np.log(softmax(f * scores)[np.arange(len(labels)), labels] + 1e-3) for f in factors]
    return float(factors[np.argmax(fits)]), balanced_accuracy(scores, labels)


def merits(accuracies: list[float]) -> np.ndarray:
    """1 for a voter within 2 points of the best on the source, falling by a factor of e every 5 more."""
    return np.exp(-np.maximum(max(accuracies) - np.array(accuracies) - 0.02, 0) / 0.05)

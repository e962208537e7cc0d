"""Logistic regressions that treat all classes alike and know how often they are right."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..core.backend import like
from ..core.probabilities import balanced_accuracy, balancing_weights
from ..core.scaling import Scaled, Scaler
from ..methods.views import Viewed
from ..steps import Shift, Step, UnitLinear, chain
from . import constants
from .held_out import calibrate


class LinearModel(NamedTuple):
    scaler: Scaler
    coef: np.ndarray  # (width, n_classes)
    intercept: np.ndarray
    sharpness: float  # the factor that calibrates the scores on held-out source rows
    accuracy: float  # balanced, on those rows

    def scores(self) -> Step:
        return chain(UnitLinear(self.coef, *self.scaler), Shift(self.intercept))

    def after_correction(self, source: Scaler, target: Scaler) -> "LinearModel":
        """The model for target rows that are first given the source's mean and spread."""
        return self._replace(scaler=self.scaler.after_correction(source, target))


def logistic_loss(
    flat: np.ndarray, rows: Scaled, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The summed losses of one model per column of `weights`, and the gradient. One product serves all."""
    coef = flat.reshape(rows.stored.shape[1] + 1, -1)
    logs = _log_probabilities(coef, rows, weights.shape[1])
    penalty = 1 / (constants.LINEAR_C * len(labels))
    every_row = np.arange(len(labels))
    loss = penalty / 2 * np.sum(coef[:-1] ** 2) - np.sum(weights * logs[every_row, :, labels])

    errors = np.exp(logs)
    errors[every_row, :, labels] -= 1
    errors = (errors * weights[:, :, None]).reshape(len(labels), -1)
    by_coef = rows.combined(errors) + penalty * coef[:-1]
    by_intercept = constants.INTERCEPT_FEATURE * errors.sum(0)
    return float(loss), np.vstack([by_coef, by_intercept]).ravel()


def _log_probabilities(coef: np.ndarray, rows: Scaled, n_models: int) -> np.ndarray:
    scores = rows.times(coef[:-1]) + like(constants.INTERCEPT_FEATURE * coef[-1], rows.stored)
    return log_softmax(scores.reshape(len(scores), n_models, -1), axis=2)


def fit_linear_model(viewed: Viewed, labels: np.ndarray, folds: np.ndarray) -> LinearModel:
    """The mean of the folds' models, judged on the rows that they held out."""
    n_folds, n_classes = folds.shape[1], labels.max() + 1
    scaler = viewed.pooled_scaler()
    rows = scaler.scale(viewed.source).compact()
    weights = np.zeros(folds.shape, rows.stored.dtype)
    for column, kept in enumerate(~folds.T):
        weights[kept, column] = balancing_weights(labels[kept]) / kept.sum()
    start = np.zeros((rows.stored.shape[1] + 1) * n_folds * n_classes)
    problem = rows, labels, weights
    found = minimize(logistic_loss, start, problem, "L-BFGS-B", jac=True, options=constants.LINEAR_SOLVER)
    coef = found.x.reshape(-1, n_folds * n_classes)

    held_out, fold = np.nonzero(folds)
    scores = _log_probabilities(coef, rows, n_folds)[held_out, fold]
    mean = coef.reshape(-1, n_folds, n_classes).mean(1).astype(np.float32)
    return LinearModel(
        scaler,
        coef=mean[:-1],
        intercept=constants.INTERCEPT_FEATURE * mean[-1],
        sharpness=calibrate(scores, labels[held_out]),
        accuracy=balanced_accuracy(scores, labels[held_out]),
    )

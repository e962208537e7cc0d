"""The linear members for classes: logistic regressions, each fitted for all folds in one product."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..core.backend import Array, like, matmul, single
from ..core.blocks import sample_indices
from ..core.probabilities import balanced_accuracy, balancing_weights, normalised, softmax
from ..core.scaled import scaled_rows
from ..methods.views import Viewed
from ..steps import Shift, Softmax, Step, UnitLinear, chain
from . import constants
from .members import Correction, Member, corrected
from .source import Source


def logistic_loss(
    flat: np.ndarray, rows: Array, labels: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> tuple[float, np.ndarray]:
    """The summed losses of one model per column of `weights`, and the gradient."""
    coef = flat.reshape(rows.shape[1] + 1, -1)
    # With the classes first, sums over them run along whole rows, which is several times faster.
    scores = np.ascontiguousarray(_scores(coef, rows, weights.shape[1]).T)
    scores -= scores.max(0)
    powers = np.exp(scores)
    totals = powers.sum(0)
    of_truth = labels, slice(None), np.arange(len(labels))
    pull = penalties[:, None] * coef[:-1]
    loss = np.sum(pull * coef[:-1]) / 2 + np.sum(weights * (np.log(totals).T - scores[of_truth]))

    errors = powers * (weights.T / totals)
    errors[of_truth] -= weights
    errors = errors.T.reshape(len(labels), -1)
    by_intercept = constants.INTERCEPT_FEATURE * errors.sum(0)
    return float(loss), np.vstack([matmul(rows.T, errors) + pull, by_intercept]).ravel()


def _scores(coef: np.ndarray, rows: Array, n_models: int) -> np.ndarray:
    scores = matmul(rows, like(coef[:-1], rows)) + like(constants.INTERCEPT_FEATURE * coef[-1], rows)
    return scores.reshape(len(scores), n_models, -1)


class _Fit(NamedTuple):
    coef: np.ndarray  # (n_models, n_columns, n_classes)
    intercepts: np.ndarray  # (n_models, n_classes)
    held_out_scores: np.ndarray
    flat: np.ndarray  # as the solver holds them


def _minimised(
    rows: Array, labels: np.ndarray, weights: np.ndarray, penalties: np.ndarray, start: np.ndarray | None
) -> np.ndarray:
    """From a `start` it takes only a few steps. Many rows get theirs from a sample."""
    n_classes = labels.max() + 1
    n_drawn = max(constants.STARTING_ROWS, constants.PILOT_ROWS_A_CLASS * n_classes)
    if start is None and len(labels) > 2 * n_drawn:
        drawn = sample_indices(len(labels), n_drawn, labels)
        start = _minimised(rows[drawn], labels[drawn], weights[:, drawn], penalties, None)
    options = constants.LINEAR_SOLVER | ({} if start is None else {"maxiter": constants.REFITTING_STEPS})
    start = np.zeros((len(penalties) + 1) * len(weights) * n_classes) if start is None else start
    problem = rows, labels, like(normalised(weights).T, rows), penalties
    return minimize(logistic_loss, start, problem, "L-BFGS-B", jac=True, options=options).x


def _fit(
    source: Source, rows: Array, weights: np.ndarray, penalties: np.ndarray, start: np.ndarray | None = None
) -> _Fit:
    """One model for each row of `weights`, the folds' first."""
    n_models, n_classes = len(weights), len(source.shares)
    flat = _minimised(rows, source.labels, weights, penalties, start)
    coef = flat.reshape(-1, n_models * n_classes)
    scores = _scores(coef, rows, n_models)[source.held_out.rows, source.held_out.folds]
    by_model = coef.reshape(-1, n_models, n_classes).swapaxes(0, 1)
    return _Fit(by_model[:, :-1], constants.INTERCEPT_FEATURE * by_model[:, -1], scores, flat)


def fit_on_components(source: Source) -> Member:
    """Logistic regression on the standardised columns, at the strength with the least held-out error."""
    weights = source.weights * np.vstack([source.held_out.training, np.ones(len(source.y))])
    fits = {}
    for strength in constants.LINEAR_STRENGTHS:
        penalty = 1 / (strength * len(source.y))
        # This evens out the loss's curvature, so that a few steps reach even the faintest component.
        scales = constants.INTERCEPT_FEATURE / np.sqrt(source.subspace.variances + 4 * penalty)
        rows = single(source.points * scales)
        coef, intercepts, scores, _ = _fit(source, rows, weights, penalty * scales**2)
        fits[strength] = softmax(scores), scales[:, None] * coef[-1], intercepts[-1]
    errors = {strength: source.held_out.error(fit[0]) for strength, fit in fits.items()}
    errors[constants.USUAL_STRENGTH] *= constants.CLEARLY_LESS_ERROR
    held_out, coef, intercept = fits[min(errors, key=errors.__getitem__)]
    coef = matmul(source.subspace.directions, coef)

    def step(correction: Correction) -> Step:
        scores = source.projection(coef, corrected(source.scaler, correction))
        return chain(scores, Shift(intercept), Softmax())

    return Member("linear model", held_out, step, is_linear=True)


def _fit_on_unit_rows(source: Source, rows: Array, start: np.ndarray | None = None) -> _Fit:
    """A model for each fold, with all classes treated alike."""
    weights = np.zeros(source.held_out.training.shape)
    for fold, kept in enumerate(source.held_out.training):
        weights[fold, kept] = balancing_weights(source.labels[kept], source.weights[kept])
    penalties = np.full(rows.shape[1], 1 / (constants.UNIT_ROW_STRENGTH * len(source.y)))
    return _fit(source, rows, weights, penalties, start)


def linear_accuracy(source: Source, points: np.ndarray) -> float:
    """The held-out balanced accuracy of such a model on these unit rows."""
    scores = _fit_on_unit_rows(source, points).held_out_scores
    return balanced_accuracy(scores, source.labels[source.held_out.rows])


class UnitRowModel:
    """Logistic regression on rows of unit length in one view, with all classes treated alike.

    It is the mean of the folds' models, calibrated on the rows that they held out. On a costly source it goes
    on from an `earlier` model of the same view.
    """

    _flat: np.ndarray

    def __init__(self, source: Source, viewed: Viewed, earlier: "UnitRowModel | None" = None) -> None:
        self._source = source
        self.viewed = viewed
        self._scaler = viewed.pooled_scaler()
        rows = scaled_rows(viewed.source, self._scaler)
        start = earlier._flat if earlier is not None and source.is_costly else None
        coef, intercepts, scores, self._flat = _fit_on_unit_rows(source, rows, start)
        sharpness = source.held_out.sharpness(scores)
        self._coef = single(sharpness * coef.mean(0))
        self._intercept = sharpness * intercepts.mean(0)
        self.held_out_scores = sharpness * scores
        self.accuracy = balanced_accuracy(scores, source.labels[source.held_out.rows])

    def scores(self, correction: Correction) -> Step:
        """Under equal class shares, for rows that are already in the view."""
        scaler = corrected(self._scaler, correction, self.viewed.view.name)
        return chain(UnitLinear(self._coef, *scaler), Shift(self._intercept))

    def spread(self, scores: np.ndarray) -> float:
        """How far apart these rows' class scores lie, over the source's; 1 if the scores tell nothing."""
        chance = 1 / len(self._source.shares)
        if (self.accuracy - chance) / (1 - chance) < constants.LEAST_SKILL:
            return 1.0
        return float(scores.std(axis=1).mean() / self.held_out_scores.std(axis=1).mean())

    def member(self) -> Member:
        view = self.viewed.view
        prior = np.log(self._source.shares)

        def step(correction: Correction) -> Step:
            return chain(self._source.columns, view.read, self.scores(correction), Shift(prior), Softmax())

        held_out = softmax(self.held_out_scores + prior)
        return Member(f"linear model on {view.name}", held_out, step, is_linear=True)

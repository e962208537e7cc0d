"""The user's own estimator as a member."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from ..core.backend import Array
from ..core.probabilities import softmax
from ..core.progress import track
from ..core.rows import column_ranges
from ..methods.adapted import draw_by_weight
from ..steps import Clip, Foreign, Softmax, Step, chain
from . import constants
from .members import PLAIN, Correction, Member
from .source import Source, widened_range

NAME = "your model"


def check_own_model(estimator: Any, has_classes: bool) -> None:
    fits, kind = (is_classifier, "classifier") if has_classes else (is_regressor, "regressor")
    if estimator is not None and not (hasattr(estimator, "__sklearn_tags__") and fits(estimator)):
        raise ValueError(f"estimator must be a scikit-learn {kind} or None, but is {estimator!r}.")


def fit_own_model(estimator: Any, source: Source, y: np.ndarray, output: Step) -> Member:
    """`y` holds the rows' labels as the user gave them. `output` brings amounts to the members' scale."""
    held_out = source.held_out
    predicted = np.zeros(held_out.truth.shape)
    for fold in track(np.unique(held_out.folds), "Fitting your model"):
        step = chain(_fit(estimator, source, y, held_out.training[fold]), output)
        rows = source.whole_rows[held_out.rows[held_out.folds == fold]]
        predicted[held_out.folds == fold] = step(rows)
    fitted = _fit(estimator, source, y, np.ones(len(y), bool))
    if fitted.classes is not None:  # bare labels become as sure as they are right
        sharpness = constants.LOGITS_PER_SCORE * held_out.sharpness(constants.LOGITS_PER_SCORE * predicted)
        predicted = softmax(sharpness * predicted)
        output = Softmax(sharpness)
    return Member(NAME, predicted, lambda correction: chain(_undo(source, correction), fitted, output))


def _fit(estimator: Any, source: Source, y: np.ndarray, training: np.ndarray) -> Foreign:
    rows = np.flatnonzero(training)
    weights = source.weights[rows]
    options = {}
    if not np.allclose(weights, 1):
        if has_fit_parameter(estimator, "sample_weight"):
            options["sample_weight"] = weights
        else:
            rows = rows[draw_by_weight(weights, source.labels[rows])]
    model = clone(estimator).fit(source.whole_rows[rows], y[rows], **options)
    if hasattr(model, "predict_proba"):
        return Foreign(model, "predict_proba")
    return Foreign(model, "predict", np.unique(y) if source.has_classes else None)


def _undo(source: Source, correction: Correction) -> Step | None:
    """From the target's units to the source's. A model of sparse rows could not take the dense result."""
    if not correction or sparse.issparse(source.rows):
        return None
    near_range = Clip(*bounds(source.whole_rows, constants.COLUMN_MARGIN))
    return chain(source.in_own_units(*correction[PLAIN]), near_range)


def bounds(values: Array, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's range with a margin on both sides, which does not cross zero."""
    least, most = column_ranges(values)
    low, high = widened_range(least, most, margin)
    return np.maximum(low, np.where(least < 0, -np.inf, 0)), high

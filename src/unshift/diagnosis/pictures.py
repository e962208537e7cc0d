"""Both domains in two dimensions, before and after adaptation."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from ..core.backend import Array, double, stack
from ..core.blocks import sample_indices
from ..core.rows import moments, scale_columns, squared_lengths
from ..core.scaling import spreads
from ..core.subspaces import coordinates, principal_components
from ..methods.views import choose_views
from .findings import Picture

_ROWS = 600
# Wider rows get their directions by iteration, which is quicker.
_EXACT_SIZE = 256


def pictures(
    rows: tuple[Array, Array], batches: tuple[Any, Any], labels: np.ndarray, judge: Any, model: Any
) -> tuple[Picture, Picture | None]:
    """The standardised features, and the model's scores, each on its two leading principal directions.

    Each pair is the source's and the target's. `model` is one of unshift's, or None.
    """
    kept = sample_indices(len(labels), _ROWS, labels), sample_indices(rows[1].shape[0], _ROWS)
    sides = [
        (X[at], np.broadcast_to(numbers, X.shape[0])[at])
        for X, numbers, at in zip(rows, batches, kept, strict=True)
    ]
    both, numbers = stack([X for X, _ in sides]), np.concatenate([each for _, each in sides])

    def picture(*axes: np.ndarray) -> Picture:
        places = np.hstack([*axes, np.zeros((len(numbers), 2))])[:, :2]
        return Picture(places[: len(kept[0])], places[len(kept[0]) :], labels[kept[0]])

    before = picture(_leading(_standardised(choose_views(*rows)[-1].read(both))))
    if model is None or judge is None:
        return before, None
    scores = _results_of(model, both, numbers)
    if is_classifier(model):
        scores = np.log(scores + 1e-3 / scores.shape[1])
        scores -= scores.mean(axis=1, keepdims=True)
    # Two classes, or one output, fill only one axis; the corrected features spread the rows along the other.
    count = 1 if is_classifier(model) and len(model.classes_) == 2 else 2
    leading = _leading(scores.reshape(len(scores), -1))[:, :count]
    if leading.shape[1] == 2:
        return before, picture(leading)
    return before, picture(leading, _leading(_standardised(judge.transform(both, numbers))))


def _results_of(model: Any, rows: Array, sample_domain: np.ndarray) -> np.ndarray:
    """Amounts or probabilities; a classifier without probabilities gives 1 to the class that it predicts."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows, sample_domain=sample_domain)
    predicted = model.predict(rows, sample_domain=sample_domain)
    return predicted[:, None] == model.classes_ if is_classifier(model) else predicted


def _standardised(rows: Array) -> Array:
    return scale_columns(double(rows), 1 / spreads(moments(rows)))


def _leading(rows: Array) -> np.ndarray:
    # One wild row would take a direction for itself, so they are found without the farthest.
    rows = double(rows)
    distances = squared_lengths(rows if sparse.issparse(rows) else rows - np.median(rows, axis=0))
    subspace = principal_components(
        rows[distances <= np.quantile(distances, 0.98)], 2, exact_size=_EXACT_SIZE
    )
    return coordinates(rows, subspace)

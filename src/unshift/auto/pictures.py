"""Both domains in two dimensions, before and after adaptation."""

import numpy as np

from ..core.backend import Array, double
from ..core.blocks import sample_indices
from ..core.subspaces import coordinates, principal_components
from ..methods.base import Classifier, Predictor
from .findings import Picture
from .viewpoints import Viewpoint, Viewpoints

_ROWS = 600


def pictures(
    source: Array, labels: np.ndarray, target: Array, views: Viewpoints, model: Predictor | None
) -> tuple[Picture, Picture | None]:
    """The standardised features, and the model's scores, each on its two leading principal directions."""
    old, new = sample_indices(len(labels), _ROWS, labels), sample_indices(target.shape[0], _ROWS)

    def features(view: Viewpoint) -> np.ndarray:
        sides = (view.source, old), (view.target, new)
        return _leading(np.concatenate([side.points[i] * side.lengths[i, None] for side, i in sides]))

    def picture(*axes: np.ndarray) -> Picture:
        places = np.hstack([*axes, np.zeros((len(old) + len(new), 2))])[:, :2]
        return Picture(places[: len(old)], places[len(old) :], labels[old])

    before = picture(features(views.as_given[1]))
    if model is None:
        return before, None
    scores = np.concatenate([model._map_blocks(source[old], True), model._map_blocks(target[new], False)])
    if isinstance(model, Classifier):
        scores = np.log(scores + 1e-3 / scores.shape[1])
        scores -= scores.mean(axis=1, keepdims=True)
    # Two classes, or one output, fill only one axis; the aligned features spread the rows along the other.
    count = 1 if isinstance(model, Classifier) and len(model.classes_) == 2 else 2
    return before, picture(_leading(scores.reshape(len(scores), -1))[:, :count], features(views.aligned[1]))


def _leading(rows: np.ndarray) -> np.ndarray:
    # One wild row would take a direction for itself, so they are found without the farthest.
    rows = double(rows)
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    return coordinates(rows, principal_components(rows[distances <= np.quantile(distances, 0.98)], 2))

"""Both domains in two dimensions, before and after adaptation."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ..core.backend import Array, double
from ..core.blocks import sample_indices
from ..core.subspaces import coordinates, principal_components
from .embeddings import Embedding, Embeddings
from .findings import Picture

_ROWS = 600


def pictures(
    source: Array, labels: np.ndarray, target: Array, embeddings: Embeddings, model: Any
) -> tuple[Picture, Picture | None]:
    """The standardised features, and the model's scores, each on its two leading principal directions."""
    old, new = sample_indices(len(labels), _ROWS, labels), sample_indices(target.shape[0], _ROWS)

    def features(embedding: Embedding) -> np.ndarray:
        sides = (embedding.source, old), (embedding.target, new)
        return _leading(np.concatenate([side.points[i] * side.lengths[i, None] for side, i in sides]))

    def picture(*axes: np.ndarray) -> Picture:
        places = np.hstack([*axes, np.zeros((len(old) + len(new), 2))])[:, :2]
        return Picture(places[: len(old)], places[len(old) :], labels[old])

    before = picture(features(embeddings.as_given[1]))
    if model is None:
        return before, None
    scores = np.concatenate([results_of(model, source[old], 1), results_of(model, target[new], -1)])
    if is_classifier(model):
        scores = np.log(scores + 1e-3 / scores.shape[1])
        scores -= scores.mean(axis=1, keepdims=True)
    # Two classes, or one output, fill only one axis; the aligned features spread the rows along the other.
    count = 1 if is_classifier(model) and len(model.classes_) == 2 else 2
    return before, picture(
        _leading(scores.reshape(len(scores), -1))[:, :count], features(embeddings.aligned[1])
    )


def results_of(model: Any, rows: Array, sample_domain: int) -> np.ndarray:
    """Amounts or probabilities; a classifier without probabilities gives 1 to the class that it predicts."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows, sample_domain=sample_domain)
    predicted = model.predict(rows, sample_domain=sample_domain)
    return predicted[:, None] == model.classes_ if is_classifier(model) else predicted


def _leading(rows: np.ndarray) -> np.ndarray:
    # One wild row would take a direction for itself, so they are found without the farthest.
    rows = double(rows)
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    return coordinates(rows, principal_components(rows[distances <= np.quantile(distances, 0.98)], 2))

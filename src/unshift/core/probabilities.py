"""From scores to probabilities, and how good they are when every class counts the same."""

import numpy as np

from .backend import Array, namespace


def softmax(scores: Array) -> Array:
    xp = namespace(scores)
    powers = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


def normalised(weights: Array) -> Array:
    """Scaled to add up to 1 along the last axis."""
    return weights / namespace(weights).sum(weights, axis=-1, keepdims=True)


def balancing_weights(labels: np.ndarray, given: np.ndarray | None = None) -> np.ndarray:
    """Row weights that average 1 and give each class the same total, shared out within it as `given`."""
    weights = (1 if given is None else given) / np.bincount(labels, given)[labels]
    return weights / weights.mean()


def balanced_accuracy(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean over the classes of the share that scores highest for its own; chance without any rows."""
    if not len(labels):
        return 1 / scores.shape[1]
    return float(np.average(scores.argmax(1) == labels, weights=balancing_weights(labels)))


def fit_sharpness(scores: np.ndarray, labels: np.ndarray, candidates: np.ndarray, floor: float) -> float:
    """Temperature scaling: the factor whose softmax of these held-out scores has the least balanced log loss.

    `floor` is added to each probability, so that one wrong label cannot decide. Without rows, it gives 1.
    """
    if not len(labels):
        return 1.0
    weights = balancing_weights(labels)

    def log_loss(sharpness: float) -> float:
        of_truth = softmax(sharpness * scores)[np.arange(len(labels)), labels]
        return -float(weights @ np.log(of_truth + floor))

    return min(candidates.tolist(), key=log_loss)

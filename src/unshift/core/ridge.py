"""Leave-one-out predictions of ridge regression, which need no refitting."""

from typing import NamedTuple

import numpy as np

from .backend import gram, matmul, top_eigenpairs

# The penalties that are tried, as shares of the features' total sum of squares. Spectra need the least.
_PENALTIES = np.geomspace(1e-10, 1, 21)
# Keeps a row that decides its own prediction from being divided by zero.
_LEAST_PIVOT = 1e-9


def left_out(
    fitted: np.ndarray, y: np.ndarray, design: np.ndarray, influence: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """What each row would get from a fit without it, and without the others of its group.

    `design[i] @ influence[j]` is the weight of `y[j]` in `fitted[i]`.
    """
    groups = np.arange(len(y)) if groups is None else groups
    sizes = np.bincount(groups)[groups]
    by_group = np.argsort(groups, kind="stable")
    errors = fitted - y
    for size in np.unique(sizes):
        rows = by_group[sizes[by_group] == size].reshape(-1, size)
        leverage = design[rows] @ influence[rows].mT
        errors[rows] = np.linalg.solve((1 + _LEAST_PIVOT) * np.eye(size) - leverage, errors[rows])
    return y + errors


class Ridge(NamedTuple):
    coef: np.ndarray
    intercept: np.ndarray
    left_out: np.ndarray  # the predictions for the judged rows


def left_out_ridge(
    features: np.ndarray, y: np.ndarray, weights: np.ndarray, judged: np.ndarray, groups: np.ndarray
) -> Ridge:
    """The weighted ridge regression with the least error on the `judged` rows, left out in their `groups`."""
    feature_mean = np.average(features, axis=0, weights=weights)
    y_mean = np.average(y, axis=0, weights=weights)
    features, y = features - feature_mean, y - y_mean
    values, vectors = top_eigenpairs(gram(features * np.sqrt(weights)[:, None]), features.shape[1])
    covariances = matmul(vectors.T, matmul(features.T, weights[:, None] * y))
    rotated = matmul(features[judged], vectors)
    design = np.c_[rotated, np.ones(len(judged))]

    def fit(penalty: float) -> Ridge:
        inverse = 1 / (np.maximum(values, 0) + penalty)
        along = inverse[:, None] * covariances
        influence = design * np.append(inverse, 1 / weights.sum()) * weights[judged, None]
        predicted = left_out(matmul(rotated, along), y[judged], design, influence, groups)
        coef = matmul(vectors, along)
        return Ridge(coef, y_mean - feature_mean @ coef, predicted + y_mean)

    def error(ridge: Ridge) -> float:
        return float(weights[judged] @ np.sum((ridge.left_out - y_mean - y[judged]) ** 2, axis=1))

    return min(map(fit, max(values.sum(), 1e-9) * _PENALTIES), key=error)

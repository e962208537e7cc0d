"""Leave-one-out predictions of ridge regression, which need no refitting."""

import numpy as np

from .backend import gram, matmul, top_eigenpairs

# The penalties that are tried, as shares of the features' total sum of squares.
_PENALTIES = np.geomspace(1e-6, 1, 13)


def left_out(fitted: np.ndarray, y: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """What each row would get from a fit without it. `leverage` is its own `y`'s weight in `fitted`."""
    return y + (fitted - y) / np.maximum(1 - leverage, 1e-9)[:, None]


def left_out_ridge(features: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Coefficients, intercepts and mean squared error of the ridge with the least leave-one-out error."""
    feature_mean, y_mean = features.mean(0), y.mean(0)
    features, y = features - feature_mean, y - y_mean
    values, vectors = top_eigenpairs(gram(features), features.shape[1])
    rotated = matmul(features, vectors)
    covariances = matmul(rotated.T, y)
    squares = rotated**2
    fits = []
    for penalty in max(values.sum(), 1e-9) * _PENALTIES:
        weights = covariances / (values + penalty)[:, None]
        leverage = matmul(squares, 1 / (values + penalty)) + 1 / len(y)
        errors = left_out(matmul(rotated, weights), y, leverage) - y
        fits.append((float(np.mean(errors**2)), vectors @ weights))
    error, coef = min(fits, key=lambda fit: fit[0])
    return coef, y_mean - feature_mean @ coef, error

"""Lengths, moments and projections of rows, dense or sparse, in any units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .backend import Array, dense, double, like, matmul, namespace, to_numpy
from .blocks import reduce_rows


class Moments(NamedTuple):
    """Each column's mean and variance over `n_rows` rows, as NumPy float64."""

    n_rows: int
    mean: np.ndarray
    variance: np.ndarray


def squared_lengths(X: Array) -> Array:
    return X.multiply(X).sum(axis=1) if sparse.issparse(X) else namespace(X).einsum("ij,ij->i", X, X)


def filled_shares(X: Array) -> np.ndarray:
    """The share of each column's entries that are not zero."""
    return np.ravel((X != 0).sum(0)) / X.shape[0]


def column_ranges(X: Array) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest entry."""
    return double(np.ravel(dense(X.min(0)))), double(np.ravel(dense(X.max(0))))


def scale_rows(X: Array, factors: Array) -> Array:
    return sparse.diags_array(factors) @ X if sparse.issparse(X) else X * factors[:, None]


def scale_columns(X: Array, factors: np.ndarray | None) -> Array:
    """Each column times its factor, in the precision of `X`; `X` itself if there are none."""
    if factors is None:
        return X
    return X @ sparse.diags_array(like(factors, X)) if sparse.issparse(X) else X * like(factors, X)


def clip_columns(X: Array, low: np.ndarray, high: np.ndarray) -> Array:
    """Dense rows with each column kept within its bounds."""
    xp = namespace(X)
    return xp.minimum(xp.maximum(X, like(low, X)), like(high, X))


def unit_rows(X: Array) -> Array:
    """Each row divided by its length. A row of zeros stays one."""
    xp = namespace(X)
    with np.errstate(over="ignore"):
        squares = squared_lengths(X)
    limits = xp.finfo(X.dtype)
    if not xp.all((squares > limits.smallest_normal / limits.eps) & (squares < limits.max)):
        squares = squared_lengths(double(X))  # in extreme units, float32 cannot hold the squares
    return scale_rows(X, like(1 / xp.sqrt(xp.where(squares > 0, squares, 1)), X))


def signed_root(X: Array) -> Array:
    """The square root of each entry's size, with its sign: tames counts and heavy tails."""
    if sparse.issparse(X):
        return sparse.csr_array((signed_root(X.data), X.indices, X.indptr), shape=X.shape)
    xp = namespace(X)
    # Counts have no sign, and copying one takes most of the time.
    return xp.copysign(xp.sqrt(xp.abs(X)), X) if xp.any(X < 0) else xp.sqrt(X)


def project(X: Array, mean: Array, directions: Array) -> Array:
    """(X − mean) @ directions, in the precision of `X`. Sparse rows are never made dense."""
    mean, directions = like(mean, X), like(directions, X)
    if sparse.issparse(X):
        return matmul(X, directions) - matmul(mean[None, :], directions)
    return matmul(X - mean, directions)


def _block_moments(X: Array) -> Moments:
    n_rows, width = X.shape
    if sparse.issparse(X):
        mean = np.bincount(X.indices, X.data, width) / n_rows
        stored = np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, width)
        zeros = n_rows - np.bincount(X.indices, minlength=width)
        return Moments(n_rows, mean, (stored + zeros * mean**2) / n_rows)
    # Measuring from the first row keeps a large offset from swamping the spread, and a constant column exact.
    xp, gaps = namespace(X), double(X - X[0])
    mean = xp.mean(gaps, axis=0)
    variance = xp.clip(squared_lengths(gaps.T) / n_rows - mean**2, 0, None)
    return Moments(n_rows, to_numpy(mean) + to_numpy(X[0]), to_numpy(variance))


def pool_moments(a: Moments, b: Moments) -> Moments:
    """The moments of two sets of rows taken together."""
    share, gap = b.n_rows / (a.n_rows + b.n_rows), b.mean - a.mean
    variance = (1 - share) * a.variance + share * b.variance + share * (1 - share) * gap**2
    return Moments(a.n_rows + b.n_rows, a.mean + share * gap, variance)


def moments(X: Array, prepare: Callable[[Array], Array] = lambda rows: rows) -> Moments:
    """The columns' means and variances over every row of `prepare(X)`, in one pass."""
    return reduce_rows(lambda block: _block_moments(prepare(block)), X, pool_moments)

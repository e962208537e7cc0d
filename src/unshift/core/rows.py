"""Lengths, moments and projections of rows, dense or sparse, in any units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .backend import Array, dense, double, like, matmul, namespace, to_numpy, with_entries
from .blocks import reduce_rows

# A variance under this share of the squared mean has lost too many digits in their difference.
_CANCELLED = 1e-4


class Moments(NamedTuple):
    """Each column's mean and variance over `n_rows` rows, as NumPy float64."""

    n_rows: int
    mean: np.ndarray
    variance: np.ndarray


def squared_lengths(X: Array) -> Array:
    if not sparse.issparse(X):
        return namespace(X).einsum("ij,ij->i", X, X)
    X = X.tocsr()
    return with_entries(X, X.data**2) @ np.ones(X.shape[1], X.dtype)


def column_shares(X: Array, holds: Callable[[Array], Array]) -> np.ndarray:
    """The share of each column's entries of which a condition `holds`. It must not hold of zero."""
    if not sparse.issparse(X):
        return to_numpy(holds(X).sum(0)) / X.shape[0]
    return _column_sums(X, double(holds(X.data))) / X.shape[0]


def _column_sums(X: Array, entries: np.ndarray) -> np.ndarray:
    return np.ones(X.shape[0]) @ with_entries(X, entries)


def filled_shares(X: Array) -> np.ndarray:
    """The share of each column's entries that are not zero."""
    return column_shares(X, lambda entries: entries != 0)


def column_ranges(X: Array) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest entry."""
    X = X.tocsc() if sparse.issparse(X) else X
    return double(np.ravel(dense(X.min(0)))), double(np.ravel(dense(X.max(0))))


def scale_rows(X: Array, factors: Array) -> Array:
    if not sparse.issparse(X):
        return X * factors[:, None]
    X = X.tocsr()
    return with_entries(X, X.data * np.repeat(factors, np.diff(X.indptr)))


def scale_columns(X: Array, factors: np.ndarray | None) -> Array:
    """Each column times its factor, in the precision of `X`; `X` itself if there are none."""
    if factors is None:
        return X
    if not sparse.issparse(X):
        return X * like(factors, X)
    X = X.tocsr()
    return with_entries(X, X.data * like(factors, X).take(X.indices))


def clip_columns(X: Array, low: np.ndarray, high: np.ndarray) -> Array:
    """Dense rows with each column kept within its bounds."""
    xp = namespace(X)
    return xp.minimum(xp.maximum(X, like(low, X)), like(high, X))


def safe_squared_lengths(X: Array) -> Array:
    """In float64 where the rows' own precision cannot hold them, as in extreme units."""
    xp = namespace(X)
    with np.errstate(over="ignore"):
        squares = squared_lengths(X)
    limits = xp.finfo(X.dtype)
    is_held = xp.all((squares > limits.smallest_normal / limits.eps) & (squares < limits.max))
    return squares if is_held else squared_lengths(double(X))


def unit_rows(X: Array) -> Array:
    """Each row divided by its length. A row of zeros stays one."""
    xp, squares = namespace(X), safe_squared_lengths(X)
    return scale_rows(X, like(1 / xp.sqrt(xp.where(squares > 0, squares, 1)), X))


def signed_root(X: Array) -> Array:
    """The square root of each entry's size, with its sign: tames counts and heavy tails."""
    if sparse.issparse(X):
        return with_entries(X, signed_root(X.data))
    xp = namespace(X)
    # Counts have no sign, and copying one takes most of the time.
    return xp.copysign(xp.sqrt(xp.abs(X)), X) if xp.any(X < 0) else xp.sqrt(X)


def project(X: Array, mean: Array, directions: Array) -> Array:
    """(X − mean) @ directions, in the precision of `X`. Sparse rows are never made dense."""
    mean, directions = like(mean, X), like(directions, X)
    if sparse.issparse(X):
        return matmul(X, directions) - matmul(mean[None, :], directions)
    return matmul(X - mean, directions)


def _sparse_moments(X: Array) -> Moments:
    entries = double(X.data)
    mean = _column_sums(X, entries) / X.shape[0]
    variance = _column_sums(X, entries**2) / X.shape[0] - mean**2
    # Only a column without zeros can lie so far from zero that this cancels digits.
    if len(far := np.flatnonzero(variance < _CANCELLED * mean**2)):
        _, mean[far], variance[far] = _block_moments(X[:, far].toarray())
    return Moments(X.shape[0], mean, variance)


def _block_moments(X: Array) -> Moments:
    if sparse.issparse(X):
        return _sparse_moments(X.tocsr())
    n_rows = X.shape[0]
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

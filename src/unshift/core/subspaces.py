"""Principal components, the angles between subspaces, and the geodesic flow from one to another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from array_api_compat import is_dask_array
from scipy import sparse

from .backend import (
    Array,
    dense,
    double,
    gram,
    like,
    matmul,
    multiplies_faster_dense,
    namespace,
    single,
    to_numpy,
    top_eigenpairs,
)
from .blocks import reduce_rows, sample_indices, sample_rows
from .progress import track
from .rows import moments, project

# A Gram matrix up to this size is decomposed exactly.
EXACT_SIZE = 2048
# Wider data gives its directions from a sample: this many rows, or more if they are sparse.
_WIDE_ROWS, _WIDE_SPARSE_ROWS = 10_000, 50_000
# Of over twice this many rows, subspace iteration reads such a sample in all but so many last rounds.
_EARLY_ROWS, _LATE_ROUNDS = 4000, 2
# With a larger share of entries stored, BLAS on one filled-in block at a time beats a sparse product.
_THIN = 0.03


class Subspace(NamedTuple):
    """Principal components as NumPy float64. `project(X, mean, directions)` gives the coordinates."""

    mean: np.ndarray  # (n_features,)
    directions: np.ndarray  # (n_features, n_components), orthonormal columns
    variances: np.ndarray  # (n_components,), falling


def covariance(X: Array, mean: np.ndarray, scale: float = 1.0, precision: Callable = double) -> Array:
    """The covariance of X / scale over every row, given the mean of X."""
    if sparse.issparse(X) and X.nnz < _THIN * X.shape[0] * X.shape[1]:
        # Centring afterwards cancels digits, so this always needs float64.
        return gram(double(X) / scale) / X.shape[0] - np.outer(mean / scale, mean / scale)

    def scatter(block: Array) -> Array:
        return gram(_centred(dense(block), mean, scale, precision))

    return reduce_rows(scatter, X, least=4096) / X.shape[0]


def _centred(X: Array, mean: np.ndarray, scale: float, precision: Callable) -> Array:
    X = double(X) if precision is double else X
    centred = X - like(mean, X)
    centred *= 1 / scale
    return precision(centred)


def principal_components(X: Array, count: int, exact_size: int = EXACT_SIZE) -> Subspace:
    """The `count` directions of greatest variance, or as many as the rank of the centred rows allows.

    Exact, by the smaller of the two Gram matrices, unless there are more than `exact_size` of both rows and
    columns; then a truncated SVD by subspace iteration. Sparse input stays sparse, bar one block at a time.
    """
    if X.shape[1] > EXACT_SIZE or (is_dask_array(X) and X.shape[0] < X.shape[1]):
        X = sample_rows(X, _WIDE_SPARSE_ROWS if sparse.issparse(X) else _WIDE_ROWS)
    n_rows, mean, variance = moments(X)
    count, scale = min(count, n_rows - 1, X.shape[1]), float(variance.sum()) ** 0.5
    if count < 1 or scale <= 1e-13 * np.abs(mean).max():
        return Subspace(mean, np.zeros((len(mean), 0)), np.zeros(0))
    method = _by_iteration if min(X.shape) > exact_size else _by_rows if n_rows < X.shape[1] else _by_columns
    shares, directions = method(X, mean, scale, count, single)
    if shares[-1] < 1e-5 * shares[0]:  # float32 cannot tell so faint a direction from rounding
        shares, directions = method(X, mean, scale, count, double)
    real = to_numpy(shares > 1e-13)
    shares, directions = double(to_numpy(shares))[real], double(to_numpy(directions))[:, real]
    # An eigenvector's sign is arbitrary; fixing it gives the same result on every backend.
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(shares))])
    return Subspace(mean, directions, shares * scale**2)


def _by_columns(X: Array, mean: np.ndarray, scale: float, count: int, precision: Callable) -> tuple:
    return top_eigenpairs(precision(covariance(X, mean, scale, precision)), count)


def _deviations(X: Array, mean: np.ndarray, scale: float, precision: Callable) -> tuple[Array, Array]:
    """(X − mean) / scale as rows and an offset that is still to be taken off: sparse rows must stay so."""
    if sparse.issparse(X):
        return precision(X / scale), precision(mean / scale)
    rows = _centred(X, mean, scale, precision)
    return rows, like(np.zeros(len(mean)), rows)


def _combine_rows(rows: Array, offset: Array, weights: Array) -> Array:
    """(rows − offset)ᵀ @ weights."""
    return matmul(rows.T, weights) - offset[:, None] * namespace(weights).sum(weights, axis=0)


def _by_rows(X: Array, mean: np.ndarray, scale: float, count: int, precision: Callable) -> tuple:
    rows, offset = _deviations(X, mean, scale, double if sparse.issparse(X) else precision)
    xp, products = namespace(X), gram(rows.T)
    products -= xp.mean(products, axis=0)
    products -= xp.mean(products, axis=1, keepdims=True)
    values, vectors = top_eigenpairs(precision(products), count)
    directions = _combine_rows(rows, offset, like(vectors, rows))
    return values / X.shape[0], directions / xp.clip(xp.linalg.vector_norm(directions, axis=0), 1e-30, None)


def _by_iteration(X: Array, mean: np.ndarray, scale: float, count: int, precision: Callable) -> tuple:
    X = X.toarray() if multiplies_faster_dense(X) else X
    return truncated_svd(*_deviations(X, mean, scale, precision), count)


def truncated_svd(rows: Array, offset: Array, count: int) -> tuple[Array, Array]:
    """The mean squares of rows − offset along their `count` leading directions, and those directions.

    By subspace iteration, which only multiplies by `rows`, so they may be a SciPy `LinearOperator`.
    """
    xp, size = namespace(rows), min(count + max(count // 8, 20), min(rows.shape))
    n_rounds, n_rows = (6 if count < 100 else 3), rows.shape[0]
    drawn = rows[sample_indices(n_rows, _EARLY_ROWS)] if n_rows > 2 * _EARLY_ROWS else rows
    noise = np.random.default_rng(0).standard_normal((drawn.shape[0], size), np.float32)
    right = _combine_rows(drawn, offset, like(noise, rows))
    for rounds_left in track(range(n_rounds, 0, -1), "Finding principal directions"):
        read = rows if rounds_left <= _LATE_ROUNDS else drawn
        left = orthonormal(matmul(read, right) - matmul(offset[None, :], right))
        right = _combine_rows(read, offset, left)
    values, vectors = top_eigenpairs(gram(right), count)
    return values / rows.shape[0], matmul(right, vectors / xp.sqrt(xp.clip(values, 1e-30, None)))


def orthonormal(columns: Array) -> Array:
    """An orthonormal basis of a tall matrix's columns, with zeros in place of the dependent ones."""
    xp, wide = namespace(columns), double(columns)
    values, vectors = top_eigenpairs(gram(wide), wide.shape[1])
    real = values > 1e-15 * values[0]
    return like(matmul(wide, vectors * real / xp.sqrt(xp.where(real, values, 1))), columns)


def coordinates(X: Array, subspace: Subspace) -> Array:
    return project(X, subspace.mean, subspace.directions)


def principal_angles(a: Array, b: Array) -> Array:
    """The angles, in rising order, between the spans of two matrices with orthonormal columns."""
    xp = namespace(a)
    return xp.acos(xp.clip(xp.linalg.svdvals(matmul(a.T, b)), 0, 1))


def geodesic_flow(source: Array, target: Array) -> Array:
    """F with F Fᵀ = G, the mean of the projectors along the geodesic between two subspaces.

    G (Gong et al. 2012) has rank at most 2d, so it is never formed. If one basis is the larger, its
    directions that have no partner in the other stay in place along the whole path.
    """
    xp, pairs = namespace(source), min(source.shape[1], target.shape[1])
    if pairs == 0:
        return xp.concat([source, target], axis=1)
    left, cosines, right = xp.linalg.svd(matmul(source.T, target))
    starts, ends = matmul(source, left), matmul(target, right.T)
    start, away = starts[:, :pairs], ends[:, :pairs] - starts[:, :pairs] * cosines
    sines = xp.linalg.vector_norm(away, axis=0)
    angles = xp.clip(xp.atan2(sines, cosines), 1e-12, None)
    heading = away / xp.clip(sines, 1e-12, None)
    cos, sin, sinc = xp.cos(angles / 2), xp.sin(angles / 2), xp.clip(xp.sin(angles) / angles, None, 1)
    midpoint = (start * cos + heading * sin) * xp.sqrt((1 + sinc) / 2)
    tangent = (heading * cos - start * sin) * xp.sqrt((1 - sinc) / 2)
    # A tangent column alone has opposite signs in the two domains, and a later z-score would blow it up.
    # Turning each pair by 45° leaves F Fᵀ as it is, and gives columns of about equal size.
    early = xp.concat([(midpoint - tangent) / 2**0.5, starts[:, pairs:]], axis=1)
    late = xp.concat([(midpoint + tangent) / 2**0.5, ends[:, pairs:]], axis=1)
    # So does undoing the SVD's rotations, which are arbitrary wherever angles are equal.
    return xp.concat([matmul(early, left.T), matmul(late, right)], axis=1)

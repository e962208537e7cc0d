"""Standardised rows with a 1 appended, at unit length, in the form that many products read fastest.

The 1 keeps a row's distance from the centre.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from .backend import Array, double, like, matmul, multiplies_faster_dense, single
from .blocks import row_slices
from .rows import safe_squared_lengths
from .scaling import Scaler

# Late centring cancels digits. Up to a mean of this many standard deviations, float32 has enough of them.
_NEAR_ZERO = 10


def scaled_rows(rows: Array, scaler: Scaler, *, read_often: bool = True) -> Array:
    """A float32 array; or for sparse rows that are not worth filling in, what multiplies like one."""
    if not sparse.issparse(rows) or (read_often and multiplies_faster_dense(rows)):
        return _filled_in(rows, scaler)
    is_near_zero = np.abs(scaler.mean * scaler.factors).max() <= _NEAR_ZERO
    stored = rows if is_near_zero else double(rows)
    return LateCentred(stored, scaler, like(scaler.sparse_lengths(rows), stored))


def _filled_in(rows: Array, scaler: Scaler) -> np.ndarray:
    result = np.empty((rows.shape[0], rows.shape[1] + 1), np.float32)
    for block in row_slices(result):
        standard = scaler.standardise(rows[block])
        shrink = like((safe_squared_lengths(standard)[:, None] + 1) ** -0.5, standard)
        np.multiply(standard, shrink, out=result[block, :-1])
        result[block, -1:] = shrink
    return result


class _Rows(LinearOperator):
    def _rmatvec(self, weights: np.ndarray) -> np.ndarray:
        """SciPy 1.15 does not derive this from `_rmatmat`."""
        return self._rmatmat(weights.reshape(-1, 1))


class LateCentred(_Rows):
    """Sparse rows that stay so, because they are centred and scaled within each product."""

    def __init__(self, rows: Array, scaler: Scaler, lengths: np.ndarray) -> None:
        super().__init__(rows.dtype, (rows.shape[0], rows.shape[1] + 1))
        self._rows, self._scaler, self._lengths = rows, scaler, lengths

    def __getitem__(self, rows: np.ndarray | slice) -> "LateCentred":
        return LateCentred(self._rows[rows], self._scaler, self._lengths[rows])

    def toarray(self) -> np.ndarray:
        return _filled_in(self._rows, self._scaler)

    def _matmat(self, weights: np.ndarray) -> np.ndarray:
        return self._scaler.centred_product(self._rows, weights) / self._lengths

    def _rmatmat(self, weights: np.ndarray) -> np.ndarray:
        weights = like(weights / self._lengths, self._rows)
        totals = weights.sum(0)
        mean, factors = (like(each, self._rows)[:, None] for each in self._scaler)
        return np.vstack([factors * (self._rows.T @ weights - mean * totals), totals])


class Stacked(_Rows):
    """Several sets of such rows, one under the other, without a copy."""

    def __init__(self, parts: Sequence[Array]) -> None:
        self._parts = parts
        self._ends = np.cumsum([part.shape[0] for part in parts])
        super().__init__(np.float32, (self._ends[-1], parts[0].shape[1]))

    def __getitem__(self, rows: np.ndarray) -> "Stacked":
        """Those at these rising positions."""
        shares = np.split(rows, np.searchsorted(rows, self._ends[:-1]))
        starts = [0, *self._ends[:-1]]
        return Stacked(
            [part[at - start] for part, at, start in zip(self._parts, shares, starts, strict=True)]
        )

    def _matmat(self, weights: np.ndarray) -> np.ndarray:
        return single(np.vstack([matmul(part, weights) for part in self._parts]))

    def _rmatmat(self, weights: np.ndarray) -> np.ndarray:
        shares = np.split(weights, self._ends[:-1])
        return single(sum(matmul(part.T, share) for part, share in zip(self._parts, shares, strict=True)))

"""Centring and scaling columns, in a way that leaves sparse rows sparse."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from .backend import Array, dense, double, like, matmul, namespace, single, stack
from .graph import neighbour_links
from .rows import Moments, pool_moments, scale_columns, scale_rows, squared_lengths, unit_rows

# A column whose spread is under this share of its mean is constant but for float64's rounding.
_ROUNDING = 1e-13
# The source's moments count as this many rows of the target's, which matters only to a tiny target.
_PRIOR_ROWS = 5
# A mean that has moved by more standard deviations than this has plainly moved.
_PLAIN_MOVE = 3


def spreads(of: Moments) -> np.ndarray:
    """Standard deviations that are safe to divide by: 1 for a column that is constant up to rounding."""
    return _spreads(of.mean, of.variance, _ROUNDING, if_constant=1.0)


def _spreads(mean: np.ndarray, variance: np.ndarray, rounding: float, if_constant: float) -> np.ndarray:
    deviation = np.sqrt(variance)
    return np.where(deviation > rounding * np.abs(mean), deviation, if_constant)


def shrunk_towards(target: Moments, source: Moments) -> Moments:
    """The target's moments, leaning on the source's as far as the target is short of rows."""
    # A column that has plainly moved leans less, or a fixed share of a huge offset would stay in it.
    plausible = _PLAIN_MOVE**2 * (source.variance + target.variance)
    gap = (target.mean - source.mean) ** 2
    trust = np.divide(plausible, gap, out=np.ones_like(gap), where=gap > plausible)
    prior_rows: Any = _PRIOR_ROWS * trust
    return pool_moments(target, source._replace(n_rows=prior_rows))._replace(n_rows=target.n_rows)


class Scaled(NamedTuple):
    """Centred, scaled rows with a 1 appended, at unit length. The 1 keeps a row's distance from the centre.

    Sparse rows stay sparse by putting off their centring: the true row is `stored − stored[-1] * offset`.
    """

    stored: Array
    offset: np.ndarray | None = None

    def times(self, weights: np.ndarray) -> Array:
        product = matmul(self.stored, like(weights, self.stored))
        if self.offset is not None:
            product -= matmul(self.stored[:, [-1]], matmul(self.offset[None, :], weights))
        return product

    def combined(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the rows for each column of `weights`: (width, n_sums)."""
        sums = matmul(self.stored.T, like(weights, self.stored))
        return sums if self.offset is None else sums - self.offset[:, None] * sums[-1]

    def compact(self) -> "Scaled":
        """In float32 if dense; late centring cancels digits, so sparse rows need float64."""
        return Scaled(single(self.stored)) if self.offset is None else self

    def links(self, n_neighbors: int, group_rows: int) -> sparse.csr_array:
        """Links from each row to its nearest by cosine, within random groups of `group_rows`."""
        if self.offset is None:
            return neighbour_links(self.stored, n_neighbors, group_rows)
        last = self.stored[:, [-1]].toarray()
        along = self.stored @ self.offset[:, None]
        rows = stack([self.stored, along, last], axis=1)
        duals = stack([self.stored, -last, last * (self.offset @ self.offset) - along], axis=1)
        return neighbour_links(rows, n_neighbors, group_rows, duals=duals)


def stacked(*parts: Scaled) -> Array:
    """The true rows of all parts, as an array or as something that multiplies like one."""
    stored = stack([part.stored for part in parts])
    if parts[0].offset is None:
        return stored
    last_columns = sparse.block_diag([part.stored[:, [-1]] for part in parts])
    offsets = np.array([part.offset for part in parts])
    return aslinearoperator(stored) - aslinearoperator(last_columns) @ aslinearoperator(offsets)


class Scaler(NamedTuple):
    """A centre and a factor for each column. A column with a factor of 0 is ignored."""

    mean: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, variance: np.ndarray, rounding: float = _ROUNDING) -> "Scaler":
        """The scaler to unit variance, which ignores constant columns."""
        return cls(mean, 1 / _spreads(mean, variance, rounding, if_constant=np.inf))

    def standardise(self, rows: Array) -> Array:
        """The centred, scaled rows, which are dense."""
        return (dense(rows) - like(self.mean, rows)) * like(self.factors, rows)

    def scale(self, rows: Array) -> Scaled:
        if not sparse.issparse(rows):
            stored = stack([rows, namespace(rows).ones_like(rows[:, :1])], axis=1)
            stored -= like(np.append(self.mean, 0), rows)
            stored *= like(np.append(self.factors, 1), rows)
            return Scaled(unit_rows(stored))
        stored = stack([scale_columns(double(rows), self.factors), np.ones((rows.shape[0], 1))], axis=1)
        offset = np.append(self.mean * self.factors, 0)
        squares = squared_lengths(stored) - 2 * (stored @ offset) + offset @ offset
        return Scaled(scale_rows(stored, np.maximum(squares, 1) ** -0.5), offset)

    def after_correction(self, source: "Scaler", target: "Scaler") -> "Scaler":
        """This scaler, for target rows that are first given the source's mean and spread."""
        stretch = target.factors / np.where(source.factors > 0, source.factors, np.inf)
        shift = (self.mean - source.mean) / np.where(stretch > 0, stretch, np.inf)
        return Scaler(target.mean + shift, self.factors * stretch)

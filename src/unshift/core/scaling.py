"""Centring and scaling columns, in a way that leaves sparse rows sparse."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .backend import Array, dense, double, like, matmul, with_entries
from .rows import Moments, pool_moments, project, safe_squared_lengths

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
        centred = dense(rows) - like(self.mean, rows)
        centred *= like(self.factors, rows)
        return centred

    def centred_product(self, rows: Array, weights: Array) -> Array:
        """The standardised rows with a 1 appended, times `weights`. Sparse rows are never made dense."""
        return project(rows, self.mean, self.factors[:, None] * weights[:-1]) + like(weights[-1], rows)

    def sparse_lengths(self, rows: Array) -> np.ndarray:
        """One column: the lengths of those rows. Late centring cancels digits, so this takes float64."""
        rows, squares = double(rows), double(self.factors) ** 2
        spread = with_entries(rows, rows.data**2) @ squares - 2 * (rows @ (self.mean * squares))
        return np.sqrt(np.maximum(spread + self.mean**2 @ squares, 0) + 1)[:, None]

    def unit_product(self, rows: Array, weights: np.ndarray) -> Array:
        """The same product, once each row is brought to unit length."""
        if sparse.issparse(rows):
            rows = double(rows)
            return self.centred_product(rows, weights) / self.sparse_lengths(rows)
        standard = self.standardise(rows)
        product = matmul(standard, like(weights[:-1], rows)) + like(weights[-1], rows)
        return product / like((safe_squared_lengths(standard)[:, None] + 1) ** 0.5, rows)

    def after_correction(self, source: "Scaler", target: "Scaler") -> "Scaler":
        """This scaler, for target rows that are first given the source's mean and spread."""
        stretch = target.factors / np.where(source.factors > 0, source.factors, np.inf)
        shift = (self.mean - source.mean) / np.where(stretch > 0, stretch, np.inf)
        return Scaler(target.mean + shift, self.factors * stretch)

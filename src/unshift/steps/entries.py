"""Steps that change or select entries, each regardless of the others."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, double, like, namespace, stack, with_entries
from ..core.rows import clip_columns, scale_columns, signed_root
from .tree import Step


@dataclass(frozen=True, eq=False)
class Columns(Step):
    """Only the columns at these positions."""

    positions: np.ndarray

    def __call__(self, rows: Array) -> Array:
        return rows[:, self.positions]


@dataclass(frozen=True, eq=False)
class Double(Step):
    """The rows in float64, for later steps whose terms cancel digits."""

    def __call__(self, rows: Array) -> Array:
        return double(rows)


@dataclass(frozen=True, eq=False)
class Shift(Step):
    """Adds each column's offset. The result is dense."""

    offsets: np.ndarray

    @property
    def width(self) -> int:
        return np.size(self.offsets)

    def __call__(self, rows: Array) -> Array:
        return dense(rows) + like(self.offsets, rows)


@dataclass(frozen=True, eq=False)
class Scale(Step):
    """Multiplies each column by its factor, or dense rows by one number."""

    factors: np.ndarray | float

    @classmethod
    def if_any(cls, factors: np.ndarray | None) -> "Scale | None":
        return None if factors is None else cls(factors)

    def __call__(self, rows: Array) -> Array:
        return scale_columns(rows, np.asarray(self.factors))


@dataclass(frozen=True, eq=False)
class Clip(Step):
    """Keeps each column of dense rows from `low` to `high`."""

    low: np.ndarray
    high: np.ndarray

    def __call__(self, rows: Array) -> Array:
        return clip_columns(rows, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Power(Step):
    """Raises each entry to a power."""

    exponent: float

    def __call__(self, rows: Array) -> Array:
        return rows**self.exponent


@dataclass(frozen=True, eq=False)
class SignedRoot(Step):
    """The square root of each entry's size, with its sign, in the columns of a mask; in all without one."""

    mask: np.ndarray | None = None

    def __call__(self, rows: Array) -> Array:
        if self.mask is None or self.mask.all():
            return signed_root(rows)
        if not self.mask.any():
            return rows
        if not sparse.issparse(rows):
            return namespace(rows).where(like(self.mask, rows) > 0, signed_root(rows), rows)
        values = np.where(self.mask[rows.indices], signed_root(rows.data), rows.data)
        return with_entries(rows, values)


@dataclass(frozen=True, eq=False)
class AppendOne(Step):
    """Adds a last column of ones to dense rows."""

    def __call__(self, rows: Array) -> Array:
        return stack([rows, namespace(rows).ones_like(rows[:, :1])], axis=1)


@dataclass(frozen=True, eq=False)
class AsColumns(Step):
    """A vector as a single column, and a matrix as it is."""

    def __call__(self, rows: Array) -> Array:
        return rows.reshape(rows.shape[0], -1)


@dataclass(frozen=True, eq=False)
class Flatten(Step):
    """A single column as a vector."""

    def __call__(self, rows: Array) -> Array:
        return rows[:, 0]

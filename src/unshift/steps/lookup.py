"""Steps that give stored results for stored rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.backend import Array, double, like, to_numpy
from ..core.graph import nearest
from ..core.probabilities import normalised
from .tree import Step

# The odd multipliers of SplitMix64 (Steele, Lea and Flood 2014). Saved keys depend on them.
_BY_COLUMN, _SCRAMBLE = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def row_keys(rows: Array) -> np.ndarray:
    """A 64-bit hash of each row's entries. Zeros add nothing, so a sparse row has its dense form's key."""
    rows = to_numpy(rows)
    entries, columns = (
        (rows.data, rows.indices) if sparse.issparse(rows) else (rows, np.arange(rows.shape[1]))
    )
    bits = (double(entries) + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
    for factor in (_BY_COLUMN * (2 * columns.astype(np.uint64) + 1), _SCRAMBLE):
        bits ^= bits >> 32
        bits *= factor
    bits ^= bits >> 32
    if not sparse.issparse(rows):
        return bits.sum(1)
    return np.diff(np.cumulative_sum(bits, include_initial=True)[rows.indptr])


@dataclass(frozen=True, eq=False)
class Lookup(Step):
    """The stored values for a row that has one of the `keys`, and otherwise its `own` result."""

    own: Step
    keys: np.ndarray  # rising
    values: np.ndarray

    @property
    def width(self) -> int:
        return self.own.width

    def __call__(self, rows: Array) -> Array:
        own, keys = self.own(rows), row_keys(rows)
        places = np.searchsorted(self.keys, keys) % len(self.keys)
        is_stored = self.keys[places] == keys
        result = to_numpy(own).copy()
        result[is_stored] = self.values[places[is_stored]]
        return like(result, own)


@dataclass(frozen=True, eq=False)
class Interpolate(Step):
    """The mean of the `values` of the points nearest to a unit row, by 1 / (1 − cosine + `softening`)."""

    points: np.ndarray  # of unit length
    values: np.ndarray
    n_neighbors: int
    softening: float

    @property
    def width(self) -> int:
        return self.n_neighbors * self.values.shape[1]

    def __call__(self, rows: Array) -> Array:
        cosines, found = nearest(rows, like(self.points, rows), self.n_neighbors)
        closeness = normalised(1 / (np.maximum(1 - cosines, 0) + self.softening))
        return like(np.einsum("ij,ijk->ik", closeness, self.values[found]), rows)

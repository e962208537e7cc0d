"""Products with a matrix of weights. What comes before the product is part of the step, so that sparse rows
are never made dense."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.backend import Array, like, matmul, with_entries
from ..core.rows import clip_columns, project
from ..core.scaling import Scaler
from .tree import Step


@dataclass(frozen=True, eq=False)
class _Product(Step):
    weights: np.ndarray  # (n_inputs, n_outputs)

    @property
    def width(self) -> int:
        return self.weights.shape[1]


@dataclass(frozen=True, eq=False)
class Linear(_Product):
    """(rows − mean) @ weights; without a mean, rows @ weights."""

    mean: np.ndarray | None = None

    def __call__(self, rows: Array) -> Array:
        if self.mean is None:
            return matmul(rows, like(self.weights, rows))
        return project(rows, self.mean, self.weights)


@dataclass(frozen=True, eq=False)
class UnitLinear(_Product):
    """u @ weights, where u is (rows − mean) × factors with a 1 appended, at unit length."""

    mean: np.ndarray
    factors: np.ndarray

    def __call__(self, rows: Array) -> Array:
        return Scaler(self.mean, self.factors).unit_product(rows, self.weights)


@dataclass(frozen=True, eq=False)
class ClippedLinear(_Product):
    """(rows − mean) @ weights, once each column is kept from `low` to `high`."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __call__(self, rows: Array) -> Array:
        if not sparse.issparse(rows):
            return project(clip_columns(rows, self.low, self.high), self.mean, self.weights)
        zeros = np.clip(0, self.low, self.high)  # what an entry that is not stored becomes
        values = np.minimum(np.maximum(rows.data, self.low.take(rows.indices)), self.high.take(rows.indices))
        values -= zeros.take(rows.indices)
        return project(with_entries(rows, like(values, rows)), self.mean - zeros, self.weights)

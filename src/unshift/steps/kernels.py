"""Steps that compare each row with stored rows."""

from dataclasses import dataclass

import numpy as np

from ..core.backend import Array, like, to_numpy
from ..core.graph import chords, nearest
from ..core.kernel_rows import KernelRows
from ..core.kernels import Kernel
from ..core.probabilities import normalised
from .tree import Step


@dataclass(frozen=True, eq=False)
class KernelProduct(Step):
    """k(rows, centres) @ weights."""

    kernel: Kernel
    centres: np.ndarray
    weights: np.ndarray

    @property
    def width(self) -> int:
        return self.weights.shape[1]

    def __call__(self, rows: Array) -> Array:
        return self.kernel.product(rows, like(self.centres, rows), like(self.weights, rows))


@dataclass(frozen=True, eq=False)
class ScaledKernelProduct(Step):
    """The same for a kernel that first moves and scales the rows, and whose centres may be sparse."""

    kernel: KernelRows
    weights: np.ndarray

    def __call__(self, rows: Array) -> Array:
        return self.kernel.product(rows, self.weights)


@dataclass(frozen=True, eq=False)
class NeighbourDistance(Step):
    """One column: a unit row's distance from the farthest of its `n_neighbors` nearest points."""

    points: np.ndarray  # of unit length
    n_neighbors: int

    def __call__(self, rows: Array) -> Array:
        cosines, _ = nearest(rows, like(self.points, rows), self.n_neighbors)
        return like(chords(cosines.min(1, keepdims=True)), rows)


@dataclass(frozen=True, eq=False)
class NeighbourAverage(Step):
    """Blends a row's `own` probabilities with those of the stored points nearest to its `embedding`.

    Each of the `n_neighbors` weighs `share` / (1 − cosine + `softening`). The row's own probabilities weigh
    as if they stood `n_neighbors` times at the farthest of them, with 1 − `share`. So a stored point gets
    its stored probabilities.
    """

    own: Step
    embedding: Step
    points: np.ndarray  # of unit length
    probabilities: np.ndarray
    share: float
    n_neighbors: int
    softening: float

    @property
    def width(self) -> int:
        return max(self.points.shape[1], self.probabilities.shape[1])

    def __call__(self, rows: Array) -> Array:
        own, embedded = self.own(rows), self.embedding(rows)
        cosines, found = nearest(embedded, like(self.points, embedded), self.n_neighbors)
        closeness = 1 / (np.maximum(1 - cosines, 0) + self.softening)
        own_weight = (1 - self.share) * closeness.shape[1] * closeness.min(1, keepdims=True)
        theirs = np.einsum("ij,ijk->ik", self.share * closeness, self.probabilities[found])
        return normalised(like(theirs + own_weight * to_numpy(own), own))

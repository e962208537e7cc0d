"""Decision trees as plain arrays."""

from dataclasses import dataclass

import numpy as np

from ..core.backend import Array, dense, like, to_numpy
from .tree import Step


@dataclass(frozen=True, eq=False)
class Forest(Step):
    """The sum of the leaves that a row reaches, one in each tree. Rows are compared as float32.

    A tree's leaves are numbered from the left. A row whose entry is above a split's threshold cannot reach
    the leaves on that split's left, and it ends in the first leaf that no split rules out (QuickScorer;
    Lucchese et al. 2015). So no row takes a path of its own, and all are handled at once.
    """

    columns: np.ndarray  # (n_splits, n_trees)
    thresholds: np.ndarray  # the same, float32
    left_leaves: np.ndarray  # the same, unsigned, with a bit for each leaf on the split's left
    leaves: np.ndarray  # (n_trees, n_splits + 1, n_outputs)

    @property
    def width(self) -> int:
        return max(len(self.leaves), self.leaves.shape[2])

    def __call__(self, rows: Array) -> Array:
        with np.errstate(over="ignore"):
            entries = np.ascontiguousarray(dense(to_numpy(rows)).T, np.float32)
        ruled_out = np.zeros((len(self.leaves), rows.shape[0]), self.left_leaves.dtype)
        for columns, thresholds, bits in zip(self.columns, self.thresholds, self.left_leaves, strict=True):
            ruled_out |= (entries[columns] > thresholds[:, None]) * bits[:, None]
        reached = np.bitwise_count(ruled_out ^ (ruled_out + 1)) - 1
        each = (leaves.take(leaf, axis=0) for leaves, leaf in zip(self.leaves, reached, strict=True))
        return like(sum(each), rows)

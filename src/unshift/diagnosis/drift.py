"""Whether later rows still resemble the target that a model was fitted to, by the diagnosis' own test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.backend import Array, dense, single, stack
from ..core.blocks import sample_indices, sample_rows
from .two_sample import shift_test, tested_columns

# With fewer rows on either side, no verdict is given.
FEWEST_ROWS = 10
# Each side of the test has about this many entries, and rows within these bounds, so it takes under a second.
_ENTRIES, _ROWS = 2**19, (200, 1000)
# The stored values are quantiles of a sample this many times as large, which makes them steadier.
_OVERSAMPLING = 4


class Sample(NamedTuple):
    """At most `size` rows drawn evenly from `n_rows`, which may have come in chunks."""

    rows: Array
    n_rows: int
    size: int

    @classmethod
    def of(cls, X: Array, size: int) -> "Sample":
        # Another seed than the reference's, since the same file may be labelled again.
        return cls(sample_rows(X, size, seed=1), X.shape[0], size)

    def merged(self, other: "Sample") -> "Sample":
        total = self.n_rows + other.n_rows
        drawn = sample_indices(total, self.size, seed=total)
        from_self = int(np.count_nonzero(drawn < self.n_rows))
        parts = [
            sample_rows(self.rows, from_self, total),
            sample_rows(other.rows, len(drawn) - from_self, total),
        ]
        return Sample(stack(parts), total, self.size)


@dataclass(frozen=True, eq=False, repr=False)
class ColumnValues:
    """What is kept of the fitted target: each tested column's values, sorted, so that they make up no row."""

    n_rows: int
    mean: np.ndarray  # of every column
    columns: np.ndarray
    # (n_values, n_columns). In float32, so that a value ties with itself in either precision.
    values: np.ndarray

    @classmethod
    def of(cls, X: Array) -> "ColumnValues":
        rows = sample_rows(X, _OVERSAMPLING * max(_ROWS))
        columns = tested_columns(rows)
        count = min(int(np.clip(_ENTRIES // len(columns), *_ROWS)), rows.shape[0])
        values = np.sort(single(dense(sample_rows(rows, _OVERSAMPLING * count)[:, columns])), axis=0)
        evenly = ((np.arange(count) + 0.5) * len(values) / count).astype(int)
        return cls(X.shape[0], np.ravel(rows.mean(axis=0, dtype=float)), columns, values[evenly])

    @property
    def sample_size(self) -> int:
        """How many later rows the test takes."""
        return int(np.clip(_ENTRIES // len(self.columns), *_ROWS))

    def moved_columns(self, rows: Array) -> np.ndarray | None:
        """None if these rows have not drifted; otherwise the columns that show it, the worst first."""
        later = single(dense(rows[:, self.columns]))
        test = shift_test(self._arranged_like(later), later, by_neighbours=False)
        return self.columns[test.moved_columns()] if test.shifted else None

    def _arranged_like(self, later: np.ndarray) -> np.ndarray:
        """The stored values as rows whose columns rise and fall together as those of the `later` rows do.

        What chance can do to many columns at once depends on that, and without drift it is the same.
        """
        rng = np.random.default_rng(0)
        pattern = later[np.resize(rng.permutation(len(later)), len(self.values))]
        order = np.lexsort((rng.random(pattern.shape), pattern), axis=0)
        rows = np.empty_like(self.values)
        np.put_along_axis(rows, order, self.values, axis=0)
        return rows

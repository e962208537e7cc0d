"""Whether later rows still resemble the target that a model was fitted to, by the diagnosis' own test."""

from typing import NamedTuple

import numpy as np

from ..core.backend import dense, single
from ..core.blocks import sample_indices
from ..tables.sample import Cells, ColumnValues
from .columns import Compared
from .two_sample import LEAST_P_VALUE, LEVEL, shift_test

# With fewer rows on either side, no verdict is given.
FEWEST_ROWS = 10


class Sample(NamedTuple):
    """At most `size` rows drawn evenly from `n_rows`, which may have come in chunks."""

    cells: Cells
    n_rows: int
    size: int

    def merged(self, other: "Sample") -> "Sample":
        total = self.n_rows + other.n_rows
        drawn = sample_indices(total, self.size, seed=total)
        from_self = int(np.count_nonzero(drawn < self.n_rows))
        first, second = (
            each.cells.rows(sample_indices(len(each.cells), count, seed=total))
            for each, count in ((self, from_self), (other, len(drawn) - from_self))
        )
        return Sample(first.joined(second), total, self.size)


def drawn_rows(n_rows: int, size: int) -> np.ndarray:
    """With another seed than the model's, since the same file may be labelled again."""
    return sample_indices(n_rows, size, seed=2)


def drifted_columns(kept: ColumnValues, later: Cells, level: float = LEVEL) -> list[str] | None:
    """None if these rows have not drifted; otherwise the columns that show it, the worst first."""
    names = later.names and [later.names[column] for column in kept.columns]
    numbers = single(dense(later.numbers[:, kept.columns]))
    compared = Compared(
        Cells(kept.values, names, kept.categories or {}), Cells(numbers, names, later.hashed())
    )
    old, new = compared.matrices
    test = shift_test(_arranged_like(old, new), new, has_rows=False)
    if test.p_value > max(level, LEAST_P_VALUE):
        return None
    return [] if later.names is None else [compared.names[column] for column in compared.moved(test)]


def _arranged_like(values: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The stored values as rows whose columns rise and fall together as those of the `later` rows do.

    What chance can do to many columns at once depends on that, and without drift it is the same.
    """
    rng = np.random.default_rng(0)
    pattern = later[np.resize(rng.permutation(len(later)), len(values))]
    order = np.lexsort((rng.random(pattern.shape), pattern), axis=0)
    rows = np.empty_like(values)
    np.put_along_axis(rows, order, np.sort(values, axis=0), axis=0)
    return rows

"""A permutation test of whether two samples come from one distribution, and of which columns differ.

Every statistic is made from the pooled rows without knowing their sides, and only then summed over the
target's rows. So reshuffling the sides gives its exact null distribution, whatever the data.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from ..core.backend import Array, dense, matmul, single, stack
from ..core.graph import neighbour_links
from ..core.rows import unit_rows
from ..core.scaling import Scaler
from ..core.subspaces import coordinates, principal_components

LEVEL = 0.05
# Of sparse columns only the fullest are tested: a column with a few entries could never stand out.
_SPARSE_COLUMNS = 2048
_BLOCK_COLUMNS, _COMPONENTS, _NEIGHBOURS = 256, 24, 5


class ShiftTest(NamedTuple):
    """`level` and `spread` are each column's z-scores, positive where the target is higher or wider.

    With no shift, the chance that any of them exceeds `threshold` is at most `LEVEL`.
    """

    p_value: float
    level: np.ndarray
    spread: np.ndarray
    threshold: float

    @property
    def shifted(self) -> bool:
        return self.p_value <= LEVEL

    def moved_columns(self) -> np.ndarray:
        """The positions of the columns that differ by more than chance, those that differ most first."""
        strength = np.maximum(np.abs(self.level), np.abs(self.spread))
        return np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > self.threshold)]


def shift_test(source: Array, target: Array, shuffles: int = 499, *, by_neighbours: bool = True) -> ShiftTest:
    """Compare two samples in memory by their columns' levels and spreads, and by their rows' neighbours."""
    rng, rows = np.random.default_rng(0), stack([source, target])
    n_rows, width = rows.shape
    order = rng.permutation(n_rows)  # or ties between neighbours would be broken by side
    rows, tested = rows[order], tested_columns(rows)
    sides = np.tile(order >= source.shape[0], (shuffles + 1, 1))
    sides[1:] = rng.permuted(sides[1:], axis=1)
    # Scaled so that a product with a standardised column is a z-score.
    contrasts = sides * np.float32(((n_rows - 1) / (source.shape[0] * target.shape[0])) ** 0.5)

    ranks = np.empty((n_rows, len(tested)), np.float32)
    scores = np.empty((2, len(sides), len(tested)), np.float32)
    for start in range(0, len(tested), _BLOCK_COLUMNS):
        block = slice(start, start + _BLOCK_COLUMNS)
        ranked = rankdata(np.ascontiguousarray(dense(rows[:, tested[block]]).T), axis=1).T - (n_rows + 1) / 2
        ranks[:, block] = _standardised(ranked)
        scores[:, :, block] = matmul(contrasts, ranks[:, block]), matmul(contrasts, _standardised(ranked**2))

    largest = np.abs(scores).max(axis=(0, 2))
    statistics = [
        largest,  # one column moved far
        *np.sum(scores**2, axis=2),  # many moved a little, in level or in spread
        np.abs(scores[1].sum(axis=1)),  # all became wider, or all narrower
    ]
    if by_neighbours:
        statistics.append(_neighbours_on_own_side(ranks, sides))  # the columns go together differently
    combined = _standardised(np.stack(statistics, axis=1)).max(axis=1)
    observed = np.zeros((2, width))
    observed[:, tested] = scores[:, 0]
    # The margins make values that differ only by rounding count as ties.
    p_value = float(np.mean(combined >= combined[0] - 1e-3))
    threshold = float(np.sort(largest)[-int(LEVEL * len(largest)) - 1]) + 1e-3
    return ShiftTest(p_value, observed[0], observed[1], threshold)


def tested_columns(rows: Array) -> np.ndarray:
    if not sparse.issparse(rows):
        return np.arange(rows.shape[1])
    return np.sort(np.argsort(-rows.count_nonzero(axis=0), kind="stable")[:_SPARSE_COLUMNS])


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Z-scores, with zeros for a column that is constant up to float32's rounding."""
    columns = columns.astype(np.float64, copy=False)
    scaler = Scaler.of(columns.mean(axis=0), columns.var(axis=0), rounding=1e-5)
    return single(scaler.standardise(columns))


def _neighbours_on_own_side(ranks: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each assignment of sides, how much near neighbours tend to share one."""
    places = coordinates(ranks, principal_components(ranks, _COMPONENTS, exact_size=256))
    # The extra column keeps a row's distance from the centre, which cosines alone would lose.
    places = unit_rows(
        np.column_stack([places, np.full(len(places), places.shape[1] ** 0.5 + 1, np.float32)])
    )
    links = neighbour_links(places, _NEIGHBOURS)
    links.data[:] = 1
    centred = np.ascontiguousarray(sides.T, np.float32) - np.float32(sides[0].mean())
    return np.einsum("ij,ij->j", centred, links @ centred)

"""A permutation test of whether two samples come from one distribution, and of which columns differ.

Every statistic is made from the pooled rows without knowing their sides, and only then summed over the
target's rows. So reshuffling the sides gives its exact null distribution, whatever the data.
"""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, dense, double, matmul, single, stack
from ..core.graph import MOST_REPLICATES, linked_groups, neighbour_links, replicate_links
from ..core.rows import moments, unit_rows
from ..core.scaling import Scaler
from ..core.subspaces import coordinates, principal_components
from ..tables.sample import tested_columns

LEVEL = 0.05
_SHUFFLES = 499
LEAST_P_VALUE = 1 / (_SHUFFLES + 1)
_BLOCK_COLUMNS, _COMPONENTS, _NEIGHBOURS = 256, 24, 5
# A group of replicates counts as one row, unless it is more than this share of a side, and so a cluster.
_LARGEST_GROUP = 0.1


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


def shift_test(
    source: Array, target: Array, shuffles: int = _SHUFFLES, *, has_rows: bool = True
) -> ShiftTest:
    """Compare two samples in memory, with NaN for gaps, by their columns' levels and spreads.

    If the samples have true rows, their neighbours are compared too, and replicates count once.
    """
    rng, rows = np.random.default_rng(0), stack([source, target])
    width, tested = rows.shape[1], tested_columns(rows)
    order = rng.permutation(rows.shape[0])  # or ties between neighbours would be broken by side
    is_target = order >= source.shape[0]
    ranks = _ranks(dense(rows[:, tested])[order])
    if has_rows:
        places = _places(ranks)
        kept = _one_of_each_replicate(places, is_target)
        is_target, ranks, places = is_target[kept], ranks[kept], places[kept]

    sides = np.tile(is_target, (shuffles + 1, 1))
    sides[1:] = rng.permuted(sides[1:], axis=1)
    # Scaled so that a product with a standardised column is a z-score.
    contrasts = sides * np.float32(((len(ranks) - 1) / (is_target.sum() * (~is_target).sum())) ** 0.5)
    scores = np.array([matmul(contrasts, _standardised(values)) for values in (ranks, ranks**2)])

    largest = np.abs(scores).max(axis=(0, 2))
    statistics = [
        largest,  # one column moved far
        *np.sum(scores**2, axis=2),  # many moved a little, in level or in spread
        np.abs(scores[1].sum(axis=1)),  # all became wider, or all narrower
    ]
    if has_rows:
        statistics.append(_neighbours_on_own_side(places, sides))  # the columns go together differently
    combined = _standardised(np.stack(statistics, axis=1)).max(axis=1)
    observed = np.zeros((2, width))
    observed[:, tested] = scores[:, 0]
    # The margins make values that differ only by rounding count as ties.
    p_value = float(np.mean(combined >= combined[0] - 1e-3))
    threshold = float(np.sort(largest)[-int(LEVEL * len(largest)) - 1]) + 1e-3
    return ShiftTest(p_value, observed[0], observed[1], threshold)


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Each value's rank in its column, about zero. Equal values share theirs, and a gap stays NaN."""
    ranks = np.empty(rows.shape[::-1], np.float32)
    for start in range(0, rows.shape[1], _BLOCK_COLUMNS):
        columns = np.ascontiguousarray(rows[:, start : start + _BLOCK_COLUMNS].T)
        order = np.argsort(columns)
        ordered = np.take_along_axis(columns, order, axis=1)
        is_first = np.ones(columns.shape, bool)
        is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        firsts = np.flatnonzero(is_first)
        counts = np.diff(firsts, append=columns.size)
        middles = np.repeat(firsts % len(rows) + counts / 2, counts).reshape(columns.shape)
        is_gap = np.isnan(ordered)
        middles -= np.sum(~is_gap, axis=1, keepdims=True) / 2
        np.put_along_axis(
            ranks[start : start + _BLOCK_COLUMNS], order, np.where(is_gap, np.nan, middles), axis=1
        )
    return ranks.T


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Z-scores, with zeros for gaps and for a column that is constant up to float32's rounding."""
    if np.isnan(columns.sum()):
        is_gap = np.isnan(columns)
        columns = np.where(
            is_gap, np.nansum(columns, 0, float) / np.maximum(np.sum(~is_gap, axis=0), 1), columns
        )
    _, mean, variance = moments(columns)
    return single(Scaler.of(mean, variance, rounding=1e-5).standardise(columns))


def _places(ranks: np.ndarray) -> np.ndarray:
    ranks = _standardised(ranks)
    return coordinates(ranks, principal_components(ranks, _COMPONENTS, exact_size=256))


def _one_of_each_replicate(places: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """The rows come in random order, so which side a group's first is on tells nothing but for a shift."""
    points = double(places)
    ends, is_close = replicate_links(points, points)
    groups = linked_groups(np.nonzero(is_close)[0], ends[is_close], len(points))
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    most = min(MOST_REPLICATES, _LARGEST_GROUP * min(is_target.sum(), (~is_target).sum()))
    kept = (sizes[groups] > most) | np.isin(np.arange(len(points)), firsts)
    return kept if np.ptp(1 * is_target[kept]) else np.ones(len(points), bool)


def _neighbours_on_own_side(places: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each assignment of sides, how much near neighbours tend to share one."""
    # The extra column keeps a row's distance from the centre, which cosines alone would lose.
    places = unit_rows(
        np.column_stack([places, np.full(len(places), places.shape[1] ** 0.5 + 1, np.float32)])
    )
    links = neighbour_links(places, _NEIGHBOURS)
    links.data[:] = 1
    centred = np.ascontiguousarray(sides.T, np.float32) - np.float32(sides[0].mean())
    return np.einsum("ij,ij->j", centred, links @ centred)

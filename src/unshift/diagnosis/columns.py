"""The shift test on the user's columns, and how those that drifted did so."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.backend import Array, dense, double, stack
from ..tables.sample import Cells
from .findings import Change, Level, MovedColumn
from .two_sample import ShiftTest

# The columns that are described, out of this many that the test ranks first.
_COLUMNS, _CANDIDATES = 10, 50
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
# A category's value is tested by itself if it has this many rows in both samples together, and is among the
# commonest so many. The rest are tested as one.
_FEWEST_ROWS, _MOST_LEVELS = 5, 100
# The values that are shown for a category.
_SHOWN_LEVELS = 6
# In a lopsided column, such as a count, a change of level also shows as one of spread, up to this much more.
_SPREAD_FROM_LEVEL = 1.4


class Part(NamedTuple):
    """One tested aspect of a column: its `value`, its gaps, or how often it has one of its `level`s."""

    column: int  # among the numbers and then the categories
    kind: Literal["value", "gap", "level"]


class Compared:
    """Two samples as matrices for the test, in which both sides are treated alike.

    Attributes
    ----------
    matrices : the source's and the target's, with a column for each of the `parts`
    names : of all the user's columns
    """

    def __init__(self, source: Cells, target: Cells) -> None:
        self._sides = source, target
        self._n_numbers = width = source.numbers.shape[1]
        self._categories = [name for name in source.categories if name in target.categories]
        self.names = [*map(str, source.names or (f"column {c}" for c in range(width))), *self._categories]
        both = stack([source.numbers, target.numbers])
        with_gaps = np.flatnonzero(np.isnan(np.ravel(both.sum(0))))
        self.parts = [Part(c, "value") for c in range(width)] + [Part(c, "gap") for c in with_gaps.tolist()]
        marks = [np.isnan(dense(both[:, with_gaps]))]
        for place, name in enumerate(self._categories, width):
            marks.append(_levels(np.append(source.categories[name], target.categories[name])))
            self.parts += [Part(place, "level")] * marks[-1].shape[1]
        if len(self.parts) > width:
            marked = np.hstack(marks).astype(both.dtype)
            both = stack([both, sparse.csr_array(marked) if sparse.issparse(both) else marked], axis=1)
        self.matrices: tuple[Array, Array] = both[: len(source)], both[len(source) :]

    def moved(self, test: ShiftTest) -> dict[int, list[int]]:
        """The columns that differ beyond chance, the farthest first, with their telling parts."""
        found: dict[int, list[int]] = {}
        for part in test.moved_columns().tolist():
            found.setdefault(self.parts[part].column, []).append(part)
        return found

    def describe(self, test: ShiftTest) -> tuple[int, list[MovedColumn]]:
        """How many columns moved, and those that moved most."""
        moved = self.moved(test)
        found = [
            self._number(column, parts, test) if column < self._n_numbers else self._category(column)
            for column, parts in list(moved.items())[:_CANDIDATES]
        ]
        return len(moved), sorted(found, key=lambda column: -column.distance)[:_COLUMNS]

    def _number(self, column: int, parts: list[int], test: ShiftTest) -> MovedColumn:
        cells = [double(dense(side.numbers[:, [column]]))[:, 0] for side in self._sides]
        old, new = (np.sort(side[~np.isnan(side)]) for side in cells)
        if self.parts[parts[0]].kind == "gap" or not (len(old) and len(new)):
            return _by_shares(
                column, self.names[column], *(np.where(np.isnan(side), "", "(filled)") for side in cells)
            )
        values, level, spread = np.concatenate([old, new]), test.level[column], test.spread[column]
        old_below, new_below = (np.searchsorted(side, values, "right") / len(side) for side in (old, new))
        change: Change = "wider" if spread > 0 else "narrower"
        if _SPREAD_FROM_LEVEL * abs(level) > abs(spread):
            change = "higher" if level > 0 else "lower"
        distance = float(np.abs(old_below - new_below).max())
        means, quantiles = (
            [float(side.mean()) for side in (old, new)],
            [np.quantile(side, _QUANTILES).tolist() for side in (old, new)],
        )
        return MovedColumn(
            column, self.names[column], change, distance, means[0], means[1], quantiles[0], quantiles[1], []
        )

    def _category(self, column: int) -> MovedColumn:
        name = self.names[column]
        return _by_shares(column, name, *(side.categories[name] for side in self._sides))


def _levels(values: np.ndarray) -> np.ndarray:
    """A mask for each common value, and one for all others."""
    codes, _ = pd.factorize(values, sort=True)
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    masks = codes[:, None] == common[counts[common] >= _FEWEST_ROWS]
    return np.c_[masks, ~masks.any(1)]


def _by_shares(column: int, name: str, old: np.ndarray, new: np.ndarray) -> MovedColumn:
    counts: Any = pd.concat(
        [pd.Series(side).value_counts() for side in (old, new)], axis=1, keys=["old", "new"]
    ).fillna(0)
    # Values that are too rare to be tested alone are one, or a column of names would fill the page.
    is_rare = (counts.sum(axis=1) < _FEWEST_ROWS) & (counts.index != "")
    rare, counts = counts[is_rare].sum(), counts[~is_rare]
    is_new = (counts.old == 0) & (counts.index != "")
    if rare.any():
        counts.loc["(rare values)"] = rare
    shares = counts / counts.sum()
    gains = shares.new - shares.old
    distance = float(gains.abs().sum() / 2)
    change: Change = "other shares"
    if abs(gains.get("", 0)) >= distance / 2:
        change = "more often empty" if gains.get("", 0) > 0 else "less often empty"
    elif is_new.any():
        change = "new category"
    rank = gains.abs() + is_new.reindex(gains.index, fill_value=False)
    shown = shares.loc[rank.sort_values(ascending=False, kind="stable").index[:_SHOWN_LEVELS]]
    levels = [Level(str(value) or "(empty)", float(a), float(b)) for value, a, b in shown.itertuples()]
    return MovedColumn(column, name, change, distance, None, None, [], [], levels)

"""The columns that drifted, and how."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.backend import Array, dense, double
from .findings import MovedColumn
from .two_sample import ShiftTest

# The columns that are described, out of this many that the test ranks first.
_COLUMNS, _CANDIDATES = 10, 50
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def moved_columns(
    source: Array, target: Array, test: ShiftTest, names: Sequence[Any] | None
) -> tuple[int, list[MovedColumn]]:
    """How many columns differ by more than chance, and those that differ most."""
    moved, found = test.moved_columns(), []
    places = moved[:_CANDIDATES]
    olds, news = (np.sort(double(dense(rows[:, places])).T) for rows in (source, target))
    for place, old, new in zip(places.tolist(), olds, news, strict=True):
        values, level, spread = np.concatenate([old, new]), test.level[place], test.spread[place]
        old_below, new_below = (np.searchsorted(side, values, "right") / len(side) for side in (old, new))
        # In a lopsided column, such as a count, a change of level also shows as one of spread.
        in_level = abs(level) > 0.7 * abs(spread)
        column = MovedColumn(
            place,
            f"column {place}" if names is None else str(names[place]),
            ("higher" if level > 0 else "lower") if in_level else ("wider" if spread > 0 else "narrower"),
            float(np.abs(old_below - new_below).max()),
            float(old.mean()),
            float(new.mean()),
            np.quantile(old, _QUANTILES).tolist(),
            np.quantile(new, _QUANTILES).tolist(),
        )
        found.append(column)
    return len(moved), sorted(found, key=lambda column: -column.distance)[:_COLUMNS]

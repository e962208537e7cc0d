"""Columns whose names are points on an axis, such as wavelengths, and a table moved onto another's axis."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import counted, quoted
from .cells import words_of
from .numbers import take_numbers
from .table import Table

# R puts an X before a name that starts with a digit, and a point in place of a minus sign.
_POINT = re.compile(
    r"(?:(?P<minus>-|X\.)|X|(?P<prefix>\D*?))(?P<value>\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?)"
    r"(?P<unit>[\W_]*[^\W\d_]+(?:\W*1)?\W*)?"
)
# Fewer columns than this are separate measurements, whatever their names.
_FEWEST_POINTS = 8
# A step is compared with the median of this many around it, since a grating's steps change slowly.
_NEARBY_STEPS = 9
# On an axis, this share of steps is within this factor of those nearby. Catalogue numbers are less even.
_EVEN_SHARE, _EVEN_FACTOR = 0.8, 2
# A step this many times those nearby is a hole, and is not bridged. Where both tables have the same grid, a
# single absent column makes one; on another grid, rounded names alone can double a step.
_HOLE_IN_SAME_GRID, _HOLE_IN_OTHER_GRID = 1.5, 2.5


class Axis(NamedTuple):
    """Columns in the rising order of the numbers in their names."""

    names: list[str]
    points: np.ndarray

    @property
    def usual_steps(self) -> np.ndarray:
        steps = pd.Series(np.diff(self.points))
        return steps.rolling(_NEARBY_STEPS, center=True, min_periods=1).median().to_numpy()

    @property
    def is_continuous(self) -> bool:
        """Whether there could be values between the points, as there are none between x1, x2 and x3."""
        steps = np.diff(self.points)
        if self.points[0] in (0, 1) and np.median(steps) == 1:
            return False
        ratios = steps / self.usual_steps
        return bool(np.mean(np.maximum(ratios, 1 / ratios) <= _EVEN_FACTOR) >= _EVEN_SHARE)


def axes_of(names: Sequence[str]) -> dict[tuple[str, ...], Axis]:
    """The axes among these names, by the words around their numbers."""
    families: dict[tuple[str, ...], list[tuple[float, str]]] = {}
    for name in names:
        if match := _POINT.fullmatch(name):
            point = float(match["value"].replace(",", ".")) * (-1 if match["minus"] else 1)
            words = words_of(f"{match['prefix'] or ''} {match['unit'] or ''}")
            families.setdefault(words, []).append((point, name))
    return {
        words: Axis([name for _, name in sorted(members)], np.sort([point for point, _ in members]))
        for words, members in families.items()
        if len(dict(members)) == len(members) >= _FEWEST_POINTS
    }


def on_axes_of(wanted: Sequence[str], table: Table, missing: Collection[str] = ()) -> Table:
    """The table with its spectra under the `wanted` names, as far as it covers them; a note says how."""
    present = set(table.columns)
    if not table.has_header or present.issuperset(wanted):
        return table
    ours, theirs = axes_of(wanted), axes_of(table.columns)
    for words, axis in ours.items():
        other = theirs.get(words)
        if other is None and len(ours) == len(theirs) == 1 and () in (words, *theirs) and axis.is_continuous:
            (other,) = theirs.values()  # only one of them spells out the unit
        if other is not None and not present.issuperset(axis.names):
            table = _moved(table, other, axis, missing)
    return table


def _moved(table: Table, own: Axis, wanted: Axis, missing: Collection[str]) -> Table:
    is_shared = np.isin(wanted.points, own.points)
    is_covered = is_shared | (_reach(own, wanted) & own.is_continuous & wanted.is_continuous)
    names = [name for name, covered in zip(wanted.names, is_covered, strict=True) if covered]
    points = wanted.points[is_covered]
    if (is_covered == is_shared).all():
        places = np.searchsorted(own.points, points)
        return table.renamed({own.names[place]: name for place, name in zip(places, names, strict=True)})

    rest = replace(table)
    values = take_numbers(rest, own.names, missing)
    places = np.interp(points, own.points, np.arange(len(own.points)))
    # A point that both axes have takes one column twice, so a gap beside it does not spread.
    below, above = values[:, np.floor(places).astype(int)], values[:, np.ceil(places).astype(int)]
    moved = pd.DataFrame(below + (above - below) * (places % 1), table.frame.index, names)
    start = min(map(table.frame.columns.get_loc, own.names))
    frame = pd.concat([rest.frame.iloc[:, :start], moved, rest.frame.iloc[:, start:]], axis=1)
    note = (
        f"{table.name}: interpolated {counted(len(own.names), 'column')}, {quoted(own.names[0])} to "
        f"{quoted(own.names[-1])}, at the source's {len(names):,}, {quoted(names[0])} to {quoted(names[-1])}."
    )
    return replace(table, frame=frame, notes=[*table.notes, note])


def _reach(own: Axis, wanted: Axis) -> np.ndarray:
    """Which wanted points lie between two near ones of `own`, or less than a step beyond its ends."""
    steps, usual = np.diff(own.points), own.usual_steps
    is_same_grid = 2 * np.isin(own.points, wanted.points).sum() > len(own.points)
    is_hole = steps > usual * (_HOLE_IN_SAME_GRID if is_same_grid else _HOLE_IN_OTHER_GRID)
    step = np.clip(np.searchsorted(own.points, wanted.points) - 1, 0, len(steps) - 1)
    distance = np.minimum(abs(wanted.points - own.points[step]), abs(wanted.points - own.points[step + 1]))
    is_inside = (own.points[0] <= wanted.points) & (wanted.points <= own.points[-1])
    is_near = (distance < usual[step]) & ~np.isclose(distance, usual[step])
    return (is_inside & ~is_hole[step]) | is_near

"""Find the columns whose lessons cannot carry over from the source to the target.

A model leans on such a column, because it fits the source, and then finds nothing like it in the target.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from ..core.blocks import sample_indices
from .categories import level_positions, levels_of
from .cells import words_of
from .roles import FEATURE_ROLES, Role
from .table import Table

EMPTIED, RENAMED = "empty in most of the target", "mostly new values in the target"
ONLY_APART = "it only tells the domains apart"
_ROWS_TO_JUDGE, _CELLS_TO_JUDGE, _FEWEST_FOR_ORDER = 2000, 1_000_000, 10
_CLOCK_WORDS = {"time", "elapsed", "seconds", "frame", "step", "tick"}
_PERIOD_WORDS = {"year", "quarter", "month", "week", "day"}


def stranded_columns(
    source: Table, target: Table, roles: dict[str, Role], missing: Collection[str]
) -> dict[str, str]:
    """The features among `roles` that the target has but cannot use, each with the reason."""
    present = set(target.columns)
    columns = [column for column in roles if roles[column] in FEATURE_ROLES and column in present]
    samples = [_sample(table, columns) for table in (source, target)]
    numbers = [column for column in columns if roles[column] is Role.NUMBER]
    old, new = (_numbers(table, numbers, missing) for table in samples)
    reasons = {name: _why_not_numbers(name, old[c], new[c]) for c, name in enumerate(numbers)}
    for column in (column for column in columns if roles[column] is not Role.NUMBER):
        cells = [table.text(column, missing) for table in samples]
        if _is_scarce(*(side != "" for side in cells)):
            reasons[column] = EMPTIED
        elif roles[column] is Role.CATEGORY:
            levels = levels_of(source.text(column, missing))
            if _is_scarce(*(level_positions(side, levels) >= 0 for side in cells)):
                reasons[column] = RENAMED
    return {column: reason for column in columns if (reason := reasons.get(column))}


def is_period(name: str) -> bool:
    return set(words_of(name)) <= _PERIOD_WORDS


def filled_shares(table: Table, columns: list[str]) -> pd.Series:
    """About what share of each column's cells hold a value."""
    return pd.Series((~np.isnan(_numbers(_sample(table, columns), columns, ()))).mean(axis=1), columns)


def _sample(table: Table, columns: list[str]) -> Table:
    size = min(_ROWS_TO_JUDGE, max(100, _CELLS_TO_JUDGE // len(table.columns)))
    sample = replace(table, frame=table.frame[columns])
    return sample if len(table.frame) <= size else sample.rows(sample_indices(len(table.frame), size))


def _numbers(table: Table, columns: list[str], missing: Collection[str]) -> np.ndarray:
    """One row of values for each column. A cell that holds something else than a number is infinite."""
    values = np.empty((len(columns), len(table.frame)))
    is_plain = np.array([not missing and dtype.kind in "iuf" for dtype in table.frame.dtypes[columns]], bool)
    values[is_plain] = table.frame[list(compress(columns, is_plain))].to_numpy(float).T
    for c in np.flatnonzero(~is_plain):
        cells = table.parse(columns[c], missing)
        values[c] = np.where(cells.stray, np.inf, cells.values)
    return values


def _is_scarce(usable_in_source: np.ndarray, usable_in_target: np.ndarray) -> bool:
    """Where the source too has many gaps, a gap may be an answer, so the target may have far more."""
    share = usable_in_source.mean()
    return bool(usable_in_target.mean() < share * (0.5 if share > 0.9 else 0.1))


def _why_not_numbers(name: str, old: np.ndarray, new: np.ndarray) -> str | None:
    filled = ~np.isnan(old), ~np.isnan(new)
    if _is_scarce(*filled):
        return EMPTIED
    old, new = old[filled[0]], new[filled[1]]
    if len(old) < _FEWEST_FOR_ORDER:
        return None
    is_apart, words = new.min() > old.max() or new.max() < old.min(), set(words_of(name))
    if (not is_apart and words.isdisjoint(_CLOCK_WORDS)) or np.isinf(np.r_[old, new]).any():
        return None
    counts_on = is_apart and not np.r_[old % 1, new % 1].any()
    if (is_apart and np.ptp(old) == np.ptp(new) == 0) or (counts_on and is_period(name)):
        return ONLY_APART
    steps = np.sign(np.r_[np.diff(old), np.diff(new)])
    is_running = abs(steps.sum()) == len(steps) and (counts_on or not words.isdisjoint(_CLOCK_WORDS))
    return "it runs with the order of the rows" if is_running else None

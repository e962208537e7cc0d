"""A table's numeric columns as a matrix, and their summaries."""

import re
import warnings
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import Cure, InputError, quoted
from .cells import decimal_mark, parse_number, spelling_key
from .table import Table

# A summary of this many cells is as good as one of all.
_CELLS_TO_SUMMARISE = 1_000_000
# Columns are copied in groups of about this many cells: one at a time if long, and many at once if short.
_CELLS_A_GROUP = 2**18
_COPYING_THREADS = 4
# A column that has percent signs shows one within this many cells; one with decimal commas may need more.
_CELLS_FOR_PERCENTS, _CELLS_FOR_COMMAS = 50, 200
_CODE = re.compile(r"[A-Za-z]{1,3}-?\d+(\.\d+)?")


def take_numbers(table: Table, columns: list[str], missing: Collection[str], room: int = 0) -> np.ndarray:
    """Move columns out of a table into a matrix, with NaN for gaps and `room` more columns of zeros.

    Each group of columns is freed once it is copied, so a large file is not held twice.
    """
    is_single = set(table.frame.dtypes[columns]) == {np.dtype("float32")}
    X = np.zeros((len(table.frame), len(columns) + room), np.float32 if is_single else np.float64, order="F")
    size = max(_CELLS_A_GROUP // max(len(X), 1), 1)
    groups = {
        start: replace(table, frame=table.frame[columns[start : start + size]])
        for start in range(0, len(columns), size)
    }
    table.frame = table.frame.drop(columns=columns)

    def move(start: int) -> None:
        group = groups.pop(start)
        X[:, start : start + group.frame.shape[1]] = _values(group, missing, X.dtype)

    with ThreadPoolExecutor(_COPYING_THREADS) as pool:
        list(pool.map(move, list(groups)))
    return X


def _values(group: Table, missing: Collection[str], dtype: np.dtype) -> np.ndarray:
    if not missing and all(each.kind in "iuf" for each in set(group.frame.dtypes)):
        values = group.frame.to_numpy(dtype)
        if not np.isinf(values).any():
            return values
    return np.transpose([group.numbers(column, missing, Cure.STRAY_FEATURE) for column in group.columns])


def percent_columns(table: Table, columns: list[str]) -> tuple[str, ...]:
    """Those of `columns` that are written with a percent sign."""
    typed = (column for column, dtype in table.frame.dtypes[columns].items() if dtype.kind in "OU")
    return tuple(
        column
        for column in typed
        if any("%" in str(cell) for cell in table.frame[column].dropna().iloc[:_CELLS_FOR_PERCENTS])
    )


def units_of(table: Table, columns: list[str]) -> dict[str, str]:
    """The unit or currency in the first cells of each of `columns` that has one."""
    found = {}
    for column, dtype in table.frame.dtypes[columns].items():
        cells = table.frame[column].dropna().iloc[:_CELLS_FOR_PERCENTS] if dtype.kind in "OU" else []
        numbers = filter(None, (parse_number(str(cell)) for cell in cells))
        if unit := next((number.unit for number in numbers if number.unit), None):
            found[column] = unit
    return found


def check_units(table: Table, expected: dict[str, str]) -> None:
    """A unit is shed when its numbers are read, so two tables must agree on it."""
    for column, unit in units_of(table, list(expected)).items():
        if spelling_key(unit) != spelling_key(expected[column]):
            raise InputError(
                f"{table.name}, column {quoted(column)}: its unit is {quoted(unit)}, but the source's is "
                f"{quoted(expected[column])}; convert it, so that both have the same"
            )


def check_no_codes(tables: list[Table], columns: list[str], missing: Collection[str]) -> None:
    """Name at once every column of numbers that also has codes such as V55, and so is a category."""
    places: dict[str, str] = {}
    for table in tables:
        for column in (column for column, dtype in table.frame.dtypes[columns].items() if dtype.kind in "OU"):
            rows = np.flatnonzero(table.parse(column, missing).stray)[:_CELLS_FOR_PERCENTS]
            cells = [str(cell).strip() for cell in table.frame[column].iloc[rows]]
            if cells and all(map(_CODE.fullmatch, cells)):
                places.setdefault(column, f"{table.place(column, rows[0])}: {quoted(cells[0])}")
    if places:
        raise InputError(f"{next(iter(places.values()))} is a code among numbers", Cure.CODES, places)


def decimal_marks(table: Table) -> dict[str, str]:
    """The decimal mark of each column of text whose cells prove one, as 1,5 does."""

    def mark(cells: pd.Series) -> str | None:
        return decimal_mark(parse_number(str(cell)) for cell in cells.dropna().iloc[:_CELLS_FOR_COMMAS])

    typed = (column for column, dtype in table.frame.dtypes.items() if dtype.kind in "OU")
    return {column: found for column in typed if (found := mark(table.frame[column]))}


def _spread_rows(values: np.ndarray) -> np.ndarray:
    return values[:: max(1, values.size // _CELLS_TO_SUMMARISE)]


def mean_sizes(values: np.ndarray) -> np.ndarray:
    """Each column's mean absolute value over evenly spread rows; NaN for an empty column."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(np.abs(_spread_rows(values)), axis=0)


def medians(values: np.ndarray, fewest: int) -> np.ndarray:
    """Each column's median over evenly spread rows; NaN for a column with fewer than `fewest` values."""
    sample = _spread_rows(values)
    found = np.median(sample, axis=0).astype(float)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        found[np.isnan(found)] = np.nanmedian(values[:, np.isnan(found)], axis=0)
    counts = np.count_nonzero(~np.isnan(sample), axis=0) * (len(values) // len(sample))
    return np.where((counts >= fewest) | (fewest == 1), found, np.nan)

"""A table as it was read, and its columns as numbers or as text."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import Cure, InputError, counted, listed, quoted
from .cells import as_text, decimal_mark, is_gap, match_names, parse_number, spelling_key

# The name given to a column of row numbers that has none.
INDEX = "index"


_LABEL_NAMES = ("label", "class", "target", "answer")


class Parsed(NamedTuple):
    """A column as numbers, with masks of the cells that are no number or could be either of two."""

    values: np.ndarray
    stray: np.ndarray
    ambiguous: np.ndarray


@dataclass
class Table:
    """Rows of one file or DataFrame. The frame's index holds row numbers as the user counts them."""

    name: str
    frame: pd.DataFrame
    decimal: str | None = "."
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    decimal_commas: Collection[str] = ()  # the columns that have one, whatever `decimal` is
    _factors: dict[str, tuple[np.ndarray, pd.Index]] = field(default_factory=dict, init=False, repr=False)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def rows(self, which: np.ndarray | slice) -> "Table":
        return replace(self, frame=self.frame.iloc[which])

    def only(self, columns: Collection[str]) -> "Table":
        """With those of these columns that it has, in its own order."""
        wanted = set(columns)
        return replace(self, frame=self.frame[[column for column in self.columns if column in wanted]])

    def renamed(self, names: dict[str, str]) -> "Table":
        return replace(self, frame=self.frame.rename(columns=names))

    def place(self, column: str, row: int) -> str:
        return f"{self.name}, row {self.frame.index[row]}, column {quoted(column)}"

    def find(self, name: str, option: str) -> str:
        """The column that the user means by a name, or by a number from 1 (or from -1 for the last)."""
        if found := match_names([as_text(name)], self.columns):
            return found[as_text(name)]
        if name.removeprefix("-").isdecimal() and 1 <= abs(int(name)) <= len(self.columns):
            return self.columns[int(name) - (int(name) > 0)]
        close = get_close_matches(name, self.columns, cutoff=0.7)
        hint = f"did you mean {listed(close)}?" if close else f"it has {listed(self.columns, 20)}"
        raise InputError(f"{option}: {self.name} has no column {quoted(name)}; {hint}")

    def _factorized(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """A column's distinct values, and each cell's position among them (-1 if it is empty)."""
        if column not in self._factors:
            self._factors[column] = pd.factorize(self.frame[column])
        return self._factors[column]

    def text(self, column: str, missing: Collection[str] = ()) -> pd.Categorical:
        """A column's cells as text, with "" for the empty ones."""
        codes, distinct = self._factorized(column)
        texts = [as_text(value) for value in distinct.tolist()]
        if gaps := set(map(spelling_key, missing)):
            texts = ["" if spelling_key(text) in gaps else text for text in texts]
        merged, names = pd.factorize(np.array([*texts, ""], dtype=object))
        return pd.Categorical.from_codes(merged, pd.Index(names, dtype=object)).take(codes)

    def parse(self, column: str, missing: Collection[str] = ()) -> Parsed:
        """Read as many of a column's cells as possible as numbers; the others become NaN."""
        cells = self.frame[column]
        if cells.dtype.kind in "biuf":
            nowhere = np.zeros(len(cells), bool)
            parsed = Parsed(cells.to_numpy(float), nowhere, nowhere)
        else:
            codes, distinct = self._factorized(column)
            cells = np.append(distinct.to_numpy(object), "")  # code -1, an empty cell, picks the last
            decimal = "," if column in self.decimal_commas else self.decimal
            parsed = Parsed(*(part[codes] for part in _parse(cells, decimal, missing)))
        return parsed._replace(values=_without_markers(parsed.values, missing))

    def numbers(
        self, column: str, missing: Collection[str] = (), cure: Cure = Cure.STRAY_LABEL
    ) -> np.ndarray:
        """A column as floats with NaN for empty cells. Any other cell that is no number is an error."""
        values, stray, ambiguous = self.parse(column, missing)
        if stray.any():
            row, others = int(stray.argmax()), int(stray.sum()) - 1
            cell = as_text(self.frame[column].iloc[row])
            more = (
                f" (nor {'is' if others == 1 else 'are'} {counted(others, 'other cell')})" if others else ""
            )
            raise InputError(f"{self.place(column, row)}: {quoted(cell)} is not a number{more}", cure, [cell])
        if ambiguous.any():
            row = int(ambiguous.argmax())
            raise InputError(
                f"{self.place(column, row)}: the mark in {quoted(self.frame[column].iloc[row])} could "
                "separate decimals or thousands",
                Cure.DECIMAL_MARK,
            )
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise InputError(f"{self.place(column, row)}: the value is infinity", Cure.INFINITY)
        return values


def _without_markers(values: np.ndarray, missing: Collection[str]) -> np.ndarray:
    """Turn the numbers that stand for an empty cell, such as -999, into NaN."""
    markers = np.array([number.with_point for number in map(parse_number, missing) if number], float)
    if not markers.size:
        return values
    return np.where(np.isin(np.where(np.isinf(values), np.inf, values), markers), np.nan, values)


def _parse(cells: np.ndarray, decimal: str | None, missing: Collection[str]) -> Parsed:
    # The compiled parser takes the plain cells, so that only unusual spellings cost a Python call.
    plain = cells if decimal == "." else np.where([isinstance(cell, str) for cell in cells], np.nan, cells)
    values = np.array(pd.to_numeric(plain, errors="coerce"), dtype=float)
    stray, ambiguous = np.zeros((2, len(cells)), bool)
    gaps = set(map(spelling_key, missing))
    texts = {i: str(cells[i]) for i in np.flatnonzero(np.isnan(values))}
    numbers = {
        i: parse_number(text)
        for i, text in texts.items()
        if not is_gap(text) and not (gaps and spelling_key(text) in gaps)
    }
    mark = decimal_mark(numbers.values()) or decimal
    # A unit is shed only where the whole column has it: in 1, 2, 3k or 1st, 2nd the letters matter.
    units = {number.unit for number in numbers.values() if number} | (
        {""} if np.isfinite(values).any() else set()
    )
    for i, number in numbers.items():
        if number is None or (number.unit and len(units) > 1):
            stray[i] = True
        else:
            values[i] = number.with_comma if (number.mark or mark) == "," else number.with_point
            ambiguous[i] = mark is None and number.with_point != number.with_comma
    return Parsed(values, stray, ambiguous)


def distinct_names(names: list[str], file_name: str) -> list[str]:
    """A name that comes again gets a number, as in "name (2)". Two labels are an error."""
    counts: Counter[str] = Counter()
    found, taken = [], set(names)
    for name in names:
        counts[name] += 1
        if not name or counts[name] == 1:
            found.append(name)
            continue
        if spelling_key(name) in _LABEL_NAMES or f"{name} ({counts[name]})" in taken:
            raise InputError(f"{file_name} has more than one column called {quoted(name)}; rename them")
        found.append(f"{name} ({counts[name]})")
    return found

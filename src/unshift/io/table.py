"""A table as it was read, and its columns as numbers or as text."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from .cells import as_text, decimal_mark, is_gap, is_number, match_names, parse_number, spelling_key
from .errors import InputError, counted, listed, quoted
from .layout import Layout

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|average|mean):?", re.IGNORECASE)


class Parsed(NamedTuple):
    """A column as numbers, with masks of the cells that are no number or could be either of two."""

    values: np.ndarray
    stray: np.ndarray
    ambiguous: np.ndarray


@dataclass
class Table:
    """Rows of one file. The frame's index holds row numbers as a spreadsheet would show them."""

    name: str
    frame: pd.DataFrame
    decimal: str | None = "."
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    _factors: dict[str, tuple[np.ndarray, pd.Index]] = field(default_factory=dict, init=False, repr=False)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def rows(self, which: np.ndarray | slice) -> "Table":
        return replace(self, frame=self.frame.iloc[which])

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
            parsed = Parsed(*(part[codes] for part in _parse(cells, self.decimal, missing)))
        return parsed._replace(values=_without_markers(parsed.values, missing))

    def numbers(self, column: str, missing: Collection[str] = (), cure: str = "") -> np.ndarray:
        """A column as floats with NaN for empty cells. Any other cell that is no number is an error."""
        values, stray, ambiguous = self.parse(column, missing)
        if stray.any():
            row, others = int(stray.argmax()), int(stray.sum()) - 1
            cell = quoted(as_text(self.frame[column].iloc[row]))
            more = (
                f" (nor {'is' if others == 1 else 'are'} {counted(others, 'other cell')})" if others else ""
            )
            raise InputError(
                f"{self.place(column, row)}: {cell} is not a number{more}; correct it, "
                f"or pass --missing {cell} to count it as empty{cure}"
            )
        if ambiguous.any():
            row = int(ambiguous.argmax())
            raise InputError(
                f"{self.place(column, row)}: the mark in {quoted(self.frame[column].iloc[row])} could "
                "separate "
                "decimals or thousands; pass --decimal , or --decimal . to say which mark is the decimal one"
            )
        if np.isinf(values).any():
            raise InputError(
                f"{self.place(column, int(np.isinf(values).argmax()))}: the value is infinity; "
                "correct it, or pass --missing inf to count it as empty"
            )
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


@dataclass
class TableFile:
    """An open table: its first rows, and a way to read all rows.

    `chunks(as_text, size)` yields tables of about `size` rows, or one table if `size` is None. The
    columns in `as_text` are kept as typed even if they look like numbers.
    """

    head: Table
    chunks: Callable[[Collection[str], int | None], Iterator[Table]]

    @classmethod
    def holding(cls, table: Table) -> "TableFile":
        return cls(table, lambda as_text, size: iter([table]))

    def read(self, as_text: Collection[str] = ()) -> Table:
        (table,) = self.chunks(as_text, None)
        return table


def tidy(frame: pd.DataFrame, layout: Layout, name: str, decimal: str | None, is_last: bool = True) -> Table:
    """Name the columns of the cells below a header, and leave out blank rows and final totals or remarks."""
    names = {c: column for c, column in enumerate(layout.names) if column}
    for c in frame.columns.difference(list(names)):
        cells = frame.pop(c)
        if (filled := ~_is_blank(cells)).any():
            raise InputError(
                f"{name}, row {filled.idxmax()}: {quoted(cells[filled].iloc[0])} is in column {c + 1}, "
                "which has no name; name the column, or put quotes around a cell that holds the separator"
            )
    frame.columns = pd.Index([names[c] for c in frame.columns])
    table = Table(name, frame, decimal, layout.has_header)
    if (blank := _is_blank(frame.iloc[:, 0]).to_numpy(copy=True)).any():
        blank[blank] = frame[blank].iloc[:, 1:].isna().all(axis=1)
        trailing = np.logical_and.accumulate(blank[::-1])[::-1] & is_last
        if frame.shape[1] == 1:  # there a blank row is an empty cell, and must keep its place
            blank = trailing
        if (inner := blank & ~trailing).any():
            table.notes.append(f"{name}: passed over blank rows, the first at row {frame.index[inner][0]}.")
        table.frame = frame[~blank] if blank.any() else frame
    if layout.units_row:
        table.notes.append(f"{name}: row {layout.units_row} was taken for units and left out.")
    while is_last and len(table.frame) > 2 and layout.numeric and (kind := _footer_kind(table.frame)):
        last = table.frame.iloc[-1].dropna()
        table.notes.append(
            f"{name}: row {last.name} ({quoted(last.iloc[0])}) was taken for {kind} and left out."
        )
        table.frame = table.frame.iloc[:-1]
    return table


def _is_blank(cells: pd.Series) -> pd.Series:
    texts = cells.astype("str") if cells.dtype == object else cells
    return cells.isna() | (cells.dtype.kind in "OU" and texts.str.isspace().fillna(False).astype(bool))


def _footer_kind(frame: pd.DataFrame) -> str | None:
    """What the last row is, if it is no data: totals, or a remark that is set apart from the table."""
    last = frame.iloc[-1].dropna()
    if not isinstance(word := last.iloc[0], str):
        return None
    if _TOTAL.fullmatch(word.strip()) and (frame[last.index[0]] == word).sum() == 1:
        return "totals"
    is_set_apart = frame.index[-1] - frame.index[-2] > 1 or word.startswith(("# ", "```"))
    return (
        "a remark" if len(last) == 1 and frame.shape[1] > 2 and is_set_apart and not is_number(word) else None
    )

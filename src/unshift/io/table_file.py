"""An open file of a table, and its cells without the blank rows, totals and remarks around them."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, quoted
from ..tables.cells import is_number
from ..tables.table import Table
from .layout import Layout

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|average|mean):?", re.IGNORECASE)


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

"""An open file of a table, and its cells without the blank rows, totals and remarks around them."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, counted, quoted
from ..tables.cells import is_number
from ..tables.table import Table
from .layout import Layout

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|average|mean):?", re.IGNORECASE)
# More empty rows than this share are the table's spacing.
_SPACING_SHARE = 0.1
# Rows of sums or means are sought among this many last ones, in this many columns, below at least so many
# rows.
_MOST_SUMMARY_ROWS, _SUMMED_COLUMNS, _FEWEST_SUMMED_ROWS = 2, 12, 8
# They match in this share of the columns, to within these parts of a standard deviation.
_MATCHING_SHARE, _ROUNDING, _EXACT = 0.75, 0.02, 1e-6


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


def tidy(
    frame: pd.DataFrame,
    layout: Layout,
    name: str,
    decimal: str | None,
    is_last: bool = True,
    empty_lines: Callable[[], set[int]] = set,
) -> Table:
    """Name the columns of the cells below a header, and leave out spacing and final totals or remarks.

    A row of empty cells among others keeps its place, unless it is one of a text file's `empty_lines`.
    """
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
    if layout.units_row:
        table.notes.append(f"{name}: row {layout.units_row} was taken for units and left out.")
    if (blank := _is_blank(frame.iloc[:, 0]).to_numpy(copy=True)).any():
        blank[blank] = frame[blank].iloc[:, 1:].isna().all(axis=1)
        table.frame = frame[~blank] if blank.any() else frame
    if is_last and layout.numeric:
        _drop_footer(table, is_whole=frame.index[0] == layout.first_row + 1 if len(frame) else False)
    if blank.any():
        _restore_empty_rows(table, frame, blank, is_last, empty_lines)
    return table


def _restore_empty_rows(
    table: Table, frame: pd.DataFrame, blank: np.ndarray, is_last: bool, empty_lines: Callable[[], set[int]]
) -> None:
    """Or the output would not line up with the input."""
    end = (table.frame.index[-1] if len(table.frame) else 0) if is_last else np.inf
    inner = frame.index[blank & (frame.index < end)]
    kept = inner
    if len(inner) and frame.shape[1] > 1:  # in a single column, an empty line is an empty cell
        kept = inner.difference(list(empty_lines()))
        kept = kept[:0] if len(kept) > max(_SPACING_SHARE * len(table.frame), 1) else kept
        if len(kept):
            table.notes.append(
                f"{table.name}: kept {counted(len(kept), 'empty row')}, the first at row {kept[0]}."
            )
    if len(passed := inner.difference(kept)):
        table.notes.append(f"{table.name}: passed over blank rows, the first at row {passed[0]}.")
    if len(kept):
        table.frame = table.frame.reindex(table.frame.index.union(kept))


def _drop_footer(table: Table, is_whole: bool) -> None:
    while len(table.frame) > 2:
        count, kind = 1, _footer_kind(table.frame)
        if kind is None and is_whole:
            count, kind = _summary_rows(table.frame), "totals or means"
        if not (count and kind):
            return
        for number, row in table.frame.iloc[-count:].iterrows():
            first = quoted(row.dropna().iloc[0])
            table.notes.append(f"{table.name}: row {number} ({first}) was taken for {kind} and left out.")
        table.frame = table.frame.iloc[:-count]


def _summary_rows(frame: pd.DataFrame) -> int:
    """How many last rows hold the sums or the means of those above, without a word that says so."""
    numbers = [c for c, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][:_SUMMED_COLUMNS]
    values = frame.iloc[:, numbers].to_numpy(float)
    for count in range(min(_MOST_SUMMARY_ROWS, len(values) - _FEWEST_SUMMED_ROWS), 0, -1):
        above = pd.DataFrame(values[:-count])
        if all(_sums_up(row, above) for row in values[-count:]):
            return count
    return 0


def _sums_up(row: np.ndarray, above: pd.DataFrame) -> bool:
    spreads, means, sums = (figure.to_numpy() for figure in (above.std(), above.mean(), above.sum()))
    telling = np.isfinite(row) & (spreads > 0)
    # With few columns a row could come near their means by chance, so they must agree to the last digits.
    slack = spreads * (_ROUNDING if telling.sum() > 2 else _EXACT)
    matches = (np.abs(row - sums) <= slack) | (np.abs(row - means) <= slack)
    return bool(telling.sum() > 1 and matches[telling].mean() >= _MATCHING_SHARE)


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

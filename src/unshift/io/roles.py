"""Decide what each column of a table is: a number, a category, text, an identifier or a date."""

from collections.abc import Collection, Iterable
from enum import StrEnum

import numpy as np
import pandas as pd

from .cells import is_date, is_gap, is_number, is_padded, words_of
from .layout import INDEX
from .table import Table

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier", "barcode"}
# These mark an identifier only if no value repeats: "sample no" is one, "batch no" is not.
_SERIAL_WORDS = {
    *("no", "nr", "num", "number", "key", "code", "serial", "name", "sample", "record"),
    *("index", "idx", "row", "file", "filename", "path", "url", "sku"),
}
_DATE_WORDS = {"date", "datum", "datetime", "timestamp"}
_CLOCK_WORDS = {"time", "epoch", "ts", "at", "created", "updated"}
_ROWS_TO_JUDGE = 5000
_FEW_VALUES = 12


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    IDENTIFIER = "identifier"
    DATE = "date"
    CONSTANT = "empty or constant"


FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY, Role.TEXT)


def is_named_like_identifier(name: str) -> bool:
    words = words_of(name) or ["no"]  # a column called "#"
    return not _ID_WORDS.isdisjoint({words[0], words[-1]}) or words[-1] in _SERIAL_WORDS


def infer_roles(table: Table, columns: Iterable[str], missing: Collection[str] = ()) -> dict[str, Role]:
    """Each column's role, from its name and from rows spread evenly over the table."""
    columns = list(columns)
    sample = table.rows(slice(None, None, max(1, len(table.frame) // _ROWS_TO_JUDGE)))
    return {column: _role(table, sample, column, missing) for column in columns}


def _role(table: Table, sample: Table, column: str, missing: Collection[str]) -> Role:
    cells = table.frame[column]
    if cells.dtype.kind in "mM":
        return Role.DATE
    if cells.dtype.kind in "iuf":
        return _numeric_role(column, cells.to_numpy(na_value=np.nan) if cells.hasnans else cells.to_numpy())
    if sample.frame[column].count() < _ROWS_TO_JUDGE // 10:  # a mostly empty column needs all its cells
        sample = Table(table.name, cells.dropna().to_frame(), table.decimal)
    counts = pd.Series(sample.text(column, missing)).value_counts().drop("")
    counts = counts[counts > 0]
    filled = counts[[not is_gap(text) for text in counts.index]]
    if (
        (filled.sum() < 2 and len(cells) > 1 and not any(map(is_number, filled.index)))
        or filled.empty
        or (len(counts) == 1 and cells.count() == len(cells) and cells.nunique() == 1)
    ):
        return Role.NUMBER if len(filled) and is_number(filled.index[0]) else Role.CONSTANT
    texts: list[str] = list(filled.index[:: max(1, len(filled) // 200)])
    if sum(map(is_date, texts)) > 0.8 * len(texts):
        return Role.DATE

    words = words_of(column) or ["no"]
    is_unique = len(filled) >= 0.95 * filled.sum() and len(filled) > 1
    values, stray, ambiguous = sample.parse(column, missing)
    numbers = values[~np.isnan(values)]
    has_fractions = bool((numbers != np.round(numbers)).any() or ambiguous.any())
    is_numeric = len(numbers) >= stray.sum() or 2 * len(np.unique(numbers)) > max(len(filled), _FEW_VALUES)
    if not _ID_WORDS.isdisjoint({words[0], words[-1]}) and not (is_numeric and has_fractions):
        return Role.IDENTIFIER
    if is_unique and not has_fractions and (words[-1] in _SERIAL_WORDS or any(map(is_padded, texts))):
        return Role.IDENTIFIER
    if is_numeric and cells.dtype.kind != "b" and len(numbers):
        # Among a few values, a word that recurs is one of them: 1, 2, 3, "4+". Otherwise it is a slip.
        is_scale = len(filled) <= _FEW_VALUES and stray.sum() >= max(3, 0.05 * len(values))
        is_code = not has_fractions and any(map(is_padded, texts))
        if not (is_scale or is_code):
            return _numeric_role(column, table.parse(column, missing).values, has_words=bool(stray.any()))
        return Role.CATEGORY
    # Scripts without spaces have about one word for every two characters.
    lengths = [max(len(text.split()), sum(letter >= "\u2e80" for letter in text) // 2) for text in texts]
    if np.median(lengths) >= 3 and (len(filled) > 0.5 * filled.sum() or len(filled) > 200):
        return Role.TEXT
    return Role.IDENTIFIER if is_unique else Role.CATEGORY


def _numeric_role(column: str, values: np.ndarray, has_words: bool = False) -> Role:
    if values.dtype.kind == "f" and np.isnan(values[:50]).any():
        values = values[~np.isnan(values)]
        if not len(values):
            return Role.NUMBER if has_words else Role.CONSTANT
    first = values[:50].astype(float)
    words = words_of(column) or ["no"]
    is_epoch = bool(np.isin(np.floor(np.log10(np.abs(first) + 1)), (9, 12, 15, 18)).all())
    if words[-1] in _DATE_WORDS - {"date"} or (words[-1] in _CLOCK_WORDS and is_epoch):
        return Role.DATE
    # Day numbers and 20240131 are dates, but "sales to date" is a quantity.
    if "date" in (words[0], words[-1]) and words[-2:-1] != ["to"]:
        return Role.DATE
    if (first != np.round(first)).any():
        return Role.NUMBER
    if not _ID_WORDS.isdisjoint({words[0], words[-1]}) or (column == INDEX and _is_unique(values)):
        return Role.IDENTIFIER
    is_counter = len(values) >= 10 and (np.diff(first) == 1).all() and np.mean(np.diff(values) == 1) > 0.95
    return (
        Role.IDENTIFIER if is_counter or (words[-1] in _SERIAL_WORDS and _is_unique(values)) else Role.NUMBER
    )


def _is_unique(values: np.ndarray) -> bool:
    return len(pd.unique(values)) == len(values) > 1

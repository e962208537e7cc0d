"""Decide what each column of a table is: a number, a category, text, an identifier or a date."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd

from ..core.blocks import sample_indices
from .cells import is_date, is_gap, is_number, is_padded, words_of
from .table import INDEX, Table
from .text import has_recurring_words

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier", "barcode"}
# These mark an identifier only if no value repeats: "sample no" is one, "batch no" is not.
_SERIAL_WORDS = {
    *("no", "nr", "num", "number", "key", "code", "serial", "name", "sample", "record"),
    *("index", "idx", "row", "file", "filename", "path", "url", "sku"),
}
# Whole numbers under these are names, whose size means nothing, whether they repeat or not.
_CODE_WORDS = {
    *(
        "lot",
        "batch",
        "run",
        "job",
        "order",
        "invoice",
        "ticket",
        "account",
        "customer",
        "patient",
        "subject",
    ),
    *(
        "operator",
        "machine",
        "station",
        "store",
        "site",
        "code",
        "zip",
        "zipcode",
        "postcode",
        "sku",
        "serial",
    ),
}
_DATE_WORDS = {"date", "datum", "datetime", "timestamp"}
_CLOCK_WORDS = {"time", "epoch", "ts", "at", "created", "updated"}
_EPOCH_POWERS = (9, 12, 15, 18)  # seconds since 1970, and thousandths of them
_ROWS_TO_JUDGE = 2000
_FEW_VALUES = 12
# An identifier repeats up to this often on average, for replicates. Up to so many that recur more are codes.
_MOST_REPEATS, _FEW_CODES = 10, 30
_THING_WORDS = {"sample", "specimen", "record", "key", "name", "file"}


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    IDENTIFIER = "identifier"
    DATE = "date"
    CONSTANT = "empty or constant"


FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY, Role.TEXT)


def is_named_like_identifier(name: str) -> bool:
    return says_id(name) or _words(name)[-1] in _SERIAL_WORDS or is_named_like_code(name)


def is_named_like_code(name: str) -> bool:
    """True for "Lot" and "production batch no", but not for "lot area" or "defects per lot"."""
    words = [word for word in _words(name) if word not in ("no", "nr", "num", "number")]
    return bool(words) and words[-1] in _CODE_WORDS and {"per", "of", "in", "to", "since"}.isdisjoint(words)


def infer_roles(table: Table, columns: Iterable[str], missing: Collection[str] = ()) -> dict[str, Role]:
    """Each column's role, from its name and from a sample of its cells."""
    roles = {column: _role(table, column, missing) for column in columns}
    for column, dtype in table.frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and roles.get(column) is Role.NUMBER:
            roles[column] = Role.CATEGORY
    return roles


def _role(table: Table, column: str, missing: Collection[str]) -> Role:
    cells = table.frame[column]
    if cells.dtype.kind in "mM":
        return Role.DATE
    if cells.dtype.kind in "iuf":
        return _numeric_role(column, np.asarray(cells))
    present = cells.dropna() if cells.hasnans else cells
    sample = replace(table, frame=present.iloc[sample_indices(len(present), _ROWS_TO_JUDGE)].to_frame())
    counts = Counter(text for text in sample.text(column, missing) if text)
    filled = Counter({text: count for text, count in counts.items() if not is_gap(text)})
    texts = list(filled)[:: max(1, len(filled) // 200)]
    if not any(map(is_number, texts)):
        is_constant = len(counts) == 1 and len(present) == len(cells) and cells.nunique() == 1
        if is_constant or filled.total() < 2:
            return Role.CONSTANT
    if sum(map(is_date, texts)) > 0.8 * len(texts):
        return Role.DATE

    values, stray, ambiguous = sample.parse(column, missing)
    numbers = values[~np.isnan(values)]
    has_fractions = bool((numbers != np.round(numbers)).any() or ambiguous.any())
    is_numeric = len(numbers) >= stray.sum() or 2 * len(np.unique(numbers)) > max(len(filled), _FEW_VALUES)
    is_code = (
        not has_fractions and 20 * sum(map(is_padded, texts)) > len(texts) and len(set(map(len, texts))) <= 2
    )
    is_unique = len(filled) >= 0.95 * filled.total() and len(filled) > 1
    if says_id(column) and not (is_numeric and has_fractions):
        return _role_of_ids(len(filled), filled.total())
    if is_unique and not has_fractions and (is_code or is_named_like_identifier(column)):
        return Role.IDENTIFIER
    is_boolean = pd.api.types.infer_dtype(sample.frame[column]) == "boolean"  # with gaps, the type is object
    if is_numeric and len(numbers) and not is_boolean:
        # Among a few values, a word that recurs is one of them: 1, 2, 3, "4+". Otherwise it is a slip.
        is_scale = len(filled) <= _FEW_VALUES and stray.sum() >= max(3, 0.05 * len(values))
        return (
            Role.CATEGORY
            if is_scale or is_code
            else _numeric_role(column, table.parse(column, missing).values)
        )
    # Scripts without spaces have about one word for every two characters.
    lengths = [max(len(text.split()), sum(letter >= "\u2e80" for letter in text) // 2) for text in texts]
    if np.median(lengths) >= 3 and (len(filled) > 0.5 * filled.total() or len(filled) > 200):
        return Role.TEXT if has_recurring_words(filled.elements()) else Role.IDENTIFIER
    return Role.IDENTIFIER if is_unique else Role.CATEGORY


def _numeric_role(column: str, values: np.ndarray) -> Role:
    if values.dtype.kind == "f" and np.isnan(values[:50]).any():
        values = values[~np.isnan(values)]
    if not len(values):
        return Role.CONSTANT
    first, words = values[:50].astype(float), _words(column)
    # Day numbers and 20240131 are dates, but "sales to date" is a quantity.
    if (words[-1] in _DATE_WORDS or words[0] == "date") and words[-2:] != ("to", "date"):
        return Role.DATE
    if words[-1] in _CLOCK_WORDS and np.isin(np.floor(np.log10(np.abs(first) + 1)), _EPOCH_POWERS).all():
        return Role.DATE
    if (first != np.round(first)).any():
        return Role.NUMBER
    if says_id(column):
        return _role_of_ids(len(pd.unique(values)), len(values))
    if column == INDEX or (
        _names_things(column) and len(pd.unique(values)) > max(_FEW_CODES, len(values) / _MOST_REPEATS)
    ):
        return Role.IDENTIFIER
    if is_named_like_identifier(column) and len(pd.unique(values)) == len(values) > 1:
        return Role.IDENTIFIER
    if is_named_like_code(column):
        return Role.CATEGORY
    is_counter = len(values) >= 10 and (np.diff(first) == 1).all() and np.mean(np.diff(values) == 1) > 0.95
    return Role.IDENTIFIER if is_counter else Role.NUMBER


def _role_of_ids(n_distinct: int, n_rows: int) -> Role:
    """A few that each recur, such as those of wards, are a category."""
    return Role.CATEGORY if 1 < n_distinct <= min(_FEW_CODES, n_rows / _MOST_REPEATS) else Role.IDENTIFIER


def _names_things(name: str) -> bool:
    """True for "Sample" and "specimen no", whose numbers are names even where replicates repeat them."""
    words = [word for word in _words(name) if word not in ("no", "nr", "num", "number")]
    return len(words) == 1 and words[0] in _THING_WORDS


def _words(name: str) -> tuple[str, ...]:
    return words_of(name) or ("no",)  # a column called "#"


def says_id(name: str) -> bool:
    return _words(name)[0] in _ID_WORDS or _words(name)[-1] in _ID_WORDS

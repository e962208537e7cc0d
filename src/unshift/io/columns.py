"""Turn a table's feature columns into one matrix, the same way at fitting and ever after."""

import warnings
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .cells import match_names, spelling_key
from .errors import InputError, counted, listed, quoted
from .roles import Role
from .table import Table
from .text import Vocabulary, fit_vocabulary

MAX_LEVELS = 200
_FEWEST_FOR_MEDIAN, _CELLS_FOR_MEDIANS = 20, 1_000_000
_COPYING_THREADS = 4
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_CURE = "; --drop, --id or --category changes how the column is read"


@dataclass
class Gaps:
    """Counts, by column, of cells that were empty and of cells with a category that the source lacks."""

    empty: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Gaps") -> "Gaps":
        return Gaps(self.empty + other.empty, self.unseen + other.unseen)

    def notes(self, name: str) -> list[str]:
        def cells(counts: Counter[str]) -> str:
            return f"{counted(counts.total(), 'cell')} in {listed(+counts, 4)}"

        empty = [f"{name}: imputed what was empty, {cells(self.empty)}."] if self.empty.total() else []
        unseen = f"{name}: {cells(self.unseen)} had a category that is rare or absent in the source."
        return empty + [unseen] * bool(self.unseen.total())


@dataclass
class TableReading:
    """How a table becomes a matrix: numbers, then one column a category, then one a word.

    `fill` replaces empty numbers. Beside text, whose rows have length one, numbers are brought to the
    same size by `centre` and `scale`. `header` lists the columns of a file that has no header.
    `percents` are the numbers that the source wrote with a percent sign, and `sizes` all numbers' mean sizes.
    """

    numbers: list[str]
    fill: np.ndarray
    categories: dict[str, list[str]] = field(default_factory=dict)
    texts: dict[str, Vocabulary] = field(default_factory=dict)
    centre: np.ndarray | None = None
    scale: np.ndarray | None = None
    missing: list[str] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    percents: tuple[str, ...] = ()
    sizes: np.ndarray | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories, *self.texts]

    @property
    def feature_names(self) -> list[str]:
        levels = [f"{column} = {level}" for column, levels in self.categories.items() for level in levels]
        words = [f"{column}: {word}" for column, text in self.texts.items() for word in text.words]
        return self.numbers + levels + words

    def names_in(self, table: Table) -> dict[str, str]:
        """Map the table's names for our columns to ours. Lacking a feature column is an error."""
        if not table.has_header:
            for header in (self.header, self.columns):
                if len(header) == len(table.columns):
                    return dict(zip(table.columns, header, strict=True))
            raise InputError(
                f"{table.name} has no header and {counted(len(table.columns), 'column')}, but the model "
                f"expects {len(self.header or self.columns):,}; add a header or the missing columns"
            )
        pairs = match_names(self.columns + self.identifiers, table.columns)
        if lacking := [column for column in self.columns if column not in pairs]:
            raise InputError(f"{table.name} has no column {listed(lacking)}, which the model needs; add it")
        return {theirs: ours for ours, theirs in pairs.items()}

    def encode(self, table: Table, gaps: Gaps) -> Any:
        """The matrix of a table whose columns bear our names. The table loses its numeric columns."""
        words = [
            text.encode(_texts(table, column, self.missing, gaps)) for column, text in self.texts.items()
        ]
        return self._complete(table, self._take_numbers(table, with_text=bool(words)), words, gaps)

    def _take_numbers(self, table: Table, with_text: bool) -> np.ndarray:
        """Move the numbers out of a table into a matrix, with NaN for gaps.

        Each column is freed once it is copied, so a large file is not held twice. Without text the
        matrix becomes the result, and has room for the categories too.
        """
        room = 0 if with_text else sum(map(len, self.categories.values()))
        dtype = np.float32 if set(table.frame.dtypes[self.numbers]) == {np.dtype("float32")} else np.float64
        percents = _percents(table, self.numbers)
        pending = {c: table.numbers(column, self.missing, _CURE) for c, column in enumerate(self.numbers)}
        X = np.zeros((len(table.frame), len(self.numbers) + room), dtype, order="F")
        table.frame = table.frame.drop(columns=self.numbers)

        def move(share: int) -> None:
            for c in range(share, len(self.numbers), _COPYING_THREADS):
                X[:, c] = pending.pop(c)

        with ThreadPoolExecutor(_COPYING_THREADS) as pool:
            list(pool.map(move, range(_COPYING_THREADS)))
        if self.sizes is not None:
            # A spreadsheet holds 0.95 where its export says 95%, but a bare 95 may also mean 95%.
            for column in set(percents) ^ set(self.percents):
                c, factor = self.numbers.index(column), 0.01 if column in percents else 100
                size = _sizes(X[:, [c]])[0]
                if size > 10 * self.sizes[c] if factor < 1 else 10 * size < self.sizes[c]:
                    X[:, c] *= factor
        return X

    def _complete(self, table: Table, X: np.ndarray, words: list[Any], gaps: Gaps) -> Any:
        for c in np.flatnonzero(np.isnan(X[:, : len(self.numbers)].sum(axis=0))):
            empty = np.isnan(X[:, c])
            gaps.empty[self.numbers[c]] += int(empty.sum())
            X[empty, c] = self.fill[c]
        start, indicators = len(self.numbers), []
        for column, levels in self.categories.items():
            cells = table.text(column, self.missing)
            codes, empty_cells = positions(cells, levels), int((cells == "").sum())
            known = np.flatnonzero(codes >= 0)
            gaps.empty[column] += empty_cells
            gaps.unseen[column] += len(codes) - len(known) - empty_cells
            if words:
                places = (np.ones(len(known)), (known, codes[known]))
                indicators.append(sparse.csr_array(places, (len(X), len(levels))))
            else:
                X[known, start + codes[known]] = 1
            start += len(levels)
        if not words:
            return X
        numbers = sparse.csr_array(X if self.centre is None else (X - self.centre) / self.scale)
        return sparse.hstack([numbers, *indicators, *words], format="csr")


def fit_reading(
    source: Table, target: Table, roles: dict[str, Role], missing: list[str], notes: list[str]
) -> tuple[TableReading, Any, Any]:
    """Learn how to encode two tables with the same column names; return that and both matrices."""
    named = {role: [column for column in roles if roles[column] is role] for role in Role}
    levels = {column: levels_of(source.text(column, missing)) for column in named[Role.CATEGORY]}
    reading = TableReading(
        named[Role.NUMBER], np.zeros(0), levels, missing=missing, identifiers=named[Role.IDENTIFIER]
    )
    reading.percents = _percents(source, reading.numbers)
    X = reading._take_numbers(source, with_text=bool(named[Role.TEXT]))
    reading.sizes = _sizes(X[:, : len(reading.numbers)])
    X_target = reading._take_numbers(target, with_text=bool(named[Role.TEXT]))
    # Each domain has its own medians: the source's would pull imputed target rows back across the shift.
    source_fill = np.nan_to_num(_medians(X[:, : len(reading.numbers)], fewest=1))
    target_fill = _medians(X_target[:, : len(reading.numbers)], fewest=_FEWEST_FOR_MEDIAN)
    reading.fill = np.where(np.isnan(target_fill), source_fill, target_fill)
    gaps, split = (Gaps(), Gaps()), len(source.frame)
    words: tuple[list[Any], list[Any]] = ([], [])
    for column in named[Role.TEXT]:
        texts = _texts(source, column, missing, gaps[0]) + _texts(target, column, missing, gaps[1])
        try:
            reading.texts[column], rows = fit_vocabulary(texts)
        except ValueError as error:
            raise InputError(
                f"{source.name}, column {quoted(column)}: no word occurs in two rows, so the text "
                "tells nothing; leave it out with --drop"
            ) from error
        words[0].append(rows[:split])
        words[1].append(rows[split:])
    if reading.texts and reading.numbers:
        reading.centre = np.nanmean(X, axis=0)
        spread = np.nanstd(X, axis=0)
        reading.scale = np.where(spread > 0, spread, 1) * np.sqrt(len(reading.numbers))

    X = replace(reading, fill=source_fill)._complete(source, X, words[0], gaps[0])
    X_target = reading._complete(target, X_target, words[1], gaps[1])
    notes += gaps[0].notes(source.name) + gaps[1].notes(target.name)
    return reading, X, X_target


def merge_spellings(cells: pd.Categorical) -> dict[str, str]:
    """Map each rare spelling to the common one that it is a slip of: one "RED" among many "red".

    Spellings that are both common stay apart, because "a" and "A" can be two classes.
    """
    counts = pd.Series(cells).value_counts()
    commonest: dict[str, tuple[str, int]] = {}
    slips = {}
    for text, count in counts[counts > 0].items():
        usual, usual_count = commonest.setdefault(spelling_key(text), (text, count))
        if usual != text and 4 * count <= usual_count:
            slips[text] = usual
    return slips


def positions(cells: pd.Categorical, names: list[str]) -> np.ndarray:
    """Each cell's position among `names`, spelt exactly or nearly so; -1 where it is not among them."""
    exact = {name: n for n, name in enumerate(names)}
    near = {spelling_key(name): n for n, name in reversed(list(enumerate(names)))}
    meanings = {_TRUTHS.get(key): n for key, n in near.items()}
    if len(near) == 2 and set(meanings) == {True, False}:  # programs write a yes and a no in several ways
        near = {key: meanings[truth] for key, truth in _TRUTHS.items()}
    found = [exact[text] if text in exact else near.get(spelling_key(text), -1) for text in cells.categories]
    return np.array(found)[cells.codes]


def levels_of(cells: pd.Categorical) -> list[str]:
    """The values of a category that become features."""
    counts = pd.Series(cells).value_counts().drop(["", *merge_spellings(cells)])
    return sorted(counts[counts > 0].index[:MAX_LEVELS], key=lambda level: (spelling_key(level), level))


def _texts(table: Table, column: str, missing: Collection[str], gaps: Gaps) -> list[str]:
    texts = list(table.text(column, missing))
    gaps.empty[column] += texts.count("")
    return texts


def _percents(table: Table, columns: list[str]) -> tuple[str, ...]:
    """Those of `columns` that are written with a percent sign."""
    typed = (column for column, dtype in table.frame.dtypes[columns].items() if dtype.kind in "OU")
    return tuple(
        column for column in typed if any("%" in str(cell) for cell in table.frame[column].dropna().iloc[:50])
    )


def _sizes(values: np.ndarray) -> np.ndarray:
    """Each column's mean absolute value over evenly spread rows; NaN for an empty column."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(np.abs(values[:: max(1, values.size // _CELLS_FOR_MEDIANS)]), axis=0)


def _medians(values: np.ndarray, fewest: int) -> np.ndarray:
    """Each column's median over evenly spread rows; NaN for a column with fewer than `fewest` values."""
    sample = values[:: max(1, values.size // _CELLS_FOR_MEDIANS)]
    medians = np.median(sample, axis=0).astype(float)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        medians[np.isnan(medians)] = np.nanmedian(values[:, np.isnan(medians)], axis=0)
    counts = np.count_nonzero(~np.isnan(sample), axis=0) * (len(values) // len(sample))
    return np.where((counts >= fewest) | (fewest == 1), medians, np.nan)

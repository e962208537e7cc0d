"""Turn a table's feature columns into one matrix, the same way at fitting and ever after."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ..errors import Cure, InputError, counted, listed
from .categories import are_numeric, level_positions
from .cells import match_names
from .numbers import check_units, mean_sizes, percent_columns, take_numbers
from .table import Table
from .text import Vocabulary

# A column is in another unit than the source's if its values are this many times larger or smaller.
_OTHER_UNIT = 10

# The number of each row's batch, or of all rows': zero or more in the source, and negative in the target.
Batches: TypeAlias = np.ndarray | float
# The numbers for a domain as a whole, which no batch has.
SOURCE, TARGET = np.inf, -np.inf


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

        notes = []
        if self.empty.total():
            notes.append(f"{name}: imputed what was empty, {cells(self.empty)}.")
        if self.unseen.total():
            notes.append(f"{name}: {cells(self.unseen)} had a category that is rare or absent in the source.")
        return notes


@dataclass(repr=False)
class TableEncoder:
    """How a table becomes a matrix: numbers, then one column a category, then one a word.

    Attributes
    ----------
    numbers, categories, texts
        The feature columns of each role, with each category's values and each text's vocabulary.
    left_out
        The source's other columns, each with the reason.
    source_columns
        All of the source's columns but its labels, in order.
    layouts
        The orders of columns that a table without a header may have; the source's come first.
    source_fill, target_fill
        What replaces an empty number in each domain.
    batch_fills
        The same for each batch by its number, where a domain has several.
    centre, scale
        Beside text, whose rows have length one, these bring the numbers to the same size.
    missing
        Words that stand for an empty cell.
    decimal_commas
        The numbers that later DataFrames are taken to write with a decimal comma.
    identifiers
        The columns that name a row.
    units
        The unit or currency that the source wrote after each number that had one.
    percents, sizes
        The numbers that the source wrote with a percent sign, and all numbers' mean sizes.
    """

    numbers: list[str]
    source_columns: list[str]
    layouts: list[list[str]]
    source_fill: np.ndarray
    target_fill: np.ndarray
    categories: dict[str, list[str]] = field(default_factory=dict)
    texts: dict[str, Vocabulary] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    centre: np.ndarray | None = None
    scale: np.ndarray | None = None
    missing: list[str] = field(default_factory=list)
    decimal_commas: list[str] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    percents: tuple[str, ...] = ()
    sizes: np.ndarray | None = None
    units: dict[str, str] = field(default_factory=dict)
    batch_fills: dict[float, np.ndarray] = field(default_factory=dict)

    def __repr__(self) -> str:
        roles = {"numbers": self.numbers, "categories": self.categories, "texts": self.texts}
        roles["left out"] = self.left_out
        return (
            f"TableEncoder({'; '.join(f'{role} {listed(names)}' for role, names in roles.items() if names)})"
        )

    @property
    def columns(self) -> list[str]:
        """The feature columns, in the matrix's order."""
        return [*self.numbers, *self.categories, *self.texts]

    @property
    def feature_names(self) -> list[str]:
        """A name for each column of the matrix."""
        levels = [f"{column} = {level}" for column, levels in self.categories.items() for level in levels]
        words = [f"{column}: {word}" for column, text in self.texts.items() for word in text.words]
        return self.numbers + levels + words

    @property
    def width(self) -> int:
        n_words = sum(len(text.words) for text in self.texts.values())
        return len(self.numbers) + self.n_levels + n_words

    @property
    def n_levels(self) -> int:
        return sum(map(len, self.categories.values()))

    @property
    def takes_only_numbers(self) -> bool:
        """Whether a matrix of numbers can stand for a table."""
        return not self.texts and all(map(are_numeric, self.categories.values()))

    def names_in(self, table: Table) -> dict[str, str]:
        """Map the table's names for our columns to ours. Lacking a feature column is an error."""
        if not table.has_header:
            return dict(zip(table.columns, self._only_layout(table), strict=True))
        pairs = match_names([*self.columns, *self.identifiers, *self.left_out], table.columns)
        if lacking := [column for column in self.columns if column not in pairs]:
            raise InputError(f"{table.name} has no column {listed(lacking)}, which the model needs; add it")
        return {theirs: ours for ours, theirs in pairs.items()}

    def layouts_of(self, name: str, width: int) -> list[list[str]]:
        """The layouts that rows of this width could have, which is at least one."""
        if found := [layout for layout in self.layouts if len(layout) == width]:
            return found
        widths = " or ".join(f"{size:,}" for size in sorted(set(map(len, self.layouts))))
        expected = f"expects {widths}" if widths else "does not know their order"
        raise InputError(
            f"{name} has {counted(width, 'unnamed column')}, but the model {expected}", Cure.NO_NAMES
        )

    def _only_layout(self, table: Table) -> list[str]:
        first, *others = self.layouts_of(table.name, len(table.columns))
        features = set(self.columns)
        for layout in others:
            if any(name in features and name != other for name, other in zip(first, layout, strict=True)):
                raise InputError(
                    f"{table.name} has unnamed columns, which could be in the order of the model's source or "
                    "in that of its target",
                    Cure.NO_NAMES,
                )
        return first

    def encode(self, table: Table, gaps: Gaps, batches: Batches = TARGET) -> Any:
        """The matrix of a table whose columns bear our names. The table loses its numeric columns."""
        words = [text.encode(self.read_texts(table, column, gaps)) for column, text in self.texts.items()]
        return self.complete(table, self.read_numbers(table, with_text=bool(words)), words, gaps, batches)

    def read_texts(self, table: Table, column: str, gaps: Gaps) -> list[str]:
        texts = list(table.text(column, self.missing))
        gaps.empty[column] += texts.count("")
        return texts

    def read_numbers(self, table: Table, with_text: bool) -> np.ndarray:
        """The numbers, with NaN for gaps. Without text it becomes the result, and has room for categories."""
        check_units(table, self.units)
        percents = percent_columns(table, self.numbers)
        X = take_numbers(table, self.numbers, self.missing, room=0 if with_text else self.n_levels)
        if self.sizes is None:
            return X
        # A spreadsheet holds 0.95 where its export says 95%, but a bare 95 may also mean 95%.
        for column in set(percents) ^ set(self.percents):
            c = self.numbers.index(column)
            size = mean_sizes(X[:, [c]])[0]
            if column in percents and size > _OTHER_UNIT * self.sizes[c]:
                X[:, c] *= 0.01
            elif column not in percents and _OTHER_UNIT * size < self.sizes[c]:
                X[:, c] *= 100
        return X

    def complete(self, table: Table, X: np.ndarray, words: list[Any], gaps: Gaps, batches: Batches) -> Any:
        """The matrix, from its numbers and words: gaps are filled, and the categories are added."""
        numbers, owners = np.unique(batches, return_inverse=True)
        fills = np.array([self._fill_of(number) for number in numbers.tolist()])
        owners = np.broadcast_to(owners, len(X))
        for c in np.flatnonzero(np.isnan(X[:, : len(self.numbers)].sum(axis=0))):
            empty = np.isnan(X[:, c])
            gaps.empty[self.numbers[c]] += int(empty.sum())
            X[empty, c] = fills[owners[empty], c]
        start, indicators = len(self.numbers), []
        for column, levels in self.categories.items():
            cells = table.text(column, self.missing)
            codes, empty_cells = level_positions(cells, levels), int((cells == "").sum())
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

    def _fill_of(self, batch: float) -> np.ndarray:
        return self.batch_fills.get(batch, self.source_fill if batch >= 0 else self.target_fill)

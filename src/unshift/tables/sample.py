"""Some rows as the user has them, gaps and all, for the shift test. Nothing here depends on their domain."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.backend import Array, dense, single, stack, to_numpy
from ..core.blocks import sample_indices, sample_rows
from .categories import level_positions
from .encoder import Gaps, TableEncoder
from .roles import Role
from .table import Table
from .transfer import EMPTIED, ONLY_APART, RENAMED, is_period

# Enough rows of a domain to see a column move by a tenth of its spread; fewer if they are very wide.
_ROWS, _FEWEST_ROWS, _ENTRIES = 2500, 500, 2**23
# Of more columns, only the fullest are tested: one with a few entries could never stand out.
_TESTED_COLUMNS = 2048
# A model keeps about this many of its target's values, from rows within these bounds.
_KEPT_ENTRIES, _KEPT_ROWS = 2**19, (200, 1000)


def sample_positions(shape: tuple[int, int], is_target: bool) -> np.ndarray:
    """Two files may list their rows in the same order, so each domain is drawn with its own seed."""
    n_rows, width = shape
    return sample_indices(n_rows, int(np.clip(_ENTRIES // width, _FEWEST_ROWS, _ROWS)), seed=int(is_target))


def tested_columns(rows: Array) -> np.ndarray:
    if rows.shape[1] <= _TESTED_COLUMNS:
        return np.arange(rows.shape[1])
    counts = np.ravel((rows != 0).sum(0))
    return np.sort(np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))[:_TESTED_COLUMNS])


def watched_columns(encoder: TableEncoder) -> list[str]:
    """Those that are no features, for a reason that is itself a shift or may end in one."""
    reasons = EMPTIED, RENAMED, ONLY_APART, Role.CONSTANT
    unused = [column for column, reason in encoder.left_out.items() if reason in reasons]
    # That names and periods are new is no news.
    return [column for column in unused if column not in encoder.identifiers and not is_period(column)]


@dataclass(frozen=True, eq=False)
class Cells:
    """`numbers` has NaN for gaps, and may be sparse. Each of the `categories` has "" for them."""

    numbers: Array
    names: list[str] | None = None  # of the numbers
    categories: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_table(cls, table: Table, encoder: TableEncoder) -> "Cells":
        """For a table whose columns bear the encoder's names. A text gives its length and its words."""
        table = replace(table)
        categories = {}
        for column in [*encoder.categories, *watched_columns(encoder)]:
            if column in table.frame:
                cells, levels = table.text(column, encoder.missing), encoder.categories.get(column, [])
                places = level_positions(cells, levels) if levels else np.full(len(cells), -1)
                known = np.array([*levels, ""], object)[places]
                categories[column] = np.where(places >= 0, known, np.asarray(cells, object))
        texts = {column: encoder.read_texts(table, column, Gaps()) for column in encoder.texts}
        numbers = encoder.read_numbers(table, with_text=True)
        if not texts:
            return cls(numbers, encoder.numbers, categories)
        lengths = np.transpose([[len(text.split()) or np.nan for text in each] for each in texts.values()])
        # Only whether a row has a word: later rows have fewer known words, and so give each more weight.
        words = [encoder.texts[column].encode(each).sign() for column, each in texts.items()]
        names = [*encoder.numbers, *texts, *encoder.feature_names[len(encoder.numbers) + encoder.n_levels :]]
        return cls(stack([sparse.csr_array(np.c_[numbers, lengths]), *words], axis=1), names, categories)

    def __len__(self) -> int:
        return self.numbers.shape[0]

    def rows(self, which: np.ndarray) -> Self:
        categories = {column: values[which] for column, values in self.categories.items()}
        return replace(self, numbers=self.numbers[which], categories=categories)

    def joined(self, other: "Cells") -> Self:
        categories = {name: np.append(own, other.categories[name]) for name, own in self.categories.items()}
        return replace(self, numbers=stack([self.numbers, other.numbers]), categories=categories)

    def hashed(self) -> dict[str, np.ndarray]:
        """The categories as numbers that give no text away, and are 0 for a gap."""
        found = {}
        for column, values in self.categories.items():
            codes, texts = pd.factorize(values)
            found[column] = np.array(
                [zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint32
            )[codes]
        return found


@dataclass(frozen=True, eq=False, repr=False)
class ColumnValues:
    """What a model keeps of its target: each tested column's values, sorted, so that they make up no row."""

    n_rows: int
    mean: np.ndarray  # of every column of numbers
    columns: np.ndarray
    # (n_values, n_columns). In float32, so that a value ties with itself in either precision.
    values: np.ndarray
    # Hashed. None if the values are those of the model's matrix, as they are for a model of arrays.
    categories: dict[str, np.ndarray] | None = None

    @classmethod
    def of(cls, cells: Cells, is_table: bool) -> "ColumnValues":
        """Of very many columns, the fullest are chosen on other rows than those that are kept.

        Chosen on the kept rows, they are full partly by luck, and all later rows seem to have emptied.
        """
        width, is_kept = cells.numbers.shape[1], np.zeros(len(cells), bool)
        available = len(cells) if width <= _TESTED_COLUMNS else (len(cells) + 1) // 2
        is_kept[sample_indices(len(cells), min(available, _kept_rows(width)))] = True
        columns = tested_columns(cells.numbers[np.flatnonzero(~is_kept)])
        kept = cells.rows(np.flatnonzero(is_kept))
        by_column = np.ascontiguousarray(single(dense(kept.numbers[:, columns])).T)
        categories = {column: np.sort(values) for column, values in kept.hashed().items()}
        mean = np.ravel(cells.numbers.mean(axis=0, dtype=float))
        return cls(len(cells), mean, columns, np.sort(by_column).T, categories if is_table else None)

    @classmethod
    def of_matrix(cls, X: Array) -> "ColumnValues":
        return cls.of(Cells(to_numpy(sample_rows(X, needed_rows(X.shape[1])))), is_table=False)

    @property
    def sample_size(self) -> int:
        """How many later rows the test takes."""
        return _kept_rows(len(self.columns))


def needed_rows(width: int) -> int:
    """How many rows `ColumnValues` makes use of."""
    return _kept_rows(width) * (1 if width <= _TESTED_COLUMNS else 2)


def _kept_rows(width: int) -> int:
    return int(np.clip(_KEPT_ENTRIES // np.clip(width, 1, _TESTED_COLUMNS), *_KEPT_ROWS))

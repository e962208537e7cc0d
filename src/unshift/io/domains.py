"""A source and a target, read and ready for an estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.blocks import on_rows, take_rows
from ..tables import Task
from ..tables.encoder import TableEncoder
from ..tables.sample import Cells, sample_positions
from ..tables.table import Table
from .arrays import ArrayReading
from .batches import Batches
from .images import ImageReading
from .labels import Labels

Reading = TableEncoder | ArrayReading | ImageReading


@dataclass
class Domains:
    """Two inputs as matrices with the same columns.

    `X` and `y` hold the source rows that have a label, and `X_target` every target row, in order.
    `truth` holds the labels that the target happens to have, which may only ever score. `identifiers`
    has one row a target row, and possibly no columns. `notes` tell the user how the files were read.
    `label_table` has the target's labels as they were typed. `read_rows` gives the cells of a table's target
    rows, at rising positions, without labels and dropped columns; `images` are a folder's. `answers` are the
    only target labels that a model may see. `source_identifiers` has a row for each of `X`, indexed by its
    position among all the source's. `samples` has some rows of each table as they were read, and
    `sampled_batches` the batches of the target's. Without `label_names`, `y` is all zeros.
    """

    X: Any
    y: np.ndarray
    X_target: Any
    truth: Labels | None
    task: Task
    label_names: list[str]
    identifiers: pd.DataFrame
    reading: Reading
    source_name: str
    target_name: str
    notes: list[str]
    label_table: Table | None = None
    read_rows: Callable[[np.ndarray], Table] | None = None
    images: Sequence[Path] = ()
    answers: Labels | None = None
    batches: Batches | None = None
    source_identifiers: pd.DataFrame | None = None
    samples: tuple[Table, Table] | None = None
    sampled_batches: np.ndarray | None = None

    def for_fit(self) -> dict[str, np.ndarray]:
        """The answers and the batches, where there are any, as keywords of an estimator's `fit`."""
        given = {}
        if self.answers is not None:
            given["y_target"] = on_rows(self.answers.values, self.answers.rows, len(self.answers.rows))
        if self.batches is not None:
            given["sample_domain"] = np.concatenate([self.batches.source, self.batches.target])
        return given

    def of_target(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The batches of these target rows, if there are any, as the keyword of `predict`."""
        return {} if self.batches is None else {"sample_domain": self.batches.target[rows]}

    def cells(self) -> tuple[Cells, Cells]:
        """Samples of both domains for the shift test."""
        if self.samples is not None and isinstance(self.reading, TableEncoder):
            old, new = (Cells.of_table(table, self.reading) for table in self.samples)
        else:
            sides = enumerate([self.X, self.X_target])
            old, new = (Cells(take_rows(X, sample_positions(X.shape, is_target=bool(n)))) for n, X in sides)
        return old, new

    def known_labels(self) -> Labels | None:
        """The answers and the labels that only score, together."""
        parts = [labels for labels in (self.answers, self.truth) if labels is not None and len(labels.values)]
        if len(parts) < 2:
            return parts[0] if parts else None
        order = np.argsort(np.concatenate([np.flatnonzero(labels.rows) for labels in parts]))
        return Labels(
            np.concatenate([labels.values for labels in parts])[order], parts[0].rows | parts[1].rows
        )

    @property
    def feature_names(self) -> list[str] | None:
        return feature_names(self.reading)


def feature_names(reading: Reading) -> list[str] | None:
    """One name a column of the matrix; None for arrays and images, whose columns have none."""
    if isinstance(reading, ImageReading):
        return None
    return reading.feature_names if isinstance(reading, TableEncoder) else reading.names


def classes_of(y: np.ndarray, task: Task) -> np.ndarray | None:
    return np.sort(pd.unique(y)) if task == "classification" else None

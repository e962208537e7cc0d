"""A source and a target, read and ready for an estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..tables import Task
from ..tables.encoder import TableEncoder
from .arrays import ArrayReading
from .images import ImageReading
from .labels import Labels

Reading = TableEncoder | ArrayReading | ImageReading


@dataclass
class Domains:
    """Two inputs as matrices with the same columns.

    `X` and `y` hold the source rows that have a label, and `X_target` every target row, in order.
    `truth` holds the labels that the target happens to have, which may only ever score. `identifiers`
    has one row a target row, and possibly no columns. `notes` tell the user how the files were read.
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

    @property
    def feature_names(self) -> list[str] | None:
        """One name a column of `X`; None for arrays and images, whose columns have none."""
        return self.reading.feature_names if isinstance(self.reading, TableEncoder) else None


def classes_of(y: np.ndarray, task: Task) -> np.ndarray | None:
    return np.sort(pd.unique(y)) if task == "classification" else None

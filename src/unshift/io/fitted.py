"""A fitted estimator together with how its input was read: what `unshift adapt --save` stores."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from array_api_compat import is_dask_array

from ..core.backend import to_numpy
from .columns import Gaps, TableReading
from .domains import Reading
from .drift import Reference
from .records import table_of


@dataclass
class FileModel:
    """Labels new rows as they come: a data frame with the original columns, or an array.

    Attributes
    ----------
    estimator
        The fitted estimator, with its preparation inside.
    reading
        How a file becomes the estimator's matrix.
    label_names
        The source's label columns.
    reference
        Summaries of the fitted target, to notice drift.
    method, preparation
        The names that the command used.
    """

    estimator: Any
    reading: Reading
    label_names: list[str] = field(default_factory=list)
    reference: Reference | None = None
    method: str | None = None
    preparation: str | None = None

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict(self, X: Any) -> Any:
        return self.estimator.predict(self._matrix(X))

    def predict_proba(self, X: Any) -> Any:
        return self.estimator.predict_proba(self._matrix(X))

    def score(self, X: Any, y: Any) -> float:
        return self.estimator.score(self._matrix(X), y)

    def _matrix(self, X: Any) -> Any:
        if not isinstance(self.reading, TableReading):
            return X
        table = table_of(pd.DataFrame(X), "X")
        table.has_header = isinstance(X, pd.DataFrame)
        return self.reading.encode(table.renamed(self.reading.names_in(table)), Gaps())


def predictions(estimator: Any, X: Any, label_names: list[str]) -> pd.DataFrame:
    """The output's columns for some rows: `prediction`, and `confidence` for classes."""
    if hasattr(estimator, "classes_") and hasattr(estimator, "predict_proba"):
        shares = to_numpy(estimator.predict_proba(X))
        best, confidence = shares.argmax(axis=1), shares.max(axis=1)
        if is_dask_array(shares):
            from dask import compute

            best, confidence = compute(best, confidence)
        return pd.DataFrame(
            {"prediction": estimator.classes_[best], "confidence": confidence.astype(float).round(4)}
        )
    values = np.asarray(to_numpy(estimator.predict(X))).reshape(X.shape[0], -1)
    if values.shape[1] == 1:
        return pd.DataFrame(values, columns=["prediction"])
    names = label_names or [str(n + 1) for n in range(values.shape[1])]
    return pd.DataFrame(values, columns=[f"prediction_{name}" for name in names])


def with_identifiers(identifiers: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    return identifiers.join(predicted, lsuffix=" (input)")

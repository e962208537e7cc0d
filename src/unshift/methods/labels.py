"""An estimator's labels."""

from numbers import Real
from typing import Any

import numpy as np

from ..core.backend import to_numpy
from ..tables.task import can_be_classes
from .inputs import finite


def check_labels(y: Any, n_rows: int) -> np.ndarray:
    """`y` as an array with an entry for each row."""
    # NumPy would silently turn the numbers in a list that also has text into text.
    is_mixed = isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1
    if np.ma.is_masked(y):
        if not (is_known := labelled_rows(y)).any():
            raise ValueError("Every label in y is masked; the source needs some.")
        # A known label stands in, which keeps the type, until those rows are left out.
        y = y.data[np.where(is_known, np.arange(len(y)), is_known.argmax())]
    y = np.asarray(to_numpy(y), dtype=object if is_mixed else None)
    if y.ndim == 0 or len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has shape {y.shape}; they must match.")
    return y


def labelled_rows(y: Any) -> np.ndarray:
    """Which rows have a label that no NumPy mask hides."""
    return ~y.mask.reshape(len(y), -1).any(axis=1) if np.ma.is_masked(y) else np.ones(len(y), bool)


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    from sklearn.utils import column_or_1d

    y = column_or_1d(y, warn=True) if y.ndim != 1 else y
    if y.dtype == object and all(isinstance(label, Real) for label in y):
        y = np.array(y.tolist())
    if y.dtype.kind == "f":
        finite(y[:, None], "y")
    if not can_be_classes(y):
        raise ValueError("Unknown label type: y is continuous, so use AutoRegressor or AdaptedRegressor.")
    if y.dtype == object and any(label is None or str(label != label) != "False" for label in set(y)):
        raise ValueError("y has missing labels on source rows. Drop those rows, or make them target rows.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in y})
        raise ValueError(f"The labels must be of one type, but y mixes {' and '.join(kinds)}.") from None
    return classes, codes

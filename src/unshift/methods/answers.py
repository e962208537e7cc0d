"""The labels that the user has given for some of the target's rows."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.backend import to_numpy
from ..errors import quoted

# What NumPy makes of a gap in an array of text.
_GAPS_AS_TEXT = ("", "nan", "None")
# Where answers simply join the source, they together count as at least this share of it, ...
_SHARE_OF_SOURCE = 0.25
# ... but none as more than this many rows, or one slip would bend the whole model.
_MOST_WEIGHT = 20


class Answers(NamedTuple):
    rows: np.ndarray  # their positions in the target, rising
    y: np.ndarray  # of the same kind as the source's labels


def answer_weight(n_source_rows: int, n_answers: int) -> float:
    """How many source rows one answer counts as, in a model that learns from both alike."""
    return float(np.clip(_SHARE_OF_SOURCE * n_source_rows / n_answers, 1, _MOST_WEIGHT))


def check_answers(y_target: Any, y: np.ndarray | None, is_source: np.ndarray, n_rows: int) -> Answers | None:
    """The known entries of `y_target`, which has one for each of the target's `n_rows`; None without any.

    If the target is part of `X`, it may also have one for each row of that, as in a search's folds.
    """
    entries = to_numpy(y_target)
    if np.ma.isMaskedArray(entries):
        entries = entries.tolist()  # which has None where they are masked
    entries = np.asarray(entries, dtype=object if isinstance(entries, list | tuple) else None)
    if entries.shape[:1] == is_source.shape and not is_source.all():
        entries = entries[~is_source]
    if entries.shape[:1] != (n_rows,):
        raise ValueError(
            f"The target has {n_rows} rows, but y_target has shape {entries.shape}; give it one entry for "
            "each, with None or NaN where the label is not known."
        )
    if y is None:
        return None
    gaps = pd.isna(entries)
    if entries.dtype.kind in "OU":
        for word in _GAPS_AS_TEXT:
            if y.dtype.kind not in "OU" or not (y == word).any():
                gaps[~gaps] = entries[~gaps] == word
    gaps = gaps.reshape(n_rows, -1)
    if (partial := gaps.any(1) & ~gaps.all(1)).any():
        raise ValueError(
            f"Row {partial.argmax()} of y_target has only some of its outputs; give all or none."
        )
    rows = np.flatnonzero(~gaps.all(1))
    return Answers(rows, _like_source(entries[rows].tolist(), y)) if len(rows) else None


def check_same_order(y_target: Any, X_target: Any) -> None:
    """Answers go by position, so an index that tells another story is a mistake one way or the other."""
    if isinstance(y_target, pd.Series | pd.DataFrame) and isinstance(X_target, pd.DataFrame):
        ours, theirs = y_target.index, X_target.index
        is_counted = isinstance(ours, pd.RangeIndex) and ours.step == 1
        if not is_counted and not ours.equals(theirs) and set(ours) == set(theirs):
            raise ValueError(
                "y_target has the index of X_target in another order. Pass y_target.reindex(X_target.index) "
                "to go by the index, or y_target.to_numpy() to go by position."
            )


def _like_source(labels: list, y: np.ndarray) -> np.ndarray:
    values = np.array(labels, dtype=object)
    if values[0:1].size != y[0:1].size:
        raise ValueError(f"A row of y has {y[0:1].size} outputs, but one of y_target has {values[0:1].size}.")
    usual = y.flat[0]
    for label in values.flat:
        if isinstance(label, Real | np.bool_) != isinstance(usual, Real | np.bool_):
            raise ValueError(
                f"y_target holds {quoted(label)}, a {type(label).__name__}, but the labels in y are of "
                f"type {type(usual).__name__}; they must be of one type."
            )
    return np.array(values.tolist()).reshape(-1, *y.shape[1:])


def joined_classes(y: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The source's classes and then the answers, in the source's type. NaN beside them made those floats."""
    if answers.dtype.kind in "biuf":
        if not np.all(np.isfinite(answers) & (answers == np.round(answers))):
            raise ValueError("y_target has fractions or infinity, but y holds classes.")
        if (answers == -1).any() and not (y == -1).any():
            raise ValueError("y_target holds -1, which y does not; use None or NaN for an unknown label.")
        in_own_type = answers.astype(y.dtype) if y.dtype.kind in "biuf" else answers.astype(int)
        answers = in_own_type if np.array_equal(in_own_type, answers) else answers.astype(int)
    return np.concatenate([y, answers])

"""Whether labels are classes or amounts: one rule, for the command and for Python."""

from collections.abc import Collection

import numpy as np

from ..errors import Cure, InputError, quoted
from . import Task
from .cells import is_padded, spelling_key, words_of
from .table import Table

_AMOUNT_WORDS = {
    *("age", "amount", "concentration", "conc", "cost", "count", "distance", "dose", "duration", "height"),
    *("length", "mass", "ppm", "ppmv", "price", "temperature", "weight", "yield"),
}
_CLASS_NAMES = ("label", "labels", "class", "category")
# Up to the first, whole numbers are classes. Beyond the second they are amounts, unless they are numbered.
FEW_CLASSES, MANY_VALUES = 20, 100
# Classes recur: this often on average, or at least twice if they are numbered from 0 or 1 without a gap.
_ROWS_A_CLASS, _ROWS_A_NUMBERED_CLASS = 5, 2
# Counts thin out into values that come once. Of codes with gaps, more than this share seldom do.
_LONE_SHARE = 0.05
# Doses and settings are mostly multiples of 5 and span a wide range, which the codes of classes seldom do.
_ROUND_SHARE, _WIDE_RANGE = 0.7, 10


def _task_of_numbers(numbers: np.ndarray, name: str, is_padded_code: bool = False) -> Task | None:
    """None if they could be either."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) <= 2:
        return "classification"
    if not _AMOUNT_WORDS.isdisjoint(words_of(name)[-1:]):
        return "regression"
    rows_a_value = len(numbers) / len(distinct)
    is_many = len(distinct) > MANY_VALUES or rows_a_value < _ROWS_A_CLASS
    if (distinct != np.round(distinct)).any():
        return "regression" if is_many or len(distinct) > FEW_CLASSES else None
    if len(distinct) <= FEW_CLASSES or is_padded_code:
        return "classification"
    is_numbered = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    if is_numbered and rows_a_value >= _ROWS_A_NUMBERED_CLASS:
        return "classification"
    if spelling_key(name) in _CLASS_NAMES and rows_a_value >= _ROWS_A_CLASS:
        return "classification" if np.mean(counts == 1) <= _LONE_SHARE else None
    are_doses = np.mean(distinct % 5 == 0) > _ROUND_SHARE and distinct[-1] > _WIDE_RANGE * distinct[0]
    return "regression" if is_many or are_doses else None


def unclear_task(labels: str, numbers: np.ndarray) -> InputError:
    distinct = np.unique(numbers[~np.isnan(numbers)])
    values = f"{len(distinct)} values, from {distinct[0]:g} to {distinct[-1]:g}"
    return InputError(f"{labels}: its {values}, could be classes or amounts", Cure.TASK)


def task_of_column(table: Table, column: str, missing: Collection[str]) -> Task:
    """For cells as they were typed. It is an error if they could be either."""
    values, stray, _ = table.parse(column, missing)
    numbers = values[~np.isnan(values)]
    if stray.sum() >= len(numbers) or (stray.any() and len(np.unique(numbers)) <= FEW_CLASSES):
        return "classification"
    cells = table.frame[column]
    is_code = cells.dtype.kind in "OU" and any(is_padded(str(cell)) for cell in cells.unique())
    if task := _task_of_numbers(numbers, column, is_code):
        return task
    raise unclear_task(f"{table.name}, label {quoted(column)}", numbers)


def can_be_classes(y: np.ndarray) -> bool:
    """Whether an estimator could take `y` for classes: it is one column, and has no fractions."""
    return y.size == len(y) and (y.dtype.kind != "f" or bool(np.all(np.isnan(y) | (y == np.round(y)))))


def task_of_array(y: np.ndarray, name: str = "") -> Task | None:
    """For labels in Python, whose type may settle it. None if they could be either."""
    if not can_be_classes(y):
        return "regression"
    if y.dtype.kind not in "iuf":
        return "classification"
    return _task_of_numbers(y[np.isfinite(y)].astype(float), name)

"""Research formats: MATLAB, NumPy and svmlight files, as a matrix of rows and their labels."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, counted, listed, quoted, reading_as
from ..tables.table import Table
from .files import check_fits_memory, format_suffix, open_input
from .variables import ARRAY_SUFFIXES, features_name, label_values, read_variables

MAX_SPARSE_COLUMNS = 2**24
_PROBED_BYTES = 2**20
_SVMLIGHT = re.compile(rb"^[-+\d.,;eE]+([ \t]+(qid|\d+):[-+\w.]+)+[ \t]*(#.*)?\r?$", re.MULTILINE)


@dataclass
class Matrix:
    """Rows of numbers, with their labels and identifiers if the input has any.

    An svmlight file does not state its width, so `is_open_ended` lets zero columns be added.
    """

    name: str
    X: Any
    labels: Table | None = None
    identifiers: pd.DataFrame | None = None
    is_transposed: bool = False
    is_open_ended: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass
class ArrayReading:
    """The matrix that a model expects, and how the fitted target's file held it.

    `first_index` is the svmlight index of the first column, 0 or 1, if the source was in that format.
    For cells, `names` are the genes, and `part` is the layer or embedding that the target was read from.
    """

    width: int
    is_sparse: bool = False
    is_transposed: bool = False
    first_index: int | None = None
    names: list[str] | None = None
    part: str | None = None

    def conform(self, matrix: Matrix, owner: str = "the model") -> Any:
        X = matrix.X
        if matrix.is_open_ended:
            X = X[:, first_index(matrix) if self.first_index is None else self.first_index :]
            # Indices that an svmlight source never had are features that the model cannot use.
            if X.shape[1] < self.width or self.first_index is not None:
                X.resize((X.shape[0], self.width))
        if X.shape[1] != self.width:
            raise InputError(
                f"{matrix.name} has {counted(X.shape[1], 'feature column')} but {owner} has {self.width:,}; "
                "the widths must be the same"
            )
        return self.of_its_kind(X)

    def of_its_kind(self, X: Any) -> Any:
        if sparse.issparse(X) == self.is_sparse:
            return X
        return sparse.csr_array(X) if self.is_sparse else X.toarray()


def is_mostly_empty(X: Any) -> bool:
    """A matrix that is mostly filled takes less room dense, whatever format it came in."""
    return sparse.issparse(X) and 2 * X.nnz < X.shape[0] * X.shape[1]


def first_index(*matrices: Matrix) -> int:
    """Whether svmlight files count their columns from 0 or, as is usual, from 1."""
    return int(not any(matrix.is_open_ended and (matrix.X.indices == 0).any() for matrix in matrices))


def is_svmlight(path: Path) -> bool:
    with open_input(path) as stream:
        lines = [line for line in stream.read(_PROBED_BYTES).splitlines() if not line.startswith(b"#")]
    lines = lines[:1] if len(lines) < 3 else lines[:-1][:30]  # the last may be cut short
    return 2 * sum(_SVMLIGHT.match(line) is not None for line in lines) > len(lines)


def read_matrix(
    path: Path, variable: str | None, label: Sequence[str], side: str, like: ArrayReading | None = None
) -> Matrix:
    """Read the features, and the labels if there are any, of one `side`: "source" or "target".

    `label` holds a variable's name, a file of labels, or numbers of columns. `like` is the source's
    shape, which tells whether a target without labels holds its samples as rows or as columns.
    """
    if format_suffix(path) not in ARRAY_SUFFIXES:
        return _read_svmlight(path, label)
    variables = read_variables(path)
    features = variable or features_name(variables, side, path)
    if features not in variables:
        raise InputError(f"{path} has no variable {quoted(features)}; it has {listed(variables, 12)}")
    name, X = f"{path}:{features}" if variable else str(path), variables.pop(features)
    if X.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers in {quoted(features)}, not values of type {X.dtype}")
    if 0 in X.shape:
        raise InputError(f"{name} has no rows or no columns: its shape is {X.shape}")
    is_matlab = format_suffix(path) == ".mat"
    # MATLAB's reader squeezes a single row, and a stack of one image.
    is_squeezed = is_matlab and like is not None and like.is_transposed
    if like is not None and np.prod(X.shape) == like.width and (X.ndim < 2 or is_squeezed):
        X = X.reshape((-1, 1) if is_squeezed else (1, -1))
    elif X.ndim < 2:
        X = X.reshape(-1, 1)

    by_number = bool(label) and all(re.fullmatch(r"-?\d+", item) for item in label)
    ends = X.shape[0], X.shape[-1]
    label_name, y = (None, None) if by_number else label_values(variables, features, ends, label, side, path)
    is_stack = X.ndim > 2
    is_stack_of_last = is_stack and _has_samples_last(X.shape, y, like, is_matlab)
    if is_stack:
        X = X.reshape(-1, X.shape[-1]) if is_stack_of_last else X.reshape(len(X), -1)
    if y is not None and not set(y.shape[:2]) & set(X.shape):
        if side == "source":
            raise InputError(f"{name}: labels of shape {y.shape} do not fit features of shape {X.shape}")
        y = None
    is_transposed = is_stack_of_last if is_stack else _has_samples_as_columns(X.shape, y, like, is_matlab)
    X = X.T if is_transposed else X
    X = sparse.csr_array(X) if sparse.issparse(X) else X
    if by_number and (like is None or X.shape[1] == like.width + len(label)):
        taken = _positions(label, X.shape[1], name)
        y = X[:, taken].toarray() if sparse.issparse(X) else X[:, taken]
        X = X[:, np.delete(np.arange(X.shape[1]), taken)]
    labels = None if y is None else label_table(y, X.shape[0], label_name or "label", name)
    notes = [f"{name}: samples are {'on the last axis' if is_stack else 'columns'}."] if is_transposed else []
    return Matrix(name, finite_matrix(X, name), labels, is_transposed=is_transposed, notes=notes)


def _has_samples_last(
    shape: tuple[int, ...], y: np.ndarray | None, like: ArrayReading | None, is_matlab: bool
) -> bool:
    """Whether a stack of images is height × width × samples, as MATLAB has it, and not samples first."""
    if like is not None:
        fits_first, fits_last = (np.prod(rest) == like.width for rest in (shape[1:], shape[:-1]))
        if fits_first or fits_last:
            return bool(fits_last and (like.is_transposed or not fits_first))
    if y is not None and (shape[0] in y.shape) != (shape[-1] in y.shape):
        return shape[-1] in y.shape
    return is_matlab and shape[-1] > shape[0]


def _has_samples_as_columns(
    shape: tuple[int, int], y: np.ndarray | None, like: ArrayReading | None, is_matlab: bool
) -> bool:
    """Judge by the number of labels, or else by the source: a width that matches by chance proves little."""
    if y is not None and (shape[0] in y.shape[:2]) != (shape[1] in y.shape[:2]):
        return shape[1] in y.shape[:2]
    if like is None or shape[0] != like.width:
        return like is not None and like.is_transposed and shape[1] != like.width
    return like.is_transposed or (is_matlab and shape[1] != like.width)


def label_table(y: np.ndarray, rows: int, label: str, name: str) -> Table:
    y = (y if len(y) == rows else y.T).reshape(rows, -1)
    if y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)[:, None]  # one-hot classes
    y = np.char.decode(y) if y.dtype.kind == "S" else y.astype(float) if y.dtype.kind == "f" else y
    columns = [label] if y.shape[1] == 1 else [str(c + 1) for c in range(y.shape[1])]
    return Table(name, pd.DataFrame(y, pd.RangeIndex(1, rows + 1), columns))


def _positions(numbers: Sequence[str], width: int, name: str) -> list[int]:
    if not all(1 <= abs(int(number)) <= width for number in numbers):
        raise InputError(f"--label: {name} has columns 1 to {width}, or -1 for the last")
    return [int(number) - 1 if int(number) > 0 else int(number) for number in numbers]


def _read_svmlight(path: Path, label: Sequence[str]) -> Matrix:
    from sklearn.datasets import load_svmlight_file

    check_fits_memory(path)
    with reading_as("an svmlight file", path), open_input(path) as stream:
        data, several = stream.read(), None
        if re.match(rb"[^\s:]*;", data):  # "class;amount 1:0.5 ...", as sensor data sets write two labels
            several = np.array([first.split(b";") for first in re.findall(rb"(?m)^\S+", data)], dtype=float)
            data = re.sub(rb";\S*", b"", data)
        # Guessing whether indices start at 0 or 1 could come out differently for two files.
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True)
    if X.shape[1] > MAX_SPARSE_COLUMNS:
        raise InputError(
            f"{path} has index {X.shape[1] - 1:,}, over the limit of {MAX_SPARSE_COLUMNS:,} columns"
        )
    if several is not None:
        y = several[
            :, _positions([item for item in label if item.isdecimal()] or ["1"], several.shape[1], str(path))
        ]
    labels = label_table(y, X.shape[0], "label" if several is None or not label else label[0], str(path))
    return Matrix(str(path), finite_matrix(sparse.csr_array(X), str(path)), labels, is_open_ended=True)


def finite_matrix(X: Any, name: str) -> Any:
    values = X.data if sparse.issparse(X) else X
    if values.dtype.kind == "f" and values.size and not np.isfinite([values.min(), values.max()]).all():
        first = int(np.isfinite(values).argmin())
        if sparse.issparse(X):
            row, column = int(np.searchsorted(X.indptr, first, "right")) - 1, int(X.indices[first])
        else:
            row, column = divmod(first, X.shape[1])
        kind = "NaN" if np.isnan(X[row, column]) else "infinity"
        raise InputError(
            f"{name}, row {row + 1}, column {column + 1}: the value is {kind}; replace it or drop the row"
        )
    return X

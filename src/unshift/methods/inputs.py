"""The one place where an estimator's rows are checked."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse

from ..core.backend import Array, dense, namespace, to_numpy
from ..errors import listed
from ..tables.axes import on_axes_of
from ..tables.frames import as_frame, match_by_position
from ..tables.table import Table
from .annotated import annotated_rows, is_annotated


def column_names(X: Any) -> np.ndarray | None:
    """A pandas DataFrame's column names as strings; None for an array."""
    return np.array([str(name) for name in X.columns], dtype=object) if isinstance(X, pd.DataFrame) else None


def unmasked(values: Any) -> Any:
    """A masked array as a plain one with NaN or None for its masked cells; anything else as it is."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    return np.where(values.mask, np.nan if values.dtype.kind in "biuf" else np.array(None), values.data)


def as_pandas(X: Any) -> Any:
    """Anything with named columns as a pandas DataFrame, and anything else as it is.

    An array with masked cells becomes one too, since a DataFrame is where gaps are understood.
    """
    if isinstance(X, np.ma.MaskedArray):
        if X.dtype.names:
            return pd.DataFrame({name: unmasked(X[name]) for name in X.dtype.names})
        return pd.DataFrame(unmasked(X)) if X.ndim == 2 and np.ma.is_masked(X) else unmasked(X)
    frame = as_frame(X)
    return X if frame is None else frame


def column_order(given: list[str], expected: list[str], name: str) -> list[int] | None:
    """The place of each expected column among the given ones; None if they are to be taken as they come."""
    if given == expected or match_by_position(given, expected):
        return None
    places, known = {column: place for place, column in enumerate(given)}, set(expected)
    if missing := [column for column in expected if column not in places]:
        raise ValueError(f"{name} lacks the source's columns {listed(missing)}.")
    if extra := [column for column in given if column not in known]:
        raise ValueError(f"{name} has columns that the source lacks: {listed(extra)}.")
    if not len(places) == len(given) == len(expected):
        raise ValueError(f"Column names repeat, so those of {name} must be in the source's order.")
    return [places[column] for column in expected]


def finite(X: Array, name: str, columns: np.ndarray | None = None) -> Array:
    values = X.data if sparse.issparse(X) else X
    xp = namespace(values)
    with np.errstate(over="ignore", invalid="ignore"):
        if xp.isfinite(xp.sum(values)) or xp.all(xp.isfinite(values)):  # the sum needs no memory
            return X
    bad = np.flatnonzero(~np.isfinite(to_numpy(values)))[0]
    row, column = (axis[bad] for axis in X.tocoo().coords) if sparse.issparse(X) else divmod(bad, X.shape[1])
    column = int(column) if columns is None else columns[column]
    raise ValueError(
        f"{name} contains NaN or infinity, first in row {row}, column {column!r} (counting from 0). "
        "Fill in or drop those values."
    )


def _check_numeric(X: pd.DataFrame, name: str) -> None:
    """Name a table's columns of words or dates, which NumPy would refuse without saying where they are."""
    wrong = []
    for column, cells in X.select_dtypes(exclude=["number", "bool"]).items():
        try:
            cells.astype(float)
        except (TypeError, ValueError):
            wrong.append(column)
    if wrong:
        raise ValueError(
            f"{name} has columns that are not numbers: {listed(wrong)}. Encode or drop them, or fit on "
            "DataFrames with AutoAdapter, AutoRegressor or Preparation first, which read any table."
        )


def _as_floats(X: Any, name: str) -> Array:
    is_matrix = type(X) in (np.ndarray, sparse.csr_array) and X.ndim == 2 and X.shape[1] > 0
    if is_matrix and X.dtype in (np.float64, np.float32):
        return X
    from sklearn.utils import check_array

    # float16 is widened to float32; integers need float64 to stay exact.
    kinds = [np.float32] if getattr(X, "dtype", None) == np.float16 else [np.float64, np.float32]
    return check_array(X, "csr", dtype=kinds, ensure_all_finite=False, ensure_min_samples=0, input_name=name)


def _float_rows(X: Any, name: str) -> Array:
    if not (is_torch_array(X) or is_dask_array(X)):
        columns = column_names(X)
        if columns is not None:
            _check_numeric(X, name)
            X = X.set_axis(range(X.shape[1]), axis=1)  # scikit-learn refuses names that repeat
        X = _as_floats(X, name)
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            if not X.has_canonical_format:
                X = X.copy()
                X.sum_duplicates()
        return finite(X, name, columns)
    if X.ndim != 2 or X.shape[1] == 0:
        raise ValueError(f"{name} must be a matrix with a row for each sample, but has shape {X.shape}.")
    if is_torch_array(X):
        return finite(X.detach() if X.dtype == namespace(X).float64 else X.detach().float(), name)
    if np.isnan(X.shape[0]):
        X = X.copy().compute_chunk_sizes()
    # Each chunk is checked when it is first read, which saves a pass over the data.
    meta = np.empty((0, X.shape[1]), np.float32 if X.dtype in (np.float16, np.float32) else np.float64)
    return X.rechunk({1: -1}).map_blocks(partial(_float_chunk, name=f"A chunk of {name}"), meta=meta)


def _float_chunk(X: Any, name: str) -> np.ndarray:
    return dense(_float_rows(X, name))


def _on_axes(X: pd.DataFrame, name: str, columns: list[str]) -> pd.DataFrame:
    given = [str(column) for column in X.columns]
    if len(set(given)) < len(given) or match_by_position(given, columns):
        return X
    return spectra_like(columns, Table(name, X.set_axis(given, axis=1))).frame


def spectra_like(columns: list[str], table: Table) -> Table:
    """The table on the axes among these columns, with a warning if that takes interpolation."""
    moved = on_axes_of(columns, table)
    for note in moved.notes[len(table.notes) :]:
        warnings.warn(note, stacklevel=2)
    return moved


def check_rows(X: Any, name: str = "X", columns: np.ndarray | None = None) -> Array:
    """`X` as finite floats, with its named columns in the order of `columns`. `X` is never changed."""
    X = annotated_rows(X, name, columns) if is_annotated(X) else as_pandas(X)
    if columns is not None and isinstance(X, pd.DataFrame):
        X = _on_axes(X, name, list(columns))
    given = column_names(X)
    order = None if given is None or columns is None else column_order(list(given), list(columns), name)
    X = _float_rows(X, name)
    check_not_empty(X, name)
    return X if order is None else X[:, order]


def check_not_empty(X: Any, name: str) -> None:
    if X.shape[0] == 0:
        raise ValueError(f"{name} has no rows (0 samples), but at least one is needed.")


def source_mask(sample_domain: Any, n_rows: int) -> np.ndarray:
    """Which rows are source rows: those whose domain is zero or more, and none if it is not given."""
    return np.broadcast_to(domain_numbers(sample_domain, n_rows) >= 0, n_rows)


def domain_numbers(sample_domain: Any, n_rows: int) -> np.ndarray:
    """One number for all rows, or one for each; -1 if none is given."""
    domain = np.asarray(-1 if sample_domain is None else unmasked(to_numpy(sample_domain)))
    if domain.dtype.kind not in "if" and not (domain.dtype.kind == "u" and domain.size):
        raise ValueError(f"sample_domain must hold numbers, negative for target rows, not {domain.dtype}.")
    if domain.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_domain needs one entry for each of {n_rows} rows, but has {domain.shape}.")
    if np.isnan(domain).any():
        raise ValueError("sample_domain contains NaN; every row needs a domain.")
    return domain

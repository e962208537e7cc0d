"""The one place where an estimator's rows and labels are checked."""

from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from ..core.backend import Array, dense, like, namespace, to_numpy


class Domains(NamedTuple):
    """Checked input: float32 or float64 rows (NumPy, CSR, torch or Dask), the same kind on both sides."""

    source: Array
    y: Any  # the source's class codes or values, as NumPy; None if there are none
    target: Array  # the source again, if no target was given

    @property
    def adapting(self) -> bool:
        return self.target is not self.source


def column_names(X: Any) -> np.ndarray | None:
    """A table's column names as strings; None for an array, or for columns that are only numbered."""
    names = list(getattr(X, "columns", []))
    return None if names == list(range(len(names))) else np.array([str(n) for n in names], dtype=object)


def _listed(names: list) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _column_order(given: list[str], expected: list[str], name: str) -> list[int]:
    places, known = {column: place for place, column in enumerate(given)}, set(expected)
    if missing := [column for column in expected if column not in places]:
        raise ValueError(f"{name} lacks the source's columns {_listed(missing)}.")
    if extra := [column for column in given if column not in known]:
        raise ValueError(f"{name} has columns that the source lacks: {_listed(extra)}.")
    if not len(places) == len(given) == len(expected):
        raise ValueError(f"Column names repeat, so those of {name} must be in the source's order.")
    return [places[column] for column in expected]


def _finite(X: Array, name: str, columns: np.ndarray | None = None) -> Array:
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


def _check_numeric(X: Any, name: str) -> None:
    """Name a table's columns of words or dates, which NumPy would refuse without saying where they are."""
    if not hasattr(X, "select_dtypes"):
        return
    wrong = []
    for column, cells in X.select_dtypes(exclude=["number", "bool"]).items():
        try:
            cells.astype(float)
        except (TypeError, ValueError):
            wrong.append(column)
    if wrong:
        raise ValueError(f"{name} has columns that are not numbers: {_listed(wrong)}. Encode or drop them.")


def _float_rows(X: Any, name: str) -> Array:
    if not (is_torch_array(X) or is_dask_array(X)):
        columns = column_names(X)
        _check_numeric(X, name)
        # float16 is widened to float32; integers need float64 to stay exact.
        kinds = [np.float32] if getattr(X, "dtype", None) == np.float16 else [np.float64, np.float32]
        X = check_array(X, "csr", dtype=kinds, ensure_all_finite=False, ensure_min_samples=0, input_name=name)
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            if not X.has_canonical_format:
                X = X.copy()
                X.sum_duplicates()
        return _finite(X, name, columns)
    if X.ndim != 2 or X.shape[1] == 0:
        raise ValueError(f"{name} must be a matrix with a row for each sample, but has shape {X.shape}.")
    if is_torch_array(X):
        return _finite(X.detach() if X.dtype == namespace(X).float64 else X.detach().float(), name)
    if np.isnan(X.shape[0]):
        X = X.copy().compute_chunk_sizes()
    # Each chunk is checked when it is first read, which saves a pass over the data.
    meta = np.empty((0, X.shape[1]), np.float32 if X.dtype in (np.float16, np.float32) else np.float64)
    return X.rechunk({1: -1}).map_blocks(partial(_float_chunk, name=f"A chunk of {name}"), meta=meta)


def _float_chunk(X: Any, name: str) -> np.ndarray:
    return dense(_float_rows(X, name))


def check_rows(X: Any, name: str = "X", columns: np.ndarray | None = None) -> Array:
    """`X` as finite floats, with its named columns in the order of `columns`. `X` is never changed."""
    given, order = column_names(X), None
    if given is not None and columns is not None and not np.array_equal(given, columns):
        order = _column_order(list(given), list(columns), name)
    X = _float_rows(X, name)
    if X.shape[0] == 0:
        raise ValueError(f"{name} has no rows (0 samples), but at least one is needed.")
    return X if order is None else X[:, order]


def source_mask(sample_domain: Any, n_rows: int) -> np.ndarray:
    """Which rows are source rows: those whose domain is zero or more."""
    domain = np.asarray(to_numpy(sample_domain))
    if domain.dtype.kind not in "if" and not (domain.dtype.kind == "u" and domain.size):
        raise ValueError(f"sample_domain must hold numbers, negative for target rows, not {domain.dtype}.")
    if domain.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_domain needs one entry for each of {n_rows} rows, but has {domain.shape}.")
    if np.isnan(domain).any():
        raise ValueError("sample_domain contains NaN; every row needs a domain.")
    return np.broadcast_to(domain >= 0, n_rows)


def _same_kind(source: Array, target: Array) -> tuple[Array, Array]:
    if sparse.issparse(source) != sparse.issparse(target):
        source, target = (X if is_dask_array(X) else sparse.csr_array(to_numpy(X)) for X in (source, target))
        return source, target
    if is_dask_array(source) or is_dask_array(target):
        return to_numpy(source), to_numpy(target)
    if is_torch_array(source) or is_torch_array(target):
        tensor = target if is_torch_array(target) else source
        return like(source, tensor), like(target, tensor)
    return source, target


def check_domains(X: Any, y: Any, X_target: Any, sample_domain: Any) -> Domains:
    """The source with its labels, and the target, whichever way they were given."""
    source = check_rows(X)
    if y is not None:
        y = np.asarray(to_numpy(y), dtype=object if _mixes_text_and_numbers(y) else None)
        if y.ndim == 0 or len(y) != source.shape[0]:
            raise ValueError(f"X has {source.shape[0]} rows, but y has shape {y.shape}; they must match.")
    if sample_domain is not None:
        is_source = source_mask(sample_domain, source.shape[0])
        if not is_source.any():
            raise ValueError("sample_domain marks no source rows; give those a value of zero or more.")
        if not is_source.all():
            if X_target is not None:
                raise ValueError("Give the target either as X_target or through sample_domain, not both.")
            return Domains(source[is_source], None if y is None else y[is_source], source[~is_source])
    if X_target is None:
        return Domains(source, y, source)
    target = check_rows(X_target, "X_target", column_names(X))
    if target.shape[1] != source.shape[1]:
        raise ValueError(f"X has {source.shape[1]} columns and X_target {target.shape[1]}; they must match.")
    source, target = _same_kind(source, target)
    return Domains(source, y, target[:] if target is source else target)


def _mixes_text_and_numbers(y: Any) -> bool:
    """NumPy would silently turn the numbers in such a list into text."""
    return isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1


def are_classes(y: np.ndarray | None) -> bool:
    """Whether `y` is one column of labels, and not measurements."""
    if y is None or y.size != len(y):
        return False
    return y.dtype.kind != "f" or bool(np.all(y == np.round(y)))


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    y = column_or_1d(y, warn=True) if y.ndim != 1 else y
    if y.dtype == object and all(isinstance(label, Real) for label in y):
        y = np.array(y.tolist())
    if y.dtype.kind == "f":
        _finite(y[:, None], "y")
    if not are_classes(y):
        raise ValueError("Unknown label type: y is continuous, so use AutoRegressor or AdaptedRegressor.")
    if y.dtype == object and any(label is None or str(label != label) != "False" for label in set(y)):
        raise ValueError("y has missing labels on source rows. Drop those rows, or make them target rows.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in y})
        raise ValueError(f"The labels must be of one type, but y mixes {' and '.join(kinds)}.") from None
    return classes, codes

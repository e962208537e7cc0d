"""DataFrames with words, text, dates and gaps, read as the command reads a file."""

from typing import Any

import numpy as np
import pandas as pd
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse

from ..core.backend import Array
from ..errors import Cure, InputError, listed
from ..tables.cells import as_text, match_names
from ..tables.encoder import Gaps, TableEncoder
from ..tables.fitting import choose_features, fit_encoder
from ..tables.frames import match_by_position, table_of
from ..tables.table import Table
from .inputs import check_not_empty, source_mask


def is_table(X: Any) -> bool:
    """Whether `X` is a DataFrame to encode. Sparse ones, and those whose names repeat, are only matrices."""
    if not isinstance(X, pd.DataFrame) or X.shape[1] == 0:
        return False
    is_sparse = all(isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes)
    return not is_sparse and len(set(map(as_text, X.columns))) == X.shape[1]


def is_only_numbers(X: Any) -> bool:
    """Whether `X` is of a kind that cannot hold a table's cells, and must not be copied into one."""
    return sparse.issparse(X) or is_torch_array(X) or is_dask_array(X)


def _table(X: Any, name: str, expected: list[str] | None = None) -> Table:
    """A DataFrame or an array as a table. It has no header if its columns are to be matched by position."""
    if not isinstance(X, pd.DataFrame) and np.ndim(X := _as_cells(X)) != 2:
        raise ValueError(f"{name} must have a row for each sample, but has shape {X.shape}.")
    check_not_empty(X, name)
    table = table_of(pd.DataFrame(X, copy=False), name, first_row=0)
    is_named = isinstance(X, pd.DataFrame)
    table.has_header = is_named and not (expected and match_by_position(table.columns, expected))
    return table


def _as_cells(X: Any) -> np.ndarray:
    """An array in which a number beside a word stays a number."""
    cells = np.asarray(X)
    return np.asarray(X, dtype=object) if cells.dtype.kind == "U" else cells


def fit_frames(X: pd.DataFrame, X_target: Any, is_source: np.ndarray) -> tuple[TableEncoder, list[Array]]:
    """The encoder, the source's matrix and, if there is a target, its matrix.

    The target is `X_target`, or the rows of `X` that are not `is_source`.
    """
    source, target = _table(X, "X"), None
    if not is_source.all():
        source, target = source.rows(is_source), source.rows(~is_source)
    elif X_target is not None:
        target = _table(X_target, "X_target", source.columns)
        target = target.renamed(_names_in_source(source, target))
    choice = choose_features(source, target, source.columns, given={}, missing=[])
    return fit_encoder(source, target, choice, missing=[], notes=[])


def _names_in_source(source: Table, target: Table) -> dict[str, str]:
    if target.has_header:
        return {theirs: ours for ours, theirs in match_names(source.columns, target.columns).items()}
    if len(target.columns) != len(source.columns):
        raise ValueError(
            f"X has {len(source.columns)} columns and X_target {len(target.columns)}; they must match."
        )
    return dict(zip(target.columns, source.columns, strict=True))


def encode(encoder: TableEncoder, X: Any, sample_domain: Any) -> Array:
    """The matrix for rows like the fitted ones. Columns without names are taken in the source's order."""
    if is_only_numbers(X):
        if encoder.numbers != encoder.source_columns:
            others = [column for column in encoder.source_columns if column not in encoder.numbers]
            problem = f"X holds only numbers, but the model does not read {listed(others)} as numbers"
            raise InputError(problem, Cure.NO_NAMES)
        return X
    table = _table(X, "X", encoder.source_columns)
    if table.has_header:
        names = encoder.names_in(table)
    else:
        layout, *_ = encoder.layouts_of("X", len(table.columns))
        names = dict(zip(table.columns, layout, strict=True))
    return encoder.encode(table.renamed(names), Gaps(), source_mask(sample_domain, len(table.frame)))

"""DataFrames with words, text, dates and gaps, read as the command reads a file."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse

from ..core.backend import Array, dense, like, to_numpy
from ..core.blocks import map_rows
from ..errors import Cure, InputError, listed
from ..tables.cells import as_text, match_names
from ..tables.encoder import TARGET, Gaps, TableEncoder
from ..tables.fitting import Choice, by_reason, choose_features, fit_encoder
from ..tables.frames import flattened, match_by_position, table_of
from ..tables.numbers import decimal_marks
from ..tables.roles import Role, is_named_like_identifier
from ..tables.sample import Cells
from ..tables.table import Table
from .annotated import annotated_rows, is_annotated
from .inputs import check_not_empty, check_rows, domain_numbers, spectra_like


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
    table = table_of(flattened(pd.DataFrame(X, copy=False)), name, first_row=0)
    is_named = isinstance(X, pd.DataFrame)
    table.has_header = is_named and not (expected and match_by_position(table.columns, expected))
    return table


def _as_cells(X: Any) -> np.ndarray:
    """An array in which a number beside a word stays a number."""
    cells = np.asarray(X)
    return np.asarray(X, dtype=object) if cells.dtype.kind == "U" else cells


def fit_frames(
    X: pd.DataFrame, X_target: Any, is_source: np.ndarray, batches: Sequence[np.ndarray | None]
) -> tuple[TableEncoder, list[Array]]:
    """The encoder, the source's matrix and, if there is a target, its matrix.

    The target is `X_target`, or the rows of `X` that are not `is_source`.
    """
    source, target = _table(X, "X"), None
    if not is_source.all():
        source, target = source.rows(is_source), source.rows(~is_source)
    elif X_target is not None:
        target = _table(X_target, "X_target", source.columns)
        target = spectra_like(source.columns, target)
        target = target.renamed(_names_in_source(source, target))
    # Where a column's cells leave the mark in 1,500 open, those of the other domain settle it.
    in_source = decimal_marks(source)
    in_target = {} if target is None else decimal_marks(target)
    source.decimal_commas = _with_comma(in_target | in_source)
    commas = _with_comma(in_source | in_target)
    if target is not None:
        target.decimal_commas = commas
    choice = choose_features(source, target, source.columns, given={}, missing=[])
    _warn_of_unused_numbers(source, choice)
    encoder, matrices = fit_encoder(source, target, choice, missing=[], notes=[], batches=batches)
    encoder.decimal_commas = commas  # for later rows, which are like the target
    return encoder, matrices


def _with_comma(marks: dict[str, str]) -> list[str]:
    return [column for column, mark in marks.items() if mark == ","]


def _warn_of_unused_numbers(source: Table, choice: Choice) -> None:
    """The command prints what it leaves out. Here, only what a user would take for a feature is mentioned."""
    unused = {
        column: reason
        for column, reason in choice.left_out().items()
        if source.frame[column].dtype.kind in "iuf"
        and reason not in (Role.DATE, Role.CONSTANT)
        and not is_named_like_identifier(column)
    }
    if unused:
        warnings.warn(f"Not used as features: {by_reason(unused)}; {Cure.NO_FEATURES.value}.", stacklevel=5)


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
    if is_annotated(X):
        if encoder.columns != encoder.numbers:
            raise InputError("X holds only genes, but the model needs words too", Cure.NO_NAMES)
        return annotated_rows(X, "X", encoder.numbers)
    if is_only_numbers(X):
        return _encode_numbers(encoder, X)
    table = _as_fitted(encoder, X)
    batches = TARGET if sample_domain is None else domain_numbers(sample_domain, len(table.frame))
    return encoder.encode(table, Gaps(), batches)


def _as_fitted(encoder: TableEncoder, X: Any) -> Table:
    """The rows as a table with the encoder's names."""
    table = _table(X, "X", encoder.source_columns)
    table.decimal_commas = encoder.decimal_commas
    if table.has_header:
        table = spectra_like(encoder.numbers, table)
        names = encoder.names_in(table)
    else:
        layout, *_ = encoder.layouts_of("X", len(table.columns))
        names = dict(zip(table.columns, layout, strict=True))
    return table.renamed(names)


def cells_of(encoder: TableEncoder, frame: pd.DataFrame, rows: np.ndarray) -> Cells:
    return Cells.of_table(_as_fitted(encoder, frame.iloc[rows]), encoder)


def _encode_numbers(encoder: TableEncoder, X: Array) -> Array:
    """Sparse, torch and Dask rows stay what they are, and are a table only a block at a time."""
    if encoder.numbers == encoder.source_columns:
        return X
    if not encoder.takes_only_numbers:
        words = listed([*encoder.categories, *encoder.texts])
        raise InputError(f"X holds only numbers, but the model needs the words in {words}", Cure.NO_NAMES)
    return map_rows(partial(_encode_block, encoder), check_rows(X), X.shape[1])


def _encode_block(encoder: TableEncoder, rows: Array) -> Array:
    matrix = like(encode(encoder, dense(to_numpy(rows)), None), rows)
    return sparse.csr_array(matrix) if sparse.issparse(rows) else matrix

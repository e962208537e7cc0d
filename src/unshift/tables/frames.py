"""Whatever has named columns, as a pandas DataFrame and as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .cells import as_text
from .table import INDEX, Table, distinct_names

_EXACT_FLOATS = 2**53


def as_frame(X: Any) -> pd.DataFrame | None:
    """A frame of any library, a dictionary of columns or a list of records, in pandas; None for the rest."""
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):  # one format is a dictionary
        return None
    if isinstance(X, Mapping):
        is_one_record = all(map(pd.api.types.is_scalar, X.values()))
        return pd.DataFrame([dict(X)] if is_one_record else dict(X))
    if _are_records(X):
        return pd.DataFrame(X)
    if isinstance(X, np.ndarray):
        return None
    if hasattr(X, "compute") and hasattr(X, "columns"):  # Dask's, which narwhals is dropping
        return X.compute()
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    # By way of Arrow, cells are read as in Parquet; but an index would become a column.
    return frame.to_pandas() if frame.implementation.is_pandas_like() else _from_arrow(frame.to_arrow())


def _are_records(X: Any) -> bool:
    if isinstance(X, np.ndarray):
        return X.dtype.names is not None
    if not isinstance(X, list | tuple) or not X:
        return False
    # A named tuple has a name such as _1 where its column's was no identifier, and is then only a tuple.
    fields = getattr(X[0], "_fields", ["_"])
    return isinstance(X[0], Mapping) or not any(name.startswith("_") for name in fields)


def from_records(records: list[Any]) -> pd.DataFrame:
    """A column for each field. Whole numbers that would be rounded beside a gap become text."""
    frame = pd.json_normalize(records)
    if (frame.select_dtypes(float).abs() >= _EXACT_FLOATS).any(axis=None):
        return pd.json_normalize([_with_long_numbers_as_text(record) for record in records])
    return frame


def _with_long_numbers_as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_long_numbers_as_text(item) for key, item in value.items()}
    return str(value) if isinstance(value, int) and abs(value) >= _EXACT_FLOATS else value


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame with a column for each field of its nested records, as a file's have, and plain lists."""
    parts, nested = [], []
    for name, dtype in frame.dtypes.items():
        is_arrow = isinstance(dtype, pd.ArrowDtype) and dtype.type in (list, dict)
        if not is_arrow and dtype != np.dtype(object):
            continue
        cells = frame[name].astype(object)
        if isinstance(next(iter(cells.dropna()), None), Mapping):
            records = [cell if isinstance(cell, Mapping) else {} for cell in cells]
            parts.append(pd.json_normalize(records).add_prefix(f"{name}.").set_axis(frame.index))
            nested.append(name)
        elif is_arrow:
            parts.append(cells)
            nested.append(name)
    return pd.concat([frame.drop(columns=nested), *parts], axis=1) if nested else frame


def match_by_position(given: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether the numbers that pandas gives columns by default are only positions, and not names.

    They are if both frames have them, or if one has and the other shares none of them.
    """
    numbered = is_numbered(given), is_numbered(expected)
    return all(numbered) or (any(numbered) and set(given).isdisjoint(expected))


def is_numbered(names: Sequence[str]) -> bool:
    return all(name == str(place) for place, name in enumerate(names))


def table_of(frame: pd.DataFrame, name: str, first_row: int = 1) -> Table:
    """A data frame as a table. A column of numeric lists, such as embeddings, becomes one column a place."""
    names = [as_text(column).replace("__index_level_0__", INDEX) for column in frame.columns]
    names = distinct_names(names, name)
    frame = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    for column in frame.columns[frame.dtypes == np.dtype(object)]:
        cells = frame[column].dropna()
        if not any(isinstance(cell, list | np.ndarray | dict) for cell in cells):
            continue
        try:
            places = pd.DataFrame(np.array(cells.tolist(), dtype=float), cells.index)
        except (ValueError, TypeError):
            frame[column] = cells.map(str)
        else:
            frame = frame.drop(columns=column).join(places.add_prefix(f"{column}[").add_suffix("]"))
    return Table(name, frame)


def _from_arrow(rows: Any) -> pd.DataFrame:
    """An index that pandas stored becomes a column like any other."""
    rows = rows.flatten()
    rows = rows.drop_columns([column for column in rows.column_names if column == "__null_dask_index__"])
    return rows.to_pandas(ignore_metadata=True, integer_object_nulls=True)


def arrow_table(rows: Any, name: str, first_row: int = 1) -> Table:
    """Rows from pyarrow as a table."""
    return table_of(_from_arrow(rows), name, first_row)

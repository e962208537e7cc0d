"""Whatever has named columns, as a pandas DataFrame and as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .cells import as_text
from .table import INDEX, Table, check_distinct


def as_frame(X: Any) -> pd.DataFrame | None:
    """A frame of any library, a dictionary of columns or a list of records, in pandas; None for the rest."""
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):  # one format is a dictionary
        return None
    if isinstance(X, Mapping) or _are_records(X):
        return pd.DataFrame(dict(X) if isinstance(X, Mapping) else X)
    if isinstance(X, np.ndarray):
        return None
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
    return (
        isinstance(X, list | tuple) and len(X) > 0 and (isinstance(X[0], Mapping) or hasattr(X[0], "_fields"))
    )


def match_by_position(given: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether two frames share no name because one has only the numbers that pandas gives by default."""
    return set(given).isdisjoint(expected) and (is_numbered(given) or is_numbered(expected))


def is_numbered(names: Sequence[str]) -> bool:
    return all(name == str(place) for place, name in enumerate(names))


def table_of(frame: pd.DataFrame, name: str, first_row: int = 1) -> Table:
    """A data frame as a table. A column of numeric lists, such as embeddings, becomes one column a place."""
    names = [as_text(column).replace("__index_level_0__", INDEX) for column in frame.columns]
    check_distinct(names, name)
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

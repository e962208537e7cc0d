"""Tables whose cells have types: Parquet files and folders, JSON lines, and data frames."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..core.progress import track
from .cells import as_text
from .delimited import text_encoding
from .errors import InputError, quoted, reading_as
from .files import check_fits_memory, open_input
from .layout import INDEX, check_distinct
from .table import Table, TableFile

_HEAD_ROWS = 1000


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


def parquet_files(folder: Path) -> list[Path]:
    """The parts of a Parquet folder in the order of their numbers, without markers such as _SUCCESS."""

    def natural(path: Path) -> list[str | int]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]

    parts = (path for path in folder.rglob("*") if path.suffix.lower() in (".parquet", ".parq", ".pq"))
    visible = (path for path in parts if not any(name[0] in "._" for name in path.relative_to(folder).parts))
    return sorted(filter(Path.is_file, visible), key=natural)


def parquet_dataset(path: Path) -> Any:
    import pyarrow.dataset as ds

    if not path.is_dir():
        return ds.dataset(str(path.resolve()), format="parquet")
    files = [str(part) for part in parquet_files(path.resolve())]
    options = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(path.resolve())}
    dataset = ds.dataset(files, **options)
    # Left alone, the first part's types bind the rest, and a column of integers there cannot hold 0.5 later.
    schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
    return ds.dataset(files, schema=pa.unify_schemas(schemas, promote_options="permissive"), **options)


def arrow_table(rows: Any, name: str, first_row: int = 1) -> Table:
    """Rows from pyarrow as a table; an index that pandas stored becomes a column like any other."""
    rows = rows.flatten()
    rows = rows.drop_columns([column for column in rows.column_names if column == "__null_dask_index__"])
    return table_of(rows.to_pandas(ignore_metadata=True, integer_object_nulls=True), name, first_row)


def open_parquet(path: Path) -> TableFile:

    dataset = parquet_dataset(path)

    def chunks(as_text: Collection[str], size: int | None) -> Iterator[Table]:
        with reading_as("Parquet", path):
            if size is None:
                check_fits_memory(path, 8 * dataset.count_rows() * len(dataset.schema))
                yield arrow_table(dataset.to_table(), str(path))
                return
            done = 0
            # A scan of the whole data set would read ahead without bound; one row group at a time cannot.
            groups = [group for part in dataset.get_fragments() for group in part.split_by_row_group()]
            for group in track(groups, "Reading"):
                for batch in group.to_batches(schema=dataset.schema, batch_size=size):
                    yield arrow_table(pa.Table.from_batches([batch]), str(path), done + 1)
                    done += len(batch)

    head = next((table for table in chunks((), _HEAD_ROWS) if len(table.frame)), None)
    if head is None:
        raise InputError(f"{path} has no rows")
    return TableFile(head, chunks)


def open_json(path: Path) -> TableFile:
    """JSON lines, or one JSON array of objects."""
    encoding = text_encoding(path)

    def chunks(as_text: Collection[str], size: int | None) -> Iterator[Table]:
        if size is None:
            check_fits_memory(path)
        with reading_as("JSON", path), open_input(path, encoding) as stream:
            records = _records(stream, path)
            while batch := dict(islice(records, size)):
                table = table_of(pd.json_normalize(list(batch.values())), str(path))
                table.frame.index = pd.Index(batch)
                # A record leaves out the keys that it has no value for, and so may a whole chunk.
                columns.update(dict.fromkeys(table.columns))
                table.frame = table.frame.reindex(columns=list(columns))
                yield table

    columns: dict[str, None] = {}
    head = next(chunks((), _HEAD_ROWS), None)
    if head is None:
        raise InputError(f"{path} has no rows")
    return TableFile(head, chunks)


def _records(lines: Iterable[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    lines = iter(lines)
    for row, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if line.lstrip().startswith("["):
                found = list(enumerate(json.loads("".join(chain([line], lines))), 1))
            else:
                found = [(row, json.loads(line))]
        except json.JSONDecodeError as error:
            line_number = row + error.lineno - 1 if line.lstrip().startswith("[") else row
            raise InputError(
                f"{path}, line {line_number}: not valid JSON ({error.msg}); correct it"
            ) from error
        for number, record in found:
            if not isinstance(record, dict):
                raise InputError(
                    f"{path}, row {number}: expected an object of named values, not {quoted(record)}"
                )
            yield number, record

"""Tables whose cells have types: Parquet files and folders, and JSON lines."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..core.progress import track
from ..errors import InputError, quoted, reading_as
from ..tables.frames import arrow_table, table_of
from ..tables.table import Table
from .delimited import text_encoding
from .files import check_fits_memory, open_input
from .table_file import TableFile

_HEAD_ROWS = 1000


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

"""Parquet files and folders."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.progress import track
from ..errors import InputError, reading_as
from ..tables.frames import arrow_table
from ..tables.table import INDEX, Table
from .files import check_fits_memory
from .table_file import TableFile

_HEAD_ROWS = 1000
# What marks a folder whose own log says which of its files still count.
_LOGGED_TABLES = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}


def is_parquet(path: Path) -> bool:
    """By its first bytes, since programs name it .parquet.gzip, .pq or nothing at all."""
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def parquet_files(folder: Path) -> list[Path]:
    """The parts of a Parquet folder in the order of their numbers, without markers such as _SUCCESS."""

    def natural(path: Path) -> list[str | int]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]

    parts = (
        path
        for path in folder.rglob("*")
        if {".parquet", ".parq", ".pq"} & set(map(str.lower, path.suffixes))
    )
    visible = (path for path in parts if not any(name[0] in "._" for name in path.relative_to(folder).parts))
    return sorted((path for path in visible if path.is_file() and path.suffix != ".crc"), key=natural)


def _refuse_logged_table(folder: Path, files: list[Path]) -> None:
    for place in {parent for file in files for parent in file.parents}:
        for kind, marker in _LOGGED_TABLES.items():
            if next(place.glob(marker), None):
                raise InputError(
                    f"{folder} is part of a {kind} table, whose files include deleted rows; export it "
                    "as plain Parquet or CSV"
                )


def parquet_dataset(path: Path) -> Any:
    import pyarrow.dataset as ds

    folder = path.resolve()
    if not path.is_dir():
        return ds.dataset(str(folder), format="parquet")
    files = parquet_files(folder)
    _refuse_logged_table(path, files)
    names = list(map(str, files))
    # Left alone, the first part's types bind the rest, and a column of integers there cannot hold 0.5 later.
    schemas = [part.physical_schema for part in ds.dataset(names, format="parquet").get_fragments()]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # A folder's name is text, so 007 stays as it is. Polars also keeps such a column in the files.
    keys = (
        part.partition("=")[0]
        for file in files
        for part in file.relative_to(folder).parent.parts
        if "=" in part
    )
    in_names = pa.schema([(key, pa.string()) for key in dict.fromkeys(keys) if key not in schema.names])
    return ds.dataset(
        names,
        pa.unify_schemas([schema, in_names]),
        format="parquet",
        partitioning=ds.partitioning(in_names, flavor="hive"),
        partition_base_dir=str(folder),
    )


def _stored_index(dataset: Any) -> tuple[str, np.ndarray] | None:
    """pandas writes an index of evenly spaced numbers as only its ends. One that just counts says nothing."""
    names, spans = set(), []
    for part in dataset.get_fragments():
        match (part.physical_schema.pandas_metadata or {}).get("index_columns"):
            case [{"kind": "range", "name": name, "start": start, "stop": stop, "step": step}]:
                names.add(INDEX if name is None else str(name))
                spans.append(range(start, stop, step))
            case _:
                return None
    is_counter = names == {INDEX} and all((span.start, span.step) == (0, 1) for span in spans)
    if (
        is_counter
        or len(names) > 1
        or names & set(dataset.schema.names)
        or sum(map(len, spans)) != dataset.count_rows()
    ):
        return None
    return names.pop(), np.concatenate([np.arange(span.start, span.stop, span.step) for span in spans])


def open_parquet(path: Path) -> TableFile:
    dataset = parquet_dataset(path)
    index = _stored_index(dataset)

    def table_from(rows: pa.Table, done: int) -> Table:
        if index is not None:
            rows = rows.append_column(index[0], pa.array(index[1][done : done + len(rows)]))
        return arrow_table(rows, str(path), done + 1)

    def chunks(as_text: Collection[str], size: int | None) -> Iterator[Table]:
        with reading_as("Parquet", path):
            if size is None:
                check_fits_memory(path, 8 * dataset.count_rows() * len(dataset.schema))
                yield table_from(dataset.to_table(), 0)
                return
            done = 0
            # A scan of the whole data set would read ahead without bound; one row group at a time cannot.
            groups = [group for part in dataset.get_fragments() for group in part.split_by_row_group()]
            for group in track(groups, "Reading"):
                for batch in group.to_batches(schema=dataset.schema, batch_size=size):
                    yield table_from(pa.Table.from_batches([batch]), done)
                    done += len(batch)

    head = next((table for table in chunks((), _HEAD_ROWS) if len(table.frame)), None)
    if head is None:
        raise InputError(f"{path} has no rows")
    return TableFile(head, chunks)

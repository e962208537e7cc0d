"""JSON lines, and arrays of JSON objects."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, quoted, reading_as
from ..tables.frames import from_records, table_of
from ..tables.table import Table
from .delimited import text_encoding
from .files import check_fits_memory, open_input
from .table_file import TableFile

_HEAD_ROWS = 1000


def open_json(path: Path) -> TableFile:
    """JSON lines, or one JSON array of objects."""
    encoding = text_encoding(path)

    def chunks(as_text: Collection[str], size: int | None) -> Iterator[Table]:
        if size is None:
            check_fits_memory(path)
        with reading_as("JSON", path), open_input(path, encoding) as stream:
            records = _records(stream, path)
            while batch := dict(islice(records, size)):
                table = table_of(from_records(list(batch.values())), str(path))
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

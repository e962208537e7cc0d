"""Shows an experiment's tables as text or Markdown, and saves its rows as they come."""

import textwrap
from pathlib import Path
from typing import IO

import pandas as pd

from ..io.files import whole_file
from ..io.results import write_results
from .results import Results, Table, gather

_NOTE_WIDTH = 110


def _cell(table: Table, column: str, value: object) -> str:
    if isinstance(value, float):
        return format(value, table.formats.get(column, f".{table.digits}f"))
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def render(table: Table, markdown: bool = False) -> str:
    """The table with its title and notes. Columns that hold numbers are set to the right."""
    columns = []
    for name in table.columns:
        values = [row.get(name) for row in table.rows]
        cells = [name, *(_cell(table, name, value) for value in values)]
        cells = [cell.replace("|", r"\|") for cell in cells] if markdown else cells
        width, numeric = max(3, *map(len, cells)), any(isinstance(value, int | float) for value in values)
        cells.insert(1, "-" * (width - 1) + (":" if markdown and numeric else "-"))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    lines = zip(*columns, strict=True)
    grid = "\n".join(f"| {' | '.join(line)} |" if markdown else "  ".join(line).rstrip() for line in lines)
    notes = [
        textwrap.fill(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
        for note in table.notes
    ]
    return "\n\n".join(filter(None, [f"### {table.title}" if markdown else table.title, grid, *notes])) + "\n"


def save(tables: list[Table], path: Path) -> None:
    """Write every row, unrounded, after a column that names its table."""
    rows = [{"Table": table.title, **row} for table in tables for row in table.rows]
    frame = pd.DataFrame(rows)
    # Parquet wants one type a column, and a note such as "over the cap" may stand among numbers.
    mixed = frame.columns[frame.dtypes == "object"]
    with whole_file(path) as draft:
        write_results([frame.astype(dict.fromkeys(mixed, "string[pyarrow]"))], draft)


def show(results: Results, stream: IO[str], *, markdown: bool = False, path: Path | None = None) -> None:
    """Print each table once it is complete. If the run fails or is stopped, what it found is kept."""
    tables: list[Table] = []
    printed = saved = 0
    try:
        for tables in gather(results):
            for table in tables[printed:-1]:
                print(render(table, markdown), file=stream, flush=True)
                printed += 1
            if path and (n_rows := sum(len(table.rows) for table in tables)) > saved:
                save(tables, path)
                saved = n_rows
    finally:
        for table in tables[printed:]:
            if table.rows or table.notes:
                print(render(table, markdown), file=stream, flush=True)

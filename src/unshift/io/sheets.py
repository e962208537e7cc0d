"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError, listed, quoted
from ..tables.cells import as_text, decimal_mark, match_names, parse_number
from ..tables.table import Table
from .files import MIB, check_archive
from .layout import find_layout
from .table_file import tidy

MAX_CELLS = 50_000_000
MAX_UNPACKED = 1024 * MIB
_HEAD_ROWS = 300


def read_sheet(path: Path, sheet: str | None = None, decimal: str | None = None) -> Table:
    """Read the named sheet, or else the first that holds a table and not just a few notes."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None:
            names = list(match_names([sheet], book.sheet_names).values())
            if not names:
                raise InputError(f"{path} has no sheet {quoted(sheet)}; it has {listed(book.sheet_names)}")
        else:
            names = _visible_sheets(book)
        has_merges = path.suffix.lower() != ".ods"
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names}
        sizes = {name: cells.height * cells.width for name, cells in sheets.items() if cells.height}
        if not sizes:
            raise InputError(f"{path} is empty: it has no rows")
        tables = [name for name in sizes if sheets[name].width > 1 and 10 * sizes[name] > max(sizes.values())]
        chosen = tables[0] if tables else max(sizes, key=sizes.__getitem__)
        rows = sheets[chosen].to_python(skip_empty_area=False)

    name = f"{path}:{chosen}" if len(book.sheet_names) > 1 else str(path)
    head = rows[:_HEAD_ROWS]
    layout = find_layout([[as_text(cell) for cell in row] for row in head], name)
    # A class or category that is merged down over several rows belongs to each of them.
    for (top, left), (bottom, _) in sheets[chosen].merged_cell_ranges if has_merges else ():
        if top >= layout.first_row:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    typed = (cell for row in head[layout.first_row :] for cell in row if isinstance(cell, str))
    grid = np.array(rows, object)[layout.first_row :]
    grid[grid == ""] = np.nan
    frame = pd.DataFrame(grid, range(layout.first_row + 1, len(rows) + 1), dtype=object).infer_objects()
    table = tidy(frame, layout, name, decimal or decimal_mark(map(parse_number, typed)))
    if len(sizes) > 1:
        others = listed(name for name in sizes if name != chosen)
        table.notes.append(f"{path}: read sheet {quoted(chosen)}, not {others}; --sheet picks another.")
    return table


def _visible_sheets(book: CalamineWorkbook) -> list[str]:
    return [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]


def sheet_names(path: Path) -> list[str]:
    with CalamineWorkbook.from_path(path) as book:
        return _visible_sheets(book)


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell in a tiny file can exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        if check_archive(path, archive) > MAX_UNPACKED:
            raise InputError(
                f"{path} unpacks too large: over the limit of {MAX_UNPACKED // MIB:,} MiB for a workbook; "
                "save it as CSV or Parquet"
            )
        for member in archive.namelist():
            with archive.open(member) as stream:
                corner = re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"{path} is too large: a sheet reaches cell {(corner[1] + corner[2]).decode()}, over "
                        f"the limit of {MAX_CELLS:,} cells; delete the unused rows and columns, "
                        "or save it as CSV"
                    )

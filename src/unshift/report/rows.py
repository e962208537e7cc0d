"""What the page shows of the rows to check."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..diagnosis.findings import Findings
from ..tables.cells import as_text
from ..tables.frames import as_frame

# As many of a row's cells as fit on two lines. In wider rows, those that are zero say nothing.
_CELLS = 8
_THUMBNAIL_PIXELS = 64


def _positions(found: Findings) -> list[int]:
    return sorted({row.position for row in found.least_certain + found.most_unfamiliar})


def shown_cells(found: Findings, cells: Any) -> dict[int, list[tuple[str, str]]]:
    """For each row, names and values: first of the columns that moved, and then in the table's order."""
    if cells is None:
        return {}
    positions = _positions(found)
    if not isinstance(cells, Mapping):
        frame = as_frame(cells)
        if frame is None or len(frame) != found.target_rows:
            raise ValueError(f"cells must be the target's DataFrame, with its {found.target_rows} rows.")
        cells = {position: frame.iloc[[position]].to_dict("records")[0] for position in positions}
    moved = [column.name for column in found.moved_columns[: _CELLS // 2]]
    return {
        position: _some({str(name): value for name, value in cells[position].items()}, moved)
        for position in positions
    }


def _some(row: dict[str, Any], first: list[str]) -> list[tuple[str, str]]:
    telling = [name for name in row if len(row) <= 4 * _CELLS or _text(row[name]) != "0"]
    names = dict.fromkeys([*(name for name in first if name in row), *telling])
    return [(name, _text(row[name])) for name in list(names)[:_CELLS]]


def _text(value: Any) -> str:
    if pd.isna(value) is True or value == "":
        return "(empty)"
    return f"{value:.6g}" if isinstance(value, float) else as_text(value)


def thumbnails(found: Findings, images: Sequence[Any] | None) -> dict[int, str]:
    """Each row's image as a JPEG in base 64."""
    if images is None:
        return {}
    if len(images) != found.target_rows:
        raise ValueError(f"The target has {found.target_rows} rows, but images has {len(images)}.")
    from ..io.images import thumbnail

    return {
        n: base64.b64encode(thumbnail(Path(images[n]), _THUMBNAIL_PIXELS)).decode() for n in _positions(found)
    }

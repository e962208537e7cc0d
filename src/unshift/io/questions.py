"""The sheet of target rows that a person is asked to label."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.backend import dense
from ..core.blocks import take_rows
from ..tables.cells import spelling_key
from ..tables.table import Table
from .domains import Domains
from .images import thumbnail
from .results import fits_a_cell, with_blanks, workbook, write_cell, write_results
from .table_pair import identifier_frame

ROW, ANSWER = "row", "answer"
# Of a text that is too long for Excel. These fit beside a remark, even if each counts as two.
SHOWN_CHARACTERS = 16_000
# Nobody reads more of a table's columns than this, or of an array's unnamed ones.
_MOST_COLUMNS, _MOST_UNNAMED_COLUMNS = 1000, 20
_THUMBNAIL_PIXELS = 128
# In characters. Longer text is wrapped.
_COLUMN_WIDTHS, _ANSWER_WIDTH = (8, 60), 20


def answer_columns(label_names: list[str]) -> list[str]:
    return [ANSWER] if len(label_names) == 1 else [f"{ANSWER}_{name}" for name in label_names]


def sheet_name(column: str, label_names: list[str]) -> str:
    """What one of the target's own columns is called on a sheet, where some names are taken."""
    ours = [ROW, *answer_columns(label_names), "prediction", *(f"prediction_{name}" for name in label_names)]
    return f"{column} (input)" if spelling_key(column) in map(spelling_key, ours) else column


def shown_cells(domains: Domains, rows: np.ndarray) -> Table:
    """The identifiers and then the own cells of these target rows, under their names on a sheet."""
    rising, order = np.unique(rows, return_inverse=True)
    identifiers = domains.identifiers.iloc[rising].reset_index(drop=True)
    own = _own_cells(domains, rising)
    cells = own.frame.drop(columns=identifiers.columns, errors="ignore").iloc[:, :_MOST_COLUMNS]
    frame = identifiers.join(cells.reset_index(drop=True)).iloc[order].reset_index(drop=True)
    names = {column: sheet_name(column, domains.label_names) for column in frame}
    return Table(domains.target_name, frame.rename(columns=names), own.decimal)


def _own_cells(domains: Domains, rows: np.ndarray) -> Table:
    """A file's size and a row's sum say little to a person, but they tie the sheet to its target."""
    if domains.read_rows is not None:
        return domains.read_rows(rows)
    if domains.images:
        frame = pd.DataFrame({"bytes": [domains.images[row].stat().st_size for row in rows]})
    else:
        X = take_rows(domains.X_target, rows)
        if X.shape[1] > _MOST_UNNAMED_COLUMNS:
            frame = pd.DataFrame({"sum of the row": np.ravel(X.astype(float).sum(1))})
        else:
            frame = pd.DataFrame(dense(X), dtype=float).rename(columns=lambda c: f"column {c + 1}")
    return Table(domains.target_name, frame)


def questions(domains: Domains, rows: np.ndarray, predicted: pd.DataFrame) -> pd.DataFrame:
    """`row`, the identifiers, what was `predicted` for these rows, an empty `answer`, and their own cells."""
    table = shown_cells(domains, rows)
    words = [column for column, cells in table.frame.items() if cells.dtype.kind != "f"]
    cells = table.frame.assign(**dict(identifier_frame(table, words).items()))
    n_identifiers = domains.identifiers.shape[1]
    parts = [
        pd.DataFrame({ROW: rows + 1}),
        cells.iloc[:, :n_identifiers],
        predicted.reset_index(drop=True),
        pd.DataFrame("", range(len(rows)), answer_columns(domains.label_names), dtype="string[pyarrow]"),
        cells.iloc[:, n_identifiers:],
    ]
    return pd.concat(parts, axis=1)


def write_questions(
    sheet: pd.DataFrame, path: Path | None, answers: list[str], classes: Sequence[Any], images: Sequence[Path]
) -> None:
    """In Excel, the `answers` columns offer the `classes`, and each row has its image's thumbnail."""
    if path is None or path.suffix.lower() != ".xlsx":
        write_results([sheet], path)
        return
    with workbook(path) as book:
        page = book.add_worksheet("questions")
        page.freeze_panes(1, 0)
        heading = book.add_format({"bold": True, "bottom": 1})
        plain = book.add_format({"valign": "top", "text_wrap": True})
        # As text, a class such as 007 or 1-2 stays as it is typed.
        as_typed = {"num_format": "@"} if len(classes) else {}
        to_fill = book.add_format({"valign": "top", "bg_color": "#FFF6CC", "border": 4, **as_typed})
        for column, (name, cells) in enumerate(with_blanks(sheet).items()):
            write_cell(page, 0, column, name, heading)
            if name in answers:
                page.set_column(column, column, _ANSWER_WIDTH)
                page.write_column(1, column, [None] * len(sheet), to_fill)
                continue
            values = [_shortened(value) for value in cells]
            longest = max(len(text) for text in (name, *values) if isinstance(text, str))
            page.set_column(column, column, int(np.clip(longest + 2, *_COLUMN_WIDTHS)))
            for row, value in enumerate(values, 1):
                write_cell(page, row, column, value, plain)
        if len(classes):
            _offer(book, page, sheet.columns.get_loc(answers[0]), len(sheet), classes)
        if images:
            _add_thumbnails(page, sheet.shape[1], images)


def _shortened(value: object) -> object:
    """A person can judge a long text by its beginning, so it is cut, and says so, rather than refused."""
    if not isinstance(value, str) or fits_a_cell(value):
        return value
    return f"{value[:SHOWN_CHARACTERS]} [cut here, of {len(value):,} characters]"


def _offer(book: Any, page: Any, column: int, n_rows: int, classes: Sequence[Any]) -> None:
    """A drop-down that takes other words too. A list on a hidden sheet may be long, and hold commas."""
    names = book.add_worksheet("classes")
    names.hide()
    for row, name in enumerate(classes):
        write_cell(names, row, 0, str(name))
    offered = {"validate": "list", "source": f"=classes!$A$1:$A${len(classes)}", "show_error": False}
    page.data_validation(
        1, column, n_rows, column, offered | {"input_message": "Pick a class, or type a new one."}
    )


def _add_thumbnails(page: Any, column: int, images: Sequence[Path]) -> None:
    """Each lies wholly inside its cell, so that it follows its row when the sheet is sorted."""
    page.set_column_pixels(column, column, _THUMBNAIL_PIXELS + 4)
    for row, image in enumerate(images, 1):
        stream = io.BytesIO(thumbnail(image, _THUMBNAIL_PIXELS))
        page.set_row_pixels(row, _THUMBNAIL_PIXELS + 4)
        placing = {"x_offset": 2, "y_offset": 2, "object_position": 1}
        page.insert_image(
            row, column, "thumbnail.jpg", {"image_data": stream, "description": image.name, **placing}
        )

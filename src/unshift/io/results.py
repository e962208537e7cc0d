"""Write predictions as CSV, Excel or Parquet, a chunk at a time, with users' text kept as text."""

import codecs
import io
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..errors import InputError, quoted
from ..tables.cells import is_number
from .files import MIB, whole_file

EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}
_FORMULA_START = r"\s*[=+\-@＝＋－＠]|[\t\r]"


def check_result_path(path: Path | None, rows: int = 0) -> None:
    """Refuse a format that we do not write, or that cannot hold this many rows."""
    suffix = path.suffix.lower() if path else ""
    if suffix not in (*_SEPARATORS, ".xlsx", ".parquet"):
        raise InputError(
            f"{path}: cannot write {suffix} files; end the name with .csv, .tsv, .xlsx or .parquet"
        )
    if suffix == ".xlsx" and rows > EXCEL_ROWS:
        raise InputError(f"an Excel sheet holds at most {EXCEL_ROWS:,} rows; write .csv or .parquet instead")


def write_results(chunks: Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write frames to `path` in the format of its suffix, or as CSV to standard output."""
    suffix = path.suffix.lower() if path else ""
    if path is None:
        _write_delimited(chunks, sys.stdout, ",")
    elif suffix == ".xlsx":
        _write_excel(chunks, path)
    elif suffix == ".parquet":
        _write_parquet(chunks, path)
    else:
        with path.open("w", encoding="utf-8", newline="") as stream:
            _write_delimited(chunks, stream, _SEPARATORS[suffix])
        if suffix == ".csv" and path.is_file():
            _mark_as_utf8(path)


def with_blanks(frame: pd.DataFrame) -> pd.DataFrame:
    """Python's own values, with "" in the empty cells. Before pandas 3, `fillna` would change their types."""
    cells = frame.astype(object).to_numpy(na_value="")
    return pd.DataFrame(cells, frame.index, frame.columns, dtype=object)


def as_inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers and bare signs are harmless.

    >>> [as_inert(text) for text in ("=SUM(A1)", "-1.5", "+", "+/-")]
    ["'=SUM(A1)", '-1.5', '+', '+/-']
    """
    is_harmless = is_number(text.removesuffix("%")) or re.fullmatch(r"[-+=@/ ]*", text)
    return "'" + text if re.match(_FORMULA_START, text) and not is_harmless else text


def without_inert_mark(text: str) -> str:
    """Undoes `as_inert`."""
    return text[1:] if as_inert(text[1:]) == text else text


def _write_delimited(chunks: Iterable[pd.DataFrame], stream: IO[str], separator: str) -> None:
    for n, chunk in enumerate(chunks):
        chunk = chunk.rename(columns=as_inert)
        for name, cells in chunk.items():
            if cells.dtype.kind == "O":
                # csv leaves a lone CR bare.
                texts = cells.astype("string[pyarrow]").str.replace(r"\r\n?", "\n", regex=True)
                risky = texts.str.match(_FORMULA_START, na=False)
                chunk[name] = texts.mask(risky, texts[risky].map(as_inert))
        chunk.to_csv(stream, sep=separator, index=False, header=n == 0, lineterminator="\n")


def _mark_as_utf8(path: Path) -> None:
    """Excel garbles accents unless a byte order mark comes first. ASCII needs none, so scripts meet none."""
    with path.open("rb") as written:
        if all(block.isascii() for block in iter(lambda: written.read(MIB), b"")):
            return
    with whole_file(path) as draft, draft.open("wb") as marked, path.open("rb") as written:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(written, marked)


@contextmanager
def workbook(path: Path, **options: bool) -> Iterator[Any]:
    """An XlsxWriter workbook that fails on a full disk as any file does, with one `OSError`."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # XlsxWriter leaves a zip that failed open, and on a file that would fail again when it is collected.
    packed = io.BytesIO()
    try:
        with Workbook(packed, {"nan_inf_to_errors": True, **options}) as book:
            yield book
    except FileCreateError as error:  # from its temporary files
        raise OSError(str(error)) from error
    path.write_bytes(packed.getbuffer())


def _write_excel(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    with workbook(path, constant_memory=True) as book:
        sheet, row = book.add_worksheet("predictions"), 0
        sheet.freeze_panes(1, 0)
        for chunk in chunks:
            check_result_path(path, max(row - 1, 0) + len(chunk))
            header = [] if row else [tuple(chunk.columns)]
            for values in [*header, *with_blanks(chunk).itertuples(index=False, name=None)]:
                for column, value in enumerate(values):
                    write_cell(sheet, row, column, value)
                row += 1


def fits_a_cell(text: str) -> bool:
    """Excel counts in UTF-16, where a character such as an emoji is two."""
    return len(text.encode("utf-16-le")) <= 2 * EXCEL_CHARACTERS


def write_cell(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    """Text stays text in an XlsxWriter sheet, and so does a whole number beyond Excel's 15 digits."""
    if isinstance(value, str) and not fits_a_cell(value):
        raise InputError(
            f"{quoted(value)}, for row {row + 1} and column {column + 1} of the sheet, is over the "
            f"{EXCEL_CHARACTERS:,} characters that an Excel cell holds; write .csv or .parquet instead"
        )
    if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15):
        sheet.write_string(row, column, str(value), style)
    else:
        sheet.write(row, column, value, style)


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for chunk in chunks:
            rows = pa.Table.from_pandas(chunk, preserve_index=False)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, rows.schema))
            writer.write_table(rows.cast(writer.schema))

"""Write predictions as CSV, Excel or Parquet, a chunk at a time, with users' text kept as text."""

import io
import re
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..tables.cells import is_number

EXCEL_ROWS = 1_048_575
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
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        _write_delimited(chunks, sys.stdout, ",")
    elif suffix == ".xlsx":
        _write_excel(chunks, path)
    elif suffix == ".parquet":
        _write_parquet(chunks, path)
    else:
        with path.open("w", encoding="utf-8", newline="") as stream:
            _write_delimited(chunks, stream, _SEPARATORS[suffix])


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
                texts = cells.astype("str").str.replace(
                    r"\r\n?", "\n", regex=True
                )  # csv leaves a lone CR bare
                risky = texts.str.match(_FORMULA_START)
                chunk[name] = texts.mask(risky, texts[risky].map(as_inert))
        chunk.to_csv(stream, sep=separator, index=False, header=n == 0, lineterminator="\n")


def _write_excel(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet, row = book.add_worksheet("predictions"), 0
        sheet.freeze_panes(1, 0)
        for chunk in chunks:
            check_result_path(path, max(row - 1, 0) + len(chunk))
            header = [] if row else [tuple(chunk.columns)]
            for values in [*header, *chunk.astype(object).fillna("").itertuples(index=False, name=None)]:
                for column, value in enumerate(values):
                    write_cell(sheet, row, column, value)
                row += 1


def write_cell(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    """Text stays text in an XlsxWriter sheet, and so does a whole number beyond Excel's 15 digits."""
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

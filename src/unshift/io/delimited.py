"""CSV and its relatives. The first rows settle the dialect; pandas' C parser then reads the rest."""

import csv
import math
import re
import sys
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa

from .cells import decimal_mark, is_gap, is_number, is_padded, parse_number
from .errors import InputError, reading_as
from .files import MIB, check_fits_memory, open_input
from .layout import find_layout
from .table import Table, TableFile, tidy

# In order of preference: a file that splits evenly at both ; and , has decimal commas.
_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8"
_BLOCK = MIB // 2
_HEAD_CHARACTERS, _HEAD_LINES, _MOST_HEAD_LINES = 100_000, 30, 500
_USUAL_GAPS = {"", "NA", "NaN", "nan"}


def text_encoding(path: Path) -> str:
    """A file's encoding. ASCII suits them all, so the first block that is not ASCII decides."""
    with open_input(path) as stream:
        data = next((block for block in iter(lambda: stream.read(_BLOCK), b"") if not block.isascii()), b"")
        data += stream.readline().removesuffix(b"\n")  # end on a whole character
    # The library's ranking judges prose, and on columns of numbers can put Windows-1252 above valid UTF-8.
    # So it keeps every encoding that decodes, and our order decides.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(f"{path} {_NOT_TEXT}")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def open_delimited(path: Path, decimal: str | None = None) -> TableFile:
    encoding = text_encoding(path)
    lines, is_whole = _first_lines(path, encoding)
    hint = re.fullmatch(r"sep=(.)\n", lines[0]) if lines else None
    separator = hint[1] if hint else _separator(lines)
    rows = _split(["\n", *lines[1:]] if hint else lines, separator)
    rows = rows if is_whole or len(rows) < 3 else rows[:-1]  # the last may stop inside a quoted cell
    layout = find_layout(rows, str(path))
    body = rows[layout.first_row :]
    decimal = decimal or _decimal(body, separator)
    # One spare column catches a row with too many cells, which the parser does not always report.
    width = max(len(layout.names), *map(len, rows[layout.first_row - layout.has_header :])) + 1
    cells = set(chain.from_iterable(body))
    # Other spellings of a gap are understood too, but after the parser and more slowly.
    gaps, codes = list(_USUAL_GAPS | set(filter(is_gap, cells))), set(filter(is_padded, cells))
    padded = {c for row in body if not codes.isdisjoint(row) for c, cell in enumerate(row) if cell in codes}
    wordy = set(range(len(layout.names))) - layout.numeric

    def chunks(as_text: Collection[str], size: int | None) -> Iterator[Table]:
        if size is None:
            check_fits_memory(path)
        typed = padded | wordy | {c for c, name in enumerate(layout.names) if name in as_text}
        # Python's text stream makes every line end a \n; pandas alone miscounts rows that end in \r.
        with _parsing(path), open_input(path, encoding) as stream:
            reader = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal or ("," if separator == ";" else "."),
                header=None,
                names=range(width),
                index_col=False,
                skiprows=layout.first_row,
                skip_blank_lines=False,
                skipinitialspace=any(separator + " " in line for line in lines),  # it slows the parser
                dtype=dict.fromkeys(typed, pd.ArrowDtype(pa.string())),
                keep_default_na=False,
                na_values={c: [""] if c in typed else gaps for c in range(width)},
                chunksize=size or sys.maxsize,
            )
            while True:
                # A column of numbers with a stray word comes back mixed, and is reported with its row later.
                with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                    frame = next(reader, None)
                if frame is None:
                    return
                for c in typed:
                    frame[c] = frame[c].astype("str")
                frame.index += layout.first_row + 1
                yield tidy(frame, layout, str(path), decimal, is_last=size is None or len(frame) < size)

    filled = [(row + [""] * width)[: len(layout.names)] for row in body if any(row)]
    head = pd.DataFrame(filled, columns=layout.names, dtype=object).drop(columns="", errors="ignore")
    return TableFile(Table(str(path), head, decimal, layout.has_header), chunks)


def _first_lines(path: Path, encoding: str) -> tuple[list[str], bool]:
    """Enough lines to judge the file by, and whether they are all of it."""
    with open_input(path, encoding) as stream:
        lines = list(islice(stream, _HEAD_LINES))
        more = _HEAD_CHARACTERS * _HEAD_LINES // sum(map(len, lines), 1)
        lines += islice(stream, min(more, _MOST_HEAD_LINES))
        if lines and lines[0].count("\0") > 1:
            raise InputError(f"{path} {_NOT_TEXT}")
        return lines, not stream.read(1)


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    with reading_as("a table", path):
        try:
            yield
        except pd.errors.ParserError as error:
            if found := re.search(r"in line (\d+), saw", str(error)):
                problem = f"row {found[1]}: too many cells; put quotes around a cell that holds the separator"
            elif found := re.search(r"string starting at row (\d+)", str(error)):
                problem = f"row {int(found[1]) + 1}: a quote opens and never closes; remove or double it"
            else:
                raise
            raise InputError(f"{path}, {problem}") from error


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    limit = csv.field_size_limit(2**31 - 1)
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    finally:
        csv.field_size_limit(limit)


def _separator(lines: list[str]) -> str:
    """The separator that gives the most rows one width."""

    def evenness(separator: str) -> float:
        widths = Counter(len(row) for row in _split(lines, separator) if any(row))
        return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)

    if (
        len(lines) > 1
        and "," not in lines[0]
        and all(is_number(line) or line.isspace() for line in lines[1:])
    ):
        return ";" if "," in "".join(lines) else ","  # a single column, whose commas belong to its numbers
    shares = {mark: evenness(mark) for mark in _SEPARATORS if any(mark in line for line in lines)}
    if shares and max(shares.values()) >= 0.5:
        return max(shares, key=shares.__getitem__)
    cells = list(chain.from_iterable(_split(lines[-5:], " ")))
    return " " if evenness(" ") > 0.5 and 2 * sum(map(is_number, cells)) >= len(cells) else ","


def _decimal(rows: list[list[str]], separator: str) -> str | None:
    """The file's decimal mark, or None where cells such as 1,500 leave it open."""
    cells = list(islice((cell for row in rows for cell in row if "." in cell or "," in cell), 2000))
    if mark := decimal_mark(map(parse_number, cells)):
        return mark
    has_commas = any("," in cell and is_number(cell) for cell in cells)
    if separator == ";":
        return "," if has_commas else None
    return None if has_commas and separator != "," else "."

"""CSV and its relatives. The first rows settle the dialect; pandas' C parser then reads the rest."""

import csv
import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from ..errors import InputError, reading_as
from ..tables.cells import decimal_mark, is_gap, is_number, is_padded, parse_number
from ..tables.table import Table
from .files import MIB, check_fits_memory, open_input
from .layout import Layout, find_layout
from .quotes import Quotes, has_open_quotes
from .table_file import TableFile, tidy

# In order of preference: a file that splits evenly at both ; and , has decimal commas.
_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8"
_BLOCK = MIB // 2
MAX_LINE, MAX_COLUMNS = 16 * MIB, 1_000_000
_HEAD_CHARACTERS, _HEAD_LINES, _MOST_HEAD_LINES = 100_000, 30, 500
_USUAL_GAPS = {"", "NA", "NaN", "nan"}


def text_encoding(path: Path) -> str:
    """A file's encoding. ASCII suits them all, so the first block that is not ASCII decides."""
    with open_input(path) as stream:
        data = next((block for block in iter(lambda: stream.read(_BLOCK), b"") if not block.isascii()), b"")
        data += stream.readline(MAX_LINE).removesuffix(b"\n")  # end on a whole character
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
    lines, is_whole, has_lone_cr = _first_lines(path, encoding)
    hint = re.fullmatch(r"sep=(.)\n", lines[0]) if lines else None
    separator = hint[1] if hint else _separator(lines)
    lines = ["\n", *lines[1:]] if hint else lines
    quotes = _quotes(lines, separator) if separator != " " and has_open_quotes(path) else None
    rows = _split(list(quotes.mended(lines)) if quotes else lines, separator)
    rows = rows if is_whole or len(rows) < 3 else rows[:-1]  # the last may stop inside a quoted cell
    layout = find_layout(rows, str(path))
    # One spare column catches a row with too many cells, which the parser does not always report.
    width = max(len(layout.names), *map(len, rows[layout.first_row - layout.has_header :])) + 1
    body = [row + [""] * (width - len(row)) for row in rows[layout.first_row :] if any(row)]
    decimal = decimal or _decimal(body, separator)
    dialect = {
        "sep": r"\s+" if separator == " " else separator,
        "decimal": decimal or ("," if separator == ";" else "."),
        "encoding": encoding,
        "names": range(width),
        "skiprows": layout.first_row,
        "skipinitialspace": any(separator + " " in line for line in lines),  # it slows the parser
    }
    head = pd.DataFrame([row[: len(layout.names)] for row in body], columns=layout.names, dtype=object)
    return TableFile(
        Table(str(path), head.drop(columns="", errors="ignore"), decimal, layout.has_header),
        _Parser(path, dialect, layout, body, decimal, has_lone_cr, quotes).chunks,
    )


def _quotes(lines: list[str], separator: str) -> Quotes:
    """What a row looks like, from the first lines in which no quote is left open."""
    rows = _split([line for line in lines if not line.count('"') % 2] or lines, separator)
    as_parsed = [row for row in _split(lines, separator) if any(row)]
    width = max(map(len, as_parsed[:_HEAD_LINES]), default=0)
    rows = [row for row in rows if len(row) == width][1:]
    columns = enumerate(zip(*rows, strict=True))
    numeric = {
        c
        for c, cells in columns
        if any(map(is_number, cells)) and all(is_gap(cell) or is_number(cell) for cell in cells)
    }
    return Quotes(separator, width, numeric)


@dataclass
class _Parser:
    """Reads all of a file whose first rows, `body`, have settled its dialect and layout."""

    path: Path
    dialect: dict[str, Any]
    layout: Layout
    body: list[list[str]]
    decimal: str | None
    has_lone_cr: bool
    quotes: Quotes | None

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with open_input(self.path, self.dialect["encoding"]) as stream:
            if self.quotes is None:
                yield stream
                return
            with TemporaryFile("w+", encoding=self.dialect["encoding"]) as mended:
                mended.writelines(self.quotes.mended(stream))
                mended.seek(0)
                yield mended

    @cached_property
    def _empty_lines(self) -> set[int]:
        """The rows without any separator. Unlike a row of empty cells, they are not part of the table."""
        with self._text() as stream, _long_cells():
            rows = csv.reader(stream, delimiter=" " if len(self.dialect["sep"]) > 1 else self.dialect["sep"])
            return {n for n, row in enumerate(rows, 1) if len(row) < 2 or len(self.dialect["sep"]) > 1}

    def chunks(self, as_text: Collection[str], size: int | None) -> Iterator[Table]:
        if size is None:
            check_fits_memory(self.path)
        cells = set(chain.from_iterable(self.body))
        codes = set(filter(is_padded, cells))
        typed = {
            c for row in self.body if not codes.isdisjoint(row) for c, cell in enumerate(row) if cell in codes
        }
        typed |= {
            c for c, name in enumerate(self.layout.names) if name in as_text or c not in self.layout.numeric
        }
        # Other spellings of a gap are understood too, but after the parser and more slowly.
        usual = list(_USUAL_GAPS | set(filter(is_gap, cells)))
        read = partial(
            pd.read_csv,
            **self.dialect,
            header=None,
            index_col=False,
            skip_blank_lines=False,
            dtype=dict.fromkeys(typed, pd.ArrowDtype(pa.string())),  # parsed faster than "str"
            keep_default_na=False,
            na_values={c: [""] if c in typed else usual for c in self.dialect["names"]},
        )
        with _parsing(self.path), self._text() as stream:
            # Given a path, pandas reads on several cores, but miscounts rows that end in a lone CR.
            frames = (
                read(stream, chunksize=size)
                if size
                else map(read, [stream if self.has_lone_cr or self.quotes else self.path])
            )
            while True:
                # A column of numbers with a stray word comes back mixed, and is reported with its row later.
                with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                    frame = next(frames, None)
                if frame is None:
                    return
                frame.index += self.layout.first_row + 1
                is_last = not size or len(frame) < size
                yield tidy(
                    frame, self.layout, str(self.path), self.decimal, is_last, lambda: self._empty_lines
                )


def _first_lines(path: Path, encoding: str) -> tuple[list[str], bool, bool]:
    """Enough lines to judge the file by, whether they are all of it, and whether one ends in a lone CR."""
    with open_input(path, encoding) as stream:
        bounded = _bounded_lines(stream, path)
        lines = list(islice(bounded, _HEAD_LINES))
        more = _HEAD_CHARACTERS * _HEAD_LINES // sum(map(len, lines), 1)
        lines += islice(bounded, min(more, _MOST_HEAD_LINES))
        if lines and lines[0].count("\0") > 1:
            raise InputError(f"{path} {_NOT_TEXT}")
        line_ends = getattr(stream, "newlines", None)
        return lines, not stream.read(1), "\r" in (line_ends if isinstance(line_ends, tuple) else [line_ends])


def _bounded_lines(stream: IO[str], path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE or (
            len(line) > MAX_COLUMNS and max(map(line.count, _SEPARATORS)) > MAX_COLUMNS
        ):
            raise InputError(
                f"{path}, line {number}: over the limit of {MAX_LINE // MIB} MiB and {MAX_COLUMNS:,} cells "
                "for a line; check that it is a table with a line for each row"
            )
        yield line


@contextmanager
def _long_cells() -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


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
    with _long_cells():
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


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
    cells = list(islice((cell for row in rows for cell in row if "." in cell or "," in cell), 500))
    if mark := decimal_mark(map(parse_number, cells)):
        return mark
    has_commas = any("," in cell and is_number(cell) for cell in cells)
    if separator == ";":
        return "," if has_commas else None
    return None if has_commas and separator != "," else "."

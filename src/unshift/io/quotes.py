"""Stray quotes in delimited text, which a parser would take to open a cell that swallows the rows below."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path

import numpy as np

from ..tables.cells import is_gap, parse_number
from .files import MIB, open_input

# Without a column of numbers, so few lines can each look like a row by chance, unless tabs part their cells.
_FEW_LINES = 3
# A quote is stray once this many lines after it are whole rows, whether or not it ever closes.
_ENOUGH_LINES = 20


def has_open_quotes(path: Path) -> bool:
    """Whether any line has an odd number of quotes. It is quick, so that other files need no mending."""
    with open_input(path) as stream:
        n_quotes = 0
        while block := stream.read(4 * MIB):
            if b'"' in block or n_quotes % 2:
                codes = np.frombuffer(block, np.uint8)
                quotes, ends = (
                    np.flatnonzero(codes == ord('"')),
                    np.flatnonzero(np.isin(codes, list(b"\r\n"))),
                )
                if ((n_quotes + np.searchsorted(quotes, ends)) % 2).any():
                    return True
                n_quotes += len(quotes)
    return bool(n_quotes % 2)


@dataclass
class Quotes:
    """A row has `width` cells, with numbers in the `numeric` ones."""

    separator: str
    width: int
    numeric: set[int]

    def __post_init__(self) -> None:
        mark = re.escape(self.separator)
        self._cell = re.compile(rf'{mark}(?:( *"(?:[^"]|"")*" *)(?={mark}|$)|([^{mark}]*))')
        self._ends_open = re.compile(
            rf'(?:(?: *"(?:[^"]|"")*"[^{mark}]*|(?! *")[^{mark}]*){mark})*+ *"(?:[^"]|"")*+$'
        )

    def mended(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines, with each stray quote made a plain character of its cell."""
        lines, is_open = iter(lines), False
        while (line := next(lines, None)) is not None:
            if is_open:
                is_open = not line.count('"') % 2
            elif line.count('"') % 2:
                lines, ahead = tee(lines)
                if self._is_stray(line, ahead):
                    line = self._requoted(line)
                else:
                    is_open = self._ends_open.match(line) is not None
                del ahead  # or every later line would be kept for it
            yield line

    def _cells(self, line: str) -> list[tuple[str, str]]:
        """Each is either in proper quotes, or else bare."""
        return self._cell.findall(self.separator + line.rstrip("\n"))

    def _is_row(self, line: str) -> bool:
        cells = [(quoted.strip(' "') or bare) for quoted, bare in self._cells(line)]
        numbers = (cell for c, cell in enumerate(cells) if c in self.numeric)
        return len(cells) == self.width and all(is_gap(cell) or parse_number(cell) for cell in numbers)

    def _is_stray(self, line: str, ahead: Iterator[str]) -> bool:
        """Whether the line is a whole row by itself, as is every line that its quote would take in."""
        if not self._is_row(line):
            return False
        if not self._ends_open.match(line):
            return True
        for count, later in enumerate(filter(str.strip, ahead), 2):
            if not self._is_row(later):
                return False
            if '"' in later or count > _ENOUGH_LINES:
                return bool(self.numeric) or self.separator == "\t" or count > _FEW_LINES
        return True

    def _requoted(self, line: str) -> str:
        cells = [quoted or _in_quotes(bare) for quoted, bare in self._cells(line)]
        return self.separator.join(cells) + "\n"


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if '"' in cell else cell

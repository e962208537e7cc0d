"""Find the table in the first rows of a sheet or a delimited file: under titles, above units, or bare."""

import re
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from ..errors import InputError
from ..tables.cells import as_text, is_gap, is_number, parse_number
from ..tables.table import INDEX, distinct_names

_CELLS_TO_JUDGE = 20_000
_NO_UNIT = ("-", "--", "–", "—")


@dataclass
class Layout:
    """Where a table starts, and each column's name ("" where the header gives none)."""

    names: list[str]
    first_row: int
    has_header: bool
    numeric: set[int]
    units_row: int | None = None


def find_layout(rows: list[list[str]], file_name: str) -> Layout:
    """Lay out the table whose first rows these are, blank ones included."""
    rows = [[cell.strip() for cell in row] for row in rows]
    used = [n for n, row in enumerate(rows) if any(row) and not _is_comment(row)]
    if not used:
        raise InputError(f"{file_name} is empty: it has no rows")
    filled = {n: sum(map(bool, rows[n])) for n in used}
    usual = median_high(filled[n] for n in used[len(used) // 2 :])
    top = next(n for n in used if filled[n] >= usual)
    if usual == 1 and len(used) > 2 and used[1] > used[0] + 1 and used[2] == used[1] + 1:
        top = used[1]  # in a single column, only the blank row below it tells a title from a header
    body = [rows[n] for n in used if n > top][-max(12, _CELLS_TO_JUDGE // usual) :]
    columns = [[cell for cell in column if not is_gap(cell)] for column in zip_longest(*body, fillvalue="")]
    numeric = {
        c for c, cells in enumerate(columns) if 2 * sum(map(is_number, cells[-9:])) >= len(cells[-9:]) > 0
    }

    # A title can have as many cells as a narrow table. Then a blank row and the real header follow it.
    for n in (n for n in used if n > top and filled[n] >= usual):
        if not _words(rows[n], numeric):
            break
        if n - 1 not in filled and _words(rows[n], numeric) == len(numeric):
            top = n
            break

    header, names = top, rows[top]
    if names[0] == "#" and len(names) == len(columns) + 1:
        names = names[1:]  # numpy.savetxt writes its header as a comment
    above = rows[top - 1] if top else []
    has_names_above = _could_be_names(above, columns, numeric)  # and not a first row of data with a gap
    lacks_first = len(above) > 1 and not above[0] and sum(map(bool, above)) == usual - 1
    if has_names_above and lacks_first and not _words(names, numeric):
        header, names = top - 1, above  # pandas leaves its index without a name
    elif not _is_header(names, columns, numeric):
        if above and above[0].startswith("#") and len(above) == len(names):
            header, names = top - 1, [above[0].lstrip("# "), *above[1:]]  # from numpy.savetxt
        elif len(above) == len(names) - 1 > 1 and all(above):
            header, names = top - 1, ["", *above]  # R's write.table has no cell above its row names
        elif has_names_above and 2 * sum(map(bool, above)) > max(usual, 2):
            header, names = top - 1, above
        else:
            start = next(n for n in used if n == top or any(map(is_number, rows[n][:1] + rows[n][2:])))
            width = max(c + 1 for row in rows[start:] for c, cell in enumerate(row) if cell)
            return Layout([f"column {c + 1}" for c in range(width)], start, False, numeric)

    below = rows[header + 1] if header + 1 < len(rows) else []
    has_units = _are_units(below, numeric)
    names = _checked_names(names, columns, file_name)
    return Layout(names, header + 1 + has_units, True, numeric, header + 2 if has_units else None)


def _are_units(row: list[str], numeric: set[int]) -> bool:
    """Whether a row has no number, and words in half the columns of numbers or nowhere but in those."""
    dashes = sum(cell in _NO_UNIT for c, cell in enumerate(row) if c in numeric)
    is_unitless = dashes == len(numeric) == sum(map(bool, row)) > 1
    count = dashes if is_unitless else _words(row, numeric)
    is_bare = all(is_gap(cell) for c, cell in enumerate(row) if c not in numeric)
    is_wordy = len(numeric) > 1 and 2 * count >= len(numeric)
    return count > 0 and (is_wordy or (is_bare and len(row) > 1)) and not any(map(is_number, row))


def _is_comment(row: list[str]) -> bool:
    """A remark such as "# Exported today", but not a row whose first cell is "#" or "#12"."""
    return row[0].startswith("# ")


def _words(row: list[str], numeric: set[int]) -> int:
    """How many of a row's cells put a word in a column of numbers."""
    return sum(not is_gap(cell) and not is_number(cell) for c, cell in enumerate(row) if c in numeric)


def _could_be_names(row: list[str], columns: list[list[str]], numeric: set[int]) -> bool:
    """Whether the filled cells of a row stand out from the numbers below them."""
    filled = {c for c, cell in enumerate(row) if c in numeric and not is_gap(cell)}
    if _is_header(row, columns, filled):
        return True
    return all(row[c].isdigit() for c in filled) and sorted(int(row[c]) for c in filled) == [
        *range(len(filled))
    ]


def _is_header(row: list[str], columns: list[list[str]], numeric: set[int]) -> bool:
    if not numeric or _words(row, numeric):
        return True
    # Names can be numbers too: 0, 1, 2, years or wavelengths. Unlike data, they run in order.
    cells = [cell for c, cell in enumerate(row) if c in numeric]
    if not _in_order(cells):
        return False
    if all(map(str.isdigit, cells)) and not all(any(map(str.isdigit, columns[c])) for c in numeric):
        return True
    steps = {round(b - a, 6) for a, b in pairwise(_values(cells))}
    later_rows = list(zip(*(columns[c] for c in sorted(numeric)), strict=False))[:12]
    return (len(cells) > 7 or (len(cells) > 2 and len(steps) == 1)) and not any(map(_in_order, later_rows))


def _values(cells: list[str] | tuple[str, ...]) -> list[float]:
    return [number.with_point or number.with_comma or 0.0 for number in map(parse_number, cells) if number]


def _in_order(cells: list[str] | tuple[str, ...]) -> bool:
    values = _values(cells)
    return len(set(values)) == len(cells) > 1 and values in (sorted(values), sorted(values, reverse=True))


def _checked_names(header: list[str], columns: list[list[str]], file_name: str) -> list[str]:
    names = [as_text(name) for name in header]
    names += [""] * (len(columns) - len(names))
    while names and not names[-1]:
        names.pop()
    for c, name in enumerate(names):
        if re.fullmatch(r"(Unnamed: \d+(\.\d+)?)?", name) and c < len(columns) and columns[c]:
            names[c] = INDEX if not any(names[:c]) and INDEX not in names else name or f"column {c + 1}"
    return distinct_names(names, file_name)

"""Which target rows the lines of a filled sheet are about, and whether it was made for this target at all."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..core.blocks import sample_indices
from ..errors import InputError, counted, listed, quoted
from ..tables.categories import unpadded_code
from ..tables.cells import match_names, spelling_key
from ..tables.table import Table
from .domains import Domains
from .questions import ROW, SHOWN_CHARACTERS, sheet_name, shown_cells
from .results import without_inert_mark

# The lines and columns that are compared with the target's.
_COMPARED_LINES, _COMPARED_COLUMNS = 200, 100
# A column counts as another once this share of its cells differ, since a person may correct a few.
_CHANGED_SHARE = 0.25
# A spreadsheet may save a number as it is shown, with up to this many decimals.
_MOST_SHOWN_DECIMALS = 8
# The relative error of a saved number. From this size on, Excel shows it as 1.23E+11.
_ROUNDING, _SHORTENED_SIZE, _SHORTENED_ROUNDING = 1e-6, 1e11, 1e-2


def locate(sheet: Table, is_answered: np.ndarray, domains: Domains) -> np.ndarray:
    """The answered lines' positions in the target: by `row`, by identifier, or in a copy of it by order."""
    lines, n_rows = sheet.rows(is_answered), len(domains.identifiers)
    by_identifier = _by_identifier(sheet, domains)
    is_whole = len(sheet.frame) == n_rows
    column = match_names([ROW], sheet.columns).get(ROW)
    if column and (by_identifier is not None or is_whole) and has_in_place_of_ours(sheet, ROW, domains):
        column = None
    if column:
        rows = _by_number(sheet, column, is_answered, domains)
        if by_identifier is not None:
            _check_agreement(lines, column, rows[is_answered], by_identifier[is_answered], domains)
    elif by_identifier is not None:
        rows = by_identifier
        _check_found(lines, rows[is_answered], domains)
    elif is_whole and _may_be_a_copy(sheet, domains):
        rows = np.arange(n_rows)
    else:
        others = f" or {listed(domains.identifiers.columns)}" if domains.identifiers.shape[1] else ""
        raise InputError(f"{sheet.name} does not say which rows it answers; add the column '{ROW}'{others}")
    _check_cells(sheet.rows(rows >= 0), rows[rows >= 0], domains)
    return rows[is_answered]


def _target_columns(domains: Domains) -> list[str]:
    return shown_cells(domains, np.zeros(1, int)).columns


def _may_be_a_copy(sheet: Table, domains: Domains) -> bool:
    """Whether it has some of the target's columns, or nothing but labels."""
    has_only_labels = len(sheet.columns) == len(domains.label_names)
    return has_only_labels or bool(match_names(_target_columns(domains), sheet.columns))


def has_in_place_of_ours(sheet: Table, name: str, domains: Domains) -> bool:
    """Whether a column of this name is the target's own, such as a plate's row, and not one of `ask`'s."""
    renamed = sheet_name(name, domains.label_names)
    in_target = match_names([renamed], _target_columns(domains))
    return bool(in_target) and not match_names([renamed], sheet.columns)


def _by_number(lines: Table, column: str, is_answered: np.ndarray, domains: Domains) -> np.ndarray:
    """-1 for a line without an answer that names no row."""
    numbers, n_rows = lines.parse(column).values, len(domains.identifiers)
    exists = (numbers >= 1) & (numbers <= n_rows) & (numbers == np.round(numbers))
    if (is_wrong := is_answered & ~exists).any():
        line = int(is_wrong.argmax())
        cell = lines.text(column)[line]
        problem = f"there is no row {quoted(cell)}" if cell else "the answer has no row number"
        raise InputError(
            f"{lines.place(column, line)}: {problem}; {domains.target_name} has "
            f"{counted(n_rows, 'target row')}, counted from 1"
        )
    return np.where(exists, numbers, 0).astype(int) - 1


def _shared_identifiers(lines: Table, domains: Domains) -> dict[str, str]:
    """The sheet's name for each of the target's identifiers that it has."""
    names = {sheet_name(column, domains.label_names): column for column in domains.identifiers}
    return {names[ours]: theirs for ours, theirs in match_names(names, lines.columns).items()}


def _by_identifier(lines: Table, domains: Domains) -> np.ndarray | None:
    """-1 for a line that matches no target row, or several. None if the sheet has no identifier."""
    if not (shared := _shared_identifiers(lines, domains)):
        return None
    target = Table(domains.target_name, domains.identifiers)
    found = np.full(len(lines.frame), -1)
    for key in (str, _loosely):
        if (found < 0).any():
            keys = _keys(target, list(shared), key)
            unique = pd.Series(np.arange(len(keys)), keys)[~keys.duplicated(keep=False)]
            matched = unique.reindex(_keys(lines, list(shared.values()), key), fill_value=-1)
            found = np.where(found < 0, matched, found)
    return found


def _keys(table: Table, columns: list[str], key: Callable[[str], str]) -> pd.Index:
    texts = [table.text(column).map(key, na_action=None) for column in columns]
    return pd.Index(["\0".join(cells) for cells in zip(*texts, strict=True)])


def _loosely(text: str) -> str:
    """What is left of a cell after a spreadsheet and a typist have had their way."""
    return unpadded_code(spelling_key(without_inert_mark(text)))


def _check_found(lines: Table, rows: np.ndarray, domains: Domains) -> None:
    if (rows < 0).any():
        line, (column, *_) = int(rows.argmin()), _shared_identifiers(lines, domains).values()
        raise InputError(
            f"{lines.place(column, line)}: {quoted(lines.text(column)[line])} names no row of "
            f"{domains.target_name}, or more than one; correct it, or add the column '{ROW}'"
        )


def _check_agreement(
    lines: Table, column: str, rows: np.ndarray, named: np.ndarray, domains: Domains
) -> None:
    if (clashes := (named >= 0) & (named != rows)).any():
        line = int(clashes.argmax())
        raise InputError(
            f"{lines.place(column, line)}: this answer is for row {rows[line] + 1}, but its identifier is "
            f"that of row {named[line] + 1} in {domains.target_name}. The sheet was made for another target; "
            f"if that was only sorted since, delete the column {quoted(column)} to go by the identifiers"
        )


def _check_cells(lines: Table, rows: np.ndarray, domains: Domains) -> None:
    """One column of other numbers proves that the target is another.

    Saving mangles dates and codes, so columns of text prove it only if most of them differ.
    """
    kept = sample_indices(len(rows), _COMPARED_LINES)
    lines, target = lines.rows(kept), shown_cells(domains, rows[kept])
    identifiers = _shared_identifiers(lines, domains).values()
    in_numbers, in_text, n_unchanged = [], [], 0
    for ours, theirs in list(match_names(target.columns, lines.columns).items())[:_COMPARED_COLUMNS]:
        differs, are_numbers, is_filled = _compare(target, ours, lines, theirs)
        most = _CHANGED_SHARE * is_filled.sum()
        if theirs not in identifiers and (differs & are_numbers).sum() > most:
            in_numbers.append((ours, theirs, int((differs & are_numbers).argmax())))
        elif differs.sum() > most:
            in_text.append((ours, theirs, int(differs.argmax())))
        elif theirs not in identifiers:
            n_unchanged += bool(is_filled.any() and (len(kept) == 1 or target.frame[ours].nunique() > 1))
    if in_numbers or len(in_text) > n_unchanged:
        ours, theirs, line = (in_numbers or in_text)[0]
        raise InputError(
            f"{lines.name} was made for another target, or for its rows in another order: "
            f"{quoted(theirs)} is {quoted(lines.text(theirs)[line])} for row {rows[kept][line] + 1}, where "
            f"{target.name} has {quoted(target.text(ours)[line])}. Give the right target; if it is, and only "
            "that column has changed since, delete the column from the sheet"
        )


def _compare(target: Table, ours: str, lines: Table, theirs: str) -> tuple[np.ndarray, ...]:
    """Which cells differ, which are numbers on both sides, and which are more than gaps or zeros."""
    sides = target.text(ours), lines.text(theirs)
    texts = [[_loosely(text[:SHOWN_CHARACTERS]) for text in side] for side in sides]
    # A spreadsheet with the other decimal mark keeps a number's digits, but not its size.
    old, new = (np.array([re.sub(r"^0*[.,]0*|[.,]", "", text) for text in side]) for side in texts)
    a, b = target.parse(ours).values, lines.parse(theirs).values
    as_shown = [a, *(a.round(decimals) for decimals in range(_MOST_SHOWN_DECIMALS))]
    tolerance = np.where(np.abs(a) < _SHORTENED_SIZE, _ROUNDING, _SHORTENED_ROUNDING)
    is_same = (old == new) | np.isclose(as_shown, b, rtol=tolerance, atol=0).any(0)
    is_blank = np.isin(old, ("", "0")) & np.isin(new, ("", "0"))
    return ~is_same, np.isfinite(a) & np.isfinite(b), ~is_blank

"""Which target rows the lines of a filled sheet are about, and whether it was made for this target at all."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..core.blocks import sample_indices
from ..errors import InputError, counted, listed, quoted
from ..tables.categories import unpadded_code
from ..tables.cells import as_text, match_names, spelling_key
from ..tables.table import Table
from .domains import Domains
from .questions import ROW, sheet_name, shown_cells
from .results import without_inert_mark

# The lines and columns that are compared with the target's.
_COMPARED_LINES, _COMPARED_COLUMNS = 200, 100
# A column counts as another once this share of its cells differ, since a person may correct a few.
_CHANGED_SHARE = 0.25
# A spreadsheet may save a number as it is shown, with up to this many decimals.
_MOST_SHOWN_DECIMALS = 8


def locate(sheet: Table, is_answered: np.ndarray, domains: Domains) -> np.ndarray:
    """The answered lines' positions in the target: by `row`, by identifier, or in a copy of it by order."""
    lines, n_rows = sheet.rows(is_answered), len(domains.identifiers)
    by_identifier = _by_identifier(lines, domains)
    is_whole = len(sheet.frame) == n_rows
    column = match_names([ROW], sheet.columns).get(ROW)
    if column and (by_identifier is not None or is_whole) and has_in_place_of_ours(sheet, ROW, domains):
        column = None
    if column:
        rows = _by_number(lines, column, domains)
        if by_identifier is not None:
            _check_agreement(lines, column, rows, by_identifier, domains)
    elif by_identifier is not None:
        rows = _all_found(lines, by_identifier, domains)
    elif is_whole:
        rows = np.flatnonzero(is_answered)
    else:
        others = f" or {listed(domains.identifiers.columns)}" if domains.identifiers.shape[1] else ""
        raise InputError(f"{sheet.name} does not say which rows it answers; add the column '{ROW}'{others}")
    _check_cells(lines, rows, domains)
    return rows


def has_in_place_of_ours(sheet: Table, name: str, domains: Domains) -> bool:
    """Whether a column of this name is the target's own, such as a plate's row, and not one of `ask`'s."""
    renamed = sheet_name(name, domains.label_names)
    in_target = match_names([renamed], shown_cells(domains, np.zeros(1, int)).columns)
    return bool(in_target) and not match_names([renamed], sheet.columns)


def _by_number(lines: Table, column: str, domains: Domains) -> np.ndarray:
    numbers, n_rows = lines.parse(column).values, len(domains.identifiers)
    exists = (numbers >= 1) & (numbers <= n_rows) & (numbers == np.round(numbers))
    if not exists.all():
        line = int(exists.argmin())
        cell = lines.text(column)[line]
        problem = f"there is no row {quoted(cell)}" if cell else "the answer has no row number"
        raise InputError(
            f"{lines.place(column, line)}: {problem}; {domains.target_name} has "
            f"{counted(n_rows, 'target row')}, counted from 1"
        )
    return numbers.astype(int) - 1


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


def _all_found(lines: Table, rows: np.ndarray, domains: Domains) -> np.ndarray:
    if (rows < 0).any():
        line, (column, *_) = int(rows.argmin()), _shared_identifiers(lines, domains).values()
        raise InputError(
            f"{lines.place(column, line)}: {quoted(lines.text(column)[line])} names no row of "
            f"{domains.target_name}, or more than one; correct it, or add the column '{ROW}'"
        )
    return rows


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
    """Saving mangles dates and long codes, so it takes most columns to prove that the target is another."""
    kept = sample_indices(len(rows), _COMPARED_LINES)
    lines, target = lines.rows(kept), shown_cells(domains, rows[kept])
    pairs = list(match_names(target.columns, lines.columns).items())[:_COMPARED_COLUMNS]
    changed, unchanged = [], []
    for ours, theirs in pairs:
        differs, is_filled = _compare(target, ours, lines, theirs)
        if differs.sum() > _CHANGED_SHARE * is_filled.sum():
            changed.append((ours, theirs, int(differs.argmax())))
        elif is_filled.any() and (len(kept) == 1 or target.frame[ours].nunique(dropna=False) > 1):
            unchanged.append(ours)
    if len(changed) > len(unchanged):
        ours, theirs, line = changed[0]
        raise InputError(
            f"{lines.name} was made for another target: its {quoted(theirs)} is "
            f"{quoted(lines.text(theirs)[line])} for row {rows[kept][line] + 1}, where {target.name} has "
            f"{quoted(as_text(target.text(ours)[line]))}; give the target that `unshift ask` had"
        )


def _compare(target: Table, ours: str, lines: Table, theirs: str) -> tuple[np.ndarray, np.ndarray]:
    """Which cells differ, and which hold anything but a gap or a zero on either side."""
    old, new = (
        np.array(list(map(_loosely, table.text(c)))) for table, c in ((target, ours), (lines, theirs))
    )
    a, b = target.parse(ours).values, lines.parse(theirs).values
    as_shown = [a, *(a.round(decimals) for decimals in range(_MOST_SHOWN_DECIMALS))]
    is_same = (old == new) | np.isclose(as_shown, b, rtol=1e-6, atol=0).any(0)
    is_blank = [np.isin(texts, ("", "0")) for texts in (old, new)]
    return ~is_same, ~np.logical_and(*is_blank)

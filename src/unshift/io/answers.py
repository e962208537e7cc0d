"""Reads the labels that the user has given for target rows, from filled sheets or the target itself."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed, quoted
from ..tables.categories import level_positions
from ..tables.cells import is_gap, match_names, spelling_key
from ..tables.table import Table
from .answered_rows import has_in_place_of_ours, locate
from .domains import Domains, classes_of
from .inputs import Input
from .labels import Labels, as_classes, target_labels
from .options import ReadOptions
from .questions import ANSWER, answer_columns, shown_cells
from .results import without_inert_mark


class _Filled(NamedTuple):
    """One file's answers."""

    rows: np.ndarray  # positions in the target
    values: np.ndarray  # classes as text, or amounts with a column for each label
    places: list[str]  # where each stands in the file


def with_answers(domains: Domains, names: Sequence[str], target: str, options: ReadOptions) -> Domains:
    """The domains with the answers in these files. An answered row no longer scores."""
    if not names:
        return domains
    notes: list[str] = []
    outdated: list[str] = []  # the notes on classes that the source lacks
    files = [
        each for name in names for each in _read(Input.at(name), Input.at(target), domains, options, notes)
    ]
    rows, values = (np.concatenate([file[part] for file in files]) for part in (0, 1))
    y, truth = domains.y, domains.truth
    if domains.task == "classification":
        y, values = _as_classes(y, values, notes)
        if domains.label_table is not None:
            classes = classes_of(np.concatenate([y, values]), domains.task)
            labels = partial(target_labels, domains.label_table, domains.label_names)
            labels(classes_of(domains.y, domains.task), options.missing, outdated)
            truth = labels(classes, options.missing, notes)
    _check_conflicts(rows, values, [place for file in files for place in file.places])
    rows, firsts = np.unique(rows, return_index=True)
    is_answered = np.isin(np.arange(len(domains.identifiers)), rows)
    if truth is not None:
        truth = Labels(truth.values[~is_answered[truth.rows]], truth.rows & ~is_answered)
    answers = Labels(values[firsts].reshape(-1, *y.shape[1:]), is_answered) if len(rows) else None
    return replace(
        domains,
        y=y,
        truth=truth,
        answers=answers,
        notes=[note for note in domains.notes if note not in outdated] + notes,
    )


def _read(
    file: Input, target: Input, domains: Domains, options: ReadOptions, notes: list[str]
) -> list[_Filled]:
    """The answers in each of a file's sheets."""
    is_target = file.path.samefile(target.path) and file.part == target.part
    if not is_target:
        sheets = [
            (sheet, _answer_columns(sheet, domains))
            for sheet in _read_sheets(file, options, domains.label_names)
        ]
    elif domains.label_table is not None and set(domains.label_names) <= set(domains.label_table.columns):
        sheets = [(domains.label_table, domains.label_names)]
    else:
        raise InputError(
            f"--answers: {file.path} is the target, but has no labels in {listed(domains.label_names)}"
        )
    found = []
    for sheet, columns in sheets:
        if domains.task == "regression":
            values, is_answered = _amounts(
                sheet if is_target else _in_any_mark(sheet, domains, options), columns, options
            )
        else:
            values, is_answered = _classes(sheet, columns[0], domains, options, notes)
        lines = np.flatnonzero(is_answered)
        rows = lines if is_target or not len(lines) else locate(sheet, is_answered, domains)
        found.append(
            _Filled(rows, values[lines], [f"{sheet.name}, row {n}" for n in sheet.frame.index[lines]])
        )
    if not any(len(each.rows) for each in found):
        notes.append(f"{file.path} holds no answers in {listed(columns)}; fill that in, and save the file.")
    return found


def _read_sheets(file: Input, options: ReadOptions, label_names: list[str]) -> list[Table]:
    """The file's table; of a workbook, every sheet with a column for answers, if any has one."""
    if not file.is_table:
        raise InputError(
            f"--answers: {file.path} is no table; give a sheet from `unshift ask`, or the target"
        )

    def read(part: str | None) -> Table:
        opened = replace(file, part=part).open_table(ReadOptions(decimal=options.decimal))
        return opened.read(opened.head.columns)

    first, sheets = read(file.part), []
    if file.format == "sheet" and file.part is None:
        from .sheets import sheet_names

        for name in sheet_names(file.path):
            with suppress(InputError):  # one that is empty, or holds only remarks
                sheets.append(read(name))
    return [sheet for sheet in sheets if match_names(answer_columns(label_names), sheet.columns)] or [first]


def _is_filled(sheet: Table, columns: Iterable[str]) -> bool:
    return any((sheet.text(column) != "").any() for column in columns)


def _answer_columns(sheet: Table, domains: Domains) -> list[str]:
    """`answer`, or else the label."""
    choices = [answer_columns(domains.label_names), domains.label_names]
    if has_in_place_of_ours(sheet, ANSWER, domains):
        choices.reverse()
    matches = [(names, match_names(names, sheet.columns)) for names in choices]
    if present := [[found[name] for name in names] for names, found in matches if len(found) == len(names)]:
        return max(present, key=partial(_is_filled, sheet))
    raise InputError(
        f"{sheet.name} has no column {listed(choices[0])} or {listed(choices[1])} to take the answers from; "
        f"it has {listed(sheet.columns)}"
    )


def _in_any_mark(sheet: Table, domains: Domains, options: ReadOptions) -> Table:
    """Whoever has decimal commas in the target may type 1.250 for a thousand, whatever mark the sheet has."""
    has_commas = shown_cells(domains, np.zeros(1, int)).decimal == ","
    return (
        replace(sheet, decimal=None) if has_commas and sheet.decimal == "." and not options.decimal else sheet
    )


def _amounts(sheet: Table, columns: list[str], options: ReadOptions) -> tuple[np.ndarray, np.ndarray]:
    """Every line's answer, and which lines have one."""
    values = np.column_stack([sheet.numbers(column, options.missing) for column in columns])
    gaps = np.isnan(values)
    if (is_partial := gaps.any(1) & ~gaps.all(1)).any():
        line = int(is_partial.argmax())
        raise InputError(f"{sheet.place(columns[gaps[line].argmax()], line)} is empty; give all or none")
    return values, ~gaps.all(1)


def _classes(
    sheet: Table, column: str, domains: Domains, options: ReadOptions, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Every line's answer, spelt as in the source if it is one of its classes, and which lines have one."""
    cells = sheet.text(column, options.missing)
    typed = np.array([without_inert_mark(text) for text in cells.categories], object)
    known = np.array([str(name) for name in pd.unique(domains.y)], object)
    exact, loose = (
        level_positions(pd.Categorical(list(map(key, typed))), list(known)) for key in (str, spelling_key)
    )
    codes = np.where(exact >= 0, exact, loose)
    is_skipped = (codes < 0) & np.array([is_gap(text) for text in typed])
    if words := [text for text in typed[is_skipped] if text]:
        notes.append(f"{sheet.name}: took {listed(words)} for no answer; give a new class another name.")
    values = np.where(codes >= 0, known[codes], np.where(is_skipped, "", typed))[cells.codes]
    return values, values != ""


def _as_classes(y: np.ndarray, answers: np.ndarray, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The source's labels and the answers in one type. A new class has its commonest spelling."""
    codes, classes = pd.factorize(y)
    known = [str(name) for name in classes]
    is_new = ~pd.Index(answers).isin(known)
    usual: dict[str, str] = {}
    for name in pd.Series(answers[is_new]).value_counts().index:
        usual.setdefault(spelling_key(name), name)
    answers[is_new] = [usual[spelling_key(name)] for name in answers[is_new]]
    for name in usual.values():
        alike = get_close_matches(name, known, n=1)
        hint = f"; if you meant {quoted(alike[0])}, correct it" if alike else ""
        notes.append(
            f"{quoted(name)} is a new class, in {counted(int(np.sum(answers == name)), 'answer')}{hint}."
        )
    both = as_classes([*known, *answers])
    return both[codes], both[len(known) :]


def _check_conflicts(rows: np.ndarray, values: np.ndarray, places: list[str]) -> None:
    _, firsts, places_of_first = np.unique(rows, return_index=True, return_inverse=True)
    earlier = firsts[places_of_first]
    differs = values != values[earlier]
    if len(clashes := np.flatnonzero(differs if differs.ndim == 1 else differs.any(1))):
        first, second = earlier[clashes[0]], clashes[0]
        said = [f"{listed(np.ravel(values[n]).tolist())} in {places[n]}" for n in (first, second)]
        raise InputError(
            f"two answers for target row {rows[first] + 1} conflict: {' and '.join(said)}; keep one"
        )


def check_holds_no_answers(path: Path | None, label_names: list[str]) -> None:
    """Refuse to replace a file in which somebody has labelled rows. One that cannot be read might be such."""
    if path is None or not path.is_file() or not path.stat().st_size:
        return
    cure = "choose another name for the new sheet"
    try:
        sheets = _read_sheets(Input.at(path), ReadOptions(), label_names)
    except InputError as error:
        raise InputError(f"{path} exists and may hold answers ({error}); {cure}") from error
    names = [ANSWER, *answer_columns(label_names), *label_names]
    if any(_is_filled(sheet, match_names(names, sheet.columns).values()) for sheet in sheets):
        raise InputError(
            f"{path} holds answers and will not be overwritten; {cure}, and add --answers {path}"
        )

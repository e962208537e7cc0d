"""Reads the labels that the user has given for target rows, from filled sheets or the target itself."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed, quoted
from ..tables.categories import level_positions
from ..tables.cells import is_gap, match_names, spelling_key
from ..tables.table import Table
from .answered_rows import has_in_place_of_ours, locate
from .domains import Domains
from .inputs import Input
from .labels import Labels, as_classes, target_labels
from .options import ReadOptions
from .questions import ANSWER, answer_columns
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
    files = [_read(Input.at(name), Input.at(target), domains, options, notes) for name in names]
    rows, values = (np.concatenate([file[part] for file in files]) for part in (0, 1))
    y, truth = domains.y, domains.truth
    if domains.task == "classification":
        y, values = _as_classes(y, values, notes)
        if domains.label_table is not None:
            classes = np.sort(pd.unique(np.concatenate([y, values])))
            truth = target_labels(domains.label_table, domains.label_names, classes, options.missing, [])
    _check_conflicts(rows, values, [place for file in files for place in file.places])
    rows, firsts = np.unique(rows, return_index=True)
    is_answered = np.isin(np.arange(len(domains.identifiers)), rows)
    if truth is not None:
        truth = Labels(truth.values[~is_answered[truth.rows]], truth.rows & ~is_answered)
    answers = Labels(values[firsts].reshape(-1, *y.shape[1:]), is_answered) if len(rows) else None
    return replace(domains, y=y, truth=truth, answers=answers, notes=domains.notes + notes)


def _read(file: Input, target: Input, domains: Domains, options: ReadOptions, notes: list[str]) -> _Filled:
    is_target = file.path.samefile(target.path) and file.part == target.part
    if is_target:
        sheet, columns = domains.label_table, domains.label_names
        if sheet is None or not set(columns) <= set(sheet.columns):
            raise InputError(f"--answers: {file.path} is the target, but has no labels in {listed(columns)}")
    else:
        sheet = _read_sheet(file, options)
        columns = _answer_columns(sheet, domains)
    values, is_answered = _values(sheet, columns, domains, options)
    if not is_answered.any():
        notes.append(f"{sheet.name} holds no answers yet; if you filled it in, save it and run this again.")
    lines = np.flatnonzero(is_answered)
    rows = lines if is_target or not len(lines) else locate(sheet, is_answered, domains)
    return _Filled(rows, values[lines], [f"{sheet.name}, row {n}" for n in sheet.frame.index[lines]])


def _read_sheet(file: Input, options: ReadOptions) -> Table:
    if not file.is_table:
        raise InputError(
            f"--answers: {file.path} is no table; give a sheet from `unshift ask`, or the target"
        )
    opened = file.open_table(ReadOptions(decimal=options.decimal))
    return opened.read(opened.head.columns)


def _answer_columns(sheet: Table, domains: Domains) -> list[str]:
    choices = [answer_columns(domains.label_names), domains.label_names]
    if has_in_place_of_ours(sheet, ANSWER, domains):
        choices.reverse()
    for names in choices:
        if len(found := match_names(names, sheet.columns)) == len(names):
            return [found[name] for name in names]
    raise InputError(
        f"{sheet.name} has no column {listed(choices[0])} or {listed(choices[1])} to take the answers from; "
        f"it has {listed(sheet.columns)}"
    )


def _values(
    sheet: Table, columns: list[str], domains: Domains, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Every line's answer, spelt as in the source if it is one of its classes, and which lines have one."""
    if domains.task == "regression":
        values = np.column_stack([sheet.numbers(column, options.missing) for column in columns])
        gaps = np.isnan(values)
        if (partial := gaps.any(1) & ~gaps.all(1)).any():
            line = int(partial.argmax())
            raise InputError(f"{sheet.place(columns[gaps[line].argmax()], line)} is empty; give all or none")
        return values, ~gaps.all(1)
    cells = sheet.text(columns[0], options.missing)
    typed = [without_inert_mark(text) for text in cells.categories]
    known = [str(name) for name in pd.unique(domains.y)]
    codes = level_positions(pd.Categorical(typed), known)
    spelt = [
        known[code] if code >= 0 else "" if is_gap(text) else text
        for code, text in zip(codes, typed, strict=True)
    ]
    values = np.array(spelt, object)[cells.codes]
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
        sheet = _read_sheet(Input.at(path), ReadOptions())
    except InputError as error:
        raise InputError(f"{path} exists and may hold answers ({error}); {cure}") from error
    names = [ANSWER, *answer_columns(label_names), *label_names]
    if any((sheet.text(column) != "").any() for column in match_names(names, sheet.columns).values()):
        raise InputError(
            f"{path} holds answers and will not be overwritten; {cure}, and add --answers {path}"
        )

"""Which column is the label, whether it is a class or a number, and its values."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .cells import is_gap, is_number, is_padded, spelling_key, words_of
from .columns import merge_spellings, positions
from .errors import InputError, counted, listed, quoted
from .options import ReadOptions, Task
from .roles import FEATURE_ROLES, infer_roles
from .table import Table
from .transfer import filled_shares

_SURE_NAMES = ("label", "labels", "target")
USUAL_NAMES = (*_SURE_NAMES, "class", "y", "category")
_AMOUNT_WORDS = {
    *("age", "amount", "concentration", "conc", "cost", "count", "distance", "dose", "duration", "height"),
    *("length", "mass", "ppm", "ppmv", "price", "temperature", "weight", "yield"),
}
_FEW_CLASSES, _MANY_VALUES, _ROWS_A_CLASS = 20, 100, 5


class Labels(NamedTuple):
    """A table's labels, for the rows that have one, and the mask of those rows."""

    values: np.ndarray
    rows: np.ndarray


def choose_label(source: Table, target: Table, columns: Sequence[str]) -> str:
    """The one of `columns` that the target lacks or leaves empty, or else the one with a usual name."""
    present = set(target.columns)
    usual = [column for column in columns if spelling_key(column) in USUAL_NAMES]
    if "x" in map(spelling_key, columns):  # then y is a coordinate
        usual = [column for column in usual if spelling_key(column) != "y"]
    sure = [column for column in usual if spelling_key(column) in _SURE_NAMES]
    lacking = [column for column in columns if column not in present]
    roles = infer_roles(source, lacking)
    lacking = [column for column in lacking if roles[column] in FEATURE_ROLES or column in usual] or [
        column
        for column in lacking
        if len(lacking) == 1 and source.frame[column].nunique() < len(source.frame)
    ]
    if lacking:
        candidates = [column for column in lacking if column in usual] or lacking + sure
    else:
        new = filled_shares(target, [column for column in columns if column in present])
        new = new[new <= 0.25]
        old = filled_shares(source, list(new.index))
        empty = list(old.index[(new == 0) & (old > 0)])
        begun = list(old.index[(new > 0) & (old > 0.5)])  # a few rows were labelled to score
        named = [column for column in empty + begun if column in usual]
        candidates = named or (empty + begun + sure if empty else usual or begun)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        extra = infer_roles(target, [column for column in target.columns if column not in source.frame])
        if extra := {column: role for column, role in extra.items() if role in FEATURE_ROLES}:
            raise InputError(
                f"{source.name} shows no label, and only {target.name} has {listed(extra, 4)}; "
                "give the labelled file first, or name the label with --label"
            )
        roles = infer_roles(source, columns)
        features = [column for column in columns[::-1] if roles[column] in FEATURE_ROLES] or list(columns)
        candidates = sorted(
            features, key=lambda column: source.frame[column].iloc[:2000].nunique() > _FEW_CLASSES
        )
    reason = f", because {target.name} lacks {listed(lacking, 4)}" if lacking else ""
    raise InputError(
        f"{source.name}: it is unclear which column is the label{reason}; "
        f"name it with --label. Candidates: {listed(candidates, 10)}"
    )


def infer_task(table: Table, columns: Sequence[str], options: ReadOptions) -> Task:
    """Classification or regression, where the label's values make that clear."""
    if len(columns) > 1 and options.task == "classification":
        raise InputError("classification takes one --label; several labels are for regression")
    if options.task or len(columns) > 1:
        return options.task or "regression"
    values, stray, _ = table.parse(columns[0], options.missing)
    numbers = values[~np.isnan(values)]
    distinct = np.unique(numbers)
    if stray.sum() >= len(numbers) or (stray.any() and len(distinct) <= _FEW_CLASSES) or len(distinct) <= 2:
        return "classification"
    if not _AMOUNT_WORDS.isdisjoint(words_of(columns[0])[-1:]):
        return "regression"
    is_many = len(distinct) > _MANY_VALUES or len(numbers) < _ROWS_A_CLASS * len(distinct)
    if (distinct != np.round(distinct)).any():
        if len(distinct) > _FEW_CLASSES or is_many:
            return "regression"
    else:
        is_numbered = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
        is_code = any(isinstance(cell, str) and is_padded(cell) for cell in table.frame[columns[0]].unique())
        is_class_name = spelling_key(columns[0]) in ("label", "labels", "class", "category")
        recurs = len(numbers) >= _ROWS_A_CLASS * len(distinct)
        if len(distinct) <= _FEW_CLASSES or is_code or (recurs and (is_numbered or is_class_name)):
            return "classification"
        # Doses and settings are round and span a wide range, which the codes of classes seldom do.
        if is_many or (np.mean(distinct % 5 == 0) > 0.7 and distinct[-1] > 10 * distinct[0]):
            return "regression"
    raise InputError(
        f"{table.name}, label {quoted(columns[0])}: its {len(distinct)} values, from {distinct[0]:g} to "
        f"{distinct[-1]:g}, could be classes or amounts; pass --task classification or --task regression"
    )


def source_labels(
    table: Table, columns: Sequence[str], task: Task, missing: Collection[str], notes: list[str]
) -> Labels:
    """The labels to learn from. Classes stay as typed, unless they are all plain integers."""
    if task == "regression":
        labels = _amounts([table.numbers(column, missing) for column in columns])
    else:
        cells = table.text(columns[0], missing)
        slips = merge_spellings(cells)
        notes += [f"{table.name}: class {quoted(slip)} was read as {quoted(slips[slip])}." for slip in slips]
        rows = np.asarray(cells != "")
        codes, used = pd.factorize(cells.codes[rows])
        names = [slips.get(name, name) for name in cells.categories[used]]
        if len(words := [name for name in names if not is_number(name)]) == 1 and is_gap(words[0]):
            notes.append(
                f"{table.name}: {quoted(words[0])} is kept as a class; if it means no label, "
                "pass it to --missing."
            )
        if len(set(names)) == 1:
            raise InputError(
                f"{table.name}, label {quoted(columns[0])}: the source has a single class, "
                f"{quoted(names[0])}; it needs rows of two or more classes"
            )
        if len(used) > max(_MANY_VALUES, 0.8 * len(codes)):
            raise InputError(
                f"{table.name}, label {quoted(columns[0])}: {len(used):,} classes in {len(codes):,} rows are "
                "too many to learn; name another --label, or pass --task regression for amounts"
            )
        is_integer = all(name.removeprefix("-").isdecimal() and str(int(name)) == name[:18] for name in names)
        labels = Labels(np.array(names, dtype=str).astype(int if is_integer else object)[codes], rows)
    if not labels.rows.any():
        raise InputError(f"{table.name} has no rows with a label in {listed(columns)}")
    if not labels.rows.all():
        notes.append(f"{table.name}: left out {counted(int((~labels.rows).sum()), 'row')} without a label.")
    return labels


def target_labels(
    table: Table,
    columns: Sequence[str],
    classes: np.ndarray | None,
    missing: Collection[str],
    notes: list[str],
) -> Labels | None:
    """A target's labels, only for scoring, spelt as in `classes` (which is None for regression)."""
    if not columns or not set(columns) <= set(table.columns):
        return None
    if classes is None:
        labels = _amounts([table.parse(column, missing).values for column in columns])
        return labels if labels.rows.any() else None
    cells = table.text(columns[0], missing)
    codes = positions(cells, [str(name) for name in classes])
    rows = (codes >= 0) | ~np.array([is_gap(text) for text in cells.categories])[cells.codes]
    foreign = rows & (codes < 0)
    if foreign.any():
        outcome = "that counts against the accuracy" if (codes >= 0).any() else "nothing is scored"
        notes.append(
            f"{table.name}: the source lacks the class of {counted(int(foreign.sum()), 'row')} "
            f"({listed(cells[foreign].unique(), 4)}), so {outcome}."
        )
    if not (codes >= 0).any():
        return None
    values = (
        np.where(foreign, np.asarray(cells), classes.astype(object)[codes])
        if foreign.any()
        else classes[codes]
    )
    return Labels(values[rows], rows)


def _amounts(columns: list[np.ndarray]) -> Labels:
    rows = np.logical_and.reduce(np.isfinite(columns))
    return Labels((columns[0] if len(columns) == 1 else np.column_stack(columns))[rows], rows)

"""Which column of a file is the label, and its values."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed, quoted
from ..tables import Task
from ..tables.categories import merge_spellings, positions
from ..tables.cells import is_gap, is_number, spelling_key
from ..tables.roles import FEATURE_ROLES, infer_roles
from ..tables.table import Table
from ..tables.task import FEW_CLASSES, MANY_VALUES, task_of_column
from ..tables.transfer import filled_shares
from .options import ReadOptions

_SURE_NAMES = ("label", "labels", "target")
USUAL_NAMES = (*_SURE_NAMES, "class", "y", "category")


class Labels(NamedTuple):
    """A table's labels, for the rows that have one, and the mask of those rows."""

    values: np.ndarray
    rows: np.ndarray

    def among(self, mask: np.ndarray) -> "Labels":
        """Those of the rows in this mask."""
        return Labels(self.values[mask[self.rows]], self.rows[mask])


def choose_label(source: Table, target: Table, columns: Sequence[str], is_needed: bool = True) -> list[str]:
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
        return candidates
    if not (candidates or is_needed):
        return []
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
            features, key=lambda column: source.frame[column].iloc[:2000].nunique() > FEW_CLASSES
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
    if options.task or len(columns) != 1:
        return options.task or "regression"
    return task_of_column(table, columns[0], options.missing)


def source_labels(
    table: Table, columns: Sequence[str], task: Task, missing: Collection[str], notes: list[str]
) -> Labels:
    """The labels to learn from. Classes stay as typed, unless they are all plain integers."""
    if not columns:
        return Labels(np.zeros(len(table.frame)), np.ones(len(table.frame), bool))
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
        if len(used) > max(MANY_VALUES, 0.8 * len(codes)):
            raise InputError(
                f"{table.name}, label {quoted(columns[0])}: {len(used):,} classes in {len(codes):,} rows are "
                "too many to learn; name another --label, or pass --task regression for amounts"
            )
        labels = Labels(as_classes(names)[codes], rows)
    if not labels.rows.any():
        raise InputError(f"{table.name} has no rows with a label in {listed(columns)}")
    if not labels.rows.all():
        notes.append(f"{table.name}: left out {counted(int((~labels.rows).sum()), 'row')} without a label.")
    return labels


def as_classes(names: list[str]) -> np.ndarray:
    """Integers if every name is a plain one, and otherwise the names."""
    is_integer = all(name.removeprefix("-").isdecimal() and str(int(name)) == name[:18] for name in names)
    return np.array(names, dtype=str).astype(int if is_integer else object)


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

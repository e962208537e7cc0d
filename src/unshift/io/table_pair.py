"""From two tables, or one that holds both domains, to matrices and labels."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed, quoted
from ..tables.axes import on_axes_of
from ..tables.categories import positions
from ..tables.cells import as_text, match_names, spelling_key
from ..tables.fitting import by_reason, choose_features, distinct_layouts, fit_encoder
from ..tables.roles import FEATURE_ROLES, Role, infer_roles, is_named_like_identifier
from ..tables.sample import sample_positions
from ..tables.table import INDEX, Table
from .batches import Batches, batch_columns, read_batches
from .domains import Domains, classes_of
from .labels import USUAL_NAMES, choose_label, infer_task, source_labels, target_labels
from .options import ALL_NEEDS, Needs, ReadOptions

# A target that lacks more columns of numbers than this lacks features; fewer could be amounts to predict.
_MOST_AMOUNTS = 6
# Up to this many columns of a role are named, so that a code that was read as a number can be seen.
_MOST_NAMED = 24


def columns_as_typed(head: Table, other: Table, options: ReadOptions) -> set[str]:
    """The columns of a file that may turn out to be labels or names, and so must not be parsed as numbers."""
    shared = match_names(head.columns, other.columns)
    named = [
        *options.label,
        *options.id,
        *options.category,
        *options.text,
        *filter(None, [options.domain, options.batch]),
    ]
    lacking = [column for column in head.columns if column not in shared]
    return {
        *match_names(named, head.columns).values(),
        *(lacking if len(lacking) <= 10 and head.has_header else []),
        *(column for column in head.columns if spelling_key(column) in USUAL_NAMES),
        *filter(is_named_like_identifier, head.columns),
    }


def domain_rows(table: Table, options: ReadOptions) -> np.ndarray:
    """The mask of the target's rows in a table that holds both domains."""
    if not options.domain:
        raise InputError(
            f"give a TARGET after {table.name}, or --domain COLUMN --target VALUE if it holds both"
        )
    cells = table.text(table.find(options.domain, "--domain"))
    values = listed(cells.unique(), 12)
    if not options.target:
        raise InputError(
            f"--domain needs --target with the value that marks the target's rows: one of {values}"
        )
    is_target = np.zeros(len(cells), bool)
    for value in map(as_text, options.target):
        rows = positions(cells, [value]) == 0
        if not rows.any():
            raise InputError(
                f"--target: no row of {table.name} has {quoted(value)} in {quoted(options.domain)}; "
                f"it has {values}"
            )
        is_target |= rows
    if is_target.all():
        raise InputError(f"--target: every row of {table.name} is a target row, so the source has no rows")
    return is_target


def split_domains(table: Table, options: ReadOptions) -> tuple[Table, Table]:
    is_target = domain_rows(table, options)
    return table.rows(~is_target), replace(table.rows(is_target), notes=[])


def table_domains(source: Table, target: Table, options: ReadOptions, needs: Needs = ALL_NEEDS) -> Domains:
    target = on_axes_of(source.columns, target, options.missing) if source.has_header else target
    notes = source.notes + target.notes
    for name in options.label:
        if _holder(source, target, name) is target:
            raise InputError(
                f"--label: {target.name} has the column {quoted(name)} but {source.name} does not; "
                "give the labelled file first"
            )
    labels = [source.find(name, "--label") for name in options.label]
    if not source.has_header and not labels and (needs.labels or len(source.columns) != len(target.columns)):
        labels = [_unnamed_label(source)]
    own_names = _names_in_source(source, target, labels, notes)
    target = target.renamed(own_names)
    set_by_hand = _roles_set_by_hand(source, target, options)
    ignored = {_holder(source, target, name).find(name, "--drop") for name in options.drop}
    of_batches = batch_columns(source, target, options)
    columns = [
        column for column in source.columns if column not in ignored | (set(of_batches) - set(set_by_hand))
    ]
    free = [column for column in columns if column not in set_by_hand]
    labels = labels or choose_label(source, target, _possible_labels(source, target, free), needs.labels)

    task = infer_task(source, labels, options)
    y, labelled = source_labels(source, labels, task, options.missing, notes)
    source = source if labelled.all() else source.rows(labelled)
    batches = read_batches(source, target, of_batches) if needs.batches and of_batches else None
    in_view = set(of_batches) if batches is not None and batches.target.min() < -1 else set()
    shown = target.only(set(target.columns) - ignored - set(labels) - (set(of_batches) - in_view))
    ignored |= set(of_batches) - set(set_by_hand)
    columns = [column for column in columns if column not in labels]
    unshared = _unshared(source, target, columns, set_by_hand) if options.shared else []
    if unshared:
        notes.append(
            f"Left out {counted(len(unshared), 'column')} that {target.name} lacks: {listed(unshared)}."
        )
        columns = source.only(set(columns) - set(unshared)).columns
    choice = choose_features(source, target, columns, set_by_hand, options.missing)
    if choice.stranded:
        notes.append(f"Not used as features: {by_reason(choice.stranded)}.")
    ignored |= choice.stranded.keys() - choice.roles.keys()
    layouts = [
        layout
        for table in (source, target)
        for layout in (table.columns, [column for column in table.columns if column not in labels])
    ]
    drawn = [sample_positions(table.frame.shape, is_target=table is target) for table in (source, target)]
    samples = source.rows(drawn[0]), target.rows(drawn[1])
    numbers = (None, None) if batches is None else (batches.source, batches.target)
    reading, (X, X_target) = fit_encoder(source, target, choice, options.missing, notes, numbers)
    reading.layouts = distinct_layouts(reading.layouts + layouts)

    in_source = set(source.columns)
    extra = [column for column in target.columns if column not in in_source and column not in ignored]
    guesses = infer_roles(target, extra) | set_by_hand
    reading.identifiers += [column for column in extra if guesses[column] is Role.IDENTIFIER]
    if unused := [column for column in extra if column not in reading.identifiers]:
        count = f"{counted(len(unused), 'column')}, " if options.shared else ""
        notes.append(f"{target.name}: ignored {count}{listed(unused)}, which the source lacks.")
    identifiers = identifier_frame(target, output_identifiers(target, reading.identifiers, options.id))
    of_source = identifier_frame(source, output_identifiers(source, reading.identifiers, options.id))
    as_in_file = {ours: theirs for theirs, ours in own_names.items()}
    return Domains(
        X,
        y,
        X_target,
        target_labels(target, labels, classes_of(y, task), options.missing, notes),
        task,
        labels,
        identifiers.rename(columns=as_in_file),
        reading,
        source.name,
        target.name,
        [
            _describe(
                labels, dict.fromkeys(reading.identifiers, Role.IDENTIFIER) | choice.roles, ignored, batches
            ),
            *notes,
        ],
        label_table=target.only(labels),
        read_rows=shown.renamed(as_in_file).rows,
        batches=batches,
        samples=samples,
        sampled_batches=None if batches is None else batches.target[drawn[1]],
        source_identifiers=of_source.rename(columns=as_in_file).set_axis(np.flatnonzero(labelled)),
    )


def _possible_labels(source: Table, target: Table, columns: list[str]) -> list[str]:
    """Where the target lacks several columns of numbers and one of words, those numbers are features."""
    roles = infer_roles(source, [column for column in columns if column not in target.frame])
    numbers = {name for name in roles if roles[name] is Role.NUMBER and spelling_key(name) not in USUAL_NAMES}
    if len(numbers) > _MOST_AMOUNTS and list(roles.values()).count(Role.CATEGORY) == 1:
        return [column for column in columns if column not in numbers]
    return columns


def _unshared(source: Table, target: Table, columns: list[str], given: dict[str, Role]) -> list[str]:
    """The source's features that the target lacks."""
    lacking = [column for column in columns if column not in target.frame]
    if len(lacking) == len(columns):
        raise InputError(
            f"{source.name} and {target.name} share no column: one has {listed(columns, 3)}, and the other "
            f"{listed(target.columns, 3)}; name them alike"
        )
    roles = infer_roles(source, lacking) | given
    return [column for column in lacking if roles[column] in FEATURE_ROLES]


def output_identifiers(table: Table, names: Iterable[str], asked: Collection[str]) -> list[str]:
    """The identifiers that a table has, without an index that only counts its rows (unless `asked` for)."""
    present = [name for name in names if name in table.frame]
    if INDEX in present and INDEX not in asked:
        values = table.parse(INDEX).values
        if values[0] in (0, 1) and (np.diff(values) == 1).all():
            present.remove(INDEX)
    return present


def identifier_frame(table: Table, names: list[str]) -> pd.DataFrame:
    """Identifier columns as they go to the output: stored integers as they are, and all else as text."""
    frame = table.frame[names].copy()
    for name, cells in frame.items():
        if pd.api.types.infer_dtype(cells) in ("string", "empty"):
            frame[name] = cells.astype("string[pyarrow]")
        elif cells.dtype.kind not in "iu":
            frame[name] = pd.array(table.text(name), dtype="string[pyarrow]")
    return frame.reset_index(drop=True)


def _unnamed_label(source: Table) -> str:
    """Without a header, the label is the first or the last column, if only one of them looks like classes."""
    ends = dict.fromkeys([source.columns[0], source.columns[-1]])
    few = [column for column in ends if 1 < source.frame[column].nunique() <= len(source.frame) / 4]
    if len(few) != 1:
        raise InputError(
            f"{source.name} has no header, so it is unclear which column is the label; "
            f"give its number, such as --label 1 or --label {len(source.columns)}"
        )
    return few[0]


def _names_in_source(source: Table, target: Table, labels: list[str], notes: list[str]) -> dict[str, str]:
    """Map the target's column names to the source's: by name, or by position if either has no header."""
    if source.has_header and target.has_header:
        return {theirs: ours for ours, theirs in match_names(source.columns, target.columns).items()}
    labels = labels or [column for column in source.columns if spelling_key(column) in USUAL_NAMES][:1]
    bare = target if source.has_header else source
    for names in (source.columns, [column for column in source.columns if column not in labels]):
        if len(names) == len(target.columns):
            notes.append(f"{bare.name} has no header, so columns are matched by position.")
            return dict(zip(target.columns, names, strict=True))
    if not labels and len(source.columns) == len(target.columns) + 1:
        raise InputError(f"{bare.name} has no header, so it is unclear which column it lacks; pass --label")
    raise InputError(
        f"{target.name} has {counted(len(target.columns), 'column')} but {source.name} has "
        f"{len(source.columns) - len(labels):,} besides its label; "
        "without a header the widths must be the same"
    )


def _holder(source: Table, target: Table, name: str) -> Table:
    is_only_in_target = match_names([name], target.columns) and not match_names([name], source.columns)
    return target if is_only_in_target else source


def _roles_set_by_hand(source: Table, target: Table, options: ReadOptions) -> dict[str, Role]:
    asked = {
        "--number": (Role.NUMBER, options.number),
        "--category": (Role.CATEGORY, options.category),
        "--text": (Role.TEXT, options.text),
        "--id": (Role.IDENTIFIER, options.id),
    }
    return {
        _holder(source, target, name).find(name, option): role
        for option, (role, names) in asked.items()
        for name in names
    }


def _describe(labels: list[str], roles: dict[str, Role], ignored: set[str], batches: Batches | None) -> str:
    parts = [f"label {listed(labels)}" if labels else "no label (name one with --label)"]
    for role in Role:
        names = [column for column in roles if roles[column] is role]
        if role is Role.NUMBER and len(names) > _MOST_NAMED:
            parts.append(counted(len(names), "number"))
        elif names:
            parts.append(
                f"{role}{'' if role in FEATURE_ROLES else ' (not a feature)'} {listed(names, _MOST_NAMED)}"
            )
    if batches is not None:
        parts.append(f"batch {listed(batches.columns)}")
    if dropped := ignored - set(batches.columns if batches else []):
        parts.append(f"dropped {listed(sorted(dropped))}")
    return f"Columns: {'; '.join(parts)}. Correct this with --id, --drop, --number, --category or --text."

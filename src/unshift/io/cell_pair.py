"""From two files of cells, or one that holds both domains, to matrices and labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import InputError, counted, listed
from ..tables.cells import match_names, words_of
from ..tables.genes import shared_genes
from ..tables.roles import Role, infer_roles
from ..tables.table import Table
from .arrays import ArrayReading, is_mostly_empty
from .batches import batch_columns, read_batches
from .cell_files import CELL, CellFile, cell_identifiers
from .domains import Domains, classes_of
from .inputs import Input
from .label_files import with_label_file
from .labels import choose_label, infer_task, source_labels, target_labels
from .options import Needs, ReadOptions
from .sideways import upright_like
from .table_pair import columns_as_typed, domain_rows, identifier_frame

_USUAL_LABELS = ("celltype", "celltypes")
# This many values show whether a matrix holds counts.
_VALUES_TO_JUDGE = 100_000


def cell_domains(first: Input, second: Input | None, options: ReadOptions, needs: Needs) -> Domains:
    for name in ("number", "category", "text"):
        if getattr(options, name):
            raise InputError(f"--{name} does not apply to cells, whose features are their genes")
    source, target, options = _read_pair(first, second, options)
    notes = list(dict.fromkeys(source.obs.notes + target.obs.notes))
    X, X_target, genes = shared_genes(source.genes, target.genes, notes)
    if _are_counts(X) != _are_counts(X_target):
        counts, other = (source, target) if _are_counts(X) else (target, source)
        notes.append(
            f"Warning: {counts.obs.name} holds counts but {other.obs.name} does not. If it has them in a "
            "layer or in raw, name that as FILE:NAME."
        )
    reading = ArrayReading(X.shape[1], is_mostly_empty(X), names=genes, part=(second or first).part)

    old = source.obs
    new = target.obs.renamed({b: a for a, b in match_names(old.columns, target.obs.columns).items()})
    of_batches = batch_columns(old, new, options)
    dropped = match_names(options.drop, old.columns + new.columns).values()
    if unknown := [name for name in options.drop if not match_names([name], dropped)]:
        raise InputError(f"--drop: {listed(unknown)} is no column of obs; genes cannot be dropped")
    labels = [old.find(name, "--label") for name in options.label]
    labels = labels or _choose_label(old, new, {CELL, *of_batches, *dropped}, needs)
    task = infer_task(old, labels, options)
    y, labelled = source_labels(old, labels, task, options.missing, notes)
    old = old.rows(labelled)
    batches = read_batches(old, new, of_batches) if needs.batches and of_batches else None
    identifiers = _identifiers(target.obs, options)
    of_source = [name for name in identifiers if name in old.frame]
    columns = [f"label {listed(labels)}"] if labels else []
    columns.append(counted(reading.width, "gene" if genes else "column"))
    columns += [f"batch {listed(batches.columns)}"] if batches else []
    return Domains(
        reading.of_its_kind(X if labelled.all() else X[labelled]),
        y,
        reading.of_its_kind(X_target),
        target_labels(new, labels, classes_of(y, task), options.missing, notes),
        task,
        labels,
        identifier_frame(target.obs, identifiers),
        reading,
        old.name,
        new.name,
        [f"Cells: {'; '.join(columns)}.", *notes],
        label_table=new.only(labels),
        batches=batches,
        source_identifiers=identifier_frame(old, of_source).set_axis(np.flatnonzero(labelled)),
    )


def _read_pair(
    first: Input, second: Input | None, options: ReadOptions
) -> tuple[CellFile, CellFile, ReadOptions]:
    """Also gives the options with the labels' columns in place of their file."""
    if second is None:
        both = CellFile.read(first)
        both.obs, _, options = with_label_file(both.obs, None, options)
        is_target = domain_rows(both.obs, options)
        return both.rows(~is_target), both.rows(is_target), options
    if first.holds_cells:
        source = CellFile.read(first)
        target = _read_like(second, source, options)
    else:
        target = CellFile.read(second)
        source = _read_like(first, target, options)
    source.obs, labelled, options = with_label_file(source.obs, target.obs, options)
    return source, replace(target, obs=labelled or target.obs), options


def _read_like(file: Input, other: CellFile, options: ReadOptions) -> CellFile:
    if file.holds_cells:
        return CellFile.read(file)
    if not file.is_table:
        raise InputError(
            f"{file.path} names no genes, so it cannot be paired with {other.obs.name}; "
            "give an .h5ad file, a 10x folder or a table"
        )
    genes = [gene for naming in other.genes.namings for gene in naming]
    opened = upright_like(file.open_table(options), genes)
    table = opened.read(columns_as_typed(opened.head, opened.head, options) - set(genes))
    return CellFile.of_table(table, other.genes, options)


def _identifiers(obs: Table, options: ReadOptions) -> list[str]:
    if CELL in obs.frame:
        return cell_identifiers(obs, options)
    roles = infer_roles(obs, obs.columns) | {obs.find(name, "--id"): Role.IDENTIFIER for name in options.id}
    return [column for column in roles if roles[column] is Role.IDENTIFIER]


def _choose_label(source: Table, target: Table, taken: set[str], needs: Needs) -> list[str]:
    columns = [column for column in source.columns if column not in taken]
    if len(usual := [column for column in columns if "".join(words_of(column)) in _USUAL_LABELS]) == 1:
        return usual
    # Fractions in `obs` are nearly always measures of quality.
    columns = [column for column in columns if source.frame[column].dtype.kind != "f"] or columns
    if not columns and needs.labels:
        raise InputError(f"{source.name} has no labels; give --label a table of the cells' names and labels")
    return choose_label(source, target.only(columns), columns, needs.labels) if columns else []


def _are_counts(X: Any) -> bool:
    values = X.data[:_VALUES_TO_JUDGE] if sparse.issparse(X) else X.flat[:_VALUES_TO_JUDGE]
    return bool((values == np.round(values)).all())

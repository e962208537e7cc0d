"""Tables with a column for each sample, and genes or wavelengths down the rows."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..tables.axes import axes_of
from ..tables.cells import match_names, spelling_key
from ..tables.frames import is_numbered
from ..tables.genes import distinct_genes
from ..tables.table import Table
from .label_files import label_file, naming_columns, read_labels
from .labels import USUAL_NAMES
from .options import ReadOptions
from .table_file import TableFile

SAMPLE = "sample id"


def upright_pair(source: TableFile, target: TableFile, options: ReadOptions) -> tuple[TableFile, TableFile]:
    """Both files with a row for each sample."""
    if _has_samples_as_columns(source, target.head, options):
        source = _turned(source)
    return source, upright_like(target, source.head.columns)


def upright_like(file: TableFile, features: Sequence[str]) -> TableFile:
    """The file, turned if its first column names these features and its header does not."""
    if _are_like(file.head.columns, features) or not _are_like(_first_column(file.head), features):
        return file
    return _turned(file)


def _has_samples_as_columns(file: TableFile, other: Table, options: ReadOptions) -> bool:
    head = file.head
    if len(head.columns) < 3 or any(match_names([name], head.columns) for name in options.label):
        return False
    samples, features = head.columns[1:], _first_column(head)
    if found := label_file(head, options):
        labels, _ = read_labels(*found, len(samples), options)
        for column in naming_columns(labels):
            if _is_mostly_in(samples, list(labels.text(column).categories)):
                return not _is_mostly_in(features, list(labels.text(column).categories))
        return len(labels.frame) == len(samples) and len(labels.frame) != len(file.read().frame)
    if _are_like(features, other.columns) and not _are_like(samples, other.columns):
        return True
    if not _are_like(features, _first_column(other)):
        return False
    # Two upright files can share their rows' names too, so one of the rows has to be the label.
    names = _first_column(file.read(head.columns[:1]))
    if options.label:
        return bool(match_names(options.label, names))
    return any(spelling_key(name) in USUAL_NAMES for name in names) and not _are_like(samples, other.columns)


def _first_column(table: Table) -> list[str]:
    """Nothing, if it cannot hold names because they recur or only count the rows."""
    names = list(table.text(table.columns[0]))
    counts_rows = is_numbered(names) or is_numbered(["0", *names])
    return [] if counts_rows or 2 * len(set(names)) <= len(names) else names


def _is_mostly_in(names: Sequence[str], others: Sequence[str]) -> bool:
    return 2 * len(match_names(names, others)) > min(len(names), len(others))


def _are_like(names: Sequence[str], features: Sequence[str]) -> bool:
    """Whether most of the shorter list is in the other, or both are mostly an axis over the same range."""
    if _is_mostly_in(names, features):
        return True
    spans = [
        (axis.points[0], axis.points[-1])
        for side in (names, features)
        for axis in axes_of(side).values()
        if 2 * len(axis.names) > len(side) and axis.is_continuous
    ]
    return len(spans) == 2 and max(low for low, _ in spans) < min(high for _, high in spans)


def _turned(file: TableFile) -> TableFile:
    table = file.read(file.head.columns[:1])
    _, *features = distinct_genes([SAMPLE, *table.text(table.columns[0])])
    frame = pd.DataFrame(table.frame.iloc[:, 1:].to_numpy().T, range(1, len(table.columns)), features)
    if table.has_header:
        frame = pd.concat([pd.DataFrame({SAMPLE: table.columns[1:]}, frame.index), frame], axis=1)
    notes = [*table.notes, f"{table.name}: samples are columns."]
    return TableFile.holding(replace(table, frame=frame, has_header=True, notes=notes))

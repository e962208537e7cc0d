"""Read a source and a target of any supported format."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..tables.table import Table
from .arrays import ArrayReading, Matrix, first_index, is_mostly_empty, read_matrix
from .cell_pair import cell_domains
from .domains import Domains, classes_of
from .images import ImageReading, embed, list_images
from .inputs import Input
from .label_files import with_label_file
from .labels import infer_task, source_labels, target_labels
from .options import ALL_NEEDS, Needs, ReadOptions
from .sideways import upright_pair
from .table_file import TableFile
from .table_pair import columns_as_typed, split_domains, table_domains


def read_domains(
    source: str | Path,
    target: str | Path | None,
    options: ReadOptions | None = None,
    needs: Needs = ALL_NEEDS,
) -> Domains:
    """Read two inputs, or one that holds both domains, into matrices with the same columns.

    Raises `InputError`, a `ValueError`, for anything that the user can mend.
    """
    options = options or ReadOptions()
    if target is not None and (options.domain or options.target):
        raise InputError("--domain and --target split one file into two domains; give one file, or drop them")
    first = Input.at(source)
    second = first if target is None else Input.at(target)
    if first.holds_cells or second.holds_cells:
        return cell_domains(first, None if target is None else second, options, needs)
    if target is None and first.is_table:
        file = first.open_table(options)
        table = file.read(columns_as_typed(file.head, file.head, options))
        table, _, options = with_label_file(table, None, options)
        return table_domains(*split_domains(table, options), options, needs)
    if target is None and (first.format == "images" or first.part or options.domain):
        raise InputError(f"give a TARGET after {source}; only a table can be split with --domain")
    if "images" in (first.format, second.format):
        return _image_domains(first, second, options)
    if first.is_table or second.is_table:
        if not first.is_table:
            source_file, labels = _as_table(read_matrix(first.path, first.part, options.label, "source"))
            options = replace(options, label=labels)
        else:
            source_file = first.open_table(options)
        if not second.is_table:
            target_file, _ = _as_table(
                replace(read_matrix(second.path, second.part, [], "target"), labels=None)
            )
        else:
            target_file = second.open_table(options)
        return _file_domains(source_file, target_file, options, needs)
    return _array_domains(first, second, options, needs, is_one_file=target is None)


def _file_domains(source: TableFile, target: TableFile, options: ReadOptions, needs: Needs) -> Domains:
    source, target = upright_pair(source, target, options)
    old = source.read(columns_as_typed(source.head, target.head, options))
    new = target.read(columns_as_typed(target.head, source.head, options))
    old, labelled, options = with_label_file(old, new, options)
    return table_domains(old, labelled or new, options, needs)


def _as_table(matrix: Matrix) -> tuple[TableFile, list[str]]:
    """An array that is paired with a table, as a table without a header; and the names of its labels."""
    X = matrix.X[:, first_index(matrix) :] if matrix.is_open_ended else matrix.X
    X = X.toarray() if sparse.issparse(X) else X
    frame = pd.DataFrame(X, pd.RangeIndex(1, len(X) + 1), [f"column {c + 1}" for c in range(X.shape[1])])
    frame = frame if matrix.labels is None else frame.join(matrix.labels.frame)
    return TableFile.holding(Table(matrix.name, frame, has_header=False)), list(frame.columns[X.shape[1] :])


def _refuse_table_options(options: ReadOptions, kind: str) -> None:
    for name in ("id", "drop", "number", "category", "text", "batch"):
        if getattr(options, name):
            raise InputError(f"--{name} names a column of a table, and does not apply to {kind}")


def _array_domains(
    first: Input, second: Input, options: ReadOptions, needs: Needs, is_one_file: bool
) -> Domains:
    _refuse_table_options(options, "arrays")
    source = read_matrix(first.path, first.part, options.label, "source")
    reading = ArrayReading(source.X.shape[1], is_mostly_empty(source.X), source.is_transposed)
    target = read_matrix(second.path, second.part, options.label, "target", reading)
    if is_one_file and source.X.shape == target.X.shape and (source.X != target.X).sum() == 0:
        raise InputError(f"give a TARGET after {first.path}, which holds only one domain")
    if source.is_open_ended:
        reading.first_index = first_index(source, target)
        target_width = target.X.shape[1] - reading.first_index * target.is_open_ended
        reading.width = max(reading.width - reading.first_index, target_width)
    source.X, target.X = reading.conform(source), reading.conform(target, source.name)
    reading.is_transposed = target.is_transposed
    if source.labels is None and not needs.labels:
        source.labels, target.labels = Table(source.name, pd.DataFrame(index=range(source.X.shape[0]))), None
    return _matrix_domains(source, target, reading, options)


def _image_domains(first: Input, second: Input, options: ReadOptions) -> Domains:
    if first.format != second.format:
        folder, other = (first, second) if first.format == "images" else (second, first)
        list_images(folder.path, [])  # an empty folder is the likelier mistake
        raise InputError(f"{folder.path} holds images but {other.path} does not; give two folders of images")
    _refuse_table_options(options, "images")
    source_images, source = list_images(first.path)
    assert source.labels is not None
    target_images, target = list_images(second.path, list(source.labels.text("folder").categories))
    options = replace(options, task=options.task or "classification")
    source_labels(
        source.labels, ["folder"], "classification", options.missing, []
    )  # fail before the slow part
    reading = ImageReading.of(options.encoder, source_images + target_images)
    source.X, target.X = np.split(embed(source_images + target_images, reading), [len(source_images)])
    source.notes.insert(0, f"Images are embedded by {reading.encoder}; --encoder picks another model.")
    return replace(_matrix_domains(source, target, reading, options), images=target_images)


def _matrix_domains(
    source: Matrix, target: Matrix, reading: ArrayReading | ImageReading, options: ReadOptions
) -> Domains:
    if source.labels is None:
        raise InputError(
            f"{source.name} has no labels; give --label a variable, a column number or a file of labels"
        )
    notes, names = list(dict.fromkeys(source.notes + target.notes)), source.labels.columns
    task = infer_task(source.labels, names, options)
    y, labelled = source_labels(source.labels, names, task, options.missing, notes)
    truth = labels = None
    if target.labels is not None and len(target.labels.columns) == len(names):
        labels = target.labels.renamed(dict(zip(target.labels.columns, names, strict=True)))
        truth = target_labels(labels, names, classes_of(y, task), options.missing, notes)
    identifiers = (
        pd.DataFrame(index=range(target.X.shape[0])) if target.identifiers is None else target.identifiers
    )
    X = source.X if labelled.all() else source.X[labelled]
    of_source = pd.DataFrame(index=range(len(labelled))) if source.identifiers is None else source.identifiers
    read = X, y, target.X, truth, task, names, identifiers, reading
    return Domains(
        *read, source.name, target.name, notes, label_table=labels, source_identifiers=of_source[labelled]
    )

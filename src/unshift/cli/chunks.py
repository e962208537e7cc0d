"""Read new rows for a fitted model, a chunk at a time, so that memory does not grow with the file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.backend import dense
from ..core.blocks import row_slices
from ..core.progress import track
from ..errors import InputError, counted, listed, quoted
from ..io.arrays import ArrayReading, Matrix, read_matrix
from ..io.cell_files import CellFile, cell_identifiers
from ..io.domains import feature_names
from ..io.h5ad import matrix_names
from ..io.images import ImageReading, embed, list_images
from ..io.inputs import Input
from ..io.labels import Labels, target_labels
from ..io.options import ReadOptions
from ..io.sideways import upright_like
from ..io.table_pair import identifier_frame, output_identifiers
from ..methods.frames import cells_of, encode
from ..saving.file_model import FileModel
from ..saving.naming import Naming
from ..tables.axes import on_axes_of
from ..tables.cells import match_names
from ..tables.encoder import TARGET, Gaps, TableEncoder
from ..tables.frames import is_numbered, match_by_position
from ..tables.roles import Role, infer_roles, is_named_like_identifier
from ..tables.sample import Cells, watched_columns
from ..tables.table import Table

_CELLS_A_CHUNK, _MOST_ROWS, _MOST_TEXTS = 4_000_000, 200_000, 10_000
# Of a matrix, in a chunk: fewer would spend more time on each chunk's bookkeeping than on its rows.
_FEWEST_ROWS = 4096


@dataclass
class Chunk:
    """Some rows as the estimator's matrix, with their identifiers and any labels that they came with."""

    X: Any
    identifiers: pd.DataFrame
    truth: Labels | None
    notes: list[str]
    gaps: Gaps = field(default_factory=Gaps)
    batches: np.ndarray | float | None = None
    cells: Callable[[np.ndarray], Cells] | None = None  # of some rows of a table, as they were read


@dataclass
class ChunkEncoder:
    """Encodes each chunk of one table. `names` maps the table's column names to the model's."""

    reading: TableEncoder
    names: dict[str, str]
    identifiers: list[str]
    label_names: list[str]
    classes: np.ndarray | None
    naming: Naming

    @classmethod
    def for_table(cls, head: Table, model: FileModel, options: ReadOptions, naming: Naming) -> "ChunkEncoder":
        asked = [head.find(name, "--id") for name in options.id]
        labels = match_names(model.label_names, head.columns)
        reading = model.reading
        if not isinstance(reading, TableEncoder) or _was_fitted_unnamed(reading, head):
            dropped = [head.find(name, "--drop") for name in options.drop]
            reading = _numeric_reading(
                head,
                model,
                {*asked, *dropped, *match_names(naming.columns, head.columns).values(), *labels.values()},
            )
        reading = replace(reading, missing=reading.missing + options.missing)
        head = on_axes_of(reading.numbers, head, reading.missing)
        names = reading.names_in(head)
        names |= {theirs: ours for ours, theirs in labels.items() if theirs not in names}
        guesses = infer_roles(head, [column for column in head.columns if column not in names])
        found = [
            column
            for column in head.columns
            if column in asked
            or names.get(column) in reading.identifiers
            or guesses.get(column) is Role.IDENTIFIER
        ]
        identifiers = output_identifiers(head, found, asked)
        return cls(reading, names, identifiers, model.label_names, getattr(model, "classes_", None), naming)

    def columns_as_typed(self) -> set[str]:
        wordy = {
            *self.reading.categories,
            *self.reading.texts,
            *watched_columns(self.reading),
            *self.label_names,
        }
        return {
            *self.identifiers,
            *self.naming.columns,
            *(theirs for theirs, ours in self.names.items() if ours in wordy),
        }

    def __call__(self, table: Table) -> Chunk:
        table = on_axes_of(self.reading.numbers, table, self.reading.missing)
        ours, gaps, notes = table.renamed(self.names), Gaps(), list(table.notes)
        truth = target_labels(ours, self.label_names, self.classes, self.reading.missing, [])
        batches = self.naming.numbers(table, table.name)
        X = self.reading.encode(replace(ours), gaps, TARGET if batches is None else batches)
        identifiers = identifier_frame(table, self.identifiers)
        return Chunk(
            X,
            identifiers,
            truth,
            notes,
            gaps,
            batches,
            lambda rows: Cells.of_table(ours.rows(rows), self.reading),
        )


def as_file_model(model: Any) -> FileModel:
    """Give an estimator that was saved from Python the reading that it implies."""
    if isinstance(model, FileModel):
        return model
    if not hasattr(model, "predict"):
        raise InputError(
            f"the saved {type(model).__name__} cannot label rows; wrap it in AdaptedClassifier and save that"
        )
    if encoder := getattr(model, "encoder_", None):
        return FileModel(model.with_encoder(None), encoder)
    return FileModel(model, ArrayReading(model.n_features_in_))


def read_chunks(data: Input, model: FileModel, options: ReadOptions, naming: Naming) -> Iterator[Chunk]:
    reading = model.reading
    if isinstance(reading, ImageReading) != (data.format == "images"):
        fitted_on = "images" if isinstance(reading, ImageReading) else "rows of a table or an array"
        raise InputError(f"{data.path} does not suit this model, which labels {fitted_on}")
    if data.holds_cells:
        yield from _cell_chunks(data, model, options, naming)
        return
    if data.is_table:
        file = upright_like(data.open_table(options), _input_names(model))
        encoder = ChunkEncoder.for_table(file.head, model, options, naming)
        width = len(file.head.columns) + encoder.reading.n_levels
        size = min(_CELLS_A_CHUNK // width + 1, _MOST_TEXTS if encoder.reading.texts else _MOST_ROWS)
        typed = encoder.columns_as_typed() | set(filter(is_named_like_identifier, file.head.columns))
        yield from (encoder(table) for table in file.chunks(typed, size) if len(table.frame))
        return
    batches = naming.numbers(None, str(data.path))
    yield from (replace(chunk, batches=batches) for chunk in _array_chunks(data, model))


def _input_names(model: FileModel) -> list[str]:
    """The columns that the model takes by name; none if it takes them by position."""
    if isinstance(model.reading, TableEncoder):
        return model.reading.columns
    return feature_names(model.reading) or list(getattr(model.estimator, "feature_names_in_", []))


def _cell_chunks(data: Input, model: FileModel, options: ReadOptions, naming: Naming) -> Iterator[Chunk]:
    reading, notes = model.reading, []
    if isinstance(reading, TableEncoder) and reading.columns != reading.numbers:
        words = listed([*reading.categories, *reading.texts])
        raise InputError(f"{data.path} holds only genes, but this model needs a table with {words}")
    if isinstance(reading, ArrayReading) and reading.part and not data.part:
        if data.format == "h5ad" and reading.part in matrix_names(data.path):
            data = replace(data, part=reading.part)
        else:
            notes.append(f"{data.path} has no {quoted(reading.part)}, as the target had; its X was read.")
    cells = CellFile.read(data)
    obs, notes = cells.obs, notes + cells.obs.notes
    X = cells.genes.for_model(_input_names(model) or None, notes)
    X = ArrayReading(model.estimator.n_features_in_, sparse.issparse(X)).conform(Matrix(obs.name, X))
    labels = obs.renamed({own: ours for ours, own in match_names(model.label_names, obs.columns).items()})
    truth = target_labels(labels, model.label_names, getattr(model, "classes_", None), options.missing, [])
    identifiers, batches = (
        identifier_frame(obs, cell_identifiers(obs, options)),
        naming.numbers(obs, obs.name),
    )
    for rows in track(row_slices(X, least=_FEWEST_ROWS), "Labelling"):
        mask = np.zeros(X.shape[0], bool)
        mask[rows] = True
        chunk = Chunk(X[rows], identifiers[mask].reset_index(drop=True), truth and truth.among(mask), notes)
        chunk.batches = batches[rows] if isinstance(batches, np.ndarray) else batches
        if isinstance(reading, TableEncoder):
            chunk.X = dense(chunk.X)
            chunk.cells = partial(_cells_of_genes, reading.numbers, chunk.X)
        yield chunk


def _cells_of_genes(genes: list[str], X: np.ndarray, rows: np.ndarray) -> Cells:
    return Cells(X[rows], genes)


def _array_chunks(data: Input, model: FileModel) -> Iterator[Chunk]:
    reading, classes = model.reading, getattr(model, "classes_", None)
    if isinstance(reading, ImageReading):
        images, matrix = list_images(data.path, [str(name) for name in model.classes_])
        matrix.X = embed(images, reading)
        matrix.notes += reading.notes(images)
        yield from _matrix_chunks(matrix, classes)
    elif isinstance(reading, ArrayReading):
        matrix = read_matrix(data.path, data.part, model.label_names[:1], "target", reading)
        matrix.X = reading.conform(matrix)
        yield from _matrix_chunks(matrix, classes)
    else:
        for chunk in _matrix_chunks(_matrix_as_table(data, reading, model.label_names), classes):
            yield replace(
                chunk, X=encode(reading, chunk.X, None), cells=partial(_cells_of_matrix, reading, chunk.X)
            )


def _cells_of_matrix(encoder: TableEncoder, X: Any, rows: np.ndarray) -> Cells:
    return cells_of(encoder, pd.DataFrame(dense(X[rows])), np.arange(len(rows)))


def _matrix_as_table(data: Input, encoder: TableEncoder, label_names: list[str]) -> Matrix:
    """An array file that has the features of a model's table, or all of its columns."""
    if not encoder.takes_only_numbers:
        raise InputError(f"{data.path} holds only numbers, but this model needs a table with named columns")
    reading = ArrayReading(len(encoder.columns))
    matrix = read_matrix(data.path, data.part, label_names[:1], "target", reading)
    if not matrix.is_open_ended and matrix.X.shape[1] == len(encoder.source_columns):
        reading.width = len(encoder.source_columns)
    matrix.X = reading.conform(matrix)
    if not encoder.layouts:
        raise InputError(
            f"this model does not know its columns' order; save {data.path} as a table with a header"
        )
    return matrix


def _matrix_chunks(matrix: Matrix, classes: np.ndarray | None) -> Iterator[Chunk]:
    identifiers = (
        pd.DataFrame(index=range(matrix.X.shape[0])) if matrix.identifiers is None else matrix.identifiers
    )
    for rows in track(row_slices(matrix.X, least=_FEWEST_ROWS), "Labelling"):
        labels = matrix.labels and matrix.labels.rows(rows)
        truth = target_labels(labels, labels.columns, classes, (), []) if labels else None
        yield Chunk(matrix.X[rows], identifiers.iloc[rows].reset_index(drop=True), truth, matrix.notes)


def _was_fitted_unnamed(encoder: TableEncoder, head: Table) -> bool:
    """Whether the model knows only pandas' default numbers for its columns, and the table has other names."""
    is_matrix = encoder.numbers == encoder.source_columns and is_numbered(encoder.numbers)
    return is_matrix and match_by_position(head.columns, encoder.numbers)


def _numeric_reading(head: Table, model: FileModel, others: set[str]) -> TableEncoder:
    """Read a table for a model that was fitted on a matrix: by the names that it knows, or by position."""
    width = model.estimator.n_features_in_
    names = feature_names(model.reading) if isinstance(model.reading, ArrayReading) else None
    names = names or list(getattr(model.estimator, "feature_names_in_", []))
    layout = names
    if not names or (is_numbered(names) and match_by_position(head.columns, names)):
        layout = head.columns
        names = [column for column in head.columns if column not in others]
        if len(names) != width:
            names = [column for column, role in infer_roles(head, names).items() if role is Role.NUMBER]
        if len(names) != width:
            raise InputError(
                f"{head.name} has {counted(len(names), 'numeric column')} but the model has {width:,}; "
                "the widths must be the same, so leave out others with --drop or --id"
            )
    kept = next(iter(model.references().values()), None)
    fill = kept.mean if kept and len(kept.mean) == width else np.full(width, np.nan)
    return TableEncoder(names, source_columns=names, layouts=[layout], source_fill=fill, target_fill=fill)

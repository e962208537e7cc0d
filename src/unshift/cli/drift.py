"""Whether the rows that `predict` labels have drifted from the model's target."""

from typing import Any

import numpy as np

from ..diagnosis.drift import FEWEST_ROWS, Sample, drawn_rows, drifted_columns
from ..diagnosis.two_sample import LEVEL
from ..errors import listed, quoted
from ..io.domains import feature_names
from ..saving.file_model import FileModel
from ..tables.sample import Cells, ColumnValues
from .chunks import Chunk

_NAMED_COLUMNS = 3


def samples_of(chunk: Chunk, model: FileModel) -> dict[float, Sample]:
    """For each batch that the chunk has rows of, in the form in which the model kept its values."""
    found = {}
    names = feature_names(model.reading)
    for number, kept in (references := model.references()).items():
        is_own = np.broadcast_to(len(references) == 1 or chunk.batches == number, chunk.X.shape[0])
        if len(rows := np.flatnonzero(is_own)):
            drawn = rows[drawn_rows(len(rows), kept.sample_size)]
            is_of_cells = getattr(kept, "categories", None) is not None
            cells = chunk.cells(drawn) if is_of_cells and chunk.cells else Cells(chunk.X[drawn], names)
            found[number] = Sample(cells, len(rows), kept.sample_size)
    return found


def drift_notes(samples: dict[float, Sample], model: FileModel, name: str) -> tuple[bool | None, list[str]]:
    """Whether any batch has drifted, or None if that cannot be told; and what to say of it."""
    references = model.references()
    if not references:
        return None, ["Drift was not checked: this model keeps no summary of its target."]
    tested = {
        n: sample for n, sample in samples.items() if min(references[n].n_rows, sample.n_rows) >= FEWEST_ROWS
    }
    notes = []
    for number, sample in tested.items():
        # The batches share the test's level, or one of many would nearly always seem to have drifted.
        if (moved := _moved(references[number], sample.cells, LEVEL / len(tested))) is not None:
            what = (
                name
                if len(references) == 1
                else f"batch {quoted(model.batch_names.get(int(number), number))} of {name}"
            )
            where = f", most in {listed(moved[:_NAMED_COLUMNS])}" if moved else ""
            notes.append(
                f"Warning: {what} has drifted from the target that the model was fitted to{where}. "
                "Its predictions may be worse; adapt again, with this data as the target."
            )
    return bool(notes) if tested else None, notes


def _moved(kept: Any, cells: Cells, level: float) -> list[str] | None:
    if isinstance(kept, ColumnValues):
        return drifted_columns(kept, cells, level)
    moved = kept.moved_columns(cells.numbers)
    return None if moved is None else [cells.names[column] for column in moved] if cells.names else []

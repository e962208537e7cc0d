"""Label a file chunk by chunk, here or on a Dask cluster, and keep a tally of what went by."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..diagnosis.drift import FEWEST_ROWS, Sample
from ..errors import InputError, counted, listed
from ..io.images import ImageReading
from ..io.inputs import Input
from ..io.options import ReadOptions
from ..io.partitions import map_parts, parts_of
from ..saving.file_model import FileModel
from ..tables.encoder import Gaps, TableEncoder
from ..tables.table import Table
from .chunks import Chunk, ChunkEncoder, read_chunks
from .estimators import on_device
from .naming import Naming
from .predictions import predictions, with_identifiers
from .scores import Score


class Labelled(NamedTuple):
    rows: pd.DataFrame
    score: Score
    sample: Sample
    gaps: Gaps
    notes: list[str]


def label_file(
    data: Input,
    model: FileModel,
    options: ReadOptions,
    naming: Naming,
    probabilities: bool,
    device: str | None,
    client: Any,
) -> Iterator[Labelled]:
    if client is None:
        return (
            _label(model, chunk, probabilities, device) for chunk in read_chunks(data, model, options, naming)
        )
    if data.format != "parquet" or isinstance(model.reading, ImageReading):
        raise InputError(
            f"--scheduler reads Parquet files and folders; without it, {data.path} is read in chunks"
        )
    encoder = ChunkEncoder.for_table(data.open_table(options).head, model, options, naming)
    return map_parts(client, partial(_label_table, model, encoder, probabilities), parts_of(data.path))


def _label_table(model: FileModel, encoder: ChunkEncoder, probabilities: bool, table: Table) -> Labelled:
    return _label(model, encoder(table), probabilities)


def _label(model: FileModel, chunk: Chunk, probabilities: bool, device: str | None = None) -> Labelled:
    X = on_device(chunk.X, device)
    if hasattr(model.estimator, "feature_names_in_"):
        X = pd.DataFrame(chunk.X, columns=model.estimator.feature_names_in_)
    domain = {} if chunk.batches is None else {"sample_domain": chunk.batches}
    predicted = predictions(model.estimator, X, model.label_names, probabilities, **domain)
    score = Score.of(predicted, chunk.truth, getattr(model, "classes_", None))
    sample = Sample.of(chunk.X, model.reference.sample_size if model.reference else 0)
    return Labelled(with_identifiers(chunk.identifiers, predicted), score, sample, chunk.gaps, chunk.notes)


@dataclass
class Tally:
    score: Score = field(default_factory=Score)
    gaps: Gaps = field(default_factory=Gaps)
    sample: Sample | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, chunk: Labelled) -> pd.DataFrame:
        """Count a chunk, and hand on its rows."""
        self.score += chunk.score
        self.gaps += chunk.gaps
        self.sample = self.sample.merged(chunk.sample) if self.sample else chunk.sample
        self.notes |= dict.fromkeys(chunk.notes)
        return chunk.rows

    def summary(self, model: FileModel, name: str) -> tuple[dict[str, Any], list[str]]:
        """The summary for scripts, and its lines for people."""
        assert self.sample is not None
        notes, is_regression = [*self.notes, *self.gaps.notes(name)], not hasattr(model, "classes_")
        summary: dict[str, Any] = {
            "rows": self.sample.n_rows,
            "method": model.method,
            "drifted": None,
            "notes": notes,
        }
        lines = [f"Labelled {counted(self.sample.n_rows, 'row')}."]
        if self.score.rows:
            summary |= {"scored_rows": self.score.rows, **self.score.figures(is_regression)}
            lines.append(self.score.line(is_regression))
        if model.reference is None:
            notes.append("Drift was not checked: only `unshift adapt --save` keeps a summary of the target.")
        elif min(model.reference.n_rows, self.sample.n_rows) >= FEWEST_ROWS:
            moved = model.reference.moved_columns(self.sample.rows)
            summary["drifted"] = moved is not None
            if moved is not None:
                names = model.reading.feature_names if isinstance(model.reading, TableEncoder) else []
                where = f", most in {listed(names[c] for c in moved[:3])}" if names and len(moved) else ""
                notes.append(
                    f"Warning: {name} has drifted from the target that the model was fitted to{where}. "
                    "Its predictions may be worse; adapt again, with this data as the target."
                )
        return summary, lines

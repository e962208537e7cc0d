"""Label a file chunk by chunk, here or on a Dask cluster, and keep a tally of what went by."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from scipy import sparse

from ..diagnosis.drift import Sample
from ..errors import InputError, counted
from ..io.images import ImageReading
from ..io.inputs import Input
from ..io.options import ReadOptions
from ..io.partitions import map_parts, parts_of
from ..methods.fitted import Fitted
from ..saving.file_model import FileModel
from ..saving.naming import Naming
from ..tables.encoder import Gaps
from ..tables.table import Table
from .chunks import Chunk, ChunkEncoder, read_chunks
from .drift import drift_notes, samples_of
from .estimators import on_device
from .predictions import predictions, with_identifiers
from .scores import Score


class Labelled(NamedTuple):
    rows: pd.DataFrame
    score: Score
    samples: dict[float, Sample]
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


def _input_for(estimator: Any, X: Any, device: str | None) -> Any:
    """scikit-learn's models stay on the CPU, and expect the names that they were fitted with."""
    if device is not None and isinstance(estimator, Fitted):
        return on_device(X, device)
    names = getattr(estimator, "feature_names_in_", None)
    return X if names is None or sparse.issparse(X) else pd.DataFrame(X, columns=names)


def _label(model: FileModel, chunk: Chunk, probabilities: bool, device: str | None = None) -> Labelled:
    X = _input_for(model.estimator, chunk.X, device)
    domain = {} if chunk.batches is None else {"sample_domain": chunk.batches}
    predicted = predictions(model.estimator, X, model.label_names, probabilities, **domain)
    score = Score.of(predicted, chunk.truth, getattr(model, "classes_", None))
    rows = with_identifiers(chunk.identifiers, predicted)
    return Labelled(rows, score, samples_of(chunk, model), chunk.gaps, chunk.notes)


@dataclass
class Tally:
    score: Score = field(default_factory=Score)
    gaps: Gaps = field(default_factory=Gaps)
    n_rows: int = 0
    samples: dict[float, Sample] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, chunk: Labelled) -> pd.DataFrame:
        """Count a chunk, and hand on its rows."""
        self.score += chunk.score
        self.gaps += chunk.gaps
        self.n_rows += len(chunk.rows)
        for number, sample in chunk.samples.items():
            self.samples[number] = self.samples[number].merged(sample) if number in self.samples else sample
        self.notes |= dict.fromkeys(chunk.notes)
        return chunk.rows

    def summary(self, model: FileModel, name: str) -> tuple[dict[str, Any], list[str]]:
        """The summary for scripts, and its lines for people."""
        drifted, warnings = drift_notes(self.samples, model, name)
        notes, is_regression = (
            [*self.notes, *self.gaps.notes(name), *warnings],
            not hasattr(model, "classes_"),
        )
        summary: dict[str, Any] = {
            "rows": self.n_rows,
            "method": model.method,
            "drifted": drifted,
            "notes": notes,
        }
        lines = [f"Labelled {counted(self.n_rows, 'row')}."]
        if self.score.rows:
            summary |= {"scored_rows": self.score.rows, **self.score.figures(is_regression)}
            lines.append(self.score.line(is_regression))
        return summary, lines

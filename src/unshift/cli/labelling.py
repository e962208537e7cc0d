"""Label a file chunk by chunk, here or on a Dask cluster, and keep a tally of what went by."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..core.rows import Moments, pool_moments
from ..io.batches import Batch, BatchEncoder, read_batches
from ..io.columns import Gaps, TableReading
from ..io.drift import moments_of
from ..io.errors import InputError, counted, listed
from ..io.fitted import FileModel, predictions, with_identifiers
from ..io.images import ImageReading
from ..io.inputs import Input
from ..io.options import ReadOptions
from ..io.partitions import map_parts, parts_of
from ..io.table import Table
from .estimators import on_device
from .scores import Score


class Labelled(NamedTuple):
    rows: pd.DataFrame
    score: Score
    moments: Moments
    gaps: Gaps
    notes: list[str]


def label_file(
    data: Input, model: FileModel, options: ReadOptions, device: str | None, client: Any
) -> Iterator[Labelled]:
    if client is None:
        return (_label(model, batch, device) for batch in read_batches(data, model, options))
    if data.format != "parquet" or isinstance(model.reading, ImageReading):
        raise InputError(
            f"--scheduler reads Parquet files and folders; without it, {data.path} is read in chunks"
        )
    encoder = BatchEncoder.for_table(data.open_table(options).head, model, options)
    return map_parts(client, partial(_label_table, model, encoder), parts_of(data.path))


def _label_table(model: FileModel, encoder: BatchEncoder, table: Table) -> Labelled:
    return _label(model, encoder(table))


def _label(model: FileModel, batch: Batch, device: str | None = None) -> Labelled:
    X = on_device(batch.X, device)
    if hasattr(model.estimator, "feature_names_in_"):
        X = pd.DataFrame(batch.X, columns=model.estimator.feature_names_in_)
    predicted = predictions(model.estimator, X, model.label_names)
    score = Score.of(predicted, batch.truth, is_regression=not hasattr(model, "classes_"))
    return Labelled(
        with_identifiers(batch.identifiers, predicted), score, moments_of(batch.X), batch.gaps, batch.notes
    )


@dataclass
class Tally:
    score: Score = field(default_factory=Score)
    gaps: Gaps = field(default_factory=Gaps)
    moments: Moments | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, chunk: Labelled) -> pd.DataFrame:
        """Count a chunk, and hand on its rows."""
        self.score += chunk.score
        self.gaps += chunk.gaps
        self.moments = pool_moments(self.moments, chunk.moments) if self.moments else chunk.moments
        self.notes |= dict.fromkeys(chunk.notes)
        return chunk.rows

    def summary(self, model: FileModel, name: str) -> tuple[dict[str, Any], list[str]]:
        """The summary for scripts, and its lines for people."""
        assert self.moments is not None
        notes, is_regression = [*self.notes, *self.gaps.notes(name)], not hasattr(model, "classes_")
        summary: dict[str, Any] = {
            "rows": self.moments.n_rows,
            "method": model.method,
            "drifted": None,
            "notes": notes,
        }
        lines = [f"Labelled {counted(self.moments.n_rows, 'row')}."]
        if self.score.rows:
            summary |= {"scored_rows": self.score.rows, **self.score.figures(is_regression)}
            lines.append(self.score.line(is_regression))
        if model.reference is None:
            notes.append("Drift was not checked: only `unshift adapt --save` keeps a summary of the target.")
        elif model.reference.can_judge(self.moments):
            moved = model.reference.moved_columns(self.moments)
            summary["drifted"] = moved is not None
            if moved is not None:
                names = model.reading.feature_names if isinstance(model.reading, TableReading) else []
                where = f", most in {listed(names[c] for c in moved[:3])}" if names else ""
                notes.append(
                    f"Warning: {name} has drifted from the target that the model was fitted to{where}. "
                    "Its predictions may be worse; adapt again, with this data as the target."
                )
        return summary, lines

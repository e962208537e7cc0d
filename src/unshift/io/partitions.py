"""Parquet on Dask: each worker reads and encodes its own parts, with the code that reads any table."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..core.blocks import sample_indices
from ..core.progress import track
from ..errors import InputError, listed, reading_as, require
from ..tables.axes import on_axes_of
from ..tables.cells import match_names
from ..tables.encoder import SOURCE, TARGET, Gaps, TableEncoder
from ..tables.frames import arrow_table
from ..tables.table import Table
from .batches import batch_columns, read_batches
from .domains import Domains, classes_of
from .inputs import Input
from .label_files import label_file
from .labels import source_labels, target_labels
from .options import ALL_NEEDS, Needs, ReadOptions
from .parquet import parquet_dataset
from .table_pair import columns_as_typed, domain_rows, identifier_frame, table_domains

Result = TypeVar("Result")
_CELLS_A_PART, _SAMPLED_CELLS, _SAMPLED_PARTS = 4_000_000, 4_000_000, 12
_CONNECT_SECONDS = 15


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A Dask client for the scheduler at `address`, or for new workers if it is "local"; None without one."""
    if address is None:
        yield None
        return
    require("dask", "--scheduler", "dask", "distributed")
    from distributed import Client

    with ExitStack() as stack:
        with reading_as("a Dask scheduler's address", address):
            is_local = address == "local"
            client = (
                Client(dashboard_address="127.0.0.1:0")
                if is_local
                else Client(address, timeout=_CONNECT_SECONDS)
            )
            stack.enter_context(client)
            client.wait_for_workers(1, timeout=20 * _CONNECT_SECONDS)
        yield client


@dataclass
class Part:
    """Consecutive row groups of one Parquet file, and the mask of the rows to keep from them."""

    name: str
    fragment: Any
    schema: Any
    first_row: int
    keep: np.ndarray

    def read(self, columns: list[str] | None = None) -> Table:
        with reading_as("Parquet", self.fragment.path):
            rows = self.fragment.to_table(schema=self.schema, columns=columns)
        table = arrow_table(rows, self.name, self.first_row)
        return table if self.keep.all() else table.rows(self.keep)


def parts_of(path: Path) -> list[Part]:
    parts, first_row = [], 1
    with reading_as("Parquet", path):
        dataset = parquet_dataset(path)
        for file in dataset.get_fragments():
            sizes = np.array([group.num_rows for group in file.row_groups], dtype=int)
            batch = (np.cumsum(sizes) - sizes) * len(dataset.schema) // _CELLS_A_PART
            for number in np.unique(batch[sizes > 0]):
                fragment = file.subset(row_group_ids=np.flatnonzero(batch == number).tolist())
                keep = np.ones(sizes[batch == number].sum(), bool)
                parts.append(Part(str(path), fragment, dataset.schema, first_row, keep))
                first_row += len(keep)
    if not parts:
        raise InputError(f"{path} has no rows")
    return parts


def map_parts(client: Any, function: Callable[[Table], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """The results of `function` on each part, in order. Only a few are ever waiting to be taken."""
    # A delayed value is stored on the cluster once, and made again if the worker that holds it dies.
    from dask import delayed

    shared = client.persist(delayed(function, traverse=False, pure=False))
    waiting: deque[Any] = deque()
    upcoming, ahead = iter(parts), 2 * max(1, sum(client.nthreads().values()))
    for _ in track(parts, "Reading on the cluster"):
        while len(waiting) < ahead and (part := next(upcoming, None)):
            waiting.append(client.compute(delayed(_apply)(shared, delayed(part, traverse=False))))
        yield waiting.popleft().result()


def _apply(function: Callable[[Table], Result], part: Part) -> Result:
    return function(part.read())


def read_lazy_domains(
    source: str | Path, target: str | Path | None, options: ReadOptions, needs: Needs = ALL_NEEDS
) -> Domains:
    """As `read_domains`, but the features of a Parquet input stay on disk, as a Dask array.

    The columns' roles, categories and fill values come from a sample. Labels and identifiers are read whole.
    """
    inputs = [Input.at(source), Input.at(target or source)]
    if not all(side.is_table for side in inputs) or all(side.format != "parquet" for side in inputs):
        raise InputError(
            "--scheduler reads Parquet files and folders; save the large input as Parquet, or drop it"
        )
    if label_file(inputs[0].open_table(options).head, options):
        raise InputError("--scheduler takes labels only from a column of the source; add them to it")
    parts = [parts_of(side.path) if side.format == "parquet" else [] for side in inputs]
    files = [side.open_table(options) for side in inputs]
    if target is None:
        is_target = domain_rows(_columns(parts[0], [options.domain or ""]), options)
        parts = [_keeping(parts[0], ~is_target), _keeping(parts[0], is_target)]
    samples = [
        _sample(side) if side else file.read(columns_as_typed(file.head, other.head, options))
        for side, file, other in zip(parts, files, files[::-1], strict=True)
    ]
    domains = table_domains(samples[0], samples[1], options, needs._replace(batches=False))
    of_batches = batch_columns(samples[0], samples[1], options) if needs.batches else []
    reading, labels = domains.reading, domains.label_names
    assert isinstance(reading, TableEncoder)
    if reading.texts:
        raise InputError(
            f"--scheduler cannot take the text in {listed(reading.texts)}; leave it out with --drop, "
            "or adapt "
            "on a sample with --save, and then run `unshift predict --scheduler`"
        )
    # What was counted on a sample is counted again on every row.
    sampled = tuple(f"{side[0].name}: " for side in parts if side)
    notes = [
        note
        for note in domains.notes
        if not note.startswith(sampled) or re.search("ignored|interpolated", note)
    ]
    assert domains.source_identifiers is not None
    whole = [samples[0].rows(domains.source_identifiers.index.to_numpy()), samples[1]]
    if parts[0]:
        names = list(domains.source_identifiers.columns)
        table = _columns(parts[0], [*labels, *names, *of_batches])
        domains.y, labelled = source_labels(table, labels, domains.task, options.missing, notes)
        whole[0] = table.rows(labelled)
        domains.source_identifiers = identifier_frame(
            whole[0], [name for name in names if name in table.frame]
        ).set_axis(np.flatnonzero(labelled))
        domains.X = _lazy_matrix(
            _keeping(parts[0], labelled), reading, domains.X.dtype, notes, is_source=True
        )
    if parts[1]:
        table = whole[1] = _columns(parts[1], [*labels, *domains.identifiers.columns, *of_batches])
        domains.identifiers = identifier_frame(table, list(domains.identifiers.columns))
        table = table.renamed({theirs: ours for ours, theirs in match_names(labels, table.columns).items()})
        domains.truth = target_labels(
            table, labels, classes_of(domains.y, domains.task), options.missing, notes
        )
        assert domains.read_rows is not None
        domains.label_table = table.only(labels)
        domains.read_rows = partial(_rows_at, parts[1], domains.read_rows(np.arange(0)).columns)
        domains.X_target = _lazy_matrix(parts[1], reading, domains.X_target.dtype, notes, is_source=False)
    return replace(
        domains, notes=notes, batches=read_batches(whole[0], whole[1], of_batches) if of_batches else None
    )


def _keeping(parts: list[Part], mask: np.ndarray) -> list[Part]:
    """The parts with only the rows in `mask`, which covers the rows that they keep now."""
    kept = []
    for part, rows in zip(
        parts, np.split(mask, np.cumsum([part.keep.sum() for part in parts])[:-1]), strict=True
    ):
        keep = part.keep.copy()
        keep[part.keep] = rows
        if keep.any():
            kept.append(replace(part, keep=keep))
    return kept


def _rows_at(parts: list[Part], columns: list[str], positions: np.ndarray) -> Table:
    mask = np.zeros(sum(part.keep.sum() for part in parts), bool)
    mask[positions] = True
    return _joined([part.read() for part in _keeping(parts, mask)]).only(columns)


def _joined(tables: list[Table]) -> Table:
    return replace(tables[0], frame=pd.concat([table.frame for table in tables]))


def _columns(parts: list[Part], names: list[str]) -> Table:
    stored = parts[0].schema.names
    found = [*match_names(names, stored).values(), *(name for name in stored if name.startswith("__index"))]
    return _joined(
        [part.read(list(dict.fromkeys(found)) or stored[:1]) for part in track(parts, "Reading labels")]
    )


def _sample(parts: list[Part]) -> Table:
    chosen = [parts[n] for n in np.unique(np.linspace(0, len(parts) - 1, _SAMPLED_PARTS).astype(int))]
    size = max(100, _SAMPLED_CELLS // len(parts[0].schema) // len(chosen))
    return _joined(
        [part.read().rows(sample_indices(part.keep.sum(), size)) for part in track(chosen, "Sampling")]
    )


def _encode(part: Part, reading: TableEncoder, dtype: np.dtype, is_source: bool) -> tuple[np.ndarray, Gaps]:
    table, gaps = on_axes_of(reading.numbers, part.read(), reading.missing), Gaps()
    X = reading.encode(table.renamed(reading.names_in(table)), gaps, SOURCE if is_source else TARGET)
    return np.ascontiguousarray(X, dtype), gaps


def _lazy_matrix(
    parts: list[Part], reading: TableEncoder, dtype: np.dtype, notes: list[str], is_source: bool
) -> Any:
    import dask
    import dask.array as da

    shared = dask.delayed(reading, traverse=False)
    encoded = [
        dask.delayed(_encode)(dask.delayed(part, traverse=False), shared, dtype, is_source) for part in parts
    ]
    # One pass before the fit counts the gaps, and finds a bad cell while its row can still be named.
    notes += sum(dask.compute(*(pair[1] for pair in encoded)), Gaps()).notes(parts[0].name)
    shapes = [(int(part.keep.sum()), reading.width) for part in parts]
    return da.concatenate(
        [da.from_delayed(pair[0], shape, dtype) for pair, shape in zip(encoded, shapes, strict=True)]
    )

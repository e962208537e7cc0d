"""What a fitted model keeps of its target, so that later rows and answers can be told from it."""

import numpy as np

from ..core.backend import Array, single, to_numpy
from ..core.blocks import map_rows, sample_indices, sample_rows, take_rows
from ..steps.lookup import row_keys
from ..tables.sample import ColumnValues, needed_rows
from .domains import Domains
from .frames import cells_of

# Two targets of one size that agree in this many rows are taken for the same.
_KEYED_ROWS = 32


def rows_by_batch(batches: np.ndarray) -> dict[float, np.ndarray]:
    """Each batch's rising positions, by its number. The first batch is the one nearest to zero."""
    order = np.argsort(np.abs(batches), kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(batches[order])) + 1)
    return {batches[part[0]].item(): part for part in parts}


def keys_of(rows: Array) -> np.ndarray:
    """A hash of each row, which is the same in either precision."""
    return map_rows(lambda block: row_keys(single(block)), to_numpy(rows))


def target_key(target: Array) -> list[int]:
    return [target.shape[0], *keys_of(sample_rows(target, _KEYED_ROWS)).tolist()]


def answered_keys(domains: Domains) -> np.ndarray:
    if domains.answers is None:
        return np.zeros(0, np.uint64)
    return np.unique(keys_of(take_rows(domains.target, domains.answers.rows)))


def target_values(domains: Domains, by_batch: bool) -> dict[float, ColumnValues]:
    """For each of the target's batches by its number, or for all its rows under -1."""
    batches = {-1.0: np.arange(domains.target.shape[0])}
    if by_batch and domains.target_batches is not None:
        batches = rows_by_batch(domains.target_batches)
    found = {}
    for number, rows in batches.items():
        rows = rows[sample_indices(len(rows), needed_rows(domains.target.shape[1]))]
        if domains.encoder is None or domains.target_frame is None:
            found[number] = ColumnValues.of_matrix(take_rows(domains.target, rows))
        else:
            found[number] = ColumnValues.of(
                cells_of(domains.encoder, domains.target_frame, rows), is_table=True
            )
    return found

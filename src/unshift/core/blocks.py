"""Work on rows a block at a time: in a loop for arrays in memory, on Dask's scheduler for Dask arrays."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import numpy as np
from array_api_compat import is_dask_array
from scipy import sparse

from .backend import Array, namespace, on_gpu, stack
from .progress import track

# Entries in one block's largest temporary: small enough for a CPU's cache, large enough to fill a GPU.
CPU_BLOCK, GPU_BLOCK = 2**20, 2**26


def row_slices(X: Array, width: int = 0, least: int = 64) -> list[slice]:
    """Cut the rows of `X` so that neither a block nor a temporary `width` entries wide exceeds the budget.

    A block has at least `least` rows, since products of thinner ones are slow.
    """
    n_rows = X.shape[0]
    stored = X.nnz // max(n_rows, 1) if sparse.issparse(X) else X.shape[1]
    size = max((GPU_BLOCK if on_gpu(X) else CPU_BLOCK) // max(width, stored, 1), least)
    return [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]


def map_rows(function: Callable[[Array], Array], X: Array, width: int = 0) -> Array:
    """The results of `function` on blocks of rows, stacked. Lazy for a Dask array."""
    if is_dask_array(X):
        probe = function(np.zeros((1, X.shape[1]), X.dtype))
        return X.map_blocks(
            partial(_map_chunk, function, width, probe[:0]),
            chunks=(X.chunks[0], *probe.shape[1:]),
            drop_axis=[1] if probe.ndim == 1 else [],
            meta=probe[:0],
        )
    slices = row_slices(X, width)
    if len(slices) == 1:
        return function(X)
    if sparse.issparse(X):
        return stack([function(X[rows]) for rows in track(slices, "Mapping rows")])
    result = None  # filled in place, so that a large result is held only once
    for rows in track(slices, "Mapping rows"):
        block = function(X[rows])
        if result is None:
            shape = (X.shape[0], *block.shape[1:])
            result = namespace(block).empty(shape, dtype=block.dtype, device=block.device)
        result[rows] = block
    return result


def _map_chunk(function: Callable[[Array], Array], width: int, no_rows: Array, chunk: Array) -> Array:
    """A filter can leave a Dask chunk empty, and `function` need not take one."""
    return map_rows(function, chunk, width) if chunk.shape[0] else no_rows


def reduce_rows(
    function: Callable[[Array], Array], X: Array, combine: Callable = add, least: int = 64
) -> Array:
    """The results of `function` on blocks of rows, added up or merged by `combine`."""
    if not is_dask_array(X):
        slices = row_slices(X, least=least)
        blocks = (X[rows] for rows in track(slices, "Summing rows")) if len(slices) > 1 else [X]
        return reduce(combine, map(function, blocks))
    from dask import delayed

    chunks = [chunk for chunk, size in zip(X.to_delayed().ravel(), X.chunks[0], strict=True) if size]
    parts = [delayed(reduce_rows)(function, chunk, combine, least) for chunk in chunks]
    while len(parts) > 1:  # a tree, so that no worker holds every partial result
        parts = [delayed(reduce)(combine, parts[i : i + 8]) for i in range(0, len(parts), 8)]
    return parts[0].compute()


def sample_indices(n_rows: int, size: int, labels: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """About `size` row numbers drawn without replacement, in rising order.

    With `labels` (codes from 0), classes keep their shares, except that a rare class keeps a quarter of an
    equal share, or all the rows that it has.
    """
    if n_rows <= size:
        return np.arange(n_rows)
    rng = np.random.default_rng(seed)
    if labels is None:
        return np.sort(rng.choice(n_rows, size, replace=False))
    counts = np.bincount(labels)
    quotas = np.maximum(np.rint(counts * (size / n_rows)), np.ceil(size / (4 * len(counts))))
    shuffled = rng.permutation(n_rows)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    place_in_class = np.arange(n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(by_class[place_in_class < np.repeat(quotas, counts)])


def take_rows(X: Array, indices: np.ndarray) -> Array:
    """The rows at `indices` (distinct and rising), in memory. All of them are `X` itself, not a copy."""
    if not is_dask_array(X):
        return X if len(indices) == X.shape[0] else X[indices]
    from dask import compute, delayed

    starts = np.cumsum((0, *X.chunks[0]))
    shares = np.split(indices, np.searchsorted(indices, starts[1:-1]))
    chunks = zip(X.to_delayed().ravel(), shares, starts[:-1], strict=True)
    return np.concatenate(compute(*(delayed(take_rows)(c, i - start) for c, i, start in chunks if len(i))))


def sample_rows(X: Array, size: int, seed: int = 0) -> Array:
    """At most `size` rows of `X`, in memory."""
    return take_rows(X, sample_indices(X.shape[0], size, seed=seed))


def on_rows(values: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    """An entry for every row: the `values` on these, and None on the others."""
    entries = np.full((n_rows, *values.shape[1:]), None)
    entries[rows] = values
    return entries

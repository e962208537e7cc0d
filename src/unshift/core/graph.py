"""Nearest neighbours by cosine, and the graph that links them."""

import numpy as np
from scipy import sparse

from .backend import Array, matmul, namespace, to_numpy, top_k
from .blocks import row_slices
from .progress import track

# Among more rows than this, neighbours are sought within random groups, which keeps the cost linear.
GROUP_ROWS = 8192


def nearest(queries: Array, rows: Array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `count` largest inner products with `rows`, and which rows give them, in no order.

    For unit rows these are the nearest by cosine. Both results are NumPy, (n_queries, count).
    """
    xp, count, found = namespace(queries), min(count, rows.shape[0]), []
    for block in track(row_slices(queries, rows.shape[0]), "Finding neighbours"):
        products = matmul(queries[block], rows.T)
        if count == 1:
            best = xp.argmax(products, axis=1, keepdims=True)
            found.append((xp.take_along_axis(products, best, axis=1), best))
        else:
            found.append(top_k(products, count))
    values, indices = (np.concatenate([to_numpy(part) for part in side]) for side in zip(*found, strict=True))
    return values, indices


def neighbour_links(
    rows: Array, n_neighbors: int, group_rows: int = GROUP_ROWS, *, duals: Array | None = None
) -> sparse.csr_array:
    """Directed links from each unit row to its nearest other rows, weighted by their cosines.

    With `duals`, the cosine of rows i and j is `rows[i] @ duals[j]`.
    """
    n_rows, links = rows.shape[0], []
    for group in np.array_split(np.random.default_rng(0).permutation(n_rows), -(-n_rows // group_rows)):
        group.sort()
        members = rows[group]
        cosines, ends = nearest(members, members if duals is None else duals[group], n_neighbors + 1)
        # One of these is the row itself, unless copies of it crowded it out: then the weakest link goes.
        own = ends == np.arange(len(group))[:, None]
        kept = np.arange(ends.shape[1]) != np.where(own, -np.inf, cosines).argmin(axis=1, keepdims=True)
        links.append((cosines[kept], np.repeat(group, ends.shape[1] - 1), group[ends[kept]]))
    weights, starts, ends = map(np.concatenate, zip(*links, strict=True))
    return sparse.csr_array((weights, (starts, ends)), shape=(n_rows, n_rows))


def neighbour_graph(rows: Array, n_neighbors: int, group_rows: int = GROUP_ROWS) -> sparse.csr_array:
    """The symmetric graph that links each unit row to itself and its nearest, weighted by cosine."""
    links = neighbour_links(rows, n_neighbors, group_rows)
    return links.maximum(links.T).maximum(0) + sparse.eye_array(rows.shape[0], dtype=links.dtype)


def normalised_laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """I − D^(−½) W D^(−½), where D holds the row sums of the graph W."""
    scaling = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    return sparse.csr_array(sparse.eye_array(graph.shape[0], dtype=graph.dtype) - scaling @ graph @ scaling)

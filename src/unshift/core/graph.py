"""Nearest neighbours by cosine, and the graph that links them."""

import numpy as np
from scipy import sparse

from .backend import Array, matmul, namespace, to_numpy, top_k
from .blocks import row_slices
from .progress import track
from .rows import scale_rows, squared_lengths

# Among more rows than this, neighbours are sought within random groups, which keeps the cost linear.
GROUP_ROWS = 8192
# Each block of queries reads all the rows again, so it has at least this many.
_QUERY_ROWS = 256
# In a mutual graph, against 1 for a link both ways. One-way links tend to lead to a hub or an outlier.
_ONE_WAY_WEIGHT = 0.2
# A row's link to itself keeps two rows from swapping their labels every round.
_SELF_WEIGHT = 0.3
# Rounds of label propagation. Rows that are more links apart than this have little to say of each other.
_ROUNDS = 8
# A row's replicates lie within this share of the distance to its neighbour of that rank.
_REPLICATE_DISTANCE, MOST_REPLICATES = 0.2, 25
# A squared distance under this share of a row's squared length is float64's rounding.
_ROUNDING = 1e-12


def nearest(queries: Array, rows: Array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `count` largest inner products with `rows`, and which rows give them, in no order.

    For unit rows these are the nearest by cosine. Both results are NumPy, (n_queries, count).
    """
    xp, count, found = namespace(queries), min(count, rows.shape[0]), []
    for block in track(row_slices(queries, rows.shape[0], _QUERY_ROWS), "Finding neighbours"):
        products = _inner_products(queries[block], rows)
        if count == 1:
            best = xp.argmax(products, axis=1, keepdims=True)
            found.append((xp.take_along_axis(products, best, axis=1), best))
        else:
            found.append(top_k(products, count))
    values, indices = (np.concatenate([to_numpy(part) for part in side]) for side in zip(*found, strict=True))
    return values, indices


def _inner_products(queries: Array, rows: Array) -> Array:
    if hasattr(queries, "matmat"):  # an operator, of which one side must be filled in
        return np.ascontiguousarray(matmul(rows, np.ascontiguousarray(queries.toarray().T)).T)
    return matmul(queries, rows.T)


def chords(cosines: np.ndarray) -> np.ndarray:
    """The distances between unit rows with these cosines."""
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


def nearest_distances(queries: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's Euclidean distances from its `count` nearest `rows`, and which those are, in no order."""
    lifted = np.c_[2 * queries, -np.ones(len(queries))]
    closeness, found = nearest(lifted, np.c_[rows, squared_lengths(rows)], count)
    lengths = squared_lengths(queries)[:, None]
    squares = lengths - closeness
    return np.sqrt(np.where(squares > _ROUNDING * lengths, squares, 0)), found


def replicate_links(queries: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest `rows`, and which of those lie so much nearer than most that they repeat it."""
    distances, ends = nearest_distances(queries, rows, MOST_REPLICATES + 1)
    return ends, distances < _REPLICATE_DISTANCE * distances.max(axis=1, keepdims=True)


def linked_groups(starts: np.ndarray, ends: np.ndarray, n_rows: int) -> np.ndarray:
    """A number for each row, which it shares with all that these links lead to."""
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(starts)), (starts, ends)), (n_rows, n_rows))
    return connected_components(links, directed=False)[1]


def neighbour_links(rows: Array, n_neighbors: int, group_rows: int = GROUP_ROWS) -> sparse.csr_array:
    """Directed links from each unit row to its nearest other rows, weighted by their cosines."""
    n_rows, links = rows.shape[0], []
    for group in np.array_split(np.random.default_rng(0).permutation(n_rows), -(-n_rows // group_rows)):
        group.sort()
        members = rows if len(group) == n_rows else rows[group]
        cosines, ends = nearest(members, members, n_neighbors + 1)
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


def symmetric_walk(graph: sparse.csr_array) -> sparse.csr_array:
    """D^(−½) W D^(−½), where D holds the row sums of the graph W."""
    scaling = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    return scaling @ graph @ scaling


def normalised_laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """I − D^(−½) W D^(−½)."""
    return sparse.csr_array(sparse.eye_array(graph.shape[0], dtype=graph.dtype) - symmetric_walk(graph))


def mutual_graph(links: sparse.csr_array) -> sparse.csr_array:
    """The symmetric graph of these directed links, in which those that go both ways count most."""
    links = links.astype(np.float32)
    links.data[:] = 1
    either, both = links.maximum(links.T), links.minimum(links.T)
    itself = sparse.eye_array(links.shape[0], dtype=np.float32)
    return _ONE_WAY_WEIGHT * either + (1 - _ONE_WAY_WEIGHT) * both + _SELF_WEIGHT * itself


def random_walk(graph: sparse.csr_array) -> sparse.csr_array:
    """D⁻¹ W, which averages over each row's neighbours."""
    return scale_rows(graph, 1 / graph.sum(axis=1))


def propagate(
    scores: np.ndarray, walk: sparse.csr_array, share: float, n_rounds: int = _ROUNDS
) -> np.ndarray:
    """Label propagation: each row takes this `share` of its scores from its neighbours, who do the same."""
    result = scores
    for _ in range(n_rounds):
        result = share * (walk @ result) + (1 - share) * scores
    return result

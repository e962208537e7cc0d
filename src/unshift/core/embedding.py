"""The parts of DME's objective, w D(PW) + tr(Wᵀ Q W), and the choice of its dimension.

The rows P hold the source and then the target. W and Q are small, and stay in NumPy float64.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .backend import Array, double, gram, like, matmul, to_numpy
from .conjugate_gradient import Objective
from .graph import neighbour_links
from .rows import unit_rows
from .subspaces import principal_angles, principal_components

_NEIGHBOURS, _GROUP_ROWS = 10, 4096
# The mean sine at which a direction counts as one that the domains do not share.
_DISAGREEMENT = 0.99


def embedding_objective(
    rows: Array, distance: Callable[[Array], tuple[Array, Array]], weight: float, penalty: np.ndarray | None
) -> Objective:
    """`weight` × the `distance` within rows @ W, plus tr(Wᵀ penalty W)."""

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        pull = np.zeros_like(point) if penalty is None else matmul(penalty, point)
        value, derivatives = float(np.sum(point * pull)), 2 * pull
        if weight:
            apart, by_rows = distance(matmul(rows, like(point, rows)))
            value += weight * float(apart)
            derivatives += weight * to_numpy(matmul(rows.T, by_rows))
        return value, derivatives

    return objective


def scatter(rows: Array) -> np.ndarray:
    """S, the mean of p pᵀ over the rows."""
    return double(to_numpy(gram(rows))) / len(rows)


def neighbour_scatter(rows: Array) -> np.ndarray:
    """G, half the mean of (p − q)(p − q)ᵀ over each row p and its nearest q by cosine."""
    links = (neighbour_links(unit_rows(rows), _NEIGHBOURS, _GROUP_ROWS) != 0).astype(np.float32)
    both = links + links.T
    pulled = like(both.sum(axis=1)[:, None], rows) * rows - matmul(both, rows)
    return double(to_numpy(matmul(rows.T, pulled))) / max(2 * links.nnz, 1)


def class_scatter(rows: Array, labels: np.ndarray) -> np.ndarray:
    """The part of S that lies between the classes' means."""
    shares = (np.bincount(labels) * len(labels))[labels] ** -0.5
    members = sparse.csr_array((shares, (labels, np.arange(len(labels)))), dtype=np.float32)
    return double(to_numpy(gram(matmul(members, rows))))


def agreeing_dimension(rows: Array, n_source: int, most: int) -> int:
    """The first d at which the domains' subspaces disagree with the pooled one (Gong et al. 2012).

    `rows` are principal coordinates, so the pooled subspace is that of their first d columns.
    """
    sides = [principal_components(side, most).directions for side in (rows[:n_source], rows[n_source:])]
    most = min(side.shape[1] for side in sides)
    for d in range(1, most):
        if (
            np.mean([np.sin(principal_angles(np.eye(d), side[:d, :d])[-1]) for side in sides])
            >= _DISAGREEMENT
        ):
            return d
    return most

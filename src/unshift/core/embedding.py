"""The parts of DME's objective, w D(PW) + tr(Wᵀ Q W), and the choice of its dimension.

The rows P hold the source and then the target. W and Q are small, and stay in NumPy float64.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .backend import Array, double, gram, like, matmul, to_numpy
from .conjugate_gradient import Objective
from .graph import neighbour_links
from .rows import moments, unit_rows
from .subspaces import principal_angles, principal_components

_NEIGHBOURS, GROUP_ROWS = 10, 4096
# Neighbours are sought on this many leading directions, since the rest are mostly noise.
_NEIGHBOUR_DIRECTIONS = 30
# The mean sine at which a direction counts as one that the domains do not share.
_DISAGREEMENT = 0.99


class Term(NamedTuple):
    """`weight` × the `distance` within rows @ W."""

    weight: float
    distance: Callable[[Array], tuple[Array, Array]]
    rows: Array


def embedding_objective(terms: list[Term], penalty: np.ndarray | None = None) -> Objective:
    """The sum of the terms and tr(Wᵀ penalty W)."""

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        pull = np.zeros_like(point) if penalty is None else matmul(penalty, point)
        value, derivatives = float(np.sum(point * pull)), 2 * pull
        for weight, distance, rows in terms:
            if weight:
                apart, by_rows = distance(matmul(rows, like(point, rows)))
                value += weight * float(apart)
                derivatives += weight * to_numpy(matmul(rows.T, by_rows))
        return value, derivatives

    return objective


def to_unit_variance(rows: Array, n_source: int, width: int) -> Array:
    """The rows scaled by one number, so that their first `width` columns vary by 1 within the domains."""
    sides = [moments(side[:, :width]) for side in (rows[:n_source], rows[n_source:]) if len(side)]
    variance = sum(side.n_rows * float(side.variance.sum()) for side in sides) / len(rows)
    return rows / variance**0.5 if variance > 1e-12 else rows


def scatter(rows: Array) -> np.ndarray:
    """The mean of p pᵀ over the rows."""
    return double(to_numpy(gram(rows))) / len(rows)


def neighbour_scatter(rows: Array, width: int) -> np.ndarray:
    """G, half the mean of (p − q)(p − q)ᵀ over each row p and its nearest q by cosine on `width` columns."""
    links = (neighbour_links(unit_rows(rows[:, :width]), _NEIGHBOURS, GROUP_ROWS) != 0).astype(np.float32)
    both = links + links.T
    pulled = like(both.sum(axis=1)[:, None], rows) * rows - matmul(both, rows)
    return double(to_numpy(matmul(rows.T, pulled))) / max(2 * links.nnz, 1)


def between_scatter(rows: Array, labels: np.ndarray) -> np.ndarray:
    """The part of the centred rows' covariance that lies between the classes' means."""
    shares = (np.bincount(labels) * len(labels))[labels] ** -0.5
    members = sparse.csr_array((shares, (labels, np.arange(len(labels)))), dtype=np.float32)
    return double(to_numpy(gram(matmul(members, rows))))


class Scatters(NamedTuple):
    total: np.ndarray  # the covariance
    kept: np.ndarray  # S: the covariance, without what lies along a wide gap
    neighbours: np.ndarray  # G
    gap: np.ndarray  # the projector onto a wide gap between the domains' means; 0 if there is none


def scatters(rows: Array, n_source: int, width: int, wide: float) -> Scatters:
    """The matrices that Q is made of, for centred rows from `to_unit_variance`.

    The gap between the domains' means counts as wide if it holds more variance than `wide`.
    """
    total, neighbours = scatter(rows), neighbour_scatter(rows, max(width, _NEIGHBOUR_DIRECTIONS))
    between = between_scatter(rows, (np.arange(len(rows)) >= n_source).astype(int))
    if between.trace() <= wide:
        return Scatters(total, total, neighbours, 0 * between)
    gap = between / between.trace()
    across = np.eye(len(gap)) - gap
    return Scatters(total, matmul(across, matmul(total, across)), neighbours, gap)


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

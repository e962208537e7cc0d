"""The target's neighbour graph: how far it can be believed, and votes smoothed over it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, like, namespace, to_numpy
from ..core.blocks import sample_indices
from ..core.graph import nearest
from ..core.rows import scale_rows
from ..methods.settings import MOST_EXACT_ROWS
from .views import Scaled, Viewed

_NEIGHBOURS = 5
_PURITY_ROWS, _PURITY_GROUPS = 2000, 40


def link_target(views: list[Viewed], labels: np.ndarray) -> tuple[sparse.csr_array, float]:
    """The target's graph, and its likely purity; in the first view unless the second is clearly purer."""
    frames = [viewed.own_frames(np.bincount(labels) / len(labels)) for viewed in views]
    n_target_rows = views[0].target.shape[0]
    kept = sample_indices(len(labels), min(_PURITY_ROWS, _PURITY_GROUPS * n_target_rows))
    purities = [
        purity(frame.scale(viewed.source[kept]).compact(), labels[kept], n_target_rows)
        for viewed, (frame, _) in zip(views, frames, strict=True)
    ]
    best = int(purities[1] > purities[0] + 0.05)
    return mutual_graph(frames[best][1].scale(views[best].target).compact()), purities[best]


def mutual_graph(rows: Scaled) -> sparse.csr_array:
    """Links between near rows. A one-way link, the kind that leads to a hub or an outlier, counts a fifth."""
    n_rows = rows.stored.shape[0]
    links = rows.links(_NEIGHBOURS, MOST_EXACT_ROWS).astype(np.float32)
    links.data[:] = 1
    itself = sparse.eye_array(n_rows, dtype=np.float32)
    return 0.2 * links.maximum(links.T) + 0.8 * links.minimum(links.T) + 0.3 * itself


def purity(source: Scaled, labels: np.ndarray, n_target_rows: int) -> float:
    """How often neighbours share a class, from 0 (chance) to 1, among as many rows as the target has."""
    starts, ends = source.links(_NEIGHBOURS, n_target_rows).tocoo().coords
    chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
    if not len(starts) or chance == 1:
        return 0.0
    return float(max((np.mean(labels[starts] == labels[ends]) - chance) / (1 - chance), 0))


def smoothed(votes: np.ndarray, graph: sparse.csr_array, pull: float) -> np.ndarray:
    """Each row takes the share `pull` of its vote from its neighbours, who do the same."""
    walk, result = scale_rows(graph, 1 / graph.sum(axis=1)), votes
    for _ in range(8):
        result = pull * (walk @ result) + (1 - pull) * votes
    return result


class Neighbours(NamedTuple):
    """The fitted target rows, embedded at unit length, with their smoothed votes."""

    points: np.ndarray
    votes: np.ndarray
    pull: float

    def blend(self, points: Array, votes: Array) -> Array:
        """Smooth the votes of any rows. Weights fall with distance, so a fitted row gets its fitted vote."""
        cosines, found = nearest(points, like(self.points, points), _NEIGHBOURS)
        closeness = 1 / (np.maximum(1 - cosines, 0) + 1e-5)
        own = (1 - self.pull) * closeness.shape[1] * closeness.min(1, keepdims=True)
        theirs = np.einsum("ij,ijk->ik", self.pull * closeness, self.votes[found])
        blended = like(theirs + own * to_numpy(votes), votes)
        return blended / namespace(votes).sum(blended, axis=1, keepdims=True)

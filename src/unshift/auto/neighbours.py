"""The target's neighbour graph, and how far it can be believed."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array
from ..core.blocks import sample_rows, take_rows
from ..core.class_shares import shares_of
from ..core.graph import mutual_graph, neighbour_links, propagate, random_walk
from ..core.scaled import scaled_rows
from ..methods.settings import MOST_EXACT_ROWS
from ..methods.views import Viewed
from . import constants
from .source import Source


class Neighbours(NamedTuple):
    graph: sparse.csr_array
    purity: float

    @classmethod
    def among(cls, rows: Array, purity: float) -> "Neighbours":
        group_rows = np.clip(
            constants.GRAPH_ENTRIES // rows.shape[1], constants.COUNTED_ROWS, MOST_EXACT_ROWS
        )
        return cls(mutual_graph(neighbour_links(rows, constants.N_NEIGHBOURS, int(group_rows))), purity)

    def share(self) -> float:
        """The share of a row's vote that its neighbours have earned."""
        return min(constants.NEIGHBOUR_SHARE_PER_PURITY * self.purity, constants.MOST_NEIGHBOUR_SHARE)

    def smooth(self, probabilities: np.ndarray, share: float) -> np.ndarray:
        return propagate(probabilities, random_walk(self.graph), share)


def purest_view(views: list[Viewed], source: Source, n_judged: int) -> tuple[Viewed, float]:
    """The view for the target's graph, and its purity: the first, unless the second is clearly purer."""
    n_target_rows = views[0].target.shape[0]
    kept = _judged_rows(source, n_target_rows, n_judged)
    purities = []
    for viewed in views:
        scaler, _ = viewed.own_scalers(source.shares)
        rows = scaled_rows(viewed.source[kept], scaler)
        purities.append(purity(rows, source.labels[kept], n_target_rows))
    best = 1 if purities[1] > purities[0] + constants.PURITY_MARGIN else 0
    return views[best], purities[best]


def link_target(viewed: Viewed, rows: np.ndarray, shares: np.ndarray, purity: float) -> Neighbours:
    """Among the target's rows at these positions."""
    _, scaler = viewed.own_scalers(shares)
    return Neighbours.among(scaled_rows(take_rows(viewed.target, rows), scaler), purity)


def purer_neighbours(embeddings: list[np.ndarray], source: Source, to_beat: float) -> Neighbours | None:
    """Those in one of the embeddings of both domains, if it is clearly purer."""
    n_source_rows = len(source.y)
    n_target_rows = len(embeddings[0]) - n_source_rows
    kept = _judged_rows(source, n_target_rows)
    purities = [purity(points[kept], source.labels[kept], n_target_rows) for points in embeddings]
    if max(purities) <= to_beat + constants.EMBEDDED_PURITY_MARGIN:
        return None
    return Neighbours.among(embeddings[np.argmax(purities)][n_source_rows:], max(purities))


def _judged_rows(source: Source, n_target_rows: int, most: int = constants.PURITY_ROWS) -> np.ndarray:
    size = min(most, constants.PURITY_GROUPS * n_target_rows)
    return sample_rows(source.held_out.distinct, size)


def purity(source: Array, labels: np.ndarray, n_target_rows: int) -> float:
    """How often neighbours share a class, from 0 (chance) to 1, among as many rows as the target has."""
    starts, ends = neighbour_links(source, constants.N_NEIGHBOURS, n_target_rows).tocoo().coords
    chance = np.sum(shares_of(labels) ** 2)
    if not len(starts) or chance == 1:
        return 0.0
    agreement = np.mean(labels[starts] == labels[ends])
    return float(max((agreement - chance) / (1 - chance), 0))

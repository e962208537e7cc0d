"""The target's neighbour graph, and how far it can be believed."""

import numpy as np
from scipy import sparse

from ..core.blocks import sample_indices
from ..core.class_shares import shares_of
from ..core.graph import mutual_graph
from ..core.scaling import Scaled
from ..methods.settings import MOST_EXACT_ROWS
from ..methods.views import Viewed
from . import constants


def link_target(views: list[Viewed], labels: np.ndarray) -> tuple[sparse.csr_array, float]:
    """The target's graph, and its likely purity; in the first view unless the second is clearly purer."""
    scalers = [viewed.own_scalers(shares_of(labels)) for viewed in views]
    n_target_rows = views[0].target.shape[0]
    kept = sample_indices(len(labels), min(constants.PURITY_ROWS, constants.PURITY_GROUPS * n_target_rows))
    purities = [
        purity(source_scaler.scale(viewed.source[kept]).compact(), labels[kept], n_target_rows)
        for viewed, (source_scaler, _) in zip(views, scalers, strict=True)
    ]
    best = 1 if purities[1] > purities[0] + constants.PURITY_MARGIN else 0
    _, target_scaler = scalers[best]
    target = target_scaler.scale(views[best].target).compact()
    return mutual_graph(target.links(constants.N_NEIGHBOURS, MOST_EXACT_ROWS)), purities[best]


def purity(source: Scaled, labels: np.ndarray, n_target_rows: int) -> float:
    """How often neighbours share a class, from 0 (chance) to 1, among as many rows as the target has."""
    starts, ends = source.links(constants.N_NEIGHBOURS, n_target_rows).tocoo().coords
    chance = np.sum(shares_of(labels) ** 2)
    if not len(starts) or chance == 1:
        return 0.0
    agreement = np.mean(labels[starts] == labels[ends])
    return float(max((agreement - chance) / (1 - chance), 0))

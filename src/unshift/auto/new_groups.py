"""Groups of target rows that are so far from all others that they would drag the correction.

Each of the target's main clusters is left out in turn. It stays out if the rest then fits the source clearly
better, and leaves it far behind.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage

from ..core.backend import Array, matmul
from ..core.blocks import sample_rows
from ..core.graph import nearest_distances
from ..core.rows import squared_lengths
from . import constants
from .source import Source


class _Fit(NamedTuple):
    misfit: float  # from the kept rows to the source, and back
    distances: np.ndarray  # every row's from the source


def usual_rows(source: Source, target: Array, is_measured: np.ndarray) -> np.ndarray:
    """The mask of the rows that are in no such group."""
    columns = source.region_columns[is_measured[source.region_columns]]
    columns = sample_rows(columns, constants.GROUP_COLUMNS)
    if target.shape[0] <= constants.FEWEST_USUAL_ROWS or not len(columns):
        return np.ones(target.shape[0], bool)
    old, new = (
        source.standard_rows(sample_rows(rows, constants.GROUP_ROWS), source.scaler, columns)
        for rows in (source.rows, target)
    )
    kept = _without_far_groups(old, new)
    if kept.all():
        return np.ones(target.shape[0], bool)
    return kept[nearest_distances(source.standard_rows(target, source.scaler, columns), new, 1)[1][:, 0]]


def _without_far_groups(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    clusters, kept = _main_clusters(target), np.ones(len(target), bool)
    fewest = max(constants.LEAST_USUAL_SHARE * len(target), constants.FEWEST_USUAL_ROWS)
    while True:
        rests = [kept & ~cluster for cluster in clusters]
        rests = [rest for rest in rests if rest.sum() >= fewest and _is_dragged(target[rest], target[kept])]
        if not rests:
            return kept
        to_beat = _fit(source, target, kept).misfit / constants.GROUP_GAIN
        found = []
        for rest in rests:
            misfit, distances = _fit(source, target, rest)
            nearest = np.quantile(distances[kept & ~rest], 0.25)
            if misfit < to_beat and nearest > constants.GROUP_DISTANCE * np.median(distances[rest]):
                found.append((misfit, rest))
        if not found:
            return kept
        kept = min(found, key=lambda each: each[0])[1]


def _main_clusters(points: np.ndarray) -> list[np.ndarray]:
    """Masks of those that the last merges of Ward's clustering join."""
    merges = linkage(points, "ward")[:, :2].astype(int)
    clusters = list(np.eye(len(points), dtype=bool))
    for first, second in merges:
        clusters.append(clusters[first] | clusters[second])
    return [clusters[n] for n in merges[-constants.GROUP_MERGES :].ravel()]


def _spreads(points: np.ndarray) -> np.ndarray:
    return np.sqrt(points.var(0) + constants.LEAST_GROUP_VARIANCE)


def _is_dragged(rest: np.ndarray, whole: np.ndarray) -> bool:
    spreads = _spreads(rest)
    moves = ((whole.mean(0) - rest.mean(0)) / spreads) ** 2 + np.log(_spreads(whole) / spreads) ** 2
    return bool(moves.mean() > constants.LEAST_DRAG**2)


def _fit(source: np.ndarray, target: np.ndarray, kept: np.ndarray) -> _Fit:
    """The better of the rows as given, and as standardised by the `kept` ones."""
    fits = []
    for rows in (target, (target - target[kept].mean(0)) / _spreads(target[kept])):
        squares = squared_lengths(rows)[:, None] + squared_lengths(source) - 2 * matmul(rows, source.T)
        there, back = (np.sqrt(np.maximum(least, 0)) for least in (squares.min(1), squares[kept].min(0)))
        fits.append(_Fit(there[kept].mean() + back.mean(), there))
    return min(fits, key=lambda fit: fit.misfit)

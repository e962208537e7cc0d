"""Whether the measuring changed, from where the target lies; no label is needed.

A changed population stays where the source has rows. A changed measurement leaves that region, and a
correction brings it back.
"""

import numpy as np
from scipy.special import chdtrc, ndtr

from ..core.graph import nearest_distances
from . import constants


def ramp(value: float, span: tuple[float, float]) -> float:
    """0 up to the span's start, rising evenly to 1 at its end."""
    return float(np.interp(value, span, [0, 1]))


class Region:
    """Where the source has rows. Distances from it are in units of those among its own `points`."""

    def __init__(self, points: np.ndarray, weights: np.ndarray) -> None:
        self._points = points
        self._count = max(min(constants.REGION_NEIGHBOURS, len(points) - 1), 1)
        distances, _ = nearest_distances(points, points, self._count + 1)
        self._own = distances.sum(1) / self._count  # one of them is the row's from itself
        self._weights = weights / weights.sum()
        self._unit = float(self._weights @ self._own) + constants.LEAST_DISTANCE

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return nearest_distances(rows, self._points, self._count)[0].mean(1)

    def distance(self, rows: np.ndarray) -> float:
        """About 1 for rows like the source's."""
        return (float(self._distances(rows).mean()) + constants.LEAST_DISTANCE) / self._unit

    def is_beyond_chance(self, distance: float, n_rows: int) -> bool:
        """Whether so many rows like the source's would seldom lie so far off."""
        error = self._own.std() / self._unit * np.sqrt(1 / n_rows + self._weights @ self._weights)
        return bool(ndtr((1 - distance) / max(error, 1e-9)) < constants.SIGNIFICANCE)


def is_gap_beyond_chance(gap: float, chance: float, freedom: float) -> bool:
    """Whether a squared gap between two means is surely above the size that sampling gives it on average.

    `freedom` is the number of independent directions in which the rows vary.
    """
    return bool(chdtrc(freedom, freedom * gap / max(chance, 1e-300)) < constants.SIGNIFICANCE)


def brought_back(before: float, after: float) -> float:
    """Above 1 where a correction brings the target nearer. Whatever distance it leaves counts twice."""
    return before / max(after, 1) ** 2

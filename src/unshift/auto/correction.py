"""The part of a shift in amounts' features that is the instrument's doing, and taking it off."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, dense, double
from ..core.rows import moments, pool_moments, scale_columns
from ..core.scaling import spreads
from ..core.subspaces import Subspace, principal_components
from ..steps import ClippedLinear, Step
from . import constants


def drift(gap: np.ndarray, variances: np.ndarray, reach: float) -> np.ndarray:
    """The least that must be taken off `gap` to bring its Mahalanobis length down to `reach`.

    Both arrays are along principal directions. Sampling other rows moves a mean where the source varies
    most, and that is signal. What is left, mostly where the source hardly varies, is the instrument's doing.
    """
    for damping in constants.DAMPINGS:
        if np.sum(gap**2 * variances / (variances + damping) ** 2) <= reach**2:
            break
    return gap * damping / (variances + damping)


def widened_range(values: Array, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's range with a margin on both sides, which does not cross zero."""
    low = double(np.ravel(dense(values.min(0))))
    high = double(np.ravel(dense(values.max(0))))
    room = margin * (high - low)
    return np.maximum(low - room, np.where(low < 0, -np.inf, 0)), high + room


class Correction(NamedTuple):
    """Takes the drift off target rows, and keeps all rows near the source's range."""

    offset: np.ndarray  # the drift of each column
    size: float  # its root mean square, in standard deviations
    low: np.ndarray
    high: np.ndarray
    subspace: Subspace  # the principal components of the standardised source

    @classmethod
    def of(cls, source: Array, target: Array) -> "Correction":
        source = double(source)
        old, new = moments(source), moments(target)
        spread = spreads(pool_moments(old, new))
        count = min(constants.REGRESSION_COMPONENTS, old.n_rows // 2)
        _, directions, variances = principal_components(scale_columns(source, 1 / spread), count)
        # Twice the squared length that the gap between two samples of one population is expected to have.
        chance = 2 * len(variances) * (1 / old.n_rows + 1 / new.n_rows)
        gap = (new.mean - old.mean) / spread @ directions
        moved = drift(gap, variances, reach=(constants.REACH**2 + chance) ** 0.5)
        low, high = widened_range(source, constants.COLUMN_MARGIN)
        return cls(
            offset=directions @ moved * spread,
            size=float(np.linalg.norm(moved) / len(spread) ** 0.5),
            low=low,
            high=high,
            subspace=Subspace(old.mean, directions / spread[:, None], variances),
        )

    def projection(self, mean: np.ndarray, weights: np.ndarray, source: bool) -> Step:
        """(the corrected rows − mean) @ weights."""
        offset = 0 if source else self.offset
        return ClippedLinear(weights, mean + offset, self.low + offset, self.high + offset)

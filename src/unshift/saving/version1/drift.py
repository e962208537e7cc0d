"""The drift check of a format 1 model, whose file holds means and variances but no values to rank."""

from dataclasses import dataclass

import numpy as np

from ...core.backend import Array, double
from ...core.rows import Moments, moments, pool_moments

# A shift must be beyond chance, in standard errors, and large enough to matter, in standard deviations.
_CHANCE, _OVERALL_SHIFT, _COLUMN_SHIFT, _SPREAD_RATIO = 6.0, 0.25, 1.0, 2.0


@dataclass(frozen=True, eq=False, repr=False)
class ColumnMoments:
    """Stands in for `ColumnValues`: the target's moments, and its columns' mean squared correlation."""

    n_rows: int
    mean: np.ndarray
    variance: np.ndarray
    correlation: float

    sample_size = 2000

    def moved_columns(self, rows: Array) -> np.ndarray | None:
        old, new = Moments(self.n_rows, self.mean, self.variance), moments(rows, double)
        both = pool_moments(old, new)
        varying = both.variance > 1e-24 * both.mean**2
        if not varying.any():
            return None
        gap, scale = (new.mean - old.mean)[varying] ** 2, both.variance[varying]
        # Between two random parts of one sample, gap / scale averages `noise`, and its mean over the
        # columns strays from that by less the less the columns are correlated.
        noise, breadth = 1 / old.n_rows + 1 / new.n_rows, np.sqrt(max(self.correlation, 1 / varying.sum()))
        excess = np.mean(gap / scale) - noise
        has_moved = excess > noise * (0.25 + _CHANCE * np.sqrt(2) * breadth) + _OVERALL_SHIFT**2 * breadth

        own_scale = np.maximum((old.variance + new.variance)[varying] / 2, 1e-12 * scale)
        shifts = np.sqrt(gap / own_scale)
        has_jumped = shifts.max() > _COLUMN_SHIFT + _CHANCE * np.sqrt(noise)
        smaller, larger = sorted(np.sqrt(np.mean(part.variance[varying] / scale)) for part in (old, new))
        has_stretched = larger > smaller * (_SPREAD_RATIO + _CHANCE * np.sqrt(noise))
        return (
            np.flatnonzero(varying)[np.argsort(-shifts)] if has_moved or has_jumped or has_stretched else None
        )

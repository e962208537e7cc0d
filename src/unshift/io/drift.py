"""Whether new rows still resemble the target that a model was fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..core.blocks import sample_rows
from ..core.rows import Moments, moments, pool_moments

_FEWEST_ROWS = 10
_ROWS_FOR_CORRELATION = 200
# A shift must be beyond chance, in standard errors, and large enough to matter, in standard deviations.
_CHANCE, _OVERALL_SHIFT, _COLUMN_SHIFT, _SPREAD_RATIO = 6.0, 0.25, 1.0, 2.0


def moments_of(X: Any) -> Moments:
    """The moments of rows of any numeric type."""
    return moments(X, lambda block: block.astype(float, copy=False))


@dataclass
class Reference:
    """What is kept of the fitted target: its moments, and its columns' mean squared correlation."""

    moments: Moments
    correlation: float

    @classmethod
    def of(cls, X: Any) -> "Reference":
        moments = moments_of(X)
        rows, varying = sample_rows(X, _ROWS_FOR_CORRELATION), moments.variance > 0
        if rows.shape[0] < 3 or not varying.any():
            return cls(moments, 1.0)
        # Products of standardised rows, expanded so that sparse rows are never centred.
        weights = np.divide(1, moments.variance * varying.sum(), where=varying, out=np.zeros(len(varying)))
        offset = moments.mean if sparse.issparse(rows) else np.zeros(len(varying))
        rows = sparse.csr_array(rows if sparse.issparse(rows) else rows - moments.mean)
        overlap = rows @ (weights * offset)
        products = (
            (rows.multiply(weights) @ rows.T).toarray() - overlap - overlap[:, None] + weights @ offset**2
        )
        return cls(moments, float(min(1, np.mean(products[np.triu_indices(len(products), 1)] ** 2))))

    def can_judge(self, new: Moments) -> bool:
        return min(self.moments.n_rows, new.n_rows) >= _FEWEST_ROWS

    def moved_columns(self, new: Moments) -> np.ndarray | None:
        """The columns in order of how far they moved, if the new rows have drifted; otherwise None."""
        old, both = self.moments, pool_moments(self.moments, new)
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

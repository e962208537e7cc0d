"""A gap between the domains so large that, beside it, the rows' own spread would be lost in rounding."""

import numpy as np
from scipy import sparse

from .backend import Array, like, matmul
from .rows import moments

# The gap's length, in units of the rows' root mean square distance from their own domain's mean.
_FAR = 4


def far_gap(rows: Array, n_source: int) -> np.ndarray | None:
    """The unit vector between the means of the first `n_source` rows and the rest, if they are far apart.

    None otherwise, and for rows that could not do without it: sparse ones, and a single column.
    """
    if sparse.issparse(rows) or n_source == rows.shape[0] or rows.shape[1] == 1:
        return None
    source, target = moments(rows[:n_source]), moments(rows[n_source:])
    gap, spread = source.mean - target.mean, max(source.variance.sum(), target.variance.sum()) ** 0.5
    length = np.sum(gap**2) ** 0.5
    return gap / length if length > _FAR * spread > 0 else None


def across(rows: Array, axis: np.ndarray | None) -> Array:
    """Dense rows without their part along a unit `axis`; the rows themselves if there is none."""
    if axis is None:
        return rows
    axis = like(axis, rows)
    return rows - matmul(rows, axis)[:, None] * axis

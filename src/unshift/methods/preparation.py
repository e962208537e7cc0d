"""The scalings that turn raw features into what the named methods expect."""

from typing import Any

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, like, namespace, stack
from ..core.blocks import sample_rows
from ..core.rows import Moments, moments, pool_moments, project, scale_rows, signed_root, spreads, unit_rows
from ..core.subspaces import principal_components
from .base import Transformer
from .inputs import Domains
from .settings import check_choice

PREPARATIONS = {
    "auto": "signed square roots, then a damped z-score per domain, then unit rows",
    "standard": "a z-score per domain",
    "histogram": "rows summed to one, then a z-score per domain",
    "unit": "rows of unit length",
    "none": "features as given",
}
_SCORED = ("auto", "standard", "histogram")
# The source's moments count as this many rows of the target's, which matters only to a tiny target.
_PRIOR_ROWS = 5
_SPARSE_COMPONENTS, _SPARSE_ROWS = 256, 10_000


def shrunk_towards(target: Moments, source: Moments) -> Moments:
    """The target's moments, leaning on the source's as far as the target is short of rows."""
    # A column that has plainly moved leans less, or a fixed share of a huge offset would stay in it.
    plausible, gap = 9 * (source.variance + target.variance), (target.mean - source.mean) ** 2
    trust = np.divide(plausible, gap, out=np.ones_like(gap), where=gap > plausible)
    prior_rows: Any = _PRIOR_ROWS * trust
    return pool_moments(target, source._replace(n_rows=prior_rows))._replace(n_rows=target.n_rows)


class Preparation(Transformer):
    """Scales each domain by its own statistics. Put it first: `AdaptedClassifier(Preparation(), MEDA())`.

    Centring a domain on itself assumes that both have about the same mix of classes. Sparse rows cannot be
    centred and stay sparse, so their z-scores come out on the 256 leading principal directions.

    Parameters
    ----------
    how : {"auto", "standard", "histogram", "unit", "none"}, default "auto"
        See `PREPARATIONS`.

    Attributes
    ----------
    means_, spreads_ : (2, n_features) arrays
        The target's in row 0 and the source's in row 1, where there is a z-score.
    directions_ : (n_features, n_components) array or None
        The directions for sparse input.
    """

    def __init__(self, how: str = "auto") -> None:
        self.how = how

    def _fit(self, domains: Domains) -> None:
        check_choice(self, "how", PREPARATIONS)
        self.directions_: np.ndarray | None = None
        if self.how not in _SCORED:
            return
        source, target = (moments(X, self._per_row) for X in (domains.source, domains.target))
        sides = [shrunk_towards(target, source), source]
        if self.how == "auto":
            # A column that hardly varies is mostly noise, so it is not blown up to full size.
            sides = [side._replace(variance=side.variance + 0.5 * np.median(side.variance)) for side in sides]
        self.means_, self.spreads_ = np.array([s.mean for s in sides]), np.array([spreads(s) for s in sides])
        if sparse.issparse(domains.source):
            samples = [self._per_row(sample_rows(X, _SPARSE_ROWS)) for X in (domains.target, domains.source)]
            scaled = stack(
                [X @ sparse.diags_array(like(1 / s, X)) for X, s in zip(samples, self.spreads_, strict=True)]
            )
            self.directions_ = principal_components(scaled, _SPARSE_COMPONENTS).directions

    def _per_row(self, rows: Array) -> Array:
        if self.how == "histogram":
            xp, sums = namespace(rows), abs(rows).sum(1)
            return scale_rows(rows, 1 / xp.where(sums > 0, sums, 1))
        return signed_root(rows) if self.how == "auto" else unit_rows(rows) if self.how == "unit" else rows

    def _map(self, rows: Array, source: bool) -> Array:
        rows = self._per_row(rows)
        if self.how not in _SCORED:
            return rows
        mean, spread = self.means_[int(source)], self.spreads_[int(source)]
        if self.directions_ is None:
            rows = (dense(rows) - like(mean, rows)) * like(1 / spread, rows)
        else:
            rows = project(rows, mean, self.directions_ / spread[:, None])
        if self.how != "auto":
            return rows
        # The constant keeps a row's distance from the mean, which is much of what a few columns can tell.
        return unit_rows(stack([rows, namespace(rows).ones_like(rows[:, :1])], axis=1))

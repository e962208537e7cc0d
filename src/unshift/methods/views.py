"""Two views of raw features, and the scalers for each domain within a view."""

from copy import copy
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, matmul, single
from ..core.rows import Moments, column_shares, moments, pool_moments
from ..core.scaled import Stacked
from ..core.scaling import Scaler, shrunk_towards
from ..core.subspaces import truncated_svd
from ..steps import Columns, SignedRoot, Step, UnitLength, chain

# Of wider sparse input, only this many columns are read: those that are most often filled.
_MOST_COLUMNS = 20_000
# A column has one sign if less than this share of its entries has the other.
_STRAY_SIGNS = 0.05
# A column that hardly varies in one domain is noise there. To keep it from being blown up to full size, this
# share is added to its variance: of the domain's mean variance for proportions, or else of its own two.
_SHARED_FLOOR, _OWN_FLOOR = 0.5, 0.05
# One view sees the broad clusters, and the other finer detail. Many classes get one each, up to the most.
_COMPONENTS, _MOST_COMPONENTS = {"proportions": 25, "columns": 60}, 256


class View(NamedTuple):
    """What is done to a row before any statistic is taken.

    The "proportions" view keeps the columns' relative sizes and drops the row's length, which suits counts,
    pixels and embeddings. The "columns" view gives every column its own unit, which suits tables.
    """

    name: str
    read: Step


def choose_views(source: Array, target: Array) -> list[View]:
    """Both views. A square root tames amounts, but would tear apart a column that straddles zero."""
    sides = [source] if target is source else [source, target]
    positive = [column_shares(X, lambda entries: entries > 0) for X in sides]
    negative = [column_shares(X, lambda entries: entries < 0) for X in sides]
    has_one_sign = np.minimum(np.max(positive, axis=0), np.max(negative, axis=0)) < _STRAY_SIGNS
    columns = None
    if sparse.issparse(source) and source.shape[1] > _MOST_COLUMNS:
        filled = sum(positive) + sum(negative)
        columns = Columns(np.sort(np.argsort(-filled, kind="stable")[:_MOST_COLUMNS]))
        has_one_sign = has_one_sign[columns.positions]
    root_of_all = SignedRoot() if has_one_sign.mean() > 0.5 else None
    return [
        View("proportions", chain(columns, root_of_all, UnitLength())),
        View("columns", chain(columns, SignedRoot(has_one_sign))),
    ]


class Viewed:
    """Both domains in one view, with the moments that scalers are made from. The target may come later."""

    def __init__(self, view: View, source: Array, labels: np.ndarray, target: Array | None = None) -> None:
        self.view = view
        self.source = view.read(source)
        self._of_classes = [moments(self.source[labels == code]) for code in range(labels.max() + 1)]
        self.target = self.source if target is None else view.read(target)
        self._of_target = reduce(pool_moments, self._of_classes) if target is None else moments(self.target)

    def with_target(self, target: Array) -> "Viewed":
        viewed = copy(self)
        viewed.target = self.view.read(target)
        viewed._of_target = moments(viewed.target)
        return viewed

    def pooled_scaler(self) -> Scaler:
        """One scaler for both domains, which moves neither towards the other."""
        _, mean, variance = reduce(pool_moments, self._of_classes, self._of_target)
        if self.view.name == "proportions":
            variance = np.full_like(variance, variance.mean())
        return Scaler.of(mean, variance)

    def own_scalers(self, shares: np.ndarray) -> tuple[Scaler, Scaler]:
        """A scaler for the source, as it would be with these class shares, and one for the target."""
        weighted = [Moments(share, *of[1:]) for share, of in zip(shares, self._of_classes, strict=True)]
        source = reduce(pool_moments, weighted)
        target = shrunk_towards(self._of_target, source)
        if self.view.name == "proportions":
            source_floor = _SHARED_FLOOR * source.variance.mean()
            target_floor = _SHARED_FLOOR * target.variance.mean()
        else:
            source_floor = target_floor = _OWN_FLOOR * (source.variance + target.variance)
        return (
            Scaler.of(source.mean, source.variance + source_floor),
            Scaler.of(target.mean, target.variance + target_floor),
        )


def principal_directions(parts: list[Array], view: View, n_classes: int) -> np.ndarray:
    """Those of all the parts' rows together. Any beyond their rank are zero."""
    rows = Stacked(parts)
    mean = matmul(rows.T, np.full((rows.shape[0], 1), 1 / rows.shape[0], rows.dtype))[:, 0]
    count = max(_COMPONENTS[view.name], min(n_classes, _MOST_COMPONENTS))
    variances, directions = truncated_svd(rows, mean, count)
    is_above_rounding = variances > max(1e-6 * variances[0], 1e-12)
    return single(directions * is_above_rounding)

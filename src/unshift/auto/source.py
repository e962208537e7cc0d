"""The source as the members learn from it: sampled, with wild cells tamed, and on one scale."""

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, double, to_numpy
from ..core.blocks import sample_indices, take_rows
from ..core.rows import column_ranges, filled_shares, moments, scale_columns
from ..core.scaling import Scaler
from ..core.subspaces import coordinates, principal_components
from ..methods.domains import Domains
from ..steps import ClippedLinear, Columns, Step, chain
from . import constants
from .bulk import Bulk
from .held_out import hold_out


class Source:
    """At most `size` rows. `domains.y` holds class codes if it is a vector, and otherwise amounts.

    Attributes
    ----------
    kept : the positions of these among all rows
    whole_rows, rows : all columns, and those that `columns` keeps
    y, labels : what is learnt, and the class codes, which are all 0 for amounts
    truth : what a perfect member would give: one-hot classes, or the amounts
    weights : the rows' weights, which average 1 and make up for the sampling of classes
    is_narrow : whether few columns hold more than two values
    is_spanned : whether the principal components hold all that varies
    scaler : to standard units
    subspace, points : the principal components in those units, and the rows along them
    freedom : about how many independent directions they vary in
    held_out : the rows that members are judged on
    """

    def __init__(self, domains: Domains, size: int) -> None:
        self.has_classes = domains.y.ndim == 1
        labels = domains.y if self.has_classes else np.zeros(len(domains.y), int)
        self.kept = kept = sample_indices(len(labels), size, labels if self.has_classes else None)
        self.y = domains.y[kept]
        self.labels = labels[kept]
        self.truth = np.eye(labels.max() + 1, dtype=np.float32)[self.y] if self.has_classes else self.y
        weights = np.ones(len(labels)) if domains.weights is None else domains.weights
        self.shares = np.bincount(labels, weights) / weights.sum()
        of_class = len(kept) * self.shares / np.bincount(self.labels, weights[kept])
        self.weights = weights[kept] * of_class[self.labels]

        rows = to_numpy(take_rows(domains.source, kept))
        self.positions = _useful_columns(rows)
        self.columns = chain() if len(self.positions) == rows.shape[1] else Columns(self.positions)
        self.bulk = Bulk.of(rows)
        self.whole_rows = self.bulk.tame(rows)
        self.rows = self.columns(self.whole_rows)
        self._standardise()
        self.held_out = hold_out(self.points, self.labels, self.truth, self.weights)

    def _standardise(self) -> None:
        self.range = column_ranges(self.rows)
        self.moments = moments(self.rows)
        low, high = self.range
        is_category = self.is_two_valued(self.rows)
        self.is_narrow = bool(np.sum(~is_category) <= constants.WIDE_COLUMNS[0])
        # A yes-or-no column keeps a width of 1, or its rare answer would be blown up.
        variance = np.where(is_category, (high - low) ** 2, self.moments.variance)
        self.scaler = Scaler.of(self.moments.mean, variance)
        scaled = scale_columns(double(self.rows), self.scaler.factors)
        count, limit = constants.CLASS_COMPONENTS if self.has_classes else constants.AMOUNT_COMPONENTS
        narrow_side = scaled.shape[1] if self.has_classes else min(scaled.shape)
        self.is_spanned = narrow_side <= limit
        self.subspace = principal_components(scaled, limit if self.is_spanned else count, exact_size=limit)
        if not len(self.subspace.variances):  # every column is constant
            self.subspace = self.subspace._replace(
                directions=np.zeros((scaled.shape[1], 1)), variances=np.ones(1)
            )
        total = max(self.moments.variance @ self.scaler.factors**2, self.subspace.variances.sum())
        self.freedom = float(total**2 / np.sum(self.subspace.variances**2))
        self.points = coordinates(scaled, self.subspace)

    def is_two_valued(self, rows: Array) -> np.ndarray:
        """Which columns of these rows hold only the source's least and greatest value."""
        _, mean, variance = self.moments if rows is self.rows else moments(rows)
        low, high = self.range
        # No other column within that range has so much variance (Bhatia and Davis 2000).
        return np.abs((mean - low) * (high - mean) - variance) <= 1e-9 * (high - low) ** 2

    def standard_rows(self, rows: Array, scaler: Scaler, columns: np.ndarray) -> np.ndarray:
        """Some columns of `rows` in standard units."""
        part = Scaler(scaler.mean[columns], scaler.factors[columns])
        return part.standardise(double(dense(rows[:, columns])))

    def projection(self, weights: np.ndarray, scaler: Scaler) -> Step:
        """`weights` times whole rows, once standardised by `scaler` and kept near the source's range."""
        stretch = scaler.factors / np.where(self.scaler.factors > 0, self.scaler.factors, np.inf)
        low, high = (
            scaler.mean + (bound - self.scaler.mean) / np.where(stretch > 0, stretch, 1)
            for bound in widened_range(*self.range, constants.COLUMN_MARGIN)
        )
        return chain(self.columns, ClippedLinear(scaler.factors[:, None] * weights, scaler.mean, low, high))


def widened_range(low: np.ndarray, high: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    room = margin * (high - low)
    return low - room, high + room


def most_filled(rows: Array, count: int) -> np.ndarray:
    """The `count` columns that are least often zero, in order. Ties are broken at random."""
    shares = filled_shares(rows)
    return np.sort(np.lexsort((np.random.default_rng(0).random(len(shares)), -shares))[:count])


def _useful_columns(rows: Array) -> np.ndarray:
    """Those that vary, since a constant one teaches nothing and may hold anything in the target."""
    low, high = column_ranges(rows)
    varying = np.flatnonzero(high > low)
    if sparse.issparse(rows) and len(varying) > constants.MOST_SPARSE_COLUMNS:
        return varying[most_filled(rows[:, varying], constants.MOST_SPARSE_COLUMNS)]
    return varying if len(varying) else np.arange(1)

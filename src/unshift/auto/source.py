"""The source as the members learn from it: sampled, with wild cells tamed, and on one scale."""

from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, double, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.rows import Moments, column_ranges, filled_shares, moments, scale_columns
from ..core.scaling import Scaler
from ..core.subspaces import coordinates, principal_components
from ..methods.domains import Domains
from ..steps import ClippedLinear, Columns, Scale, Shift, Step, chain
from . import constants
from .bulk import Bulk
from .evidence import Region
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
    is_costly : whether there are so many entries that shortcuts are worth taking
    is_narrow : whether few columns hold more than two values
    is_spanned : whether the principal components hold all that varies
    scaler : to standard units
    subspace, points : the principal components in those units, and the rows along them
    freedom : about how many independent directions they vary in
    held_out : the rows that members are judged on
    """

    def __init__(self, domains: Domains, size: int) -> None:
        self.has_classes = domains.y.ndim == 1
        self.kept, self.weights = draw(domains, size)
        self.y = domains.y[self.kept]
        self.labels = self.y if self.has_classes else np.zeros(len(self.y), int)
        self.truth = np.eye(self.labels.max() + 1, dtype=np.float32)[self.y] if self.has_classes else self.y
        self.shares = np.bincount(self.labels, self.weights) / self.weights.sum()

        rows = to_numpy(take_rows(domains.source, self.kept))
        ends = column_ranges(rows)
        self.positions = _useful_columns(rows, *ends)
        self.columns = chain() if len(self.positions) == rows.shape[1] else Columns(self.positions)
        self.bulk = Bulk.of(rows)
        self.whole_rows = self.bulk.tame(rows)
        self.rows = self.columns(self.whole_rows)
        if self.whole_rows is not rows:
            ends = column_ranges(self.whole_rows)
        self.range = ends[0][self.positions], ends[1][self.positions]
        self.is_costly = len(domains.y) * self.rows.shape[1] >= constants.COSTLY_ENTRIES
        self._standardise()
        self.held_out = hold_out(self.points, self.labels, self.truth, self.weights)

    def _standardise(self) -> None:
        self.moments = moments(self.rows)
        low, high = self.range
        is_category = self._is_two_valued = holds_only(self.range, self.moments)
        self.is_narrow = bool(np.sum(~is_category) <= constants.WIDE_COLUMNS[0])
        # A yes-or-no column keeps a width of 1, or its rare answer would be blown up.
        variance = np.where(is_category, (high - low) ** 2, self.moments.variance)
        self.scaler = Scaler.of(self.moments.mean, variance)
        count, limit = constants.CLASS_COMPONENTS if self.has_classes else constants.AMOUNT_COMPONENTS
        narrow_side = self.rows.shape[1] if self.has_classes else min(self.rows.shape)
        self.is_spanned = narrow_side <= limit
        # Only the faintest components need float64.
        scaled = scale_columns(double(self.rows) if self.is_spanned else self.rows, self.scaler.factors)
        self.subspace = principal_components(scaled, limit if self.is_spanned else count, exact_size=limit)
        if not len(self.subspace.variances):  # every column is constant
            self.subspace = self.subspace._replace(
                directions=np.zeros((scaled.shape[1], 1)), variances=np.ones(1)
            )
        total = max(self.moments.variance @ self.scaler.factors**2, self.subspace.variances.sum())
        self.freedom = float(total**2 / np.sum(self.subspace.variances**2))
        self.points = double(coordinates(scaled, self.subspace))

    def part(self, size: int) -> "Source":
        """A sample of the rows, in the same columns and units."""
        kept = sample_indices(len(self.y), size, self.labels)
        if len(kept) == len(self.y):
            return self
        part = copy(self)
        for name in ("kept", "y", "labels", "truth", "weights", "whole_rows", "rows", "points"):
            setattr(part, name, getattr(self, name)[kept])
        part.held_out = hold_out(part.points, part.labels, part.truth, part.weights)
        return part

    @cached_property
    def region_columns(self) -> np.ndarray:
        """Those that distances are taken on."""
        return most_filled(self.rows[self._region_rows()], constants.REGION_COLUMNS)

    @cached_property
    def region(self) -> Region:
        """In standard units of `region_columns`."""
        rows = self._region_rows()
        return Region(
            self.standard_rows(self.rows[rows], self.scaler, self.region_columns), self.weights[rows]
        )

    def _region_rows(self) -> np.ndarray:
        return sample_rows(self.held_out.distinct, constants.REGION_ROWS)

    def stays_two_valued(self, rows: Array) -> np.ndarray:
        """Which columns hold only the source's least and greatest value, there and in these rows."""
        found = self._is_two_valued.copy()
        if found.any():
            low, high = self.range
            found[found] = holds_only((low[found], high[found]), moments(rows[:, found]))
        return found

    def standard_rows(self, rows: Array, scaler: Scaler, columns: np.ndarray) -> np.ndarray:
        """Some columns of `rows` in standard units."""
        part = Scaler(scaler.mean[columns], scaler.factors[columns])
        return part.standardise(double(dense(rows[:, columns])))

    def in_own_units(self, old: Scaler, new: Scaler, share: float = 1) -> Step:
        """Takes whole rows this `share` of the way from the `new` scaler's units to the `old` one's."""
        stretch, offset = np.ones(self.whole_rows.shape[1]), np.zeros(self.whole_rows.shape[1])
        stretch[self.positions] = new.factors / np.where(old.factors > 0, old.factors, np.inf)
        offset[self.positions] = old.mean - new.mean * stretch[self.positions]
        return chain(Scale(1 + share * (stretch - 1)), Shift(share * offset))

    def projection(self, weights: np.ndarray, scaler: Scaler) -> Step:
        """`weights` times whole rows, once standardised by `scaler` and kept near the source's range."""
        stretch = scaler.factors / np.where(self.scaler.factors > 0, self.scaler.factors, np.inf)
        low, high = (
            scaler.mean + (bound - self.scaler.mean) / np.where(stretch > 0, stretch, 1)
            for bound in widened_range(*self.range, constants.COLUMN_MARGIN)
        )
        return chain(self.columns, ClippedLinear(scaler.factors[:, None] * weights, scaler.mean, low, high))


def holds_only(ends: tuple[np.ndarray, np.ndarray], of: Moments) -> np.ndarray:
    """Which columns have no values but their two `ends`."""
    low, high = ends
    # No other column within that range has so much variance (Bhatia and Davis 2000).
    return np.abs((of.mean - low) * (high - of.mean) - of.variance) <= 1e-9 * (high - low) ** 2


def draw(domains: Domains, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of a sample that keeps rare classes, and weights that make up for that and average 1."""
    has_classes = domains.y.ndim == 1
    labels = domains.y if has_classes else np.zeros(len(domains.y), int)
    kept = sample_indices(len(labels), size, labels if has_classes else None)
    weights = np.ones(len(labels)) if domains.weights is None else domains.weights
    shares = np.bincount(labels, weights) / weights.sum()
    of_class = len(kept) * shares / np.bincount(labels[kept], weights[kept])
    return kept, weights[kept] * of_class[labels[kept]]


def widened_range(low: np.ndarray, high: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    room = margin * (high - low)
    return low - room, high + room


def most_filled(rows: Array, count: int) -> np.ndarray:
    """The `count` columns that are least often zero, in order. Ties are broken at random."""
    shares = filled_shares(rows)
    return np.sort(np.lexsort((np.random.default_rng(0).random(len(shares)), -shares))[:count])


def _useful_columns(rows: Array, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Those that vary, since a constant one teaches nothing and may hold anything in the target."""
    varying = np.flatnonzero(high > low)
    if sparse.issparse(rows) and len(varying) > constants.MOST_SPARSE_COLUMNS:
        return varying[most_filled(rows[:, varying], constants.MOST_SPARSE_COLUMNS)]
    return varying if len(varying) else np.arange(1)

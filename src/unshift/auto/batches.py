"""Which batches were measured alike, so that a tiny one can borrow the fit of another."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import sample_rows, take_rows
from ..core.rows import Moments, moments, pool_moments
from ..core.subspaces import orthonormal
from ..methods.domains import Domains
from ..methods.record import rows_by_batch
from . import constants
from .bulk import Bulk
from .evidence import is_gap_beyond_chance
from .source import Source


class Likeness:
    """Compares batches by their means, but for the directions in which other labels would move them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        kept = sample_rows(np.arange(len(source.y)), constants.REGION_ROWS)
        points = source.standard_rows(source.rows[kept], source.scaler, source.region_columns)
        self._ignored = np.zeros((points.shape[1], 0))
        if 2 * (source.truth.shape[1] - source.has_classes) <= points.shape[1]:
            truth = source.truth[kept]
            self._ignored = orthonormal(points.T @ (truth - truth.mean(0, dtype=float)))
        self.of_source = self.of(source.whole_rows[kept])
        rest = self._rest(points - points.mean(0))
        covariance = rest.T @ rest
        self._freedom = max(np.trace(covariance) ** 2 / max(np.sum(covariance**2), 1e-300), 1)

    def _rest(self, points: np.ndarray) -> np.ndarray:
        return points - points @ self._ignored @ self._ignored.T

    def of(self, whole_rows: Array) -> Moments:
        source, rows = self._source, self._source.columns(whole_rows)
        points = source.standard_rows(rows, source.scaler, source.region_columns)
        return moments(self._rest(Bulk.of(points).tame(points)))

    def likest(self, batch: Moments, others: list[Moments]) -> int | None:
        """The place of the nearest of the `others`, unless even that differs beyond chance."""
        gaps = [np.sum((batch.mean - other.mean) ** 2) for other in others]
        other = others[best := int(np.argmin(gaps))]
        variance = max(each.variance.sum() for each in (batch, other, self.of_source))
        chance = constants.TINY_BATCH_SLACK * variance * (1 / batch.n_rows + 1 / other.n_rows)
        return None if is_gap_beyond_chance(gaps[best], chance, self._freedom) else best


class Group(NamedTuple):
    """Target batches that share one fit."""

    numbers: list[float]  # none if the target was given without any
    positions: np.ndarray | None  # in the whole target; None for all of it

    def rows_of(self, target: Array) -> Array:
        return target if self.positions is None else target[self.positions]


def check_batch_count(domains: Domains) -> None:
    count = 0 if domains.target_batches is None else len(np.unique(domains.target_batches))
    if count > constants.MOST_BATCHES:
        raise ValueError(
            f"The target has {count:,} batches, but at most {constants.MOST_BATCHES:,} can be kept apart. "
            "Give the rows that were measured together one batch."
        )


def group_batches(domains: Domains, source: Source) -> list[Group]:
    """Each batch by itself, but a tiny one with the likest other batch. The first batch leads."""
    rows = {} if domains.target_batches is None else rows_by_batch(domains.target_batches)
    groups = [[number] for number in rows]
    if len(rows) > 1 and min(map(len, rows.values())) < constants.TINY_BATCH_ROWS:
        groups = _with_tiny_ones_joined(domains.target, rows, Likeness(source))
    if len(groups) < 2:
        return [Group(list(rows), None)]
    groups = sorted((sorted(group, reverse=True) for group in groups), reverse=True)
    return [Group(group, np.sort(np.concatenate([rows[number] for number in group]))) for group in groups]


def _with_tiny_ones_joined(
    target: Array, rows: dict[float, np.ndarray], likeness: Likeness
) -> list[list[float]]:
    # The first group is for tiny batches that are like the source, which must not borrow a correction.
    groups: list[list[float]] = [[]]
    means = [likeness.of_source]
    for number in sorted(rows, key=lambda number: -len(rows[number])):
        own = likeness.of(to_numpy(take_rows(target, sample_rows(rows[number], constants.REGION_ROWS))))
        place = likeness.likest(own, means) if len(rows[number]) < constants.TINY_BATCH_ROWS else None
        if place is None:
            groups.append([number])
            means.append(own)
            continue
        groups[place].append(number)
        if place:
            means[place] = pool_moments(means[place], own)
    return [group for group in groups if group]

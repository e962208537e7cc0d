"""How unlike the source each row is, as one number: above 1, it is of no class that the source has.

It is the largest of three measures. The row's cluster may lie far from the source, the row may lie alone, or
it may be far larger than any other. No prediction enters, so a sure mistake cannot hide a new class.
"""

from collections.abc import Sequence

import numpy as np

from ..core.backend import Array, double, single
from ..core.blocks import map_rows
from ..core.class_shares import padded, shares_of
from ..core.graph import chords, mutual_graph, nearest, neighbour_links, propagate, random_walk
from ..core.rows import unit_rows
from ..steps import (
    Clip,
    Flatten,
    Interpolate,
    Largest,
    NeighbourDistance,
    Scale,
    Shift,
    Step,
    chain,
)
from .space import Batch, Space

# The source's sample has this many rows for each class, within these bounds. The target's has the last.
_ROWS_A_CLASS, _SOURCE_ROWS, TARGET_ROWS = 25, (1200, 10_000), 3000
# Distances are taken to this many nearest rows.
_NEIGHBOURS = 5
# A row is linked to this many others, but to no more than this share of an average class.
_LINKS, _LINKED_SHARE = 10, 1 / 3
# The neighbours' share in a row's place, which takes off the noise that sets all wide rows far apart.
_DENOISING_SHARE = 0.8
# Their share in its distance, and the rounds that carry that through a cluster.
_SMOOTHING_SHARE, _SMOOTHING_ROUNDS = 0.9, 15
# Each source row vouches for about this many target rows, scaled by the target's size within these bounds.
_VOUCHED, _VOUCHED_BOUNDS = 10, (5, 30)
# A cluster is new beyond the usual distance, this margin, and this many times the usual distances' spread.
_MARGIN, _SPREADS = 0.18, 1.75
# That spread is from this quantile up to the median, since new rows can only swell the upper half.
_LOW_QUANTILE = 0.1
# The correction is made again from the rows within this margin and one spread, if they are under this share.
_CLOSE_MARGIN, _MOST_CLOSE_SHARE = 0.1, 0.9
# Where a whole batch may be new, a cluster is so if it lies outside the source, and at over this part of its
# distance from the next class. A batch effect moves a class away from all classes, not between them.
# The second part is for a batch of which this share lies nearest to one class, as a known class would.
_NEXT_CLASS, _UNANIMOUS = (0.7, 0.88), 0.9
# A corrected batch may be wholly new if one class has this share, and this many times its usual one.
_LOPSIDED_SHARE, _LOPSIDED_FACTOR = 0.5, 1.4
# A lone or large row is new beyond this quantile of the familiar rows, times the factor for its measure.
_FAMILIAR_QUANTILE, _LONE_FACTOR, _LARGE_FACTOR = 0.995, 1.1, 1.5
# Those two measures fall this steeply below their limits, so that their noise does not reorder usual rows.
_STEEPNESS = 5
# A corrected target may have longer rows throughout, so this quantile of its own counts as familiar too.
_TARGET_QUANTILE = 0.95
# Added to distances, so that rows that all have copies still give a limit.
_LEAST_DISTANCE = 0.05
# Added to a row's distances from the fitted ones. It is above float32's rounding of a cosine.
_SOFTENING = 1e-5


def source_size(n_classes: int) -> int:
    """How many source rows are enough."""
    return int(np.clip(_ROWS_A_CLASS * n_classes, *_SOURCE_ROWS))


def fit_novelty(source: Array, labels: np.ndarray, batch: Batch | None, answered: Array = None) -> Step:
    """The step for rows like the `batch`, or like the source. Rows near the `answered` ones are familiar."""
    if batch is None:
        space = Space(source, labels, [])
        return _measures(space, None, source, _apply(space.points(None), source), [], 0)
    found = _Clusters(source, labels, batch, answered)
    if (closer := found.without_far_rows()) is not None:
        found = _Clusters(source, labels, closer, answered)

    familiar, of_points = [found.source, found.known], []
    if (ratios := found.ratios(_may_be_wholly_new(batch, labels))) is not None:
        of_points = [Interpolate(found.target, ratios[:, None], _NEIGHBOURS, _SOFTENING)]
        familiar.append(found.target[ratios <= 1])
    lengths = _apply(found.space.lengths(0), batch.rows[batch.usual])
    length = 0 if batch.shares is None else float(np.quantile(lengths, _TARGET_QUANTILE))
    return _measures(found.space, 0, source, np.concatenate(familiar), of_points, length)


def _may_be_wholly_new(batch: Batch, labels: np.ndarray) -> bool:
    if batch.shares is None:
        return True
    return bool(np.any(batch.shares >= np.maximum(_LOPSIDED_SHARE, _LOPSIDED_FACTOR * shares_of(labels))))


def _measures(
    space: Space,
    place: int | None,
    source: Array,
    familiar: np.ndarray,
    of_points: Sequence[Step],
    length: float,
) -> Step:
    """The largest of those `of_points`, of lying alone, and of being longer than the source and `length`."""
    # A fitted row is one of its own neighbours, which would set too tight a limit for later rows.
    distances = NeighbourDistance(familiar, _NEIGHBOURS + 1)(familiar)
    distance = np.quantile(distances, _FAMILIAR_QUANTILE) + _LEAST_DISTANCE
    lone = chain(NeighbourDistance(familiar, _NEIGHBOURS), _beyond(_LONE_FACTOR * distance))
    length = max(length, np.quantile(_apply(space.lengths(None), source), _FAMILIAR_QUANTILE))
    large = chain(space.lengths(place), _beyond(_LARGE_FACTOR * length))
    largest = Largest([chain(space.points(place), Largest([*of_points, lone])), large])
    return chain(largest, Clip(np.zeros(1), np.full(1, np.inf)), Flatten())


def _apply(step: Step, rows: Array) -> np.ndarray:
    return single(map_rows(step, rows, step.width))


def _beyond(limit: float) -> Step:
    """Gives 1 at the limit."""
    return chain(Scale(_STEEPNESS / float(limit)), Shift(np.full(1, 1.0 - _STEEPNESS)))


class _Clusters:
    """How far each of a batch's rows lies from the source, once it is averaged with its neighbours.

    Attributes
    ----------
    space, source, target, known : the space, and in it the source, the batch and the answered rows
    """

    def __init__(self, source: Array, labels: np.ndarray, batch: Batch, answered: Array) -> None:
        self._labels, self._batch = labels, batch
        self._n_classes = labels.max() + 1
        self.space = Space(source, labels, [batch])
        self.source = _apply(self.space.points(None), source)
        self.target = _apply(self.space.points(0), batch.rows)
        self.known = self.target[:0] if answered is None else _apply(self.space.points(0), answered)
        self._are_linked = _n_links(self.target, self._n_classes) > 1
        if self._are_linked:
            self._measure()

    def _measure(self) -> None:
        self._old, _ = _denoised(self.source, self._n_classes)
        self._new, self._walk = _denoised(self.target, self._n_classes)
        cosines, nearest_rows = nearest(self._new, self._old, _NEIGHBOURS)
        self._votes = self._labels[nearest_rows]
        distances = chords(cosines).mean(1)
        self._distances = self._smoothed(distances)
        vouchers = _vouchers(self.source, self.target)
        low, self._usual = np.quantile(
            self._distances, [_LOW_QUANTILE, 0.5], weights=vouchers, method="inverted_cdf"
        )
        self._spread = self._usual - low
        if len(self.known):  # only now, or answers would tighten the limit for all other rows
            places = self._new[nearest(self.known, self.target, 1)[1][:, 0]]
            self._distances = self._smoothed(
                np.minimum(distances, chords(nearest(self._new, places, 1)[0][:, 0]))
            )

    def without_far_rows(self) -> Batch | None:
        """The batch, to be corrected by its close rows alone; None if that would change little."""
        if not self._are_linked or self._batch.shares is None:
            return None
        is_close = self._batch.usual & (self._distances < self._usual + _CLOSE_MARGIN + self._spread)
        if not 0 < is_close.mean() < _MOST_CLOSE_SHARE:
            return None
        return Batch(
            self._batch.rows, is_close, padded(shares_of(self._votes[is_close].ravel(), self._n_classes))
        )

    def ratios(self, may_be_new: bool) -> np.ndarray | None:
        """The distances over the limit; None if the rows are too few to have clusters."""
        if not self._are_linked:
            return None
        limit = self._usual + _MARGIN + _SPREADS * self._spread
        return single(
            self._distances / (np.minimum(limit, self._limits_in_source()) if may_be_new else limit)
        )

    def _limits_in_source(self) -> np.ndarray:
        """For each row, one that does not rest on the batch's having any known class."""
        old = self._old
        own = np.quantile(NeighbourDistance(old, _NEIGHBOURS + 1)(old), _FAMILIAR_QUANTILE) + _MARGIN
        if self._n_classes == 1:
            return own
        classes = [old[self._labels == code] for code in range(self._n_classes)]
        distances = np.array([chords(nearest(self._new, each, _NEIGHBOURS)[0]).mean(1) for each in classes])
        is_unanimous = bool(shares_of(self._votes.ravel()).max() >= _UNANIMOUS)
        return np.maximum(
            own, _NEXT_CLASS[is_unanimous] * self._smoothed(np.partition(distances, 1, axis=0)[1])
        )

    def _smoothed(self, values: np.ndarray) -> np.ndarray:
        return propagate(double(values), self._walk, _SMOOTHING_SHARE, _SMOOTHING_ROUNDS)


def _vouchers(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How many source rows have each target row among their nearest. Few choose a new class."""
    count = int(np.clip(_VOUCHED * len(target) / len(source), *_VOUCHED_BOUNDS))
    return np.bincount(nearest(source, target, count)[1].ravel(), minlength=len(target))


def _n_links(points: np.ndarray, n_classes: int) -> int:
    return min(_LINKS, int(_LINKED_SHARE * len(points) / n_classes))


def _denoised(points: np.ndarray, n_classes: int) -> tuple[np.ndarray, Array]:
    """The points, each drawn towards its neighbours, and the walk over their graph."""
    walk = random_walk(mutual_graph(neighbour_links(points, _n_links(points, n_classes))))
    return unit_rows(propagate(points, walk, _DENOISING_SHARE)), walk

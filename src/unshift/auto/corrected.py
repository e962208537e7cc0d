"""What a fit keeps of its rows, to make corrected features and novelty from when they are first asked for."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, double, matmul
from ..core.blocks import sample_indices
from ..core.class_shares import PRIOR_ROWS
from ..methods import novelty
from ..methods.space import Batch, Space
from ..steps import Later, Linear, PerDomain, Shift, Step, WeightedSum, chain
from . import constants
from .members import PLAIN, Correction, apply
from .source import Source
from .target import Target


class ClassMoves(NamedTuple):
    """What it takes to move each class of a batch onto the source's."""

    share: float  # of the way
    predictor: Step  # from given rows to probabilities
    probabilities: np.ndarray  # for the target's sample


class _Kept(NamedTuple):
    batch: Batch  # whole rows
    conversion: Step | None
    in_source_units: Step
    moves: ClassMoves | None


class CorrectedRows:
    """Samples of the source and of each adapted batch.

    Attributes
    ----------
    keeps_columns : whether the corrected features are the source's own columns, or else components
    """

    def __init__(self, source: Source) -> None:
        kept = sample_indices(len(source.y), novelty.source_size(len(source.shares)), source.labels)
        self._rows, self._labels = source.whole_rows[kept], source.labels[kept]
        self._columns = source.columns
        self._batches: list[_Kept] = []
        is_small = source.is_narrow and source.whole_rows.shape[1] <= constants.TREE_COLUMNS
        self.keeps_columns = is_small or not (source.has_classes or sparse.issparse(source.rows))

    def add(
        self,
        source: Source,
        target: Target,
        correction: Correction,
        share: float,
        shares: np.ndarray | None,
        moves: ClassMoves | None = None,
    ) -> int:
        """Keep a batch whose columns get this `share` of the `correction`, and return its place.

        `shares` is its mix of classes, if it is to be compared with the source as corrected.
        """
        kept = sample_indices(len(target.kept), novelty.TARGET_ROWS)
        in_units = source.in_own_units(*correction[PLAIN], share) if share else chain()
        moves = moves and moves._replace(probabilities=moves.probabilities[kept])
        batch = Batch(target.whole_rows[kept], target.is_usual[kept], shares)
        self._batches.append(_Kept(batch, target.conversion, in_units, moves))
        return len(self._batches) - 1

    def features(self, place: int | None) -> PerDomain:
        return PerDomain(self._features_of_source, Later(partial(self._features, place)))

    def novelty(self, place: int | None) -> PerDomain:
        return PerDomain(self._novelty_of_source, Later(partial(self._novelty, place)))

    @cached_property
    def _features_of_source(self) -> Step:
        return Later(partial(self._features, None))

    @cached_property
    def _novelty_of_source(self) -> Step:
        return Later(partial(self._novelty, None))

    def _batch(self, place: int) -> Batch:
        batch = self._batches[place].batch
        return batch._replace(rows=self._columns(batch.rows))

    def _novelty(self, place: int | None, answered: Array = None) -> Step:
        conversion = chain(None if place is None else self._batches[place].conversion)
        known = None if answered is None else self._columns(conversion(answered))
        return chain(conversion, self._novelty_of_whole_rows(place, known))

    def _novelty_of_whole_rows(self, place: int | None, known: Array = None) -> Step:
        batch = None if place is None else self._batch(place)
        return chain(
            self._columns, novelty.fit_novelty(self._columns(self._rows), self._labels, batch, known)
        )

    @cached_property
    def _space(self) -> Space:
        return Space(
            self._columns(self._rows), self._labels, list(map(self._batch, range(len(self._batches))))
        )

    def _as_a_whole(self, place: int | None) -> Step:
        """Corrects all of a batch's rows alike."""
        if not self.keeps_columns:
            return chain(self._columns, self._space.points(place, constants.FEATURE_VIEW_WEIGHTS))
        to_dense = Shift(np.zeros(self._rows.shape[1]))
        return chain(to_dense, None if place is None else self._batches[place].in_source_units)

    def _features(self, place: int | None) -> Step:
        step = self._as_a_whole(place)
        if place is None:
            return step
        batch, conversion, _, moves = self._batches[place]
        if moves is None or not moves.share:
            return chain(conversion, step)
        old = apply(self._as_a_whole(None), self._rows)
        centres = np.array([old[self._labels == code].mean(0) for code in range(self._labels.max() + 1)])
        is_familiar = apply(self._novelty_of_whole_rows(place), batch.rows) <= 1
        weights = moves.probabilities * (is_familiar & batch.usual)[:, None]
        counts = weights.sum(0)[:, None]
        gaps = (counts * centres - matmul(double(weights.T), apply(step, batch.rows))) / (counts + PRIOR_ROWS)
        return WeightedSum(
            [chain(conversion, step), chain(moves.predictor, Linear(gaps))], [1.0, moves.share]
        )

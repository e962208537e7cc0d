"""Several batches of labelled rows, made into one source."""

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..methods.domains import Domains, with_source_rows
from ..methods.record import rows_by_batch
from ..steps import Step
from . import constants
from .batches import Likeness
from .source import Source, draw
from .source_correction import correct_batches, corrected_rows
from .source_weights import weigh_batches


class Sources:
    """Weighs the source's batches by their agreement, and corrects them if they were measured differently.

    Attributes
    ----------
    domains : with one source, which is a sample of at most `size` rows if it had several batches
    weights : each batch's, from 0 to 1
    are_at_odds : whether they contradict each other, and nothing tells which is right
    corrections : for each batch, the step to the units that all share; empty if none is needed
    """

    def __init__(self, domains: Domains, size: int, shift: str) -> None:
        self.domains = domains
        numbers = [] if domains.source_batches is None else np.unique(domains.source_batches).tolist()
        self.weights: dict[float, float] = dict.fromkeys(numbers, 1.0)
        self.are_at_odds = False
        self.corrections: dict[float, Step] = {}
        self._as_given: dict[float, Array] = {}
        if len(numbers) < 2 or shift == "none":
            return
        sample = self._weighted(_sampled(domains, size))
        assert sample.source_batches is not None
        batches = rows_by_batch(sample.source_batches)
        if domains.adapting and shift != "population":
            self.corrections = correct_batches(
                sample.source, sample.y, batches, is_told=shift == "measurement"
            )
        if self.corrections:
            count = constants.REGION_ROWS
            self._as_given = {n: sample.source[sample_rows(batches[n], count)] for n in self.corrections}
            sample = sample._replace(source=corrected_rows(sample.source, batches, self.corrections))
        self.domains = sample

    def _weighted(self, sample: Domains) -> Domains:
        assert sample.source_batches is not None
        assert sample.weights is not None
        batches = rows_by_batch(sample.source_batches)
        target = _one_batch_of_target(sample) if sample.adapting else None
        weights, self.are_at_odds = weigh_batches(sample.source, sample.y, batches, target)
        self.weights |= weights
        of_rows = np.ones(len(sample.y))
        for number, weight in weights.items():
            of_rows[batches[number]] = weight
        if sample.y.ndim == 1:  # a class that only a distrusted batch has must not be lost
            of_rows[np.bincount(sample.y, of_rows)[sample.y] == 0] = 1
        return with_source_rows(sample._replace(weights=sample.weights * of_rows), np.flatnonzero(of_rows))

    def correction_for(self, target: Array, source: Source) -> Step | None:
        """That of the source batch that was measured like these rows, if there is one."""
        if not self.corrections:
            return None
        if not hasattr(self, "_likeness"):
            self._likeness = Likeness(source)
            self._means = [self._likeness.of(rows) for rows in self._as_given.values()]
        own = self._likeness.of(to_numpy(sample_rows(target, constants.REGION_ROWS)))
        place = self._likeness.likest(own, self._means)
        return None if place is None else list(self.corrections.values())[place]


def _sampled(domains: Domains, size: int) -> Domains:
    assert domains.source_batches is not None
    kept, weights = draw(domains, size)
    rows = to_numpy(take_rows(domains.source, kept))
    return domains._replace(
        source=rows,
        y=domains.y[kept],
        target=domains.target if domains.adapting else rows,
        weights=weights,
        source_batches=domains.source_batches[kept],
    )


def _one_batch_of_target(domains: Domains) -> Array:
    """A sample of the largest."""
    positions = np.arange(domains.target.shape[0])
    if domains.target_batches is not None:
        positions = max(rows_by_batch(domains.target_batches).values(), key=len)
    return to_numpy(
        take_rows(domains.target, positions[sample_indices(len(positions), constants.REGION_ROWS)])
    )

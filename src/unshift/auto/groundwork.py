"""What every adaptation takes from the source, so that many batches need not each pay for it."""

from functools import cached_property

from ..core.backend import to_numpy
from ..core.blocks import sample_rows
from ..methods.domains import Domains
from ..methods.views import Viewed
from . import constants
from .bulk import Bulk
from .classifiers import Classifiers
from .source import Source


class Groundwork:
    """With few batches, each gets just what it would get alone.

    Attributes
    ----------
    source, classifiers
    expects_change : whether the source's own batches showed a change in the measuring
    aligned_source, fewest_landmarks : what the aligners are fitted on
    """

    def __init__(
        self, classifiers: Classifiers, domains: Domains, n_batches: int, expects_change: bool
    ) -> None:
        self.classifiers = classifiers
        self.source = classifiers.source
        self.expects_change = expects_change
        self._target = domains.target
        self._are_many = n_batches >= constants.MANY_BATCHES
        self._source_rows, landmarks = constants.BATCH_EFFORT[not self.source.is_narrow]
        self.fewest_landmarks = landmarks if self._are_many else constants.FEWEST_LANDMARKS
        self._batch_rows = domains.target.shape[0] // n_batches

    @cached_property
    def aligned_source(self) -> Source:
        if not self._are_many:
            return self.source
        for_classes = constants.BATCH_ROWS_A_CLASS * len(self.source.shares)
        return self.source.part(max(self._source_rows, for_classes, 2 * self._batch_rows))

    def rescaled(self, views: list[Viewed]) -> Classifiers:
        """The classifiers on the scale of both domains: of the batch in these views, or of all batches."""
        # In wide rows a shared scale costs up to 3 points, so it is kept for sources that are slow to refit.
        is_shared = self._are_many and (self.source.is_narrow or self.aligned_source is not self.source)
        return self._rescaled_for_all if is_shared else self.classifiers.rescaled(views)

    @cached_property
    def _rescaled_for_all(self) -> Classifiers:
        rows = to_numpy(sample_rows(self._target, constants.REGION_ROWS))
        rows = self.source.columns(Bulk.of(rows).tame(rows))
        return self.classifiers.rescaled(
            [model.viewed.with_target(rows) for model in self.classifiers.unit_row_models]
        )

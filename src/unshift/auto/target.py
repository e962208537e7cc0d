"""The target as the members see it, and the correction of its plain columns."""

from copy import copy

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.rows import scale_columns
from ..core.scaling import Scaler
from ..steps import Scale, Step, chain
from . import constants
from .bulk import Bulk, unit_factors
from .new_groups import usual_rows
from .source import Source


class Target:
    """At most `size` rows, with wild cells tamed.

    With `may_correct`, they first get the `prior` correction, and plain changes of unit are undone.

    Attributes
    ----------
    n_rows, kept : how many there are in all, and the positions of these
    given : the rows as they came
    whole_rows, rows : all columns, and those that the source keeps
    converted : the columns whose unit changed
    conversion : the step from given rows to whole ones, if they differ
    is_measured : which columns can be misread, unlike the yes and no of a category
    is_usual : which rows are outside any far group that would drag a correction
    probes : some whole rows, which are enough to weigh evidence on
    """

    def __init__(self, rows: Array, source: Source, size: int, may_correct: bool, prior: Step | None) -> None:
        self.n_rows: int = rows.shape[0]
        self.kept = sample_indices(self.n_rows, size)
        self.given = to_numpy(take_rows(rows, self.kept))
        rows = self.given if prior is None else prior(self.given)
        bulk = Bulk.of(rows)
        factors = unit_factors(source.bulk, bulk) if may_correct else np.ones(1)
        self.converted: list[int] = np.flatnonzero(factors != 1).tolist()
        self.conversion = chain(prior, Scale(factors)) if self.converted else prior
        self._set_rows(scale_columns(bulk.tame(rows), factors if self.converted else None), source)
        self.is_measured = ~source.stays_two_valued(self.rows)
        self.is_usual = np.ones(len(self.kept), bool)
        if may_correct:
            self.is_usual = usual_rows(source, self.rows, self.is_measured)

    def _set_rows(self, whole_rows: Array, source: Source) -> None:
        self.whole_rows = whole_rows
        self.rows = source.columns(whole_rows)
        self.probes = sample_rows(whole_rows, constants.REGION_ROWS)

    def usual_part(self, source: Source) -> "Target":
        """The rows to adapt to."""
        if self.is_usual.all():
            return self
        part = copy(self)
        part._set_rows(self.whole_rows[self.is_usual], source)
        return part

    def of_measured(self, source: Scaler, target: Scaler) -> tuple[Scaler, Scaler]:
        """The same correction, but for the categories, which it leaves alone."""
        return source, Scaler(*np.where(self.is_measured, target, source))

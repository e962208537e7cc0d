"""The target as the members see it, and the correction of its plain columns."""

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.rows import scale_columns
from ..core.scaling import Scaler
from ..steps import Scale, Step
from . import constants
from .bulk import Bulk, unit_factors
from .source import Source


class Target:
    """At most `size` rows, with wild cells tamed. With `convert`, plain changes of unit are undone.

    Attributes
    ----------
    n_rows, kept : how many there are in all, and the positions of these
    given : the rows as they came
    whole_rows, rows : all columns, and those that the source keeps
    converted, conversion : the columns whose unit changed, and the step that undoes that, if any
    is_measured : which columns can be misread, unlike the yes and no of a category
    probes : some whole rows, which are enough to weigh evidence on
    """

    def __init__(self, rows: Array, source: Source, size: int, convert: bool) -> None:
        self.n_rows: int = rows.shape[0]
        self.kept = sample_indices(self.n_rows, size)
        self.given = to_numpy(take_rows(rows, self.kept))
        bulk = Bulk.of(self.given)
        factors = unit_factors(source.bulk, bulk) if convert else np.ones(1)
        self.converted: list[int] = np.flatnonzero(factors != 1).tolist()
        self.conversion: Step | None = Scale(factors) if self.converted else None
        self.whole_rows = scale_columns(bulk.tame(self.given), factors if self.converted else None)
        self.rows = source.columns(self.whole_rows)
        self.is_measured = ~(source.is_two_valued(source.rows) & source.is_two_valued(self.rows))
        self.probes = sample_rows(self.whole_rows, constants.REGION_ROWS)

    def of_measured(self, source: Scaler, target: Scaler) -> tuple[Scaler, Scaler]:
        """The same correction, but for the categories, which it leaves alone."""
        return source, Scaler(*np.where(self.is_measured, target, source))

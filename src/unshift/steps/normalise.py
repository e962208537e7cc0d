"""Steps that bring every row to one size."""

from dataclasses import dataclass

from ..core.backend import Array, namespace
from ..core.probabilities import softmax
from ..core.rows import scale_rows, unit_rows
from .tree import Step


@dataclass(frozen=True, eq=False)
class UnitLength(Step):
    """Divides each row by its length. A row of zeros stays one."""

    def __call__(self, rows: Array) -> Array:
        return unit_rows(rows)


@dataclass(frozen=True, eq=False)
class UnitSum(Step):
    """Divides each row by the sum of its entries' sizes. A row of zeros stays one."""

    def __call__(self, rows: Array) -> Array:
        sums = abs(rows).sum(1)
        return scale_rows(rows, 1 / namespace(rows).where(sums > 0, sums, 1))


@dataclass(frozen=True, eq=False)
class Softmax(Step):
    """Probabilities from scores that are first multiplied by `sharpness`, the inverse temperature."""

    sharpness: float = 1.0

    def __call__(self, rows: Array) -> Array:
        return softmax(self.sharpness * rows)

"""What a diagnosis is made from: both domains, what a model predicted, and any known labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import take_rows
from ..methods.domains import Domains
from ..methods.record import rows_by_batch
from ..tables.sample import Cells


class Predicted(NamedTuple):
    """For every target row: its label or its amounts, and for classes that label's probability."""

    values: np.ndarray
    confidence: np.ndarray | None = None


@dataclass
class Case:
    """`domains.answers` holds every known target label, whether or not the model learnt from it.

    `cells` are samples of the source and the target for the shift test. `model` takes the domains' matrices,
    and is None if it is another library's, or if there is none.
    """

    domains: Domains
    cells: tuple[Cells, Cells]
    has_classes: bool
    model: Any = None
    predicted: Predicted | None = None
    on_source: Predicted | None = None  # what another library's model says of the rows that it has learnt
    feature_names: list[str] | None = None  # of the matrices
    batch_names: Mapping[Any, str] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return self.domains.target.shape[0]

    def batches(self) -> dict[float, np.ndarray]:
        """The positions of each of the target's batches."""
        numbers = self.domains.target_batches
        return {-1: np.arange(self.n_rows)} if numbers is None else rows_by_batch(numbers)

    def numbers(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray | None:
        """The `sample_domain` of these target rows."""
        return None if self.domains.target_batches is None else self.domains.target_batches[rows]

    def target_rows(self, positions: np.ndarray) -> Array:
        return to_numpy(take_rows(self.domains.target, positions))

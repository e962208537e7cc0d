"""What every member of the vote is, and the say that its held-out error earns it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.backend import Array, double
from ..core.blocks import map_rows
from ..core.probabilities import normalised
from ..core.scaling import Scaler
from ..steps import Step, WeightedSum
from . import constants

# For each view of the rows by name, the source's scaler and the target's. Without one, rows are as given.
Correction: TypeAlias = dict[str, tuple[Scaler, Scaler]]
# The view of the rows as they are.
PLAIN = "plain"


class Member(NamedTuple):
    """A model of the source alone. It gives probabilities under the source's class shares, or amounts."""

    name: str
    held_out: np.ndarray  # what it gave the held-out rows, without having seen them
    step: Callable[[Correction], Step]  # for whole rows, once they are so corrected
    is_linear: bool = False


def corrected(scaler: Scaler, correction: Correction, view: str = PLAIN) -> Scaler:
    """A member's scaler, for rows that first get the correction."""
    return scaler.after_correction(*correction[view]) if view in correction else scaler


def weigh(members: list[Member], errors: np.ndarray) -> np.ndarray:
    """The members' shares of the vote. Linear models err alike, so together they count as their best."""
    weights = (errors.min() / errors) ** constants.ERROR_POWER
    linear = np.array([member.is_linear for member in members])
    weights[linear] = weights[linear].max() * normalised(weights[linear])
    return normalised(np.where(weights >= constants.LEAST_WEIGHT, weights, 0))


def apply(step: Step, rows: Array) -> np.ndarray:
    """The step's result in float64, a block of rows at a time."""
    return double(map_rows(step, rows, step.width))


def blend(steps: list[Step], weights: np.ndarray | list[float]) -> Step:
    """The weighted sum, without the steps that have no weight."""
    kept = np.flatnonzero(weights)
    return WeightedSum([steps[n] for n in kept], [float(weights[n]) for n in kept])

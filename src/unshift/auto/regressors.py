"""The members for amounts, and their weights."""

from typing import Any

import numpy as np

from ..core.rows import moments
from ..core.scaling import Scaler, spreads
from ..methods.domains import Domains
from ..steps import AsColumns, Clip, Flatten, Scale, Shift, Step, chain
from . import constants, trees
from .bulk import Bulk
from .evidence import ramp
from .members import Correction, blend, weigh
from .own_model import bounds, fit_own_model
from .ridge import fit_kernel, fit_on_columns, fit_on_components
from .source import Source


class Regressors:
    """Linear and kernel regressions, trees and the user's `estimator`, fitted on the source alone.

    Attributes
    ----------
    units : the scaler from the labels to the standard units that members predict in
    is_signed : which outputs have a negative label
    in_own_units : the step back, to the labels' shape too
    members, errors, weights : with their held-out squared errors
    """

    def __init__(self, domains: Domains, estimator: Any) -> None:
        y = domains.y.reshape(len(domains.y), -1)
        y = Bulk.of(y).tame(y, constants.WILD_LABEL_REACH)
        mean, spread = y.mean(0), spreads(moments(y))
        self.is_signed = (y < 0).any(0)
        self.units = Scaler(mean, 1 / spread)
        self.in_own_units = chain(Scale(spread), Shift(mean), Flatten() if domains.y.ndim == 1 else None)
        self._near_range = Clip(*map(self.units.standardise, bounds(y, constants.OUTPUT_MARGIN)))
        self.source = source = Source(
            domains._replace(y=self.units.standardise(y)), constants.REGRESSION_ROWS
        )

        self.members = [fit_on_components(source)]
        if not source.is_spanned:
            self.members.append(fit_on_columns(source))
        best_linear = min(self.members, key=lambda member: source.held_out.error(member.held_out))
        self.members += [fit_kernel(source), *trees.fit_trees(source, best_linear)]
        if estimator is not None:
            own = fit_own_model(estimator, source, self.in_own_units(source.y), to_standard(self.units))
            self.members.append(own)
        self.errors = np.array([source.held_out.error(member.held_out) for member in self.members])
        self.weights = weigh(self.members, self.errors + constants.AMOUNT_ERROR_FLOOR)

    def steps(self, correction: Correction) -> list[Step]:
        return [chain(member.step(correction), self._near_range) for member in self.members]

    def vote(self) -> Step:
        """For rows as they are."""
        return blend(self.steps({}), self.weights)

    def held_out_vote(self) -> np.ndarray:
        return np.average([member.held_out for member in self.members], axis=0, weights=self.weights)

    def weights_on_target(self, predicted: np.ndarray, distance: float) -> np.ndarray:
        """By each member's held-out error, and more as far as what they `predicted` on the target differs.

        Within the source's region, any of them may be at fault. Outside it, a smooth member that strays from
        the trees is extrapolating. Its rise is capped, so one that is far better on the source still may.
        """
        names = [member.name for member in self.members]
        if trees.NAME not in names:
            return self.weights

        def straying(each: np.ndarray) -> np.ndarray:
            return np.sum((each - each[names.index(trees.NAME)]) ** 2, axis=2).mean(1)

        errors = self.errors + constants.AMOUNT_ERROR_FLOOR
        on_source = straying(np.array([member.held_out for member in self.members]))
        excess = np.maximum(straying(predicted) - on_source, 0)
        shared = errors + excess.mean()
        blamed = np.minimum(errors + excess, constants.MOST_STRAYING * errors)
        return weigh(
            self.members, shared + ramp(distance, constants.EXTRAPOLATING_DISTANCE) * (blamed - shared)
        )


def to_standard(units: Scaler) -> Step:
    """From labels to columns in these standard units."""
    return chain(AsColumns(), Shift(-units.mean), Scale(units.factors))

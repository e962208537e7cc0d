"""The default regressor."""

from typing import Any, Literal

import numpy as np

from ..core.backend import double
from ..core.rows import moments
from ..core.scaling import spreads
from ..methods.base import Regressor
from ..methods.domains import Domains
from ..steps import AsColumns, Clip, Double, Flatten, PerDomain, Scale, Shift, Step, chain
from . import constants, trees
from .bulk import Bulk
from .default import Default
from .drift import find_drift
from .evidence import ramp
from .members import Member, apply, blend, weigh
from .own_model import bounds, fit_own_model
from .ridge import fit_kernel, fit_on_columns, fit_on_components
from .source import Source
from .target import Target


class AutoRegressor(Regressor, Default):
    """The default for amounts: raw features in, one output or several, and nothing to tune.

    A linear model, a kernel regression and boosted trees are averaged by their held-out errors on the source.
    If the measuring changed, they predict from corrected rows. If the population changed, or nothing did,
    rows are taken as they are. It fits on at most 20,000 rows of each domain.

    Parameters
    ----------
    estimator : scikit-learn regressor, optional
        Your own unfitted model, which joins the others on its merits. It gets the matrix that `encode` gives.
    shift : {"auto", "measurement", "population", "none"}, default "auto"
        What changed, if you know: the same things are read differently, other things are read the same way,
        or nothing, so that the target is ignored.

    Attributes
    ----------
    shift_ : {"measurement", "population", "none"}
        The kind of shift that was found, or given.
    adaptation_weight_ : float from 0 to 1
        The share of each prediction that is made from corrected rows.
    drift_ : float
        The root mean square of what was taken off the columns, in standard deviations. 0 if nothing was.
    source_scores_, weights_ : dict from a member's name to float
        Its R² on held-out source rows, and its share of each prediction on the target.
    encoder_ : TableEncoder or None
        How a DataFrame's columns were read. It may hold words, text, dates and gaps.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from unshift import AutoRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> AutoRegressor().fit(X[:300], y[:300], X_target=X[300:] + 0.01).score(X[300:] + 0.01, y[300:]) > 0.4
    True
    """

    def __init__(
        self, estimator: Any = None, shift: Literal["auto", "measurement", "population", "none"] = "auto"
    ) -> None:
        self.estimator = estimator
        self.shift = shift

    def _fit(self, domains: Domains) -> None:
        self._check_settings()
        y = domains.y.reshape(len(domains.y), -1)
        y = Bulk.of(y).tame(y, constants.WILD_LABEL_REACH)
        mean, spread = y.mean(0), spreads(moments(y))
        source = Source(domains._replace(y=(y - mean) / spread), constants.REGRESSION_ROWS)
        members = self._fit_members(source, mean, spread, domains.y.ndim)
        errors = np.array([source.held_out.error(member.held_out) for member in members])
        low, high = bounds(y, constants.OUTPUT_MARGIN)
        near_range = Clip((low - mean) / spread, (high - mean) / spread)
        as_given: list[Step] = [chain(member.step({}), near_range) for member in members]
        weights = weigh(members, errors + constants.AMOUNT_ERROR_FLOOR)
        of_source = of_target = blend(as_given, weights)

        self.adaptation_weight_ = self.drift_ = 0.0
        target, differs = None, False
        if domains.adapting and self.shift != "none":
            target = Target(domains.target, source, constants.REGRESSION_ROWS, self._may_correct(domains))
            drift = find_drift(source, target)
            share = {"auto": drift.share, "measurement": 1.0, "population": 0.0}[self.shift]
            adapted = [
                blend([step, chain(member.step(drift.correction), near_range)], [1 - share, share])
                for member, step in zip(members, as_given, strict=True)
            ]
            on_target = np.array([apply(step, double(target.probes)) for step in adapted])
            weights = weigh(members, _errors_on_target(members, errors, on_target, drift.distance))
            of_target = chain(target.conversion, blend(adapted, weights))
            self.adaptation_weight_ = share
            self.drift_ = share * drift.size
            differs = drift.differs
        in_own_units = Scale(spread), Shift(mean), Flatten() if domains.y.ndim == 1 else None
        self.steps_ = PerDomain(*(chain(Double(), step, *in_own_units) for step in (of_source, of_target)))

        names = [member.name for member in members]
        self.source_scores_ = dict(zip(names, (1 - errors / y.shape[1]).tolist(), strict=True))
        self.weights_ = dict(zip(names, weights.tolist(), strict=True))
        self.explanation_ = self._state_finding(domains, target, differs) + self._details()

    def _fit_members(self, source: Source, mean: np.ndarray, spread: np.ndarray, y_ndim: int) -> list[Member]:
        members = [fit_on_components(source)]
        if not source.is_spanned:
            members.append(fit_on_columns(source))
        best_linear = min(members, key=lambda member: source.held_out.error(member.held_out))
        members += [fit_kernel(source), *trees.fit_trees(source, best_linear)]
        if self.estimator is not None:
            y = source.y * spread + mean
            to_standard = chain(AsColumns(), Shift(-mean), Scale(1 / spread))
            members.append(fit_own_model(self.estimator, source, y[:, 0] if y_ndim == 1 else y, to_standard))
        return members

    def _details(self) -> list[str]:
        members = ", ".join(
            f"{name} {self.source_scores_[name]:.2f} ({weight:.0%})" for name, weight in self.weights_.items()
        )
        lines = [f"R-squared on held-out source rows (and share of each prediction): {members}."]
        if self.drift_:
            lines.insert(0, f"A drift of {self.drift_:.2g} standard deviations was taken off the columns.")
        return lines


def _errors_on_target(
    members: list[Member], errors: np.ndarray, on_target: np.ndarray, distance: float
) -> np.ndarray:
    """Each member's held-out error, and more as far as the members part ways on the target.

    Within the source's region, any of them may be at fault. Outside it, a smooth member that strays from the
    trees is extrapolating. Its rise is capped, so that one that is far better on the source may still do so.
    """
    errors = errors + constants.AMOUNT_ERROR_FLOOR
    names = [member.name for member in members]
    if trees.NAME not in names:
        return errors

    def straying(predicted: np.ndarray) -> np.ndarray:
        return np.sum((predicted - predicted[names.index(trees.NAME)]) ** 2, axis=2).mean(1)

    excess = np.maximum(straying(on_target) - straying(np.array([m.held_out for m in members])), 0)
    shared = errors + excess.mean()
    blamed = np.minimum(errors + excess, constants.MOST_STRAYING * errors)
    return shared + ramp(distance, constants.EXTRAPOLATING_DISTANCE) * (blamed - shared)

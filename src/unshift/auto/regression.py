"""The default regressor."""

from typing import Any, Literal

import numpy as np

from ..core.backend import double
from ..methods.base import Regressor
from ..methods.domains import Domains
from ..steps import Double, PerDomain, Step, chain
from . import constants
from .answers.amounts import learn_amounts
from .answers.learning import Answered
from .answers.pool import Pool, principal_embedding
from .default import Default
from .drift import Drift, find_drift
from .members import apply, blend
from .regressors import Regressors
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
    unanswered_ : AutoRegressor or None
        After a fit with answers, the model as it was before it learnt from them.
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
        regressors = Regressors(domains, self.estimator)
        source, names = regressors.source, [member.name for member in regressors.members]
        self.source_scores_ = dict(
            zip(names, (1 - regressors.errors / source.y.shape[1]).tolist(), strict=True)
        )
        self.adaptation_weight_ = self.drift_ = 0.0
        self._pool = target = drift = None
        of_source = of_target = regressors.vote()
        weights = regressors.weights
        if domains.adapting:
            target = Target(domains.target, source, constants.REGRESSION_ROWS, self._may_correct(domains))
            if self.shift != "none":
                drift = find_drift(source, target)
                of_target, weights = self._adapt(regressors, target, drift)
            correction = drift.correction if drift and self.adaptation_weight_ >= 0.5 else {}
            embeddings = [principal_embedding(source, target, correction)]
            pool = Pool.of(source, target, embeddings, chain(Double(), of_target))
            self._pool = pool._replace(units=regressors.units)
        self.steps_ = PerDomain(
            *(chain(Double(), step, regressors.in_own_units) for step in (of_source, of_target))
        )
        self.weights_ = dict(zip(names, weights.tolist(), strict=True))
        self.explanation_ = (
            self._state_finding(domains, target, bool(drift and drift.differs)) + self._details()
        )

    def _adapt(self, regressors: Regressors, target: Target, drift: Drift) -> tuple[Step, np.ndarray]:
        """The step for the target's rows, and the members' weights in it."""
        share = {"auto": drift.share, "measurement": 1.0, "population": 0.0}[self.shift]
        self.adaptation_weight_ = share
        self.drift_ = share * drift.size
        pairs = zip(regressors.steps({}), regressors.steps(drift.correction), strict=True)
        adapted = [blend(list(pair), [1 - share, share]) for pair in pairs]
        predicted = np.array([apply(step, double(target.probes)) for step in adapted])
        weights = regressors.weights_on_target(predicted, drift.distance)
        return chain(target.conversion, blend(adapted, weights)), weights

    def _learn(self, domains: Domains, pool: Pool, answered: Answered) -> None:
        step, self._pool = learn_amounts(pool, answered, domains.y, self.estimator)
        self.steps_ = PerDomain(self.steps_.source, step)

    def _details(self) -> list[str]:
        members = ", ".join(
            f"{name} {self.source_scores_[name]:.2f} ({weight:.0%})" for name, weight in self.weights_.items()
        )
        lines = [f"R-squared on held-out source rows (and share of each prediction): {members}."]
        if self.drift_:
            lines.insert(0, f"A drift of {self.drift_:.2g} standard deviations was taken off the columns.")
        return lines

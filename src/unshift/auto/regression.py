"""The default regressor."""

from typing import Any, Literal, Self

import numpy as np

from ..core.backend import double
from ..methods.base import Regressor
from ..methods.domains import Domains
from ..steps import Double, PerDomain, Step, chain
from . import constants
from .answers.amounts import learn_amounts
from .answers.learning import Answered
from .answers.pool import Pool, principal_embedding
from .corrected import CorrectedRows
from .default import Default
from .drift import Drift, find_drift
from .error_sizes import Errors
from .fitted import FittedRegressor
from .intervals import growth, held_out_errors, with_answers
from .members import apply, blend
from .regressors import Regressors
from .sources import Sources
from .target import Target


class AutoRegressor(FittedRegressor, Regressor, Default):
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
    evidence_ : dict
        Whether the target `differs` beyond chance, and the `growth` that is expected of the error on
        `held_out_rows` of the source, in the light of so many `answers`.
    source_weights_, target_batches_
        As in `AutoAdapter`.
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

    _AVERAGED = "adaptation_weight_", "drift_"

    def __init__(
        self, estimator: Any = None, shift: Literal["auto", "measurement", "population", "none"] = "auto"
    ) -> None:
        self.estimator = estimator
        self.shift = shift

    def _fit_source(self, domains: Domains) -> tuple[Regressors, Sources, int]:
        sources = Sources(
            domains._replace(y=domains.y.reshape(len(domains.y), -1)), constants.REGRESSION_ROWS, self.shift
        )
        y = sources.domains.y.reshape(-1, *domains.y.shape[1:])
        regressors = Regressors(sources.domains._replace(y=y), self.estimator)
        scores = 1 - regressors.errors / regressors.source.y.shape[1]
        self.source_scores_ = {
            m.name: score for m, score in zip(regressors.members, scores.tolist(), strict=True)
        }
        self._errors = tuple(held_out_errors(regressors))
        return regressors, sources, constants.REGRESSION_ROWS

    def _adapt(self, domains: Domains, shared: Regressors, target: Target, kept: CorrectedRows) -> int | None:
        source, members = shared.source, shared
        self.adaptation_weight_ = self.drift_ = 0.0
        self.evidence_ = {
            "differs": False,
            "held_out_rows": len(source.held_out.rows),
            "growth": 1.0,
            "answers": 0,
        }
        self._pool = drift = place = None
        of_source = of_target = members.vote()
        weights = members.weights
        if domains.adapting:
            if self.shift != "none":
                usual = target.usual_part(source)
                drift = find_drift(source, usual)
                of_target, weights = self._correct(members, usual, drift)
            is_corrected = self.adaptation_weight_ >= 0.5
            correction = drift.correction if drift else {}
            embeddings = [principal_embedding(source, target, correction if is_corrected else {})]
            pool = Pool.of(source, target, embeddings, chain(Double(), of_target))
            self._pool = pool._replace(units=members.units)
            shares = source.shares if is_corrected else None
            place = kept.add(source, target, correction, self.adaptation_weight_, shares)
        self.steps_ = PerDomain(
            *(chain(Double(), step, members.in_own_units) for step in (of_source, of_target))
        )
        self.weights_ = dict(zip([member.name for member in members.members], weights.tolist(), strict=True))
        self.explanation_ = (
            self._state_finding(domains, target, bool(drift and drift.differs)) + self._details()
        )
        return place

    def _correct(self, regressors: Regressors, target: Target, drift: Drift) -> tuple[Step, np.ndarray]:
        """The step for the target's rows, and the members' weights in it."""
        share = {"auto": drift.share, "measurement": 1.0, "population": 0.0}[self.shift]
        self.adaptation_weight_ = share
        self.drift_ = share * drift.size
        pairs = zip(regressors.steps({}), regressors.steps(drift.correction), strict=True)
        adapted = [blend(list(pair), [1 - share, share]) for pair in pairs]
        predicted = np.array([apply(step, double(target.probes)) for step in adapted])
        weights = regressors.weights_on_target(predicted, drift.distance)
        self.evidence_["differs"] = differs = bool(drift.differs or target.conversion)
        self.evidence_["growth"] = growth(regressors, predicted, weights, drift.distance, differs)
        return chain(target.conversion, blend(adapted, weights)), weights

    def _teach(self, model: Self, domains: Domains, answered: Answered | None) -> None:
        assert model._pool is not None
        if answered is None:
            return
        learnt = learn_amounts(model._pool, answered, domains.y, self.estimator)
        model.steps_, model._pool = PerDomain(model.steps_.source, learnt.step), learnt.pool
        errors = Errors(*self._errors)
        factor = with_answers(model.evidence_["growth"], errors, learnt.left_out, learnt.answers)
        model.evidence_ = model.evidence_ | {"growth": factor, "answers": len(learnt.answers)}
        model._errors = tuple(
            errors._replace(least=np.where((learnt.answers < 0).any(0), -np.inf, errors.least))
        )

    def _details(self) -> list[str]:
        members = ", ".join(
            f"{name} {self.source_scores_[name]:.2f} ({weight:.0%})" for name, weight in self.weights_.items()
        )
        lines = [f"R-squared on held-out source rows (and share of each prediction): {members}."]
        if self.drift_:
            lines.insert(0, f"A drift of {self.drift_:.2g} standard deviations was taken off the columns.")
        return lines

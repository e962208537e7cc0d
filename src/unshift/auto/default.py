"""What the two defaults share."""

from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ..errors import counted, listed
from ..methods.base import Predictor, TakesAnswers
from ..methods.domains import Domains, check_domains
from ..methods.settings import check_choice
from ..tables.fitting import by_reason
from .answers.choice import choose_rows
from .answers.learning import Answered
from .answers.pool import Pool
from .own_model import check_own_model
from .target import Target

SHIFTS = ("auto", "measurement", "population", "none")
_FOUND = {
    "measurement": "the measuring seems to have changed",
    "population": "the target seems to be another population that was measured the same way",
    "none": "the target looks like the source",
}
_TOLD = {
    "measurement": "you said that the measuring changed",
    "population": "you said that the population changed",
    "none": "you asked for no adaptation",
}


class Default(TakesAnswers, Predictor):
    estimator: Any
    shift: str
    shift_: str
    adaptation_weight_: float
    # Written by `fit` and saved, so that an older model describes the algorithm that made it.
    explanation_: list[str]
    _pool: Pool | None

    def fit(
        self,
        X: Any,
        y: Any = None,
        X_target: Any = None,
        sample_domain: Any = None,
        y_target: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Fit on a labelled source and an unlabelled target; without a target, on the source alone.

        Parameters
        ----------
        X : (n_rows, n_features) array, sparse array, DataFrame, torch tensor or Dask array
            The source, or with `sample_domain` the rows of both domains.
        y : (n_rows,) or, for regression, (n_rows, n_outputs)
            The labels of `X`. Those on target rows are never read.
        X_target : (n_target_rows, n_features), optional
            The target.
        sample_domain : (n_rows,), optional
            Zero or more on the source rows of `X`, and negative on its target rows.
        y_target : (n_target_rows,) or (n_target_rows, n_outputs), optional
            Answers: the label of each target row in order, with None or NaN where it is not known. An answer
            may be a class that the source lacks.
        sample_weight : (n_rows,), optional
            How much each source row of `X` counts beside the others. One with a weight of 0 is left out.
        """
        given = {"sample_weight": sample_weight, "y_target": y_target}
        return self._fit_checked(check_domains(X, y, X_target, sample_domain, tables=True, **given))

    def _fit_checked(self, domains: Domains, **options: Any) -> Self:
        self.unanswered_: Self | None = None
        if domains.answers is not None:
            self._with_checked_labels(domains)  # so that a mistake in them is reported before any work
        super()._fit_checked(domains._replace(answers=None))
        if domains.answers is not None:
            assert self._pool is not None
            self.unanswered_ = copy(self)
            answers = self._with_checked_labels(domains).answers
            assert answers is not None
            self._learn(domains, self._pool, Answered.of(domains.target, answers, self._pool))
            learnt = f"It then learnt from {counted(len(answers.rows), 'answer')}."
            self.explanation_ = [*self.explanation_, learnt]
        return self

    def _learn(self, domains: Domains, pool: Pool, answered: Answered) -> None:
        """Bring the steps, the attributes and the pool up to date."""
        raise NotImplementedError

    def suggest(self, n: int = 20) -> np.ndarray:
        """The positions, in the fitted target, of the `n` rows whose labels would help most, best first.

        None has an answer yet, so there are fewer if few are left. Label them, and fit again with `y_target`.
        """
        check_is_fitted(self)
        if isinstance(n, bool) or not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number of rows, but is {n!r}.")
        if not hasattr(self, "_pool"):
            raise ValueError("A saved model keeps no rows to suggest; fit a clone of it on the data again.")
        if self._pool is None:
            raise ValueError("There is no target to suggest rows of; pass X_target to fit.")
        return choose_rows(self._pool, is_classifier(self), int(n))

    def _check_settings(self) -> None:
        check_choice(self, "shift", SHIFTS)
        check_own_model(self.estimator, is_classifier(self))

    def _may_correct(self, domains: Domains) -> bool:
        return domains.adapting and self.shift in ("auto", "measurement")

    def _reads_tables(self) -> bool:
        return True

    def _state_finding(self, domains: Domains, target: Target | None, differs: bool) -> list[str]:
        """Sets `shift_`, and says which shift there was and what was done about it."""
        found = self.shift if domains.adapting else "none"
        if found == "auto":
            found = "measurement" if self.adaptation_weight_ >= 0.5 else "population" if differs else "none"
        self.shift_ = found
        if not domains.adapting:
            return ["No target was given, so nothing was adapted."]
        finding = f"{(_FOUND if self.shift == 'auto' else _TOLD)[found]}, so {self._action()}."
        if target is None or not target.converted:
            return [finding[0].upper() + finding[1:]]
        self.shift_ = "measurement"
        columns = _named(target.converted, domains)
        return [f"The unit of {columns} changed, which was undone. Beyond that, {finding}"]

    def _action(self) -> str:
        percent = round(100 * self.adaptation_weight_)
        if percent in (0, 100):
            return "the target's rows were " + ("corrected" if percent else "taken as they are")
        return f"corrected rows have {percent}% of the say"

    def explain(self) -> list[str]:
        """What was found and chosen, in plain sentences."""
        check_is_fitted(self)
        if self.encoder_ is None or not self.encoder_.left_out:
            return list(self.explanation_)
        return [*self.explanation_, f"Not used as features: {by_reason(self.encoder_.left_out)}."]


def _named(columns: list[int], domains: Domains) -> str:
    if len(columns) == domains.source.shape[1]:
        return "every column"
    if domains.encoder is None:
        return counted(len(columns), "column")
    return listed([domains.encoder.feature_names[column] for column in columns])

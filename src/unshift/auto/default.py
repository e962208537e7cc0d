"""What the two defaults share."""

from collections.abc import Mapping
from copy import copy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ..core.blocks import sample_rows
from ..core.progress import track
from ..errors import counted
from ..methods.answers import Answers
from ..methods.base import BY_DOMAIN, Predictor, TakesAnswers, Transformer
from ..methods.domains import Domains, check_domains
from ..methods.settings import check_choice
from ..steps import Later, PerDomain
from ..tables.encoder import TableEncoder
from ..tables.fitting import by_reason
from . import explanation
from .answers.choice import choose_rows, take_turns
from .answers.constants import MOST_ANSWERS
from .answers.learning import Answered
from .answers.memory import as_familiar
from .answers.pool import Pool
from .batches import check_batch_count, group_batches
from .corrected import CorrectedRows
from .fitted import FittedDefault
from .own_model import check_own_model
from .sources import Sources
from .target import Target

SHIFTS = ("auto", "measurement", "population", "none")
# What a model keeps for itself when it takes over a copy's fit.
_INPUT_ATTRIBUTES = ("encoder_", "n_features_in_", "feature_names_in_", "unanswered_")


class Default(FittedDefault, TakesAnswers, Transformer, Predictor):
    """Fits the source once, and then a copy of itself for each group of the target's batches."""

    __metadata_request__novelty: ClassVar = BY_DOMAIN

    # The attributes that several batches share as a mean over their rows.
    _AVERAGED: ClassVar[tuple[str, ...]]

    estimator: Any
    shift: str
    shift_: str
    adaptation_weight_: float
    # Written by `fit` and saved, so that an older model describes the algorithm that made it.
    explanation_: list[str]
    unanswered_: Self | None
    _pool: Pool | None
    _positions: np.ndarray | None  # of this copy's rows in the whole target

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
        sample_domain : (n_rows,) or (n_rows + n_target_rows,), optional
            Each row's batch: a number of zero or more for a source, and a negative one for a target. The
            longer form goes on with the rows of `X_target`.
        y_target : (n_target_rows,) or (n_target_rows, n_outputs), optional
            Answers: the label of each target row in order, with None or NaN where it is not known. An answer
            may be a class that the source lacks.
        sample_weight : (n_rows,), optional
            How much each source row of `X` counts beside the others. One with a weight of 0 is left out.
        """
        given = {"sample_weight": sample_weight, "y_target": y_target}
        return self._fit_and_record(check_domains(X, y, X_target, sample_domain, tables=True, **given))

    def _fit_checked(self, domains: Domains, **options: Any) -> Self:
        self.__dict__.pop("target_values_", None)  # the copies have no use for an earlier fit's
        self._check_settings()
        check_batch_count(domains)
        if domains.answers is not None:
            self._with_checked_labels(domains)  # so that a mistake in them is reported before any work
        super()._fit_checked(domains._replace(answers=None))
        if domains.answers is not None:
            self.unanswered_ = copy(self)
            answers = self._with_checked_labels(domains).answers
            assert answers is not None
            self._gather([self._taught(copy(each), domains, answers) for each in self._copies or [self]])
            self.explanation_ = [
                *self.explanation_,
                f"It then learnt from {counted(len(answers.rows), 'answer')}.",
            ]
        self._fitted_batches = domains.target_batches if len(self.target_batches_) > 1 else None
        return self

    def _fit(self, domains: Domains) -> None:
        self.unanswered_ = None
        self._copies = ()
        self._fitted_batches = None
        members, sources, n_target_rows = self._fit_source(domains)
        source, kept = members.source, CorrectedRows(members.source)
        self.source_weights_ = sources.weights
        self._source_corrections = sources.corrections
        self._sources_at_odds = sources.are_at_odds
        self._keeps_columns = kept.keeps_columns
        may_correct = domains.adapting and self.shift in ("auto", "measurement")
        groups, copies = group_batches(domains, source), []
        shared = self._shared(members, domains, len(groups))
        for group in track(groups, "Adapting to batches"):
            rows = group.rows_of(domains.target)
            target = Target(rows, source, n_target_rows, may_correct, sources.correction_for(rows, source))
            model = copy(self)
            model.target_batches_, model._positions = group.numbers, group.positions
            place = model._adapt(domains, shared, target, kept)
            model._novelty_steps, model._feature_steps = kept.novelty(place), kept.features(place)
            model._set_input(domains.source.shape[1], None, None)
            copies.append(model)
        self._gather(copies)

    def _fit_source(self, domains: Domains) -> tuple[Any, Sources, int]:
        """The members, the batches that they were fitted on, and how many rows of a target to adapt to."""
        raise NotImplementedError

    def _shared(self, members: Any, domains: Domains, n_batches: int) -> Any:
        """What `_adapt` gets for every batch."""
        return members

    def _adapt(self, domains: Domains, shared: Any, target: Target, kept: CorrectedRows) -> int | None:
        """Set the steps, the attributes and the pool for one target. Returns its place in `kept`, if any."""
        raise NotImplementedError

    def _gather(self, copies: list[Self]) -> None:
        """Take the first copy's steps and attributes, and with several, what holds for them together."""
        own = {name: vars(self)[name] for name in _INPUT_ATTRIBUTES if name in vars(self)}
        self.__dict__.update(vars(copies[0]) | own)
        if len(copies) == 1:
            return
        self._copies = copies
        self.target_batches_ = sorted((n for each in copies for n in each.target_batches_), reverse=True)
        sizes = [len(each._positions) for each in copies if each._positions is not None]
        for name in self._AVERAGED:
            setattr(self, name, np.average([getattr(each, name) for each in copies], 0, sizes))
        kinds = [each.shift_ for each in copies]
        self.shift_ = max(kinds, key=lambda kind: np.dot(sizes, np.equal(kinds, kind)))
        self.explanation_ = [
            explanation.of_batches([self._copy_for(n).shift_ for n in self.target_batches_]),
            *self._overall(),
        ]

    def _overall(self) -> list[str]:
        """What else is to be said of several batches together."""
        return []

    def _taught(self, model: Self, domains: Domains, answers: Answers) -> Self:
        """One of the copies, once it has learnt from the answers on its own rows."""
        assert model._pool is not None
        assert model._novelty_steps is not None
        target = domains.target
        if model._positions is not None:
            is_own = np.isin(answers.rows, model._positions)
            answers = Answers(np.searchsorted(model._positions, answers.rows[is_own]), answers.y[is_own])
            target = target[model._positions]
        answered = Answered.of(target, answers, model._pool) if len(answers.rows) else None
        self._teach(model, domains, answered)
        if answered is not None:
            of_source, of_target = model._novelty_steps.source, model._novelty_steps.target
            assert isinstance(of_target, Later)
            taught = of_target.given(answered=sample_rows(answered.rows, MOST_ANSWERS))
            model._novelty_steps = PerDomain(of_source, as_familiar(taught, answered.rows))
        return model

    def _teach(self, model: Self, domains: Domains, answered: Answered | None) -> None:
        """Bring a copy's steps, attributes and pool up to date."""
        raise NotImplementedError

    def with_encoder(self, encoder: TableEncoder | None) -> Self:
        model = super().with_encoder(encoder)
        if (unanswered := getattr(self, "unanswered_", None)) is not None:
            model.unanswered_ = unanswered.with_encoder(encoder)
        return model

    def for_batch(self, number: float) -> Self:
        """The fitted model of one of `target_batches_`, with that batch's own attributes and `explain`."""
        check_is_fitted(self)
        model = copy(self._copy_for(number))
        model.__dict__.update({name: vars(self)[name] for name in _INPUT_ATTRIBUTES if name in vars(self)})
        model.__dict__.update(self.get_params(deep=False))
        if self._copies and self.unanswered_ is not None:
            model.unanswered_ = self.unanswered_.for_batch(number)
        model._fitted_batches = None
        model.target_batches_ = [number] if self.target_batches_ else []
        return model

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the corrected features: those of the model's matrix, or `component_1` and so on."""
        width = len(super().get_feature_names_out())
        names: Any = [f"{'x' if self._keeps_columns else 'component_'}{n + 1}" for n in range(width)]
        if self._keeps_columns and self.encoder_ is not None:
            names = self.encoder_.feature_names
        elif self._keeps_columns:
            names = getattr(self, "feature_names_in_", names) if input_features is None else input_features
        return np.array(names, dtype=object)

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
        if not self._copies:
            return choose_rows(self._pool, is_classifier(self), int(n))
        return take_turns(
            [(each._pool, each._positions) for each in self._copies], is_classifier(self), int(n)
        )

    def _check_settings(self) -> None:
        check_choice(self, "shift", SHIFTS)
        check_own_model(self.estimator, is_classifier(self))

    def _reads_tables(self) -> bool:
        return True

    def _state_finding(self, domains: Domains, target: Target, differs: bool) -> list[str]:
        """Sets `shift_`, and says which shift there was and what was done about it."""
        found = self.shift if domains.adapting else "none"
        if found == "auto":
            found = "measurement" if self.adaptation_weight_ >= 0.5 else "population" if differs else "none"
        self.shift_ = "measurement" if target.converted else found
        return [explanation.of_shift(domains, target, found, self.shift != "auto", self.adaptation_weight_)]

    def explain(self, names: Mapping[Any, str] | None = None) -> list[str]:
        """What was found and chosen, in plain sentences. `names` may give each batch's, by its number."""
        check_is_fitted(self)
        lines = [*self.explanation_, *self.explain_sources(names)]
        for number in self.target_batches_ if self._copies else []:
            finding = self._copy_for(number).explanation_[0]
            lines.append(f"Batch {explanation.name_of(number, names or {})}: {finding}")
        if self.encoder_ is not None and self.encoder_.left_out:
            lines.append(f"Not used as features: {by_reason(self.encoder_.left_out)}.")
        return lines

    def explain_sources(self, names: Mapping[Any, str] | None = None) -> list[str]:
        """The part of `explain` on the source's batches, if it has several."""
        if len(self.source_weights_) < 2:
            return []
        facts = self.source_weights_, bool(self._source_corrections), self._sources_at_odds
        return explanation.of_sources(*facts, names or {})

"""The default classifier."""

from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from ..core.probabilities import normalised
from ..methods.base import Classifier
from ..methods.domains import Domains
from ..methods.settings import approximates, check_number
from ..steps import Linear, PerDomain, Step, chain
from . import constants
from .adaptation import Adaptation
from .answers.classes import learn_classes
from .answers.learning import Answered
from .answers.pool import Embedding, Pool, principal_embedding
from .classifiers import Classifiers
from .corrected import ClassMoves, CorrectedRows
from .default import Default
from .fitted import FittedAdapter
from .groundwork import Groundwork
from .members import apply
from .pilot import smallest_source
from .source import Source
from .sources import Sources
from .target import Target


class AutoAdapter(FittedAdapter, Classifier, Default):
    """The default for classes: raw features in, nothing to tune, and rarely worse than not adapting.

    Linear models and boosted trees vote by their held-out errors on the source. If the measuring changed,
    they vote on corrected rows, and aligned MEDAs join them where classes cluster or rows are wide. If the
    population changed, or nothing did, rows are taken as they are.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        Your own unfitted model, which joins the vote on its merits. It gets the matrix that `encode` gives.
    shift : {"auto", "measurement", "population", "none"}, default "auto"
        What changed, if you know: the same things are read differently, other things are read the same way,
        or nothing, so that the target is ignored.
    unknown : str or number, optional
        The label that `predict` gives to rows whose `novelty` is above 1, with a confidence of 0.
    approximate : "auto" or bool, default "auto"
        Whether to fit on samples of domains that are larger than `max_rows`. False fits on every row, in time
        that is quadratic in the target's.
    max_rows : int, default 10000
        The size of the target's sample. The source's is up to twice that, and keeps rare classes.

    Attributes
    ----------
    classes_ : (n_classes,) array
    shift_ : {"measurement", "population", "none"}
        The kind of shift that was found, or given.
    class_shares_, source_shares_ : (n_classes,) arrays
        The target's estimated true shares, and the source's.
    explained_shift_ : float from 0 to 1
        How much of the gap between the domains' means a changed mix of classes explains.
    adaptation_weight_ : float from 0 to 1
        The share of the vote that is taken on corrected or aligned rows.
    changed_share_ : float from 0 to 1
        The share of target rows whose label is not the one that they would get without adaptation.
    purity_ : float from 0 to 1
        How far above chance neighbours share a class; 0 if no shift was looked into.
    source_accuracies_, weights_ : dict from a member's name to float
        Its balanced accuracy on held-out source rows, and its share of the vote on the target.
    evidence_ : dict
        What `diagnose` needs: whether the target `differs` beyond chance, the vote's `held_out_accuracy` on
        `held_out_rows` of the source, and the members' `dissent` from the final probabilities.
    source_weights_ : dict from a source batch's number to float from 0 to 1
    target_batches_ : list of the target batches' numbers
        With several, shares are means over all rows and `weights_` is the first's. See `for_batch`.
    unanswered_ : AutoAdapter or None
        After a fit with answers, the model as it was before it learnt from them.
    encoder_ : TableEncoder or None
        How a DataFrame's columns were read. It may hold words, text, dates and gaps.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from unshift import AutoAdapter
    >>> X, y = load_digits(return_X_y=True)
    >>> model = AutoAdapter().fit(X[:900], y[:900], X_target=3 * X[900:] + 20)
    >>> model.score(3 * X[900:] + 20, y[900:]) > 0.9
    True
    """

    _AVERAGED = "class_shares_", "changed_share_", "adaptation_weight_", "explained_shift_", "purity_"

    def __init__(
        self,
        estimator: Any = None,
        shift: Literal["auto", "measurement", "population", "none"] = "auto",
        unknown: Any = None,
        approximate: bool | Literal["auto"] = "auto",
        max_rows: int = 10_000,
    ) -> None:
        self.estimator = estimator
        self.shift = shift
        self.unknown = unknown
        self.approximate = approximate
        self.max_rows = max_rows

    def _fit_source(self, domains: Domains) -> tuple[Classifiers, Sources, int]:
        n_source_rows, n_target_rows = self._sample_sizes(domains)
        sources = Sources(domains, n_source_rows, self.shift)
        takes_all = self.approximate is False or self.estimator is not None
        source = (Source if takes_all else smallest_source)(sources.domains, n_source_rows)
        return Classifiers(source, self.classes_, self.estimator), sources, n_target_rows

    def _shared(self, members: Classifiers, domains: Domains, n_batches: int) -> Groundwork:
        return Groundwork(members, domains, n_batches, expects_change=bool(self._source_corrections))

    def _adapt(self, domains: Domains, shared: Groundwork, target: Target, kept: CorrectedRows) -> int | None:
        source, members = shared.source, shared.classifiers
        unadapted = members.vote({})
        after = before = apply(unadapted, target.given)
        adaptation, step = None, unadapted
        if domains.adapting and self.shift != "none":
            adaptation = Adaptation(shared, target.usual_part(source), self.shift)
            adaptation.complete()
            step = adaptation.step
            after = adaptation.probabilities if target.is_usual.all() else apply(step, target.given)
        self.steps_ = PerDomain(unadapted, step)

        self.source_shares_ = source.shares
        self.class_shares_ = normalised(after.sum(0)) if domains.adapting else source.shares
        self.changed_share_ = float(np.mean(before.argmax(1) != after.argmax(1)))
        self._record(members, adaptation)
        self._pool = self._make_pool(shared, target, adaptation, after) if domains.adapting else None
        differs = adaptation is not None and adaptation.comparison.differs
        held_out = source.held_out
        is_right = members.held_out_vote().argmax(1) == source.labels[held_out.rows]
        self.evidence_ = {
            "differs": bool(differs or target.conversion or not target.is_usual.all()),
            "held_out_rows": len(is_right),
            "held_out_accuracy": float(np.average(is_right, weights=held_out.weights))
            if len(is_right)
            else 0.0,
            "dissent": adaptation.dissent() if adaptation is not None and differs else 0.0,
        }
        self.explanation_ = self._state_finding(domains, target, differs) + self._details(adaptation)
        if adaptation is None:
            return kept.add(source, target, {}, 0, None) if domains.adapting else None
        moves = ClassMoves(max(adaptation.adapted_share, adaptation.clustered), step, after)
        shares = adaptation.shares if adaptation.adapted_share >= 0.5 else None
        return kept.add(source, target, adaptation.correction, adaptation.corrected_share, shares, moves)

    def _make_pool(
        self, shared: Groundwork, target: Target, adaptation: Adaptation | None, outputs: np.ndarray
    ) -> Pool:
        aligners = adaptation.aligners if adaptation else []
        source = shared.aligned_source if aligners else shared.source
        correction = adaptation.correction if adaptation and adaptation.corrected_share >= 0.5 else {}
        embeddings = [principal_embedding(source, target, correction)]
        for each in aligners:
            of_source, of_target = np.split(each.points, [len(source.y)])
            step = chain(source.columns, each.embedding)
            if not target.is_usual.all():
                of_target = apply(step, target.whole_rows)
            embeddings.append(Embedding(step, of_source, of_target))
        return Pool.of(source, target, embeddings, self.steps_.target, outputs, shared.classifiers.is_table)

    def _teach(self, model: Self, domains: Domains, answered: Answered | None) -> None:
        assert self.unanswered_ is not None
        assert model._pool is not None
        widen = 1.0 * (self.unanswered_.classes_[:, None] == self.classes_)
        model.classes_ = self.classes_
        model.source_shares_ = model.source_shares_ @ widen
        if answered is None:
            step: Step = chain(model.steps_.target, Linear(widen))
            model.class_shares_ = model.class_shares_ @ widen
        else:
            step, model._pool, model.class_shares_ = learn_classes(
                model._pool, answered, self.classes_, widen, self.estimator
            )
        model.steps_ = PerDomain(chain(model.steps_.source, Linear(widen)), step)

    def _check_settings(self) -> None:
        super()._check_settings()
        if not (self.unknown is None or isinstance(self.unknown, str | Real)):
            raise ValueError(f"unknown must be a label (text or a number) or None, but is {self.unknown!r}.")

    def _metric(self, y: np.ndarray, predicted: np.ndarray, weights: Any) -> float:
        if self.unknown is None:
            return super()._metric(y, predicted, weights)
        return float(np.average(y.astype(object).ravel() == predicted, weights=weights))

    def _sample_sizes(self, domains: Domains) -> tuple[int, int]:
        n_source_rows, width = domains.source.shape
        check_number(self, "max_rows", 1, whole=True)
        if not approximates(self, domains, above=self.max_rows):
            return n_source_rows, domains.target.shape[0]
        affordable = n_source_rows if sparse.issparse(domains.source) else constants.SOURCE_ENTRIES // width
        return int(np.clip(affordable, self.max_rows, 2 * self.max_rows)), self.max_rows

    def _record(self, classifiers: Classifiers, adaptation: Adaptation | None) -> None:
        self.explained_shift_ = self.adaptation_weight_ = self.purity_ = 0.0
        weights, aligners = classifiers.weights, []
        if adaptation is not None:
            classifiers, aligners = adaptation.classifiers, adaptation.aligners
            weights = np.append(adaptation.member_weights, adaptation.aligner_weights)
            self.explained_shift_ = adaptation.comparison.explained
            self.adaptation_weight_ = adaptation.adapted_share
            self.purity_ = adaptation.purity
        names = [member.name for member in classifiers.members]
        names += [f"aligner on {aligner.view.name}" for aligner in aligners]
        accuracies = classifiers.accuracies() + [aligner.accuracy for aligner in aligners]
        self.source_accuracies_ = dict(zip(names, accuracies, strict=True))
        self.weights_ = dict(zip(names, weights.tolist(), strict=True))

    def _overall(self) -> list[str]:
        return [f"Adaptation changed {self.changed_share_:.0%} of the target's labels."]

    def _details(self, adaptation: Adaptation | None) -> list[str]:
        lines = []
        if adaptation is not None:
            lines += self._overall()
            if adaptation.comparison.differs:
                lines.append(f"The mix of classes explains {self.explained_shift_:.0%} of the shift.")
            if adaptation.smoothing:
                lines.append(f"A row's nearest neighbours give {adaptation.smoothing:.0%} of its vote.")
        votes = ", ".join(
            f"{name} {self.source_accuracies_[name]:.0%} ({weight:.0%})"
            for name, weight in self.weights_.items()
        )
        return [*lines, f"Balanced accuracy on held-out source rows (and share of the vote): {votes}."]

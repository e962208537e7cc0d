"""The default classifier."""

from typing import Any, Literal

import numpy as np
from scipy import sparse

from ..core.probabilities import normalised
from ..methods.base import Classifier
from ..methods.domains import Domains
from ..methods.settings import approximates, check_number
from ..steps import Linear, PerDomain, chain
from . import constants
from .adaptation import Adaptation
from .answers.classes import learn_classes
from .answers.learning import Answered
from .answers.pool import Embedding, Pool, principal_embedding
from .classifiers import Classifiers
from .default import Default
from .members import apply
from .source import Source
from .target import Target


class AutoAdapter(Classifier, Default):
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

    def __init__(
        self,
        estimator: Any = None,
        shift: Literal["auto", "measurement", "population", "none"] = "auto",
        approximate: bool | Literal["auto"] = "auto",
        max_rows: int = 10_000,
    ) -> None:
        self.estimator = estimator
        self.shift = shift
        self.approximate = approximate
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        self._check_settings()
        n_source_rows, n_target_rows = self._sample_sizes(domains)
        source = Source(domains, n_source_rows)
        classifiers = Classifiers(source, self.classes_, self.estimator)
        unadapted = classifiers.vote({})
        target = Target(domains.target, source, n_target_rows, self._may_correct(domains))
        adaptation = None
        if domains.adapting and self.shift != "none":
            adaptation = Adaptation(classifiers, target, self.shift)
        self.steps_ = PerDomain(unadapted, unadapted if adaptation is None else adaptation.step)

        before = apply(unadapted, target.given)
        after = before if adaptation is None else adaptation.probabilities
        self.source_shares_ = source.shares
        self.class_shares_ = normalised(after.sum(0)) if domains.adapting else source.shares
        self.changed_share_ = float(np.mean(before.argmax(1) != after.argmax(1)))
        self._record(classifiers, adaptation)
        self._pool = self._make_pool(classifiers, target, adaptation, after) if domains.adapting else None
        differs = adaptation is not None and adaptation.comparison.differs
        self.explanation_ = self._state_finding(domains, target, differs) + self._details(adaptation)

    def _make_pool(
        self, classifiers: Classifiers, target: Target, adaptation: Adaptation | None, outputs: np.ndarray
    ) -> Pool:
        source = classifiers.source
        correction = adaptation.correction if adaptation and adaptation.corrected_share >= 0.5 else {}
        embeddings = [principal_embedding(source, target, correction)]
        for each in adaptation.aligners if adaptation else []:
            of_source, of_target = np.split(each.points, [len(source.y)])
            embeddings.append(Embedding(chain(source.columns, each.embedding), of_source, of_target))
        return Pool.of(source, target, embeddings, self.steps_.target, outputs, classifiers.is_table)

    def _learn(self, domains: Domains, pool: Pool, answered: Answered) -> None:
        assert self.unanswered_ is not None
        widen = 1.0 * (self.unanswered_.classes_[:, None] == self.classes_)
        step, self._pool, self.class_shares_ = learn_classes(
            pool, answered, self.classes_, widen, self.estimator
        )
        self.steps_ = PerDomain(chain(self.steps_.source, Linear(widen)), step)
        self.source_shares_ = self.source_shares_ @ widen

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

    def _details(self, adaptation: Adaptation | None) -> list[str]:
        lines = []
        if adaptation is not None:
            lines.append(f"Adaptation changed {self.changed_share_:.0%} of the target's labels.")
            if adaptation.comparison.differs:
                lines.append(f"The mix of classes explains {self.explained_shift_:.0%} of the shift.")
            if adaptation.smoothing:
                lines.append(f"A row's nearest neighbours give {adaptation.smoothing:.0%} of its vote.")
        votes = ", ".join(
            f"{name} {self.source_accuracies_[name]:.0%} ({weight:.0%})"
            for name, weight in self.weights_.items()
        )
        return [*lines, f"Balanced accuracy on held-out source rows (and share of the vote): {votes}."]

"""The default classifier."""

from typing import Literal

import numpy as np
from scipy import sparse

from ..core.backend import Array, single, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.class_shares import counted_shares, inherited_shares, likeliest_shares, shares_of
from ..core.graph import propagate, random_walk
from ..core.probabilities import normalised, softmax
from ..core.progress import track
from ..methods.base import Classifier
from ..methods.domains import Domains
from ..methods.settings import approximates, check_number
from ..methods.views import Viewed, choose_views
from ..steps import NeighbourAverage, PerDomain, Power, Step, UnitSum, chain
from . import constants
from .aligners import Aligner, Embedded, fit_aligners
from .class_mix import Gap, Mix
from .default import Default
from .held_out import held_out_folds, merits
from .linear_models import LinearModel, fit_linear_model
from .neighbours import link_target
from .voting import Members, Vote


class AutoAdapter(Classifier, Default):
    """The default: raw features in, nothing to tune, and rarely worse than not adapting.

    It takes two views of the features. In each, a linear model estimates the target's mix of classes, each
    domain is standardised under that mix, and a MEDA (the aligner) learns the target's labels. Each of these
    four members votes according to its held-out accuracy on the source. As far as a changed mix explains the
    shift, the linear models decide alone.

    Parameters
    ----------
    approximate : "auto" or bool, default "auto"
        Whether to fit on samples of domains that are larger than `max_rows`. False fits on every row, in time
        that is quadratic in the target's.
    max_rows : int, default 10000
        The size of the target's sample. The source's is up to twice that, and keeps rare classes.

    Attributes
    ----------
    classes_ : (n_classes,) array
    class_shares_, source_shares_ : (n_classes,) arrays
        The target's estimated shares, and the source's.
    explained_shift_ : float from 0 to 1
        How much of the gap between the domains' means a changed mix of classes explains.
    adaptation_weight_ : float from 0 to 1
        The adapted vote's weight. The linear models' vote under the estimated mix has the rest.
    changed_share_ : float from 0 to 1
        The share of target rows whose label is not the one that the linear models alone would give.
    purity_ : float from 0 to 1
        How far above chance neighbours share a class, which sets how much say they get.
    source_accuracies_, weights_ : dict from a member's name to float
        Its balanced accuracy on held-out source rows, and its share of the adapted vote.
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

    def __init__(self, approximate: bool | Literal["auto"] = "auto", max_rows: int = 10_000) -> None:
        self.approximate = approximate
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        self.source_shares_ = shares_of(domains.y)
        source, labels, target = self._sample(domains)
        views = [Viewed(view, source, labels, target) for view in choose_views(source, target)]
        folds = held_out_folds(labels)
        linear = [fit_linear_model(viewed, labels, folds) for viewed in track(views, "Fitting linear models")]

        graph, self.purity_ = link_target(views, labels)
        walk = random_walk(graph)
        smoothing = self._smoothing() if domains.adapting else 0.0
        mix = self._estimate_mix(views, labels, linear, walk, smoothing)

        embedded = [Embedded(viewed, labels, mix.for_centring()) for viewed in track(views, "Embedding")]
        held_out, _ = np.nonzero(folds)
        aligners = fit_aligners(embedded, labels, held_out, graph, self.purity_, domains.adapting)

        members, aligner_merit = self._weigh(views, linear, aligners, mix.gap)
        smoothing *= aligner_merit  # the neighbours are those in the aligners' embedding
        vote = Vote(members, corrected_share=(1 + mix.gap.apart()) / 2, source=False)
        of_target = self._target_step(vote, target, mix, walk, smoothing)
        of_source = self._source_step(vote._replace(source=True))
        steps = PerDomain(of_source, of_target if domains.adapting else of_source)
        self.steps_ = steps.then(PerDomain.shared(Power(constants.VOTE_POWER), UnitSum()))
        self.explanation_ = self._explanation(domains.adapting, smoothing)

    def _sample(self, domains: Domains) -> tuple[Array, np.ndarray, Array]:
        n_source, width = domains.source.shape
        n_target = domains.target.shape[0]
        check_number(self, "max_rows", 1, whole=True)
        if approximates(self, domains, above=self.max_rows):
            affordable = n_source if sparse.issparse(domains.source) else constants.SOURCE_ENTRIES // width
            n_source = int(np.clip(affordable, self.max_rows, 2 * self.max_rows))
            n_target = self.max_rows
        kept = sample_indices(len(domains.y), n_source, domains.y)
        source = to_numpy(take_rows(domains.source, kept))
        target = to_numpy(sample_rows(domains.target, n_target))
        return source, domains.y[kept], target

    def _smoothing(self) -> float:
        """The share of a row's vote that comes from its neighbours."""
        return min(constants.NEIGHBOUR_SHARE_PER_PURITY * self.purity_, constants.MOST_NEIGHBOUR_SHARE)

    def _estimate_mix(
        self,
        views: list[Viewed],
        labels: np.ndarray,
        linear: list[LinearModel],
        walk: sparse.csr_array,
        smoothing: float,
    ) -> Mix:
        each = [softmax(m.sharpness * m.scores()(v.target)) for m, v in zip(linear, views, strict=True)]
        probabilities = np.average(each, axis=0, weights=merits([model.accuracy for model in linear]))
        expected = inherited_shares(probabilities, self.source_shares_)
        counted = counted_shares(propagate(probabilities * expected, walk, smoothing))
        source = linear[-1].scaler.scale(views[-1].source).compact()
        target = linear[-1].scaler.scale(views[-1].target).compact()
        gap = Gap.of(source, labels, target, counted)

        def doubted(shares: np.ndarray) -> np.ndarray:
            return shares + gap.apart() * (self.source_shares_ - shares)

        return Mix(doubted(expected), doubted(counted), gap)

    def _weigh(
        self, views: list[Viewed], linear: list[LinearModel], aligners: list[Aligner], gap: Gap
    ) -> tuple[list[Members], float]:
        """The members with their weights, and the merit of the best aligner."""
        accuracies = [model.accuracy for model in linear] + [aligner.accuracy for aligner in aligners]
        of_linear, of_aligners = np.split(merits(accuracies), 2)
        linear_total = constants.LINEAR_WEIGHT * of_linear.max()
        weights = normalised(np.append(linear_total * normalised(of_linear), of_aligners)).tolist()

        names = [f"{kind} on {viewed.view.name}" for kind in ("linear model", "aligner") for viewed in views]
        self.source_accuracies_ = dict(zip(names, accuracies, strict=True))
        self.weights_ = dict(zip(names, weights, strict=True))
        self.explained_shift_ = gap.explained()
        self.adaptation_weight_ = float(1 - self.explained_shift_**2 * of_linear.max())
        members = [
            Members(viewed.view, linear[n], aligners[n], weights[n], weights[len(views) + n])
            for n, viewed in enumerate(views)
        ]
        return members, float(of_aligners.max())

    def _source_step(self, vote: Vote) -> Step:
        shares = self.source_shares_
        return chain(
            vote.outputs(), vote.blended(self.adaptation_weight_, shares**constants.PRIOR_POWER, shares)
        )

    def _target_step(
        self, vote: Vote, target: Array, mix: Mix, walk: sparse.csr_array, smoothing: float
    ) -> Step:
        """Set the priors, and keep the target's smoothed probabilities for the rows that come later."""
        outputs = vote.outputs()(target)
        adapted = vote.adapted()(outputs)
        unadapted = vote.unadapted()(outputs)
        base = normalised(inherited_shares(adapted, self.source_shares_) ** constants.PRIOR_POWER)
        prior = mix.prior(base, propagate(adapted * base, walk, smoothing))
        own = vote.blended(self.adaptation_weight_, prior, likeliest_shares(unadapted))
        probabilities = propagate(own(outputs), walk, smoothing)

        self.class_shares_ = counted_shares(probabilities)
        without_adaptation = (unadapted * self.source_shares_).argmax(1)
        self.changed_share_ = float(np.mean(probabilities.argmax(1) != without_adaptation))
        with_neighbours = NeighbourAverage(
            own,
            vote.embedding(),
            points=single(vote.embedding()(outputs)),
            probabilities=single(probabilities),
            share=smoothing,
            n_neighbors=constants.N_NEIGHBOURS,
            softening=constants.NEIGHBOUR_SOFTENING,
        )
        return chain(vote.outputs(), with_neighbours)

    def _explanation(self, adapting: bool, smoothing: float) -> list[str]:
        votes = ", ".join(
            f"{name} {self.source_accuracies_[name]:.0%} ({weight:.0%})"
            for name, weight in self.weights_.items()
        )
        members = f"Held-out accuracy on the source (and share of the adapted vote): {votes}."
        if not adapting:
            return ["No target was given, so nothing was adapted.", members]
        return [
            f"Adaptation changed {self.changed_share_:.0%} of the target's labels.",
            f"The mix of classes explains {self.explained_shift_:.0%} of the gap between the domains, so the "
            f"adapted vote has a weight of {self.adaptation_weight_:.0%}.",
            f"Neighbours share a class {self.purity_:.0%} of the way from chance to always, so they give "
            f"{smoothing:.0%} of each row's vote.",
            members,
        ]

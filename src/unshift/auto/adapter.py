"""The default classifier."""

from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

from ..core.backend import Array, like, single, to_numpy
from ..core.blocks import map_rows, sample_indices, sample_rows, take_rows
from ..core.progress import track
from ..methods.base import Classifier, softmax
from ..methods.inputs import Domains
from ..methods.settings import approximates, check_number
from .aligners import Embedded, fit_aligners
from .anchors import Anchor, fit_anchor, held_out_folds, merits
from .class_mix import Gap, Mix, counted_shares, inherited_shares, likeliest_shares, normalised
from .neighbours import Neighbours, link_target, smoothed
from .views import Viewed, choose_views
from .voting import Voters, cast_ballots

# The source's sample is twice the target's, unless that makes more than this many dense entries.
_SOURCE_ENTRIES = 2**25
# Averaging voters and neighbours makes them more often right but no surer, which this power makes up for.
_SHARPNESS = 1.3


class AutoAdapter(Classifier):
    """The default: raw features in, nothing to tune, and rarely worse than not adapting.

    It takes two views of the features. In each, a logistic regression (the anchor) estimates the target's mix
    of classes, each domain is standardised under that mix, and a MEDA (the aligner) learns the target's
    labels. Each of the four votes according to its held-out accuracy on the source. As far as a changed mix
    explains the shift, the anchors decide alone.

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
        The adapted vote's weight. The anchors' vote under the estimated mix has the rest.
    changed_share_ : float from 0 to 1
        The share of target rows whose label is not the one that the anchors alone would give.
    purity_ : float from 0 to 1
        How far above chance neighbours share a class, which sets how much say they get.
    source_accuracies_, weights_ : dict from a voter's name to float
        Its balanced accuracy on held-out source rows, and its share of the adapted vote.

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
        self.source_shares_, self.adapted_ = np.bincount(domains.y) / len(domains.y), domains.adapting
        source, labels, target = self._sample(domains)
        views = [Viewed(view, source, labels, target) for view in choose_views(source, target)]
        folds = held_out_folds(labels)
        fits = [fit_anchor(viewed, labels, folds) for viewed in track(views, "Fitting the anchors")]
        anchors, accuracies = [anchor for anchor, _ in fits], [accuracy for _, accuracy in fits]
        graph, self.purity_ = link_target(views, labels)
        mix = self._estimate_mix(views, labels, anchors, merits(accuracies), graph)
        embedded = [Embedded(viewed, labels, mix.for_centring()) for viewed in track(views, "Embedding")]
        aligners, more = fit_aligners(embedded, graph, self.purity_, np.nonzero(folds)[0], domains.adapting)
        weights = self._weigh(views, accuracies + more, mix.gap)
        self.voters_ = [
            Voters(
                views[i].view, anchors[i], aligners[i], weights[i], weights[2 + i], (1 + mix.gap.apart()) / 2
            )
            for i in range(2)
        ]
        self._vote(target, mix, graph, self._pull() * float(merits(accuracies + more)[2:].max()))

    def _sample(self, domains: Domains) -> tuple[Array, np.ndarray, Array]:
        (n_source, width), n_target = domains.source.shape, domains.target.shape[0]
        check_number(self, "max_rows", 1, whole=True)
        if approximates(self, domains, above=self.max_rows):
            affordable = n_source if sparse.issparse(domains.source) else _SOURCE_ENTRIES // width
            n_source, n_target = int(np.clip(affordable, self.max_rows, 2 * self.max_rows)), self.max_rows
        kept = sample_indices(len(domains.y), n_source, domains.y)
        source, target = take_rows(domains.source, kept), sample_rows(domains.target, n_target)
        return to_numpy(source), domains.y[kept], to_numpy(target)

    def _pull(self) -> float:
        """The share of a row's vote that comes from its neighbours."""
        return min(0.6, 2 * self.purity_) * self.adapted_

    def _estimate_mix(
        self,
        views: list[Viewed],
        labels: np.ndarray,
        anchors: list[Anchor],
        weights: np.ndarray,
        graph: Array,
    ) -> Mix:
        each = [softmax(a.sharpness * a.scores(v.target)) for a, v in zip(anchors, views, strict=True)]
        votes = np.average(each, axis=0, weights=weights)
        expected = inherited_shares(votes, self.source_shares_)
        counted = counted_shares(smoothed(votes * expected, graph, self._pull()))
        source, target = (anchors[-1].frame.scale(X).compact() for X in views[-1].domains)
        gap = Gap.of(source, labels, target, counted)
        expected, counted = (s + gap.apart() * (self.source_shares_ - s) for s in (expected, counted))
        return Mix(expected, counted, gap)

    def _weigh(self, views: list[Viewed], accuracies: list[float], gap: Gap) -> list[float]:
        """The anchors' weights and then the aligners'. Equally good anchors get about a quarter."""
        merit = merits(accuracies)
        weights = normalised(np.append(0.6 * merit[:2].max() * normalised(merit[:2]), merit[2:])).tolist()
        names = [f"{voter} on {viewed.view.name}" for voter in ("anchor", "aligner") for viewed in views]
        self.source_accuracies_, self.weights_ = (
            dict(zip(names, v, strict=True)) for v in (accuracies, weights)
        )
        self.explained_shift_ = gap.explained()
        self.adaptation_weight_ = float(1 - self.explained_shift_**2 * merit[:2].max())
        return weights

    def _vote(self, target: Array, mix: Mix, graph: sparse.csr_array, pull: float) -> None:
        """Set the priors, and keep the target's smoothed votes for the rows that come later."""
        ballots = cast_ballots(self.voters_, target, False)
        base = normalised(inherited_shares(ballots.adapted, self.source_shares_) ** 0.5)
        prior = mix.prior(base, smoothed(ballots.adapted * base, graph, pull))
        self.priors_ = [prior, likeliest_shares(ballots.unadapted)]
        votes = smoothed(ballots.tally(self.adaptation_weight_, *self.priors_), graph, pull)
        self.neighbours_ = Neighbours(single(ballots.points), single(votes), pull)
        self.class_shares_ = counted_shares(votes)
        unadapted = ballots.unadapted * self.source_shares_
        self.changed_share_ = float(np.mean(votes.argmax(1) != unadapted.argmax(1)))

    def _map_blocks(self, rows: Array, source: bool) -> Array:
        width = max(len(self.classes_), self.neighbours_.points.shape[1])
        return map_rows(partial(self._map, source=source), rows, width)

    def _map(self, rows: Array, source: bool) -> Array:
        ballots = cast_ballots(self.voters_, rows, source)
        if source or not self.adapted_:
            votes = ballots.tally(self.adaptation_weight_, self.source_shares_**0.5, self.source_shares_)
        else:
            votes = self.neighbours_.blend(
                ballots.points, ballots.tally(self.adaptation_weight_, *self.priors_)
            )
        return like(normalised(votes**_SHARPNESS), rows)

    def explain(self) -> list[str]:
        """What was chosen and why, in plain sentences."""
        votes = ", ".join(
            f"{name} {self.source_accuracies_[name]:.0%} ({weight:.0%})"
            for name, weight in self.weights_.items()
        )
        voters = f"Held-out accuracy on the source (and share of the adapted vote): {votes}."
        if not self.adapted_:
            return ["No target was given, so nothing was adapted.", voters]
        return [
            f"Adaptation changed {self.changed_share_:.0%} of the target's labels.",
            f"The mix of classes explains {self.explained_shift_:.0%} of the gap between the domains, so the "
            f"adapted vote has a weight of {self.adaptation_weight_:.0%}.",
            f"Neighbours share a class {self.purity_:.0%} of the way from chance to always, so they give "
            f"{self.neighbours_.pull:.0%} of each row's vote.",
            voters,
        ]

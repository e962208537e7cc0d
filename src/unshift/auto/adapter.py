"""The default classifier."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, like, stack, to_numpy
from ..core.blocks import map_rows, sample_indices, sample_rows, take_rows
from ..core.progress import track
from ..core.rows import unit_rows
from ..methods.base import Classifier, softmax
from ..methods.inputs import Domains
from ..methods.settings import approximates
from .aligners import Aligner, Embedded, align_together, shared_guess
from .anchors import Anchor, balanced_accuracy, fit_anchor, held_out_folds
from .class_mix import counted_shares, explained_shift, likeliest_shares, lopsided_prior, normalised, padded
from .neighbours import Neighbours, mutual_graph, purity, smoothed
from .views import View, Viewed, choose_views

_SOURCE_ROWS, _TARGET_ROWS = 20_000, 4000


class Voters(NamedTuple):
    view: View
    anchor: Anchor
    aligner: Aligner
    anchor_weight: float
    aligner_weight: float


def merits(accuracies: np.ndarray) -> np.ndarray:
    """1 for a voter within 2 points of the best on the source, falling by a factor of e every 5 more."""
    return np.exp(-np.maximum(np.max(accuracies) - accuracies - 0.02, 0) / 0.05)


class AutoAdapter(Classifier):
    """The default: raw features in, nothing to tune, and rarely worse than not adapting."""

    def __init__(self, approximate: bool | Literal["auto"] = "auto") -> None:
        self.approximate = approximate

    def _fit(self, domains: Domains) -> None:
        source, labels, target = self._sample(domains)
        self.source_shares_ = np.bincount(domains.y) / len(domains.y)
        views = [Viewed(view, source, labels, target) for view in choose_views(source, target)]
        folds = held_out_folds(labels)
        fits = [fit_anchor(viewed, labels, folds) for viewed in track(views, "Fitting the anchors")]
        anchors, accuracies = [fit[0] for fit in fits], [fit[1] for fit in fits]
        graph = self._link_target(views, labels)
        pull = min(0.6, 2 * self.purity_)

        weights = normalised(merits(np.array(accuracies)))
        scores = [a.scores(v.target) for a, v in zip(anchors, views, strict=True)]
        first = np.average([softmax(s) for s in scores], axis=0, weights=weights)
        shares = counted_shares(smoothed(first, graph, pull))
        calibrated = [softmax(a.sharpness * s) for a, s in zip(anchors, scores, strict=True)]
        self.anchor_shares_ = likeliest_shares(np.average(calibrated, axis=0, weights=weights))
        source_rows, target_rows = (anchors[1].frame.scale(X).compact() for X in views[1].domains)
        self.explained_shift_ = explained_shift(source_rows, labels, target_rows, shares)

        embedded = [Embedded(viewed, labels, padded(shares)) for viewed in track(views, "Embedding")]
        models = [e.model(graph, 1) for e in embedded]
        held_out = np.flatnonzero(folds.any(1))
        accuracies += [
            balanced_accuracy(m.left_out_scores(held_out), labels[held_out])
            if len(held_out)
            else accuracies[0]
            for m in models
        ]
        merit = merits(np.array(accuracies))
        if domains.adapting:
            odds = min(self.purity_, 0.9) / (1 - min(self.purity_, 0.9))
            stiff = [e.model(graph, odds) for e in embedded]
            guess = shared_guess(stiff, merit[2:], target.shape[0])
            guess = align_together(stiff, merit[2:], guess, 10 * max(odds, 1), 15)
            align_together(models, merit[2:], guess, 3, 5)
        self.source_accuracies_ = accuracies
        self.voters_ = [
            Voters(
                views[i].view,
                anchors[i],
                embedded[i].aligner(models[i]),
                float(weights[i] * merit[:2].max()),
                float(merit[2 + i]),
            )
            for i in range(2)
        ]
        self.adaptation_weight_ = float(1 - self.explained_shift_**2 * merit[:2].max())
        points, votes = self._vote(target, False)
        pull *= merit[2:].max() * domains.adapting
        votes = smoothed(votes, graph, pull)
        self.neighbours_ = Neighbours(points.astype(np.float32), votes.astype(np.float32), float(pull))
        self.prior_ = lopsided_prior(votes)
        self.class_shares_ = counted_shares(votes * self.prior_)

    def _sample(self, domains: Domains) -> tuple[Array, np.ndarray, Array]:
        sampled = approximates(self, domains, above=_TARGET_ROWS)
        kept = sample_indices(len(domains.y), _SOURCE_ROWS if sampled else len(domains.y), domains.y)
        target = sample_rows(domains.target, _TARGET_ROWS if sampled else domains.target.shape[0])
        return to_numpy(take_rows(domains.source, kept)), domains.y[kept], to_numpy(target)

    def _link_target(self, views: list[Viewed], labels: np.ndarray) -> sparse.csr_array:
        frames = [viewed.own_frames(np.bincount(labels) / len(labels)) for viewed in views]
        purities = [
            purity(frame.scale(viewed.source).compact(), labels, viewed.target.shape[0])
            for viewed, (frame, _) in zip(views, frames, strict=True)
        ]
        best = int(purities[1] > purities[0] + 0.05)
        self.purity_ = purities[best]
        return mutual_graph(frames[best][1].scale(views[best].target).compact())

    def _vote(self, rows: Array, source: bool) -> tuple[Array, Array]:
        points, adapted, stayed = [], 0, 0
        for view, anchor, aligner, anchor_weight, aligner_weight in self.voters_:
            read = view.read(rows)
            scores = anchor.scores(read)
            moved = scores if source else anchor.scores(read, anchor.frame.moved(*aligner[:2]))
            points.append(aligner.embed(read, source))
            adapted += anchor_weight / 2 * (softmax(scores) + softmax(moved))
            adapted += aligner_weight * aligner.vote(points[-1])
            stayed += anchor_weight * softmax(anchor.sharpness * scores)
        stayed = stayed * like(self.source_shares_ if source else self.anchor_shares_, rows)
        weight = self.adaptation_weight_
        votes = weight * normalised(adapted) + (1 - weight) * normalised(stayed)
        points = [p * v.aligner_weight for p, v in zip(points, self.voters_, strict=True)]
        return unit_rows(stack(points, axis=1)), votes

    def _map_blocks(self, rows: Array, source: bool) -> Array:
        return map_rows(partial(self._map, source=source), rows, width=max(len(self.classes_), 80))

    def _map(self, rows: Array, source: bool) -> Array:
        points, votes = self._vote(rows, source)
        if not source:
            votes = normalised(self.neighbours_.blend(points, votes) * like(self.prior_, votes))
        return like(votes, rows)

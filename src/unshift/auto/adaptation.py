"""Adapts the fitted classifiers to one target: what shifted, how far to correct it, and who gets a say."""

import numpy as np

from ..core.blocks import sample_indices, take_rows
from ..core.class_shares import counted_shares
from ..core.probabilities import normalised
from ..core.progress import track
from ..methods.views import Viewed, choose_views
from ..steps import Step, chain
from . import constants
from .aligners import Aligner, Embedded, fit_aligners, merits
from .class_mix import Mix, unanimity
from .comparison import Comparison
from .evidence import brought_back, ramp
from .groundwork import Groundwork
from .logistic import linear_accuracy
from .members import PLAIN, Correction, apply, blend
from .neighbours import Neighbours, link_target, purer_neighbours, purest_view
from .target import Target
from .voting import Vote


class Adaptation:
    """Weighs the evidence, and `complete` runs the other stages. `shift` is as in `AutoAdapter`.

    Attributes
    ----------
    comparison : of the target as given with the source
    classifiers, member_weights : the members, and their shares of the whole vote
    correction, corrected_share : of the target's rows, and the share of their vote that is taken under it
    aligners, aligner_weights : the aligned MEDAs, if any, and their shares of the whole vote
    purity : how far above chance neighbours share a class; 0 if the rows were taken as they are
    clustered : from 0 to 1, how plainly that shows classes to be clusters
    shares : the mix of classes that the correction assumes
    smoothing : the neighbours' share of each row's vote
    step, probabilities : from the target's whole rows to their probabilities, and those
    """

    def __init__(self, groundwork: Groundwork, target: Target, shift: str) -> None:
        self._groundwork = groundwork
        self.classifiers = classifiers = groundwork.classifiers
        self._source = classifiers.source
        self._target = target
        self.comparison = Comparison(classifiers, target)
        self.corrected_share = self._aligned_share = self.purity = self.clustered = self.smoothing = 0.0
        self.shares = self._source.shares
        self.aligners: list[Aligner] = []
        self.aligner_weights = np.zeros(0)
        self.correction: Correction = {}
        self._neighbours: Neighbours | None = None
        self._after = self.comparison.before
        self._n_rows = target.rows.shape[0]
        n_counted = max(constants.COUNTED_ROWS, constants.COUNTED_ROWS_A_CLASS * len(self.shares))
        self._counted = sample_indices(self._n_rows, n_counted)
        self._is_large = len(self._counted) < self._n_rows
        # Sure votes that leave a class out may have merged it with another.
        votes = self.comparison.votes
        self._is_plain = self._is_sure(votes) and bool(counted_shares(votes).all())

        if shift == "measurement" or (shift == "auto" and self.comparison.differs):
            wide, self.clustered = self._link_target()
            self._estimate_mix()
            self._weigh_evidence(wide, self.clustered, is_told=shift == "measurement")

    @property
    def finds_change(self) -> bool:
        """Whether the evidence is that the measuring changed."""
        return bool(self._target.converted) or max(self.corrected_share, self._aligned_share) >= 0.5

    def complete(self) -> None:
        """Align, as far as the evidence asks for that, and vote."""
        embedded = self._embed() if self._needs_aligning() else []
        if embedded and self._keeps_classes_apart(embedded):
            self._align(embedded)
        else:
            self._aligned_share = 0.0
        vote, self.probabilities = self._vote()
        self.step = chain(self._target.conversion, vote)

    @property
    def adapted_share(self) -> float:
        """The share of the whole vote that is taken on corrected or aligned rows."""
        return float(1 - (1 - self.corrected_share) * (1 - self.aligner_weights.sum()))

    @property
    def member_weights(self) -> np.ndarray:
        each = [self.classifiers.weights_at(distance) for distance in (self.comparison.before, self._after)]
        weights = np.average(each, axis=0, weights=[1 - self.corrected_share, self.corrected_share])
        return weights * (1 - self.aligner_weights.sum())

    def dissent(self) -> float:
        """How much of the probability the members alone, on corrected rows, would put elsewhere."""
        rows = sample_indices(len(self.probabilities), constants.DISSENT_ROWS)
        votes = apply(self.classifiers.vote(self.correction, self._after), self._target.whole_rows[rows])
        return float(np.abs(votes - self.probabilities[rows]).sum(1).mean() / 2)

    def _link_target(self) -> tuple[float, float]:
        """How far rows are wide, and how far classes cluster. Either makes a graph worth building."""
        n_judged = constants.SURE_PURITY_ROWS if self._is_plain else constants.PURITY_ROWS
        self._viewed, self.purity = purest_view(self.comparison.views, self._source, n_judged)
        wide = ramp(np.sum(self._target.is_measured), constants.WIDE_COLUMNS)
        clustered = ramp(self.purity, constants.CLUSTERED_PURITY)
        if (wide or clustered) and not self._is_plain:
            self._neighbours = link_target(self._viewed, self._counted, self._source.shares, self.purity)
        return wide, clustered

    def _estimate_mix(self) -> None:
        """The target's class shares if the measuring changed too, and the correction under them."""
        comparison, usual = self.comparison, self._source.shares
        self._plain = self.classifiers.plain.with_target(self._target.rows)
        model = self.classifiers.unit_row_models[-1]
        in_view = take_rows(comparison.views[-1].target, self._counted)
        spread = model.spread(apply(model.scores(self._correct(usual)), in_view))

        counted = self._count_classes(comparison.votes[self._counted])
        if not (self.classifiers.is_table or self._is_plain or unanimity(counted, usual)):
            self.classifiers = self._groundwork.rescaled(comparison.views)
            vote = self.classifiers.vote({}, comparison.before)
            counted = self._count_classes(apply(vote, take_rows(self._target.whole_rows, self._counted)))
        self._mix = Mix.of(comparison.means, usual, counted, spread)
        self.shares = self._mix.for_centring()
        self.correction = self._correct(self.shares)
        self._after = comparison.distance(self.correction)

    def _count_classes(self, votes: np.ndarray) -> np.ndarray:
        if self._neighbours is not None:
            votes = self._neighbours.smooth(votes, self._neighbours.share())
        return counted_shares(votes)

    def _correct(self, shares: np.ndarray) -> Correction:
        """Gives the target the mean and spread that the source would have with these class shares."""
        correction = {viewed.view.name: viewed.own_scalers(shares) for viewed in self.comparison.views}
        return correction | {PLAIN: self._target.of_measured(*self._plain.own_scalers(shares))}

    def _weigh_evidence(self, wide: float, clustered: float, is_told: bool) -> None:
        """How far to correct, and how far to align."""
        if is_told:
            self.corrected_share = 1.0
            self._aligned_share = max(wide, clustered)
            return
        before = self.comparison.before
        returns = ramp(brought_back(before, self._after), constants.CLASS_EVIDENCE)
        leaves = ramp(before, constants.LEAVING_DISTANCE)
        if self._groundwork.expects_change:
            returns = leaves = 1
        beyond_mix = (1 - self._mix.single) * (1 - self.comparison.explained**2)
        if beyond_mix > 1 - constants.NEGLIGIBLE_SHARE:
            beyond_mix = 1
        # Among many columns all rows lie far apart, so any shift but the mix's is put down to the measuring.
        self.corrected_share = beyond_mix * max(wide, returns)
        self._aligned_share = beyond_mix * max(wide, clustered * leaves)

    def _is_sure(self, votes: np.ndarray) -> bool:
        """Whether a large target's votes leave so little doubt that no graph or aligner would change them."""
        labels = votes.argmax(1)
        doubts = np.bincount(labels, 1 - votes.max(1)) / np.maximum(np.bincount(labels), 1)
        return self._is_large and doubts.max() < constants.SURE_DOUBT

    def _needs_aligning(self) -> bool:
        if not (self._aligned_share and self._is_large and self.corrected_share >= 0.5):
            return bool(self._aligned_share)
        vote = self.classifiers.vote(self.correction, self._after)
        return not self._is_sure(apply(vote, take_rows(self._target.whole_rows, self._counted)))

    def _embed(self) -> list[Embedded]:
        source, rows = self._groundwork.aligned_source, self._target.rows
        views = [Viewed(view, source.rows, source.labels, rows) for view in choose_views(source.rows, rows)]
        return [
            Embedded(viewed, source.labels, source.weights, self.shares)
            for viewed in track(views, "Embedding")
        ]

    def _keeps_classes_apart(self, embedded: list[Embedded]) -> bool:
        """False where a large target's aligners would plainly earn too little of the vote for their time."""
        if not (self._is_large and self.corrected_share >= 0.5):
            return True
        source = self._groundwork.aligned_source
        on_components = max(linear_accuracy(source, each.points[: len(source.y)]) for each in embedded)
        on_columns = max(model.accuracy for model in self.classifiers.unit_row_models)
        return on_components > on_columns - constants.MOST_LOST_ACCURACY

    def _align(self, embedded: list[Embedded]) -> None:
        source = self._groundwork.aligned_source
        if purer := purer_neighbours([each.points for each in embedded], source, self.purity):
            self._neighbours = purer
        elif self._neighbours is None or self._is_large:
            self._neighbours = link_target(
                self._viewed, np.arange(self._n_rows), self._source.shares, self.purity
            )
        self.purity = self._neighbours.purity
        self.aligners = fit_aligners(embedded, source, self._neighbours, self._groundwork.fewest_landmarks)

        accuracies = [aligner.accuracy for aligner in self.aligners]
        each = merits(accuracies, max(self.classifiers.accuracy(), *accuracies))
        self._aligned_share *= float(each.max())
        self.aligner_weights = constants.MOST_ALIGNER_WEIGHT * self._aligned_share * normalised(each)
        self.smoothing = self._aligned_share * self._neighbours.share()

    def _vote(self) -> tuple[Step, np.ndarray]:
        """The step for converted rows, and what it gives the target's."""
        comparison = self.comparison
        as_given = chain(self.classifiers.vote({}, comparison.before), comparison.under_changed_mix())
        if not self.adapted_share:
            return as_given, apply(as_given, self._target.whole_rows)
        as_corrected = self.classifiers.vote(self.correction, self._after)
        members = blend([as_given, as_corrected], [1 - self.corrected_share, self.corrected_share])
        vote = Vote(self._source, members, self.aligners, self.aligner_weights)
        outputs = vote.outputs_of(self._target.whole_rows)
        strength = max(self._aligned_share, self.corrected_share)
        if self._neighbours is None or not self.smoothing:
            own = vote.tilted(self._mix.tilt(vote.joint()(outputs)) ** strength)
            return chain(vote.outputs(), own), own(outputs)
        smoothed = self._neighbours.smooth(vote.joint()(outputs), self.smoothing)
        own = vote.tilted(self._mix.tilt(smoothed) ** strength)
        smoothed = self._neighbours.smooth(own(outputs), self.smoothing)
        return chain(vote.outputs(), vote.with_neighbours(own, outputs, smoothed, self.smoothing)), smoothed

"""For classes: how the target as given compares with the source, before anything is corrected."""

from ..core.class_shares import likeliest_shares
from ..steps import Scale, Step, UnitSum, chain
from . import constants
from .class_mix import Means, votes_explained
from .classifiers import Classifiers
from .evidence import is_gap_beyond_chance
from .members import Correction, apply, corrected
from .target import Target


class Comparison:
    """Where the target lies, and how much of that a changed mix of classes explains.

    Attributes
    ----------
    views : both domains in the unit-row models' views
    before : the target's distance from the source's region
    votes : the members' probabilities for the target's rows
    means : those of the target and of the source's classes
    differs : whether the domains differ beyond chance
    explained : how much of the gap between their means the likeliest mix explains
    """

    def __init__(self, classifiers: Classifiers, target: Target) -> None:
        self._source = source = classifiers.source
        self._probes = source.columns(target.probes)
        self.before = self.distance({})

        self.views = [model.viewed.with_target(target.rows) for model in classifiers.unit_row_models]
        self.means = Means.of(self.views[-1], source.labels)
        gap, chance = self.means.gap(source.shares), self.means.chance(source.shares)
        means_differ = is_gap_beyond_chance(gap, chance, source.freedom)
        self.differs = means_differ or source.region.is_beyond_chance(self.before, self._probes.shape[0])

        self._likeliest = source.shares
        self.explained = self._belief = 0.0
        self.votes = apply(classifiers.vote({}, self.before), target.whole_rows)
        if means_differ:
            self._likeliest = likeliest_shares(self.votes, source.shares)
            self.explained = self.means.explained(self._likeliest, source.shares)
            held_out = classifiers.held_out_vote(self.before)
            of_votes = votes_explained(self.votes, held_out, source.held_out, self._likeliest / source.shares)
            self._belief = min(self.explained, of_votes) ** constants.MIX_BELIEF_POWER

    def distance(self, correction: Correction) -> float:
        """The target's from the source's region, once it is so corrected."""
        source = self._source
        scaler = corrected(source.scaler, correction)
        return source.region.distance(source.standard_rows(self._probes, scaler, source.region_columns))

    def under_changed_mix(self) -> Step:
        """From probabilities under the source's class shares to those under the believed ones."""
        ratios = self._likeliest / self._source.shares
        return chain(Scale(1 + self._belief * (ratios - 1)), UnitSum())

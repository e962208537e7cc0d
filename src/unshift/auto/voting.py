"""How the fitted members decide a row, as steps."""

from typing import NamedTuple

import numpy as np

from ..methods.views import View
from ..steps import Branches, Concatenate, Pick, Scale, Softmax, Step, UnitLength, UnitSum, WeightedSum, chain
from .aligners import Aligner
from .linear_models import LinearModel


class Members(NamedTuple):
    """One view's members, with their shares of the adapted vote."""

    view: View
    linear: LinearModel
    aligner: Aligner
    linear_weight: float
    aligner_weight: float

    def outputs(self, source: bool) -> Step:
        """The linear model's scores, for the row as given and as corrected, and the aligner's embedding."""
        outputs = {"scores": self.linear.scores(), "embedding": self.aligner.embedding(source)}
        if not source:
            corrected = self.linear.after_correction(self.aligner.source_scaler, self.aligner.target_scaler)
            outputs["corrected"] = corrected.scores()
        return chain(self.view.read, Branches.of(outputs))

    def pick(self, output: str) -> Step:
        return Pick([self.view.name, output])


class Vote(NamedTuple):
    """The steps of the vote. `outputs` takes rows, and every other takes its result."""

    members: list[Members]
    corrected_share: float  # of a linear model's adapted vote; the row as given has the rest
    source: bool

    def outputs(self) -> Step:
        return Branches.of({each.view.name: each.outputs(self.source) for each in self.members})

    def adapted(self) -> Step:
        """All members' probabilities under equal class shares."""
        steps: list[Step] = []
        weights = []
        for each in self.members:
            steps += [self._linear_vote(each), chain(each.pick("embedding"), each.aligner.probabilities())]
            weights += [each.linear_weight, each.aligner_weight]
        return chain(WeightedSum(steps, weights), UnitSum())

    def _linear_vote(self, members: Members) -> Step:
        as_given = chain(members.pick("scores"), Softmax())
        if self.source:
            return as_given
        corrected = chain(members.pick("corrected"), Softmax())
        return WeightedSum([as_given, corrected], [1 - self.corrected_share, self.corrected_share])

    def unadapted(self) -> Step:
        """The linear models' calibrated probabilities for the row as given, under equal class shares."""
        steps: list[Step] = [chain(m.pick("scores"), Softmax(m.linear.sharpness)) for m in self.members]
        return chain(WeightedSum(steps, [each.linear_weight for each in self.members]), UnitSum())

    def blended(
        self, adaptation_weight: float, adapted_prior: np.ndarray, unadapted_prior: np.ndarray
    ) -> Step:
        adapted = chain(self.adapted(), Scale(adapted_prior), UnitSum())
        unadapted = chain(self.unadapted(), Scale(unadapted_prior), UnitSum())
        return WeightedSum([adapted, unadapted], [adaptation_weight, 1 - adaptation_weight])

    def embedding(self) -> Step:
        """The aligners' embeddings side by side, each as large as its weight, at unit length."""
        parts: list[Step] = [chain(m.pick("embedding"), Scale(m.aligner_weight)) for m in self.members]
        return chain(Concatenate(parts), UnitLength())

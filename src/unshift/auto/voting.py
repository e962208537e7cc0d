"""How the members, the aligners and a row's neighbours decide it together, as steps."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, single
from ..core.probabilities import normalised
from ..steps import (
    Branches,
    Concatenate,
    NeighbourAverage,
    Pick,
    Scale,
    Step,
    UnitLength,
    UnitSum,
    chain,
)
from . import constants
from .aligners import Aligner
from .members import apply, blend
from .source import Source

_MEMBERS = "members"


class Vote(NamedTuple):
    """`outputs` takes whole rows, and every other step takes its result."""

    source: Source
    members: Step
    aligners: list[Aligner]
    aligner_weights: np.ndarray  # the members have the rest

    def outputs(self) -> Branches:
        """The members' probabilities, and each aligner's embedding."""
        embeddings = {each.view.name: chain(self.source.columns, each.embedding) for each in self.aligners}
        return Branches.of({_MEMBERS: self.members, **embeddings})

    def outputs_of(self, rows: Array) -> dict[str, np.ndarray]:
        outputs = self.outputs()
        return {name: apply(step, rows) for name, step in zip(outputs.names, outputs.steps, strict=True)}

    def joint(self) -> Step:
        """All their probabilities, under the source's class shares."""
        votes: list[Step] = [Pick([_MEMBERS])]
        for each in self.aligners:
            votes.append(
                chain(Pick([each.view.name]), each.probabilities(), Scale(self.source.shares), UnitSum())
            )
        return blend(votes, [1 - self.aligner_weights.sum(), *self.aligner_weights])

    def tilted(self, factors: np.ndarray) -> Step:
        return chain(self.joint(), Scale(factors), UnitSum())

    def with_neighbours(self, own: Step, outputs: dict, smoothed: np.ndarray, share: float) -> Step:
        """Keeps the target's `smoothed` probabilities, for its own rows and for those that come later."""
        weights = normalised(self.aligner_weights).tolist()
        parts: list[Step] = [
            chain(Pick([each.view.name]), Scale(weight))
            for each, weight in zip(self.aligners, weights, strict=True)
        ]
        embedding = chain(Concatenate(parts), UnitLength())
        return NeighbourAverage(
            own,
            embedding,
            points=single(embedding(outputs)),
            probabilities=single(smoothed),
            share=share,
            n_neighbors=constants.N_NEIGHBOURS,
            softening=constants.NEIGHBOUR_SOFTENING,
        )

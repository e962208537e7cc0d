"""How the fitted voters decide a row. This is all of the default that a saved model needs."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, like, stack
from ..core.rows import unit_rows
from ..methods.base import softmax
from .aligners import Aligner
from .anchors import Anchor
from .class_mix import normalised
from .views import View


class Voters(NamedTuple):
    """One view's voters. Its anchor votes twice: on the row as it is, and as carried over to the source."""

    view: View
    anchor: Anchor
    aligner: Aligner
    anchor_weight: float
    aligner_weight: float
    carried_share: float


class Ballots(NamedTuple):
    """Rows' votes under equal class shares, with adaptation and without; and the rows, embedded."""

    adapted: Array
    unadapted: Array
    points: Array

    def tally(
        self, adaptation_weight: float, adapted_prior: np.ndarray, unadapted_prior: np.ndarray
    ) -> Array:
        adapted = normalised(self.adapted * like(adapted_prior, self.adapted))
        unadapted = normalised(self.unadapted * like(unadapted_prior, self.adapted))
        return adaptation_weight * adapted + (1 - adaptation_weight) * unadapted


def cast_ballots(voters: list[Voters], rows: Array, source: bool) -> Ballots:
    adapted, unadapted, points = [], [], []
    for view, anchor, aligner, anchor_weight, aligner_weight, carried_share in voters:
        read = view.read(rows)
        frame = anchor.frame.moved(aligner.source_frame, aligner.target_frame)
        as_given = anchor.scores(read)
        carried = as_given if source else anchor.scores(read, frame)
        linear = (1 - carried_share) * softmax(as_given) + carried_share * softmax(carried)
        embedded = aligner.embed(read, source)
        adapted.append(anchor_weight * linear + aligner_weight * aligner.vote(embedded))
        unadapted.append(anchor_weight * softmax(anchor.sharpness * as_given))
        points.append(aligner_weight * embedded)
    return Ballots(normalised(sum(adapted)), normalised(sum(unadapted)), unit_rows(stack(points, axis=1)))

"""The target's class shares: what the linear models' votes say, and how far to believe them.

Centring a domain on itself assumes the source's mix of classes. But those votes, which would reveal another
mix, are themselves biased by the shift. So they count for as much of the shift as they explain.
"""

from typing import NamedTuple

import numpy as np

from ..core.class_shares import PRIOR_ROWS, counted_shares, padded
from ..core.probabilities import normalised
from ..core.scaling import Scaled
from . import constants


class Gap(NamedTuple):
    """Squared distances between means of rows, and the source's variance that they compare with."""

    whole: float  # from the target to the mean of the source's classes
    left: float  # from the target to the source with the estimated shares
    between: float
    within: float

    @classmethod
    def of(cls, source: Scaled, labels: np.ndarray, target: Scaled, shares: np.ndarray) -> "Gap":
        counts, n_target_rows = np.bincount(labels), target.stored.shape[0]
        centres = source.combined((labels[:, None] == np.arange(len(counts))) / counts).T
        mean = target.combined(np.full((n_target_rows, 1), 1 / n_target_rows))[:, 0]
        whole, left = (np.sum((mean - centre) ** 2) for centre in (centres.mean(0), shares @ centres))
        within = 1 - np.sum(centres**2, axis=1)  # the rows have unit length
        between = centres.var(axis=0).sum() - np.mean(within / counts)
        return cls(*(max(float(size), 1e-9) for size in (whole, left, between, within.mean())))

    def explained(self) -> float:
        """How much of the gap the estimated shares close, from 0 to 1."""
        return max(1 - self.left / self.whole, 0)

    def credit(self) -> float:
        """From 0 to 1, whether what is left is too small to hide a class from the linear models."""
        return max(1 - self.left / (self.whole + self.between), 0) ** 2

    def apart(self) -> float:
        """0 while the domains overlap, rising to 1 where the linear models' votes mean nothing."""
        gap = self.left / (self.between + self.within)
        return float(np.interp(gap, [constants.OVERLAPPING_GAP, constants.DISJOINT_GAP], [0, 1]))


class Mix(NamedTuple):
    expected: np.ndarray  # what there was reason to expect
    counted: np.ndarray  # what the linear models voted for
    gap: Gap

    def for_centring(self) -> np.ndarray:
        """The counted shares, drawn most of the way to the expected ones if they explain nothing."""
        doubt = constants.MOST_DOUBT * (1 - self.gap.explained())
        return padded(normalised(self.counted ** (1 - doubt) * self.expected**doubt))

    def prior(self, base: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """A factor on each class's adapted vote, given the votes already multiplied by `base`.

        Mildly uneven votes are as likely to be the shift's doing as the truth, and a prior would entrench
        them. So it acts where the linear and the adapted votes are both lopsided, and against a class that
        wins few of either while the linear models are credible.
        """
        counts = np.array([self.counted, counted_shares(votes)])
        shares = normalised(len(votes) * counts + PRIOR_ROWS * base)
        divergence = np.sum(shares * np.log(shares / base), axis=1)
        lopsidedness = np.clip(divergence / np.log(len(base)), 0, 1)
        power = constants.TILT_POWER * np.sqrt(lopsidedness.prod())
        tilt = (padded(shares.mean(0)) / padded(base)) ** power
        presence = np.minimum(padded(counts.mean(0)) / (constants.PRESENT_SHARE * self.expected), 1)
        return normalised(base * tilt * presence ** self.gap.credit())

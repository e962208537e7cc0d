"""The target's class shares: what the anchors' votes say, and how far to believe them.

Centring a domain on itself assumes the source's mix of classes. But the anchors' votes, which would reveal
another mix, are themselves biased by the shift. So they count for as much of the shift as they explain.
"""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, namespace
from .views import Scaled

# Shares counted on a few rows lean towards the expected ones, as if this many more rows had those.
_PRIOR_ROWS = 5


def normalised(weights: Array) -> Array:
    return weights / namespace(weights).sum(weights, axis=-1, keepdims=True)


def counted_shares(votes: np.ndarray) -> np.ndarray:
    """The share of rows that each class wins."""
    return np.bincount(votes.argmax(1), minlength=votes.shape[1]) / len(votes)


def padded(shares: np.ndarray) -> np.ndarray:
    """The shares with a little left for every class, since one that seems absent may only be misread."""
    return normalised(shares + 0.05 / len(shares))


def likeliest_shares(probabilities: np.ndarray) -> np.ndarray:
    """Shares by expectation-maximisation (Saerens et al. 2002), from probabilities under equal shares."""
    shares = normalised(np.ones(probabilities.shape[1]))
    for _ in range(30):
        shares = normalised(normalised(probabilities * shares).sum(0) + _PRIOR_ROWS / len(shares))
    return shares


def inherited_shares(probabilities: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """The likeliest shares between the source's and equal ones: one number to fit, so it is hard to fool."""
    mixes = np.linspace(1 / len(source_shares), source_shares, 11)
    return mixes[np.log(probabilities @ mixes.T + 1e-9).sum(0).argmax()]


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
        """From 0 to 1, whether what is left is too small to hide a class from the anchors."""
        return max(1 - self.left / (self.whole + self.between), 0) ** 2

    def apart(self) -> float:
        """0 while the domains overlap, rising to 1 where the anchors' votes mean nothing."""
        return float(np.clip((self.left / (self.between + self.within) - 2) / 4, 0, 1))


class Mix(NamedTuple):
    expected: np.ndarray  # what there was reason to expect
    counted: np.ndarray  # what the anchors voted for
    gap: Gap

    def for_centring(self) -> np.ndarray:
        """The counted shares, drawn most of the way to the expected ones if they explain nothing."""
        doubt = 2 / 3 * (1 - self.gap.explained())
        return padded(normalised(self.counted ** (1 - doubt) * self.expected**doubt))

    def prior(self, base: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """A factor on each class's adapted vote, given the votes already multiplied by `base`.

        Mildly uneven votes are as likely to be the shift's doing as the truth, and a prior would entrench
        them. So it acts where the anchors' and the adapted votes are both lopsided, and against a class that
        wins few of either while the anchors are credible.
        """
        counts = np.array([self.counted, counted_shares(votes)])
        shares = normalised(len(votes) * counts + _PRIOR_ROWS * base)
        lopsidedness = np.clip(np.sum(shares * np.log(shares / base), axis=1) / np.log(len(base)), 0, 1)
        tilt = (padded(shares.mean(0)) / padded(base)) ** (5 * np.sqrt(lopsidedness.prod()))
        presence = np.minimum(2 * padded(counts.mean(0)) / self.expected, 1)
        return normalised(base * tilt * presence ** self.gap.credit())

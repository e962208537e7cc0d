"""The target's class shares: what the members' votes say, and how far to believe them.

Centring a domain on itself assumes the source's mix of classes. But the votes, which would reveal another
mix, are themselves biased by the shift.
"""

from typing import NamedTuple

import numpy as np

from ..core.backend import like, matmul
from ..core.class_shares import PRIOR_ROWS, counted_shares, padded
from ..core.probabilities import normalised
from ..core.scaled import scaled_rows
from ..methods.views import Viewed
from . import constants
from .evidence import ramp
from .held_out import HeldOut


class Means(NamedTuple):
    """The means of rows of unit length, for each of the source's classes and for the target."""

    classes: np.ndarray
    target: np.ndarray
    counts: np.ndarray  # the rows of each class
    n_target_rows: int

    @classmethod
    def of(cls, viewed: Viewed, labels: np.ndarray) -> "Means":
        scaler = viewed.pooled_scaler()
        source, target = (
            scaled_rows(rows, scaler, read_often=False) for rows in (viewed.source, viewed.target)
        )
        counts, n_target_rows = np.bincount(labels), target.shape[0]
        classes = matmul(source.T, like((labels[:, None] == np.arange(len(counts))) / counts, source)).T
        mean = matmul(target.T, np.full((n_target_rows, 1), 1 / n_target_rows, target.dtype))[:, 0]
        return cls(classes, mean, counts, n_target_rows)

    def gap(self, shares: np.ndarray) -> float:
        """The squared distance from the target to the source as it would be with these shares."""
        return float(np.sum((self.target - shares @ self.classes) ** 2))

    def variance(self, shares: np.ndarray) -> float:
        """That of the source's rows under these shares."""
        return max(1 - float(np.sum((shares @ self.classes) ** 2)), 1e-9)

    def chance(self, shares: np.ndarray) -> float:
        """The gap that sampling alone would give on average."""
        return self.variance(shares) * float(np.sum(shares**2 / self.counts) + 1 / self.n_target_rows)

    def explained(self, shares: np.ndarray, usual: np.ndarray) -> float:
        """From 0 to 1, how much of the gap under the `usual` shares these others close, chance apart."""
        left = max(self.gap(shares) - self.chance(shares), 0)
        whole = max(self.gap(usual) - self.chance(usual), 1e-9)
        return max(1 - left / whole, 0)


def votes_explained(votes: np.ndarray, usual: np.ndarray, held_out: HeldOut, ratios: np.ndarray) -> float:
    """From 0 to 1, how nearly the target's `votes` are the `usual` held-out ones, with classes so rescaled.

    Picking rows by their features, such as all above some age, moves the mean as a changed mix does, but
    leaves the probabilities right. It cuts the votes' distribution, where a changed mix only reweighs it.
    """
    if not len(usual):
        return 0.0
    direction = ratios - ratios.mean()
    of_target, of_source = np.sort(votes @ direction), usual @ direction
    below = np.searchsorted(of_target, np.sort(of_source)) / len(of_target)

    def misfit(weights: np.ndarray) -> float:
        """Kolmogorov's distance, beyond what chance gives."""
        weights = normalised(weights)[np.argsort(of_source)]
        chance = np.sqrt(weights @ weights + 1 / len(of_target))
        return max(float(np.abs(np.cumsum(weights) - below).max() - chance), 0)

    mixed = held_out.weights * (held_out.truth @ ratios)
    return max(1 - misfit(mixed) / max(misfit(held_out.weights), 1e-9), 0)


def unanimity(counted: np.ndarray, usual: np.ndarray) -> float:
    """From 0 to 1, how nearly all votes went to one class."""
    first = counted.argmax()
    return ramp((counted[first] - usual[first]) / (1 - usual[first]), constants.UNANIMITY)


class Mix(NamedTuple):
    usual: np.ndarray  # the source's shares
    counted: np.ndarray  # those of the members' votes on the target as given
    explained: float  # how much of the gap the counted shares close
    refuted: float  # from 0 to 1, how plainly the target holds all classes, whatever was counted
    single: float  # from 0 to 1, how plainly it holds only the class that nearly all votes went to

    @classmethod
    def of(cls, means: Means, usual: np.ndarray, counted: np.ndarray, spread: float) -> "Mix":
        """`spread` is that of the class scores of the target, standardised by itself, over the source's.

        Rows of one class have no differences between classes to spread their scores. So a full spread shows
        that lopsided votes are the shift's doing, if the domains lie far enough apart to mislead them.
        """
        equal = normalised(np.ones(len(usual)))
        explained = max(1 - means.gap(counted) / max(means.gap(equal), 1e-9), 0)
        apart = ramp(means.gap(counted) / means.variance(equal), constants.APART_GAP)
        unanimous = unanimity(counted, usual)
        spans = constants.FULL_SPREAD, constants.FULL_SPREAD_IF_UNANIMOUS
        full = np.average([ramp(spread, span) for span in spans], weights=[1 - unanimous, unanimous])
        refuted = float(full) * apart * (1 - explained**2)
        return cls(usual, counted, explained, refuted, unanimous * (1 - refuted))

    def for_centring(self) -> np.ndarray:
        """The counted shares, drawn towards the usual ones as far as they explain nothing or are refuted."""
        doubt = constants.MOST_DOUBT * (1 - self.explained)
        shares = normalised(self.counted ** (1 - doubt) * self.usual**doubt)
        return padded(shares + self.refuted * (self.usual - shares))

    def tilt(self, votes: np.ndarray) -> np.ndarray:
        """A factor on each class's share of the adapted `votes`, which keeps a batch of one class whole.

        Mildly uneven votes are as likely to be the shift's doing as the truth, and a factor would entrench
        them. So it acts where the votes are lopsided both before and after adaptation.
        """
        before = self.counted + self.refuted * (self.usual - self.counted)
        shares = normalised(len(votes) * np.array([before, counted_shares(votes)]) + PRIOR_ROWS * self.usual)
        divergence = np.sum(shares * np.log(shares / self.usual), axis=1)
        lopsidedness = np.clip(divergence / np.log(len(self.usual)), 0, 1)
        power = constants.TILT_POWER * np.sqrt(lopsidedness.prod())
        # Bayes' rule undoes the source's shares once. Any more would hand every row to a class that was rare.
        return padded(shares.mean(0)) ** power / padded(self.usual) ** min(power, 1)

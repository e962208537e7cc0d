"""The target's class shares, and how much of the shift a change in them explains."""

import numpy as np

from ..core.backend import Array, namespace
from .views import Scaled

# The target's shares lean towards equal ones as if this many more rows had those.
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


def lopsided_prior(votes: np.ndarray) -> np.ndarray:
    """A factor for each class: even while the votes are spread, and their shares when few classes win.

    Mildly uneven votes are as likely to be the shift's doing as the truth, and a prior would entrench them.
    """
    n_rows, n_classes = votes.shape
    shares = normalised(n_rows * counted_shares(votes) + _PRIOR_ROWS / n_classes)
    concentration = 1 + shares @ np.log(shares) / np.log(n_classes)
    return normalised(padded(shares) ** (1.5 * concentration))


def explained_shift(source: Scaled, labels: np.ndarray, target: Scaled, shares: np.ndarray) -> float:
    """How much of the gap from the mean of the source's classes to the target these shares close, 0 to 1.

    What sampling alone would leave is not counted, so with no shift at all the answer is near 1.
    """
    counts, n_target_rows = np.bincount(labels), target.stored.shape[0]
    centres = source.combined((labels[:, None] == np.arange(len(counts))) / counts).T
    mean = target.combined(np.full((n_target_rows, 1), 1 / n_target_rows))[:, 0]
    within = 1 - np.sum(centres**2, axis=1)  # the rows have unit length

    def gap(mix: np.ndarray) -> float:
        noise = mix**2 @ (within / counts) + mix @ within / n_target_rows
        return max(np.sum((mean - mix @ centres) ** 2) - noise, 0)

    between = max(centres.var(axis=0).sum() - np.mean(within / counts), 1e-9)
    return float(max(1 - gap(shares) / (gap(normalised(np.ones(len(counts)))) + 0.05 * between), 0))

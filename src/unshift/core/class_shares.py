"""Estimates of each class's share of some rows, from their probabilities."""

import numpy as np

from .probabilities import normalised

# Shares counted on a few rows lean towards the expected ones, as if this many more rows had those.
PRIOR_ROWS = 5
# Spread over all classes, since one that seems absent may only be misread.
_RESERVED_SHARE = 0.05
# Enough for the shares to settle to within their sampling error.
_ROUNDS = 50


def shares_of(labels: np.ndarray, n_classes: int = 0) -> np.ndarray:
    """The share of rows that has each class code."""
    return np.bincount(labels, minlength=n_classes) / len(labels)


def counted_shares(probabilities: np.ndarray) -> np.ndarray:
    """The share of rows that each class wins."""
    return shares_of(probabilities.argmax(1), probabilities.shape[1])


def padded(shares: np.ndarray) -> np.ndarray:
    """The shares with a little left for every class."""
    return normalised(shares + _RESERVED_SHARE / len(shares))


def likeliest_shares(probabilities: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Shares by expectation-maximisation (Saerens et al. 2002), from probabilities under `prior`."""
    likelihoods = probabilities / prior
    shares = prior
    for _ in range(_ROUNDS):
        shares = normalised(normalised(likelihoods * shares).sum(0) + PRIOR_ROWS * prior)
    return shares

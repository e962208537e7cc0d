"""A guess with its range, and how known labels narrow it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

# A 90% range reaches this many standard deviations to each side.
DEVIATIONS = 1.645
# The chance that a guess is wholly mistaken, which lets a few labels overrule it.
_MISTAKEN = 0.1
# A range after labels leaves out this much at each end: a little under 5%, for what the model of errors
# misses.
_TAIL = 0.04
# Rows' log odds of being right are kept within this bound, and counted in bins of this width.
_MOST_LOG_ODDS, _BIN = 4.6, 0.2
# What labels may add to every row's log odds, and the logarithms of what they may multiply its error by.
_OFFSETS, _LOG_FACTORS = np.linspace(-16, 12, 1121), np.linspace(-12, 12, 4801)
# The shape of the gamma distribution that absolute errors are taken to have. A normal's would be 1.75.
_ERROR_SHAPE = 1.2


class Range(NamedTuple):
    estimate: float
    low: float
    high: float

    def widened(self, down: float, up: float) -> "Range":
        """By doubts that are independent of its own."""
        low = self.estimate - np.hypot(self.estimate - self.low, down)
        return Range(
            self.estimate, float(low), float(self.estimate + np.hypot(self.high - self.estimate, up))
        )

    def mapped(self, offset: float, factor: float = 1) -> "Range":
        return Range(*(offset + factor * value for value in self))

    def clipped(self, most: float = 1) -> "Range":
        return Range(*np.clip(self, 0, most).tolist())


def _posterior(values: np.ndarray, guess: Range, log_likelihoods: np.ndarray) -> Range:
    """Among these rising `values`. The `guess` is a normal on each side of its estimate."""
    reach = np.where(values < guess.estimate, guess.estimate - guess.low, guess.high - guess.estimate)
    deviations = np.maximum(reach, 0.01) / DEVIATIONS
    steps = np.gradient(values)
    near = steps * np.exp(-(((values - guess.estimate) / deviations) ** 2) / 2) + 1e-300
    prior = (1 - _MISTAKEN) * near / near.sum() + _MISTAKEN * steps / steps.sum()
    weights = prior * np.exp(log_likelihoods - log_likelihoods.max())
    return Range(
        *np.interp(
            [0.5, _TAIL, 1 - _TAIL], (np.cumsum(weights) - weights / 2) / weights.sum(), values
        ).tolist()
    )


def _binned(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each bin of these chances, its rows and its chance under each offset."""
    log_odds = np.clip(logit(chances.clip(0, 1)), -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    bins, counts = np.unique(np.rint(log_odds / _BIN), return_counts=True)
    return counts, expit(_BIN * bins[:, None] + _OFFSETS)


def with_hits(guess: Range, chances: np.ndarray, of_labelled: np.ndarray, hits: np.ndarray) -> Range:
    """The accuracy on rows with these `chances` of being right, once some others have been checked.

    The labels tell how far all chances are off. So a miss on a row chosen for being hard says little.
    """
    log_likelihoods = np.zeros(len(_OFFSETS))
    for is_hit in (True, False):
        counts, moved = _binned(of_labelled[hits == is_hit])
        log_likelihoods += counts @ np.log(moved if is_hit else 1 - moved)
    counts, moved = _binned(chances)
    return _posterior(counts @ moved / counts.sum(), guess, log_likelihoods)


def with_errors(guess: Range, ratios: np.ndarray) -> Range:
    """The mean error, once some rows' errors are known as `ratios` to those that the guess expects."""
    log_likelihoods = -_ERROR_SHAPE * (len(ratios) * _LOG_FACTORS + ratios.sum() * np.exp(-_LOG_FACTORS))
    prior = Range(*np.log(np.array(guess) / guess.estimate))
    return Range(*(guess.estimate * np.exp(_posterior(_LOG_FACTORS, prior, log_likelihoods))).tolist())

"""A model's error in amounts on the target: the judge's own, and more as far as the two differ."""

from typing import NamedTuple

import numpy as np

from .judge import Known, Shown
from .ranges import DEVIATIONS, Range, with_errors

# The logarithm of the factor that the error may be off by, for 90% of targets: without a shift, and with one.
# A shift seldom makes it smaller than reckoned, but a few triple it.
_USUAL_DOUBT, _SHIFT_DOUBTS = 0.1, (0.45, 0.7)


class Estimate(NamedTuple):
    """For some of the target's rows, with an entry for each output."""

    errors: np.ndarray
    doubts: np.ndarray  # the logarithms of the factors down and up
    ratios: np.ndarray  # on rows with a label, their errors over the expected ones


def estimate_error(shown: Shown, predicted: np.ndarray, known: Known) -> Estimate:
    """For one batch. `predicted` has a column for each output."""
    judge = shown.judge
    gaps = np.abs(predicted - judge.predict(shown.rows).reshape(predicted.shape))
    # The truth lies to either side of the judge's amount, so the model's error averages the larger of the
    # two.
    expected = np.maximum(judge.likely_errors(shown.rows), gaps).mean(0) + 1e-300
    evidence, rest = judge.evidence_, shown.is_open
    doubts = np.array(_SHIFT_DOUBTS if shown.differs else (_USUAL_DOUBT,) * 2)
    if evidence["answers"]:
        doubts = np.maximum((doubts**-2.0 + evidence["answers"] / DEVIATIONS**2) ** -0.5, _USUAL_DOUBT)
    noise = DEVIATIONS * np.sqrt(1 / rest.sum() + 1 / max(evidence["held_out_rows"], 1))
    truth = shown.labels(known.scoring, shown.is_scored).astype(float).reshape(-1, predicted.shape[1])
    ratios = np.abs(predicted[shown.is_scored] - truth).mean(1) / expected[shown.is_scored].mean(1)
    return Estimate(expected[rest].mean(0), np.hypot(doubts, noise), ratios)


def pooled(estimates: list[Estimate], sizes: list[int]) -> Estimate:
    errors, doubts = (np.average([each[n] for each in estimates], 0, sizes) for n in range(2))
    return Estimate(errors, doubts, np.concatenate([each.ratios for each in estimates]))


def with_scores(found: Estimate, measured: float, n_scored: int, n_rows: int) -> Range:
    """The mean absolute error on all `n_rows`, of which some were `measured`."""
    error = float(found.errors.mean())
    guess = Range(error, *(error * np.exp(found.doubts * [-1, 1])).tolist())
    if not n_scored:
        return guess
    rest = with_errors(guess, found.ratios)
    noise = DEVIATIONS * rest.estimate / np.sqrt(max(n_rows - n_scored, 1))
    share = n_scored / n_rows
    return rest.widened(noise, noise).clipped(np.inf).mapped(share * measured, 1 - share)

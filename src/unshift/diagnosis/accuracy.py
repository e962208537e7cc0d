"""A model's accuracy on the target: the judge's probability for its labels, in a range that alarms widen."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..tables.cells import as_text
from .judge import Known, Shown
from .ranges import DEVIATIONS, Range, with_hits

# These were set on public data; `unshift bench trust` measures the result.
# The chance that an unfamiliar row is of no known class.
_NEW_CLASS = 0.7
# The range reaches this far beyond the sampling error, since no probability is perfectly calibrated.
_LEAST_MARGIN = 0.01
# Under a shift, it reaches down by this much, and this part of the change in the class mix, ...
_SHIFT_MARGIN, _PER_MIX_CHANGE = 0.05, 0.5
# ... in full once the judge's doubt and its held-out errors add up to this: clear classes can be counted.
_OVERLAP = 0.15
# Beyond this change in the mix it does so in any case, since a drift can carry every row into one class.
_LOPSIDED_CHANGE = 0.6
# It also reaches down by these parts of the members' dissent, and of the sure but unfamiliar rows.
_PER_DISSENT, _PER_UNFAMILIAR = 0.4, 0.4
# It reaches up by these parts of the expected mistakes, and of those rows.
_UP_PER_MISTAKE, _UP_PER_UNFAMILIAR = 0.35, 0.5
# Answers are believed to mend the labels that they changed, give or take this part of them.
_PER_CHANGED = 0.3
# A class counts as present if it is expected to have this part of its share of the source.
_PRESENT = 0.25
# Added to the variance of being right, which a small sample may put at none.
_LEAST_VARIANCE = 0.02


class Estimate(NamedTuple):
    """For some of the target's rows. `shares` and `caught` are each class's, in all and labelled as it."""

    accuracy: Range
    shares: np.ndarray
    caught: np.ndarray
    possible: (
        np.ndarray
    )  # the larger of its shares with and without answers, since a few may miss a rare class
    chances: np.ndarray  # that the model is right, for the fair sample
    of_scored: np.ndarray  # the same for rows with a label
    hits: np.ndarray  # whether it was


def class_codes(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's place among the classes, or -1. The command reads them as text, so True is "True"."""
    codes, distinct = pd.factorize(np.ravel(labels))
    places = {as_text(name): place for place, name in enumerate(classes.tolist())}
    return np.array([places.get(as_text(name), -1) for name in distinct.tolist()], int)[codes]


def estimate_accuracy(shown: Shown, codes: np.ndarray, known: Known) -> Estimate:
    """For one batch, in the light of its answers. `codes` are the model's labels, with -1 for unknown."""
    judge, rest = shown.judge, shown.is_open
    probabilities = judge.predict_proba(shown.rows)
    chances = _chances(probabilities, codes, shown.novelty)
    if not shown.is_learnt.any() or judge.unanswered_ is None:
        accuracy = _guess(judge, shown.differs, probabilities[rest], chances[rest], shown.novelty[rest])
    else:
        accuracy = _after_answers(shown, known, probabilities, codes)

    # A row's probabilities say little of the classes if it may be of none, and nothing if it was called so.
    probabilities = probabilities * np.where(shown.novelty > 1, (codes >= 0) * (1 - _NEW_CLASS), 1)[:, None]
    caught = np.where(codes[:, None] == np.arange(probabilities.shape[1]), probabilities, 0)
    hits = codes[shown.is_scored] == class_codes(shown.labels(known.scoring, shown.is_scored), judge.classes_)
    shares = probabilities[shown.is_drawn].mean(0), caught[shown.is_drawn].mean(0)
    possible = shares[0].copy()
    if judge.unanswered_ is not None:
        old = class_codes(judge.unanswered_.classes_, judge.classes_)
        possible[old] = np.maximum(possible[old], judge.unanswered_.class_shares_)
    return Estimate(accuracy, *shares, possible, chances[rest], chances[shown.is_scored], hits)


def _chances(probabilities: np.ndarray, codes: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    is_new = _NEW_CLASS * (novelty > 1)
    return np.where(codes < 0, is_new, (1 - is_new) * probabilities[np.arange(len(codes)), codes])


def _guess(
    judge: Any, differs: bool, probabilities: np.ndarray, chances: np.ndarray, novelty: np.ndarray
) -> Range:
    """Without any label."""
    evidence, estimate = judge.evidence_, float(chances.mean())
    confidence = probabilities.max(1)
    variance = max(confidence.mean() * (1 - confidence.mean()), _LEAST_VARIANCE)
    noise = DEVIATIONS * np.sqrt(variance * (1 / len(chances) + 1 / max(evidence["held_out_rows"], 1)))
    unfamiliar = np.mean(confidence * (novelty > 1))
    down = noise + _LEAST_MARGIN + _PER_UNFAMILIAR * unfamiliar
    up = noise + _LEAST_MARGIN + _UP_PER_UNFAMILIAR * unfamiliar
    if differs:
        overlap = min((2 - confidence.mean() - evidence["held_out_accuracy"]) / _OVERLAP, 1)
        mix_change = _mix_change(probabilities, judge.source_shares_)
        overlap = 1 if mix_change > _LOPSIDED_CHANGE else overlap
        down += overlap * (_SHIFT_MARGIN + _PER_MIX_CHANGE * mix_change) + _PER_DISSENT * evidence["dissent"]
        up += _UP_PER_MISTAKE * (1 - estimate)
    return Range(estimate, estimate - down, estimate + up).clipped()


def _mix_change(probabilities: np.ndarray, usual: np.ndarray) -> float:
    """The share of rows that would have to change class, beyond what sampling gives on average."""
    chance = np.sqrt(usual / (2 * np.pi * len(probabilities))).sum()
    return float(max(np.abs(probabilities.mean(0) - usual).sum() / 2 - chance, 0))


def _after_answers(shown: Shown, known: Known, probabilities: np.ndarray, codes: np.ndarray) -> Range:
    """The answers check the judge as it was without them. What they then changed is added to that."""
    judge, rest, learnt = shown.judge, shown.is_open, shown.is_learnt
    before = judge.unanswered_.predict_proba(shown.rows)
    novelty = judge.unanswered_.novelty(shown.rows)
    chances = _chances(before, before.argmax(1), novelty)
    old_codes = class_codes(judge.unanswered_.classes_, judge.classes_)[before.argmax(1)]
    hits = old_codes[learnt] == class_codes(shown.labels(known.learnt, learnt), judge.classes_)
    guess = _guess(judge.unanswered_, shown.differs, before[rest], chances[rest], novelty[rest])
    checked = with_hits(guess, chances[rest], chances[learnt], hits)

    gains = _chances(probabilities, codes, shown.novelty) - _chances(probabilities, old_codes, shown.novelty)
    doubt = np.hypot(
        sampling_error(checked.estimate, rest.sum()), _PER_CHANGED * np.mean((codes != old_codes)[rest])
    )
    moved = checked.mapped(min(float(gains[rest].mean()), 1 - checked.estimate))
    return moved.widened(doubt, doubt).clipped()


def sampling_error(accuracy: float, n_rows: int) -> float:
    return float(DEVIATIONS * np.sqrt(max(accuracy * (1 - accuracy), _LEAST_VARIANCE) / n_rows))


def pooled(estimates: list[Estimate], sizes: list[int]) -> Estimate:
    """Of several batches. Their ranges are averaged, as their mistakes may well go together."""
    accuracy, *shares = (np.average([each[n] for each in estimates], 0, sizes) for n in range(4))
    rows = (np.concatenate([each[n] for each in estimates]) for n in range(4, 7))
    return Estimate(Range(*accuracy.tolist()), *shares, *rows)


def with_scores(found: Estimate, measured: float, n_scored: int, n_rows: int) -> Range:
    """The accuracy on all `n_rows`, of which some were `measured`."""
    if not n_scored:
        return found.accuracy
    rest = with_hits(found.accuracy, found.chances, found.of_scored, found.hits)
    noise = sampling_error(rest.estimate, max(n_rows - n_scored, 1))
    share = n_scored / n_rows
    return rest.widened(noise, noise).clipped().mapped(share * measured, 1 - share)


def expected_recalls(found: Estimate, usual: np.ndarray) -> dict[int, float]:
    """For each class that seems to be present, by its code. The source has them in the `usual` shares."""
    present = np.flatnonzero((found.possible >= _PRESENT * usual) & (usual > 0) & (found.shares > 0))
    return {int(code): float(found.caught[code] / found.shares[code]) for code in present}

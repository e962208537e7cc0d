"""From a model without answers to one with them."""

from typing import NamedTuple

import numpy as np

from ...core.backend import Array, double, to_numpy
from ...core.blocks import sample_indices, take_rows
from ...methods.answers import Answers
from ...steps import Linear, Pick, Step, WeightedSum, chain
from ..members import apply, blend
from . import constants
from .features import Features
from .pool import Pool
from .process import fit_process


class Answered(NamedTuple):
    """The target's rows that have an answer, in memory."""

    positions: np.ndarray
    rows: Array
    y: np.ndarray  # class codes, or amounts
    others: Array  # a sample of those that have none

    @classmethod
    def of(cls, target: Array, answers: Answers, pool: Pool) -> "Answered":
        rows, others = (to_numpy(take_rows(target, at)) for at in (answers.rows, pool.rows))
        return cls(answers.rows, rows, answers.y, others[~np.isin(pool.rows, answers.rows)])


class Alone(NamedTuple):
    """The default's members, fitted on the answered rows alone."""

    step: Step
    rows: np.ndarray  # the held-out ones among them
    held_out: np.ndarray


class Lesson:
    """Corrects a pool's predictor by the `answers` for the `answered` rows.

    Answers are outputs: one-hot classes, or amounts in standard units. `widen` is the matrix from the
    predictor's outputs to theirs, which may have more classes.

    Attributes
    ----------
    step : from whole target rows to outputs; probabilities may fall outside 0 to 1
    taken, left_out : the answers that it was fitted to, and what each would get without itself
    pool : for the next questions
    """

    def __init__(self, pool: Pool, answered: Answered, answers: np.ndarray, widen: np.ndarray | None) -> None:
        has_classes = widen is not None
        labels = np.unique(answered.y, return_inverse=True)[1] if has_classes else None
        self.taken = taken = sample_indices(len(answers), constants.MOST_ANSWERS, labels)
        self._rows = answered.rows
        self._answers = answers
        pool = pool.with_answered(answered.positions, answered.positions[taken], answered.rows[taken])
        features = Features(pool, has_classes)
        last = slice(-len(taken), None)

        prior = chain(Pick(["outputs"]), None if widen is None else Linear(widen))
        expected = double(prior(features.parts)[last])
        process = fit_process(features, last, answers[taken] - expected)
        of_parts: Step = WeightedSum(
            [prior, *features.products(last, process.coef)], [1.0, *process.weights.tolist()]
        )
        self.left_out = expected + process.left_out

        if widen is not None:
            pooled, left_out = features.ridge.with_answers(
                features.parts["place"][last], answers[taken], widen
            )
            share = _second_share(answers[taken], self.left_out, left_out, constants.POOLED_SHARE)
            of_parts = blend([of_parts, chain(Pick(["place"]), pooled)], [1 - share, share])
            self.left_out += share * (left_out - self.left_out)
        self.step: Step = chain(features.step, of_parts)
        self.pool = pool._replace(learnt=of_parts(features.parts), weights=process.weights)

    def add(self, alone: Alone) -> None:
        """Give the members that saw only the answers the share that they earn on held-out ones."""
        unseen = apply(self.step, self._rows[alone.rows])
        was_taken = np.isin(alone.rows, self.taken)
        unseen[was_taken] = self.left_out[np.searchsorted(self.taken, alone.rows[was_taken])]
        truth = self._answers[alone.rows]
        expected = truth + constants.ERROR_ON_ALL_ROWS * (alone.held_out - truth)
        share = _second_share(truth, unseen, expected, constants.ALONE_SHARE)
        self.step = blend([self.step, alone.step], [1 - share, share])
        places = np.searchsorted(self.taken, alone.rows[was_taken])
        self.left_out[places] += share * (alone.held_out[was_taken] - self.left_out[places])


def _second_share(answers: np.ndarray, first: np.ndarray, second: np.ndarray, usual: float) -> float:
    """The second model's share of the blend with the least squared error, drawn towards the `usual` one."""
    errors, gaps = answers - first, second - first
    pull = constants.USUAL_SHARE_ANSWERS * np.mean(np.sum(errors**2, axis=1)) + 1e-12
    return float(np.clip((np.sum(errors * gaps) + pull * usual) / (np.sum(gaps**2) + pull), 0, 1))

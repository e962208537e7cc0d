"""Answers that are amounts."""

from typing import Any, NamedTuple

import numpy as np

from ...methods.domains import Domains
from ...steps import Clip, Double, Flatten, Scale, Shift, Step, chain
from ..regressors import Regressors, to_standard
from . import constants
from .learning import Alone, Answered, Lesson
from .memory import remember
from .pool import Pool


class LearntAmounts(NamedTuple):
    step: Step  # from whole target rows to amounts
    pool: Pool
    answers: np.ndarray  # as columns
    left_out: np.ndarray  # what each would get without itself


def learn_amounts(pool: Pool, answered: Answered, y: np.ndarray, estimator: Any) -> LearntAmounts:
    """`y` is the source's."""
    assert pool.units is not None
    standard = to_standard(pool.units)
    lesson = Lesson(pool, answered, standard(answered.y), None)
    if len(answered.y) >= constants.MANY_ANSWERS:
        lesson.add(_fit_alone(answered, standard, estimator))
    is_signed = np.ravel((np.concatenate([y, answered.y]) < 0).any(0))
    learnt = chain(
        Double(),
        lesson.step,
        Scale(1 / pool.units.factors),
        Shift(pool.units.mean),
        Clip(np.where(is_signed, -np.inf, 0), np.full(len(is_signed), np.inf)),
        Flatten() if y.ndim == 1 else None,
    )
    is_missed = np.ones(len(answered.y), bool)
    step = remember(learnt, answered.rows, answered.y, is_missed, answered.others)
    left_out = lesson.left_out / pool.units.factors + pool.units.mean
    return LearntAmounts(step, lesson.pool, answered.y[lesson.taken].reshape(left_out.shape), left_out)


def _fit_alone(answered: Answered, standard: Step, estimator: Any) -> Alone:
    members = Regressors(Domains(answered.rows, answered.y, answered.rows), estimator)
    rescale = chain(members.in_own_units, standard)
    held_out = members.source.kept[members.source.held_out.rows]
    return Alone(chain(members.vote(), rescale), held_out, rescale(members.held_out_vote()))

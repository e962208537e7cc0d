"""Answers that are classes."""

from typing import Any, NamedTuple

import numpy as np

from ...methods.domains import Domains
from ...steps import Clip, Linear, Step, UnitSum, chain
from ..classifiers import Classifiers
from ..evidence import ramp
from ..members import apply, blend
from ..source import Source
from . import constants
from .learning import Alone, Answered, Lesson
from .memory import remember
from .pool import Pool


class LearntClasses(NamedTuple):
    step: Step  # from whole target rows to probabilities
    pool: Pool
    shares: np.ndarray  # the target's


def learn_classes(
    pool: Pool, answered: Answered, classes: np.ndarray, widen: np.ndarray, estimator: Any
) -> LearntClasses:
    """`widen` is the matrix from the source's classes to all `classes`, to which answers may have added."""
    answers = np.eye(len(classes))[answered.y]
    lesson = Lesson(pool, answered, answers, widen)
    if len(answers) >= constants.MANY_ANSWERS and np.ptp(answered.y):
        lesson.add(_fit_alone(answered, classes, estimator))
    unanswered = chain(pool.predictor, Linear(widen))
    kept = _unanswered_share(lesson.pool, apply(unanswered, answered.rows).argmax(1) == answered.y)
    least = np.full(len(classes), constants.LEAST_PROBABILITY / len(classes))
    learnt = chain(
        blend([lesson.step, unanswered], [1 - kept, kept]),
        Clip(least, np.full(len(classes), np.inf)),
        UnitSum(),
    )
    is_missed = apply(learnt, answered.rows).argmax(1) != answered.y
    step = remember(learnt, answered.rows, answers, is_missed, answered.others)

    shares = answers.mean(0)
    if answered.others.shape[0]:
        known = len(answers) / pool.n_rows
        shares = known * shares + (1 - known) * apply(learnt, answered.others).mean(0)
    return LearntClasses(step, lesson.pool, shares)


def _unanswered_share(pool: Pool, is_confirmed: np.ndarray) -> float:
    """What the model without answers keeps, if they are of only some classes and mostly confirm it.

    The top of a file that is sorted by class would otherwise teach that the other classes do not exist.
    """
    others, answered = np.split(pool.outputs, [-pool.n_answers])
    if min(len(others), len(answered)) < constants.MANY_ANSWERS:
        return 0.0
    total_variation = float(np.abs(others.mean(0) - answered.mean(0)).sum() / 2)
    return ramp(total_variation, constants.UNLIKE_ANSWERS) * float(is_confirmed.mean())


def _fit_alone(answered: Answered, classes: np.ndarray, estimator: Any) -> Alone:
    present, codes = np.unique(answered.y, return_inverse=True)
    source = Source(Domains(answered.rows, codes, answered.rows), constants.MOST_ANSWERS_ALONE)
    members = Classifiers(source, classes[present], estimator)
    widen = Linear(np.eye(len(classes))[present])
    held_out = source.kept[source.held_out.rows]
    return Alone(chain(members.vote({}), widen), held_out, widen(members.held_out_vote()))

"""Answers that are classes."""

from typing import Any, NamedTuple

import numpy as np

from ...methods.domains import Domains
from ...steps import Clip, Linear, Step, UnitSum, chain
from ..classifiers import Classifiers
from ..members import apply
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
    least = np.full(len(classes), constants.LEAST_PROBABILITY / len(classes))
    learnt = chain(lesson.step, Clip(least, np.full(len(classes), np.inf)), UnitSum())
    is_missed = apply(learnt, answered.rows).argmax(1) != answered.y
    step = remember(learnt, answered.rows, answers, is_missed, answered.others)

    shares = answers.mean(0)
    if answered.others.shape[0]:
        known = len(answers) / pool.n_rows
        shares = known * shares + (1 - known) * apply(learnt, answered.others).mean(0)
    return LearntClasses(step, lesson.pool, shares)


def _fit_alone(answered: Answered, classes: np.ndarray, estimator: Any) -> Alone:
    present, codes = np.unique(answered.y, return_inverse=True)
    source = Source(Domains(answered.rows, codes, answered.rows), constants.MOST_ANSWERS_ALONE)
    members = Classifiers(source, classes[present], estimator)
    widen = Linear(np.eye(len(classes))[present])
    held_out = source.kept[source.held_out.rows]
    return Alone(chain(members.vote({}), widen), held_out, widen(members.held_out_vote()))

"""The default against no adaptation: as published, under label shift and on one class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import unshift

from ...core.progress import track
from ...datasets import CREDITS, Task
from ...methods.source_only import SourceOnlyClassifier
from ..results import Results, Row, Table
from ..scenarios import IMBALANCE, SCENARIOS, families

_HURT = 2.0  # points of accuracy


def _accuracy(model: Any, task: Task) -> float:
    return 100 * model.score(task.X_target, task.y_target)


def _summary(name: str, scores: list[np.ndarray]) -> Row:
    """One row for these families. Each has a row of scores for each task: unadapted, then adapted."""
    before, after = np.mean([each.mean(axis=0) for each in scores], axis=0)
    gains = np.diff(np.concatenate(scores)).ravel()
    return {
        "Data set": name,
        "Tasks": len(gains),
        "No adaptation": before,
        "AutoAdapter": after,
        "Gain": after - before,
        "Worst task": gains.min(),
        "Tasks hurt": int(np.sum(gains < -_HURT)),
    }


def run(*, dataset: Sequence[str] = (), draws: int = 1) -> Results:
    available, missing = families(dataset)
    unadapted: dict[tuple[str, str], SourceOnlyClassifier] = {}

    def scores(name: str, task: Task) -> tuple[float, float]:
        # No scenario changes the source, so one model without adaptation serves them all.
        key = name, task.name.partition(">")[0]
        if key not in unadapted:
            unadapted[key] = SourceOnlyClassifier().fit(task.X, task.y)
        adapted = unshift.AutoAdapter().fit(task.X, task.y, X_target=task.X_target)
        return _accuracy(unadapted[key], task), _accuracy(adapted, task)

    for scenario, vary in SCENARIOS.items():
        yield Table(f"Target accuracy (%), {scenario}", formats={"Gain": "+.1f", "Worst task": "+.1f"})
        found = []
        for name, tasks in available.items():
            found.append(
                np.array([scores(name, t) for t in track(vary(tasks, draws), f"{name}, {scenario}")])
            )
            yield _summary(name, found[-1:])
        yield _summary("All", found)
    yield (
        f"All weighs each data set the same. A task is hurt if it loses over {_HURT:g} points. No adaptation "
        "is logistic regression on the scaling that the source's own folds prefer. Label shift thins the "
        f"target's classes by up to {IMBALANCE} to 1 and removes one class in five. Target labels only "
        "score."
    )
    yield from missing
    yield "Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in available)

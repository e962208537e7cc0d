"""MEDA's estimated μ against the best μ of a grid."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.progress import track
from ...datasets import Task
from ...methods.meda import MEDA
from ..published import published
from ..results import Results, Table
from ..suites import Suite, each_suite

_GRID = np.linspace(0, 1, 11)


def _accuracy(model: MEDA, task: Task) -> float:
    return 100 * model.fit(task.X, task.y, X_target=task.X_target).score(task.X_target, task.y_target)


def _compare(suite: Suite) -> Results:
    yield Table(
        f"{suite.title}: MEDA's target accuracy (%) by how μ is chosen", formats={"Estimated μ": ".2f"}
    )
    found = []
    for task in map(suite.prepare, track(suite.tasks, suite.title)):
        estimating = MEDA()
        estimated = _accuracy(estimating, task)
        grid = np.array([_accuracy(MEDA(mu=mu), task) for mu in track(_GRID, task.name)])
        found.append(
            {"Estimated": estimated, "Best": grid.max(), "Worst": grid.min(), "Grid mean": grid.mean()}
        )
        yield {
            "Task": task.name,
            "Estimated μ": estimating.mu_,
            "Best μ": _GRID[grid.argmax()],
            **found[-1],
            "Paper: estimated": published("mu", suite.name, "estimated").get(task.name),
            "Paper: best": published("mu", suite.name, "best").get(task.name),
        }
    yield {"Task": "Mean", **{column: np.mean([row[column] for row in found]) for column in found[0]}}
    yield (
        "The grid is μ = 0, 0.1, …, 1. Best and Worst pick from it with the target's labels, which the "
        "estimate does without. Estimated μ is that of the last round."
    )
    yield suite.note


def run(
    *,
    dataset: Sequence[str] = (),
    folder: Path | None = None,
    prepare: str | None = None,
    label: str | None = None,
) -> Results:
    return each_suite(_compare, ("office_caltech_surf", "usps_mnist"), dataset, folder, prepare, label)

"""The defaults on each kind of data, against the better of a linear model and boosting."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ...auto.adapter import AutoAdapter
from ...auto.regression import AutoRegressor
from ...core.progress import track
from ...datasets import CREDITS, Task
from ..results import Results, Row, Table
from ..scenarios import AMOUNT_KINDS, CLASS_KINDS, FIELD_ROWS, IMBALANCE, SCENARIOS, by_kind, families
from ..scores import HURT_POINTS, HURT_RATIO, accuracy, error
from ..unadapted import MOST_BOOSTED_COLUMNS, fit_unadapted

_SIGNED = {"Gain": "+.1f", "Worst task": "+.1f"}


class _Scorer:
    """Scores a family's tasks without adaptation and with it. Models of one source are fitted once."""

    def __init__(self, has_classes: bool) -> None:
        self._has_classes = has_classes
        self._unadapted: dict[tuple[str, str], list[Any]] = {}

    def __call__(self, name: str, tasks: list[Task]) -> np.ndarray:
        """For each task, the score of the model that is best over the family, and the default's."""
        scores = np.array([self._scores(name, task) for task in track(tasks, name)])
        totals = scores[:, :-1].sum(0)
        return scores[:, [totals.argmax() if self._has_classes else totals.argmin(), -1]]

    def _scores(self, name: str, task: Task) -> list[float]:
        key = name, task.name.partition(">")[0]
        if key not in self._unadapted:
            self._unadapted[key] = fit_unadapted(task, self._has_classes)
        default, score = (AutoAdapter(), accuracy) if self._has_classes else (AutoRegressor(), error)
        models = [*self._unadapted[key], default.fit(task.X, task.y, X_target=task.X_target)]
        return [score(model.predict(task.X_target), task.y_target) for model in models]


def _class_row(name: str, scores: list[np.ndarray]) -> Row:
    before, after = np.mean([each.mean(axis=0) for each in scores], axis=0)
    gains = np.diff(np.concatenate(scores)).ravel()
    return {
        "Data set": name,
        "Tasks": len(gains),
        "No adaptation": before,
        "AutoAdapter": after,
        "Gain": after - before,
        "Worst task": gains.min(),
        "Tasks hurt": int(np.sum(gains < -HURT_POINTS)),
    }


def _amount_row(name: str, errors: list[np.ndarray]) -> Row:
    logs = [np.log(each[:, 1] / each[:, 0]) for each in errors]
    ratios = np.exp(np.concatenate(logs))
    # Different sets' errors are in different units.
    before, after = np.sqrt(np.mean(errors[0] ** 2, axis=0)) if len(errors) == 1 else (None, None)
    return {
        "Data set": name,
        "Tasks": len(ratios),
        "No adaptation": before,
        "AutoRegressor": after,
        "Ratio": np.exp(np.mean([each.mean() for each in logs])),
        "Worst task": ratios.max(),
        "Tasks hurt": int(np.sum(ratios > HURT_RATIO)),
    }


def _rows(
    found: dict[str, list[Task]], score: _Scorer, row: Callable[[str, list[np.ndarray]], Row]
) -> Results:
    scores = []
    for name, tasks in found.items():
        scores.append(score(name, tasks))
        yield row(name, scores[-1:])
    yield row("All", scores)


def run(*, dataset: Sequence[str] = (), draws: int = 1) -> Results:
    available, missing = families(dataset, list(chain(*CLASS_KINDS.values(), *AMOUNT_KINDS.values())))
    for kind, found in by_kind(CLASS_KINDS, available).items():
        score = _Scorer(has_classes=True)
        for scenario in SCENARIOS if kind == "benchmarks" else ["as published"]:
            yield Table(f"Target accuracy (%): {kind}, {scenario}", formats=_SIGNED)
            varied = {name: SCENARIOS[scenario](tasks, draws) for name, tasks in found.items()}
            yield from _rows(varied, score, _class_row)
    for kind, found in by_kind(AMOUNT_KINDS, available).items():
        formats = {"No adaptation": ",.3f", "AutoRegressor": ",.3f"}
        yield Table(f"Root mean square error: {kind}", digits=2, formats=formats)
        yield from _rows(found, _Scorer(has_classes=False), _amount_row)
    yield (
        "No adaptation is the best for each data set, in hindsight, of a linear model on standardised "
        f"columns, one on unit rows (for classes in wide arrays) and boosted trees (up to "
        f"{MOST_BOOSTED_COLUMNS} columns). All weighs each data set the same. A task is hurt if it loses "
        f"over {HURT_POINTS:g} points, or has over {HURT_RATIO:g} times the error. Tables and instruments "
        f"keep {FIELD_ROWS:,} rows a domain. Label shift thins the target's classes by up to {IMBALANCE} to "
        "1 and removes one class in five. Target labels only score."
    )
    yield from missing
    yield "Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in available)

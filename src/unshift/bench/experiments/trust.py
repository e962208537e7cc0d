"""How far `diagnose` can be believed: its estimates, the ranges of amounts, and its shift test."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

import unshift

from ...auto.preparation import Preparation
from ...core.blocks import on_rows
from ...core.progress import track
from ...datasets import CREDITS, Task
from ...diagnosis.trust import GOOD_ACCURACY
from ...diagnosis.two_sample import LEVEL, shift_test
from ..choices import chosen
from ..results import Results, Row, Table
from ..scenarios import AMOUNT_KINDS, CLASS_KINDS, FAMILIES, SCENARIOS, by_kind, families

_MODELS = {
    "auto": lambda: unshift.AutoAdapter(),
    "meda": lambda: unshift.AdaptedClassifier(Preparation(), unshift.MEDA()),
    "none": lambda: unshift.AutoAdapter(shift="none"),
}
_SPLITS_A_DRAW, _ROWS_TO_SPLIT = 100, 300
# A data set gives at most this many tasks, evenly spread, so that a run takes minutes.
_TASKS = 4
# Random answers for classes and for amounts, on targets with at least this many times as many rows.
_ANSWERS, _AMOUNT_ANSWERS, _ROWS_AN_ANSWER = 30, 10, 4


class Trial(NamedTuple):
    """A diagnosis beside the truth."""

    accuracy: float
    trust: str
    figures: dict[str, float]


def _diagnosed(task: Task, model: Any, n_answers: int) -> tuple[Any, np.ndarray]:
    """The diagnosis of the model, fitted with random answers, and the positions of the other rows."""
    asked, rest = np.split(np.random.default_rng(0).permutation(len(task.y_target)), [n_answers])
    given: dict[str, Any] = (
        {"y_target": on_rows(task.y_target[asked], asked, len(task.y_target))} if n_answers else {}
    )
    model.fit(task.X, task.y, X_target=task.X_target, **given)
    return unshift.diagnose(task.X, task.y, task.X_target, model=model, **given), rest


def _trial(task: Task, model: Any, n_answers: int) -> Trial:
    found, rest = _diagnosed(task, model, n_answers)
    accuracy, told = float(np.mean((model.predict(task.X_target) == task.y_target)[rest])), found.accuracy
    figures = {
        "Accuracy": accuracy,
        "Estimate": told.estimate,
        "Its error": abs(told.estimate - accuracy),
        "In range": told.low <= accuracy <= told.high,
        "Below it": accuracy < told.low,
        "Range width": told.high - told.low,
    }
    return Trial(accuracy, found.trust, figures)


def _amount_figures(task: Task, n_answers: int) -> dict[str, float]:
    model = unshift.AutoRegressor()
    found, rest = _diagnosed(task, model, n_answers)
    low, high = model.predict_interval(task.X_target)
    error = np.abs(model.predict(task.X_target) - task.y_target)[rest].mean()
    return {
        "Amounts in their 90% range": np.mean(((low <= task.y_target) & (task.y_target <= high))[rest]),
        "Mean error in its range": found.error.low <= error <= found.error.high,
        "Its estimate is off by": np.exp(abs(np.log(found.error.estimate / error))) - 1,
    }


def _some(tasks: list[Task], n_answers: int) -> list[Task]:
    tasks = [task for task in tasks if len(task.y_target) >= _ROWS_AN_ANSWER * n_answers]
    return tasks[:: max(len(tasks) // _TASKS, 1)][:_TASKS]


def _means(name: str, groups: list[list[dict[str, float]]]) -> Row:
    """Each figure in percent, with every group weighing the same."""
    means = np.mean([np.mean([list(each.values()) for each in group], axis=0) for group in groups], axis=0)
    figures = zip(groups[0][0], (100 * means).tolist(), strict=True)
    return {"Data set": name, "Tasks": sum(map(len, groups)), **dict(figures)}


def _estimates(available: dict[str, list[Task]], method: str, draws: int) -> Results:
    yield Table(f"Accuracy and its estimate (%) for {method}")
    trials = []
    for kind, found in by_kind(CLASS_KINDS, available).items():
        settings = [(scenario, 0) for scenario in (SCENARIOS if kind == "benchmarks" else ["as published"])]
        for scenario, n_answers in [*settings, ("as published", _ANSWERS)]:
            groups = []
            for name, tasks in found.items():
                varied = SCENARIOS[scenario](_some(tasks, n_answers), draws)
                new = [_trial(task, _MODELS[method](), n_answers) for task in track(varied, name)]
                trials += new
                groups += [[trial.figures for trial in new]] if new else []
            if groups:
                yield _means(f"{kind}, {f'{n_answers} answers' if n_answers else scenario}", groups)
    yield Table(f"True accuracy (%) after each verdict for {method}, over all of those tasks")
    for verdict in ("use", "check", "unreliable"):
        if accuracies := np.array([trial.accuracy for trial in trials if trial.trust == verdict]).tolist():
            yield {
                "Verdict": verdict,
                "Tasks": len(accuracies),
                "Mean": 100 * float(np.mean(accuracies)),
                "Least": 100 * min(accuracies),
                "Tasks under 80": sum(accuracy < GOOD_ACCURACY for accuracy in accuracies),
            }
    yield f"Each data set weighs the same, and gives up to {_TASKS} tasks. Answers are on random rows."


def _amounts(available: dict[str, list[Task]]) -> Results:
    if kinds := by_kind(AMOUNT_KINDS, available):
        yield Table("Ranges of amounts (%)")
    for kind, found in kinds.items():
        for n_answers in (0, _AMOUNT_ANSWERS):
            groups = [
                [_amount_figures(t, n_answers) for t in track(_some(found[name], n_answers), name)]
                for name in found
            ]
            yield _means(f"{kind}, {n_answers} answers", groups)


def _alarms(found: dict[str, list[Task]], draws: int) -> Results:
    yield Table(f"How often the shift test fires (%) at the {LEVEL:.0%} level")
    groups: list[list[dict[str, float]]] = []
    rng = np.random.default_rng(0)
    for name, tasks in found.items():
        groups.append([])
        for split in track(range(draws * _SPLITS_A_DRAW), f"{name}, halves"):
            task = tasks[split % len(tasks)]
            ours, theirs = (rng.permutation(X.shape[0])[:_ROWS_TO_SPLIT] for X in (task.X, task.X_target))
            half = task.X[ours[::2]]
            others = {
                "Two halves of one domain": task.X[ours[1::2]],
                "Two domains": task.X_target[theirs[::2]],
            }
            groups[-1].append(
                {kind: float(shift_test(half, X).p_value <= LEVEL) for kind, X in others.items()}
            )
    yield _means("benchmarks", groups)
    yield f"A task here is one random draw, of at most {_ROWS_TO_SPLIT // 2} rows a side."


def run(*, dataset: Sequence[str] = (), method: Sequence[str] = (), draws: int = 1) -> Results:
    methods = chosen(method or ["auto"], list(_MODELS), "method")
    found, missing = families(dataset, list(chain(*CLASS_KINDS.values(), *AMOUNT_KINDS.values())))
    for name in methods:
        yield from _estimates(found, name, draws)
    if "auto" in methods:
        yield from _amounts(found)
        if benchmarks := {name: found[name] for name in FAMILIES if name in found}:
            yield from _alarms(benchmarks, draws)
    yield from missing
    yield "Target labels only score. Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in found)

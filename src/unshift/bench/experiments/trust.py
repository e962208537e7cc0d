"""How far `diagnose` can be believed: its accuracy estimate, its shift test and its unfamiliar rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import unshift

from ...core.progress import track
from ...datasets import CREDITS, Task
from ...diagnosis.findings import Accuracy
from ...diagnosis.two_sample import LEVEL, shift_test
from ...methods.preparation import Preparation
from ..choices import chosen
from ..results import Results, Row, Table
from ..scenarios import SCENARIOS, families

_MODELS = {
    "auto": lambda: unshift.AutoAdapter(),
    "meda": lambda: unshift.AdaptedClassifier(Preparation(), unshift.MEDA()),
    "none": lambda: unshift.AutoAdapter(shift="none"),
}
_BINS, _SPLITS_A_DRAW, _ROWS_TO_SPLIT = 10, 100, 300


class Trial(NamedTuple):
    """A diagnosis beside the truth."""

    accuracy: float
    estimated: Accuracy
    trust: str
    confidence: float
    calibration_error: float


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, within ten equal bands of confidence."""
    bands = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bands, confidence - right)).sum() / len(right))


def _trial(task: Task, model: Any) -> Trial:
    probabilities = model.fit(task.X, task.y, X_target=task.X_target).predict_proba(task.X_target)
    confidence, right = probabilities.max(axis=1), model.classes_[probabilities.argmax(1)] == task.y_target
    found = unshift.diagnose(task.X, task.y, task.X_target, model=model)
    assert found.accuracy is not None
    return Trial(
        right.mean(), found.accuracy, found.trust, confidence.mean(), calibration_error(confidence, right)
    )


def _figures(trial: Trial) -> dict[str, float]:
    accuracy, estimated = trial.accuracy, trial.estimated
    return {
        "Accuracy": accuracy,
        "Estimate": estimated.estimate,
        "Its error": abs(estimated.estimate - accuracy),
        "In range": estimated.low <= accuracy <= estimated.high,
        "Range width": estimated.high - estimated.low,
        "Error of mean confidence": abs(trial.confidence - accuracy),
        "Calibration error": trial.calibration_error,
    }


def _means(name: str, groups: list[list[dict[str, float]]]) -> Row:
    """Each figure in percent, with every group weighing the same."""
    means = np.mean([np.mean([list(each.values()) for each in group], axis=0) for group in groups], axis=0)
    figures = zip(groups[0][0], (100 * means).tolist(), strict=True)
    return {"Data set": name, "Tasks": sum(map(len, groups)), **dict(figures)}


def _estimates(found: dict[str, list[Task]], method: str, draws: int) -> Results:
    trials = []
    for scenario, vary in SCENARIOS.items():
        yield Table(f"Accuracy and its estimate (%) for {method}, {scenario}")
        groups = []
        for name, tasks in found.items():
            new = [_trial(t, _MODELS[method]()) for t in track(vary(tasks, draws), f"{name}, {scenario}")]
            trials += new
            groups.append([_figures(trial) for trial in new])
            yield _means(name, groups[-1:])
        yield _means("All", groups)
    yield Table(f"True accuracy (%) after each verdict for {method}, over all of those tasks")
    for verdict in ("use", "check", "unreliable"):
        if accuracies := [100 * float(trial.accuracy) for trial in trials if trial.trust == verdict]:
            yield {
                "Verdict": verdict,
                "Tasks": len(accuracies),
                "Mean": float(np.mean(accuracies)),
                "Least": min(accuracies),
                "Tasks under 80": sum(accuracy < 80 for accuracy in accuracies),
            }
    yield (
        "All weighs each data set the same. In range is the share of tasks whose accuracy lies in the range. "
        f"Calibration error is the mean gap between confidence and accuracy in {_BINS} bands of confidence."
    )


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
        yield _means(name, groups[-1:])
    yield _means("All", groups)
    yield f"A task here is one random draw, of at most {_ROWS_TO_SPLIT // 2} rows a side."


def _new_classes(found: dict[str, list[Task]], draws: int) -> Results:
    yield Table("A class removed from the source: its share (%) of the target's rows")
    groups: list[list[dict[str, float]]] = []
    for name, tasks in found.items():
        if len(np.unique(tasks[0].y)) < 3:
            continue
        groups.append([])
        for place, task in enumerate(track(tasks, f"{name}, a new class")):
            for label in np.random.default_rng(place).permutation(np.unique(task.y_target))[:draws]:
                known, is_new = task.y != label, task.y_target == label
                diagnosis = unshift.diagnose(task.X[known], task.y[known], task.X_target)
                lists = {
                    "most unfamiliar": diagnosis.most_unfamiliar,
                    "least certain": diagnosis.least_certain,
                }
                shares = {f"The 20 {k}": is_new[[row.position for row in v]].mean() for k, v in lists.items()}
                groups[-1].append({"All rows": is_new.mean(), **shares})
        yield _means(name, groups[-1:])
    if groups:
        yield _means("All", groups)
    yield "Data sets of two classes are left out."


def run(*, dataset: Sequence[str] = (), method: Sequence[str] = (), draws: int = 1) -> Results:
    methods = chosen(method or ["auto"], list(_MODELS), "method")
    found, missing = families(dataset)
    for name in methods:
        yield from _estimates(found, name, draws)
    if "auto" in methods:
        yield from _alarms(found, draws)
        yield from _new_classes(found, draws)
    yield from missing
    yield "Target labels only score. Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in found)

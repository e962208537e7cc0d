"""What a few target labels add: on chosen rows, on random ones, and for logistic regression with CLUE."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ...auto.adapter import AutoAdapter
from ...auto.regression import AutoRegressor
from ...core.blocks import on_rows
from ...core.progress import track
from ...datasets import CREDITS, Task
from ..clue import clue_rounds
from ..plots import check_plot, drawing
from ..results import Results, Table
from ..scenarios import AMOUNT_KINDS, CLASS_KINDS, by_kind, families
from ..scores import accuracy, error

_PER_ROUND = 10
_COUNTS = range(0, 41, _PER_ROUND)
# The tasks taken of each data set, from those whose target has this many rows.
_TASKS, _FEWEST_ROWS = 3, 150
# For amounts, since spectra come in small sets.
_AMOUNT_COUNTS = (3, 10, 20)
_FOLDS = 3
_WHOLE = "All labels"


def _with_answers(default: type, task: Task, rows: np.ndarray) -> Any:
    known = on_rows(task.y_target[rows], rows, len(task.y_target))
    return default().fit(task.X, task.y, X_target=task.X_target, y_target=known)


def _rounds(task: Task, random: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The default's predictions and the rows asked so far, before any answer and after each round."""
    order, asked = np.random.default_rng(0).permutation(len(task.y_target)), np.zeros(0, int)
    while True:
        model = _with_answers(AutoAdapter, task, asked)
        yield model.predict(task.X_target), asked
        asked = order[: len(asked) + _PER_ROUND] if random else np.append(asked, model.suggest(_PER_ROUND))


def _on_whole_target(task: Task) -> float:
    """The accuracy on each fold of the target when all its other rows have an answer."""
    folds = np.random.default_rng(1).integers(_FOLDS, size=len(task.y_target))
    predicted = np.empty(len(folds), object)
    for fold in range(_FOLDS):
        model = _with_answers(AutoAdapter, task, np.flatnonzero(folds != fold))
        predicted[folds == fold] = model.predict(task.X_target)[folds == fold]
    return accuracy(predicted, task.y_target)


def _curves(task: Task) -> dict[str, list[float]]:
    """Accuracies on the rows that were not asked about, for each number of answers."""
    ways = {
        "Chosen rows": _rounds(task, random=False),
        "Random rows": _rounds(task, random=True),
        "Logistic regression with CLUE": clue_rounds(task, _PER_ROUND),
    }
    curves = {
        way: [
            accuracy(np.delete(said, asked), np.delete(task.y_target, asked))
            for said, asked in islice(rounds, len(_COUNTS))
        ]
        for way, rounds in ways.items()
    }
    return curves | {_WHOLE: [_on_whole_target(task)] * len(_COUNTS)}


def _mean_curves(found: dict[str, list[Task]]) -> dict[str, np.ndarray]:
    by_set = []
    for name, tasks in found.items():
        large = [task for task in tasks if len(task.y_target) >= _FEWEST_ROWS][:_TASKS]
        if each := [_curves(task) for task in track(large, name)]:
            by_set.append({way: np.mean([curves[way] for curves in each], axis=0) for way in each[0]})
    return {way: np.mean([curves[way] for curves in by_set], axis=0) for way in (by_set[0] if by_set else ())}


def _log_error_ratios(task: Task) -> list[float]:
    first = AutoRegressor().fit(task.X, task.y, X_target=task.X_target)
    ratios = []
    for count in _AMOUNT_COUNTS:
        asked = first.suggest(count)
        models = first, _with_answers(AutoRegressor, task, asked)
        truth = np.delete(task.y_target, asked)
        before, after = (error(np.delete(model.predict(task.X_target), asked), truth) for model in models)
        ratios.append(np.log(after / before))
    return ratios


def _draw(curves: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    with drawing(path, (1 + 3.3 * len(curves), 3.8)) as figure:
        for axes, (kind, of_kind) in zip(
            figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
        ):
            for (way, curve), style in zip(of_kind.items(), ("o-", "s-", "^-", "k--"), strict=True):
                axes.plot(_COUNTS, curve, style, label=way)
            axes.set(title=kind.capitalize(), xlabel="Answers")
        figure.axes[0].set_ylabel("Accuracy on the other rows (%)")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def run(*, dataset: Sequence[str] = (), plot: Path | None = None) -> Results:
    check_plot(plot)
    available, missing = families(dataset, list(chain(*CLASS_KINDS.values(), *AMOUNT_KINDS.values())))
    curves = {}
    for kind, found in by_kind(CLASS_KINDS, available).items():
        yield Table(f"Accuracy (%) on the rows that were not asked about, by answers: {kind}")
        curves[kind] = _mean_curves(found)
        for way, curve in curves[kind].items():
            yield {"Way": way, **dict(zip(map(str, _COUNTS), curve, strict=True))}
    if amounts := by_kind(AMOUNT_KINDS, available):
        yield Table("Error on the other rows over that without answers, by answers on chosen rows", digits=2)
    for kind, found in amounts.items():
        logs = [
            np.mean([_log_error_ratios(t) for t in track(tasks, name)], axis=0)
            for name, tasks in found.items()
        ]
        yield {
            "Data": kind,
            **dict(zip(map(str, _AMOUNT_COUNTS), np.exp(np.mean(logs, axis=0)), strict=True)),
        }
    yield (
        f"Classes are asked about {_PER_ROUND} at a time, on up to {_TASKS} tasks of each data set whose "
        f"target has {_FEWEST_ROWS} rows or more. {_WHOLE} is the default's accuracy on each of {_FOLDS} "
        "folds of the target when the others are answered. Means weigh each data set the same."
    )
    yield from missing
    yield "Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in available)
    if plot and (drawn := {kind: each for kind, each in curves.items() if each}):
        _draw(drawn, plot)
        yield f"The plot is in {plot}."
    elif not plot:
        yield "Add --plot answers.png to draw this."

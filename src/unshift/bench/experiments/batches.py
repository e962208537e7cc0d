"""What naming several sources gains, and how well `novelty` finds a class that the source lacks."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from ...auto.adapter import AutoAdapter
from ...core.backend import stack
from ...core.progress import track
from ...datasets import CREDITS, Task
from ..results import Results, Row, Table
from ..scenarios import CLASS_KINDS, families

# Each of a data set's first so many domains is in turn the target of the others among them.
_DOMAINS = 6
# Tasks of each data set, and the share of their classes that is taken out of the source.
_TASKS, _NEW_SHARE = 3, 0.2


def _domains(tasks: list[Task]) -> list[tuple]:
    found: dict[str, tuple] = {}
    for task in tasks:
        source, target = task.name.split(">")
        found.setdefault(source, (task.X, task.y))
        found.setdefault(target, (task.X_target, task.y_target))
    return list(found.values())[:_DOMAINS]


def _sources(name: str, domains: list[tuple]) -> Row:
    scores = []
    for place, (X_target, truth) in enumerate(track(domains, name)):
        rows, labels = zip(*domains[:place], *domains[place + 1 :], strict=True)
        X, y = stack(rows), np.concatenate(labels)
        batches = np.repeat(range(len(labels)), list(map(len, labels)))
        models = (AutoAdapter().fit(X, y, X_target=X_target, sample_domain=each) for each in (None, batches))
        scores.append([100 * model.score(X_target, truth) for model in models])
    pooled, named = np.mean(scores, axis=0)
    return {
        "Data set": name,
        "Domains": len(domains),
        "Pooled": pooled,
        "Named": named,
        "Gain": named - pooled,
    }


def _novelty(task: Task) -> np.ndarray:
    return AutoAdapter().fit(task.X, task.y, X_target=task.X_target).novelty(task.X_target)


def _new_classes(name: str, tasks: list[Task]) -> Row:
    figures = []
    for place, task in enumerate(track(tasks, name)):
        shared = np.random.default_rng(place).permutation(np.intersect1d(task.y, task.y_target))
        reduced = task.with_source_rows(
            np.flatnonzero(~np.isin(task.y, shared[: max(int(_NEW_SHARE * len(shared)), 1)]))
        )
        novelty, is_new = _novelty(reduced), ~np.isin(task.y_target, reduced.y)
        called = novelty > 1
        figures.append(
            [
                roc_auc_score(is_new, novelty),
                called[is_new].mean(),
                called[~is_new].mean(),
                np.mean(_novelty(task) > 1),
            ]
        )
    titles = "ROC area", "New rows unknown", "Known rows unknown", "Unknown with none removed"
    return {"Data set": name, **dict(zip(titles, (100 * np.mean(figures, axis=0)).tolist(), strict=True))}


def run(*, dataset: Sequence[str] = ()) -> Results:
    found, missing = families(dataset, [*CLASS_KINDS["instruments"], *CLASS_KINDS["benchmarks"]])
    found = {name: tasks for name, tasks in found.items() if len(np.unique(tasks[0].y)) > 2}
    yield Table("Accuracy (%) from several sources", formats={"Gain": "+.1f"})
    for name, tasks in found.items():
        if len(domains := _domains(tasks)) > 2:
            yield _sources(name, domains)
    yield Table("A fifth of the classes removed from the source (%)")
    for name, tasks in found.items():
        yield _new_classes(name, tasks[:_TASKS])
    yield from missing
    yield "Target labels only score. Data: " + " ".join(f"{name}: {CREDITS[name]}." for name in found)

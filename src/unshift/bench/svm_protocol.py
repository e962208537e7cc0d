"""The DME paper's protocol: few source rows, an embedding, and an SVM at the C that suits the target best."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.progress import track
from ..datasets import Task
from .adapters import ADAPTERS, adapted, explain
from .published import published_rows
from .results import Results, Row, Table
from .scenarios import few_per_class
from .suites import Suite
from .svm import C_GRID, svm_accuracies


def compare(
    suite: Suite,
    methods: Sequence[str],
    kernels: Sequence[str],
    draws: int,
    per_class: Callable[[Task], int],
    dimension: Callable[[Task], int],
) -> Results:
    """A table for each kernel. Every method meets the same draws, and is fitted once for all kernels."""
    tasks = [suite.prepare(task) for task in suite.tasks]
    names, sizes = [task.name for task in tasks], [dimension(task) for task in tasks]

    def accuracies(method: str, place: int, draw: int) -> np.ndarray:
        task = few_per_class(tasks[place], per_class(tasks[place]), np.random.default_rng([draw, place]))
        task, weights = adapted(ADAPTERS[method](sizes[place]), task)
        return svm_accuracies(task, kernels, weights)

    scores: dict[str, np.ndarray] = {}
    for k, kernel in enumerate(kernels):
        yield Table(f"{suite.title}: target accuracy (%) of a {kernel} SVM, {draws} draw{'s' * (draws > 1)}")
        for method in track(methods, suite.title):
            if method not in scores:
                runs = track(list(np.ndindex(len(tasks), draws)), method)
                found = np.array([accuracies(method, place, draw) for place, draw in runs])
                scores[method] = found.reshape(len(tasks), draws, len(kernels), len(C_GRID))
            yield {"Method": method, "From": "ours", **summary(names, scores[method][:, :, k])}
            yield from published_rows(kernel, suite.name, method, names)
    yield (
        "This protocol picks C for each method and task with the target's labels, which users do not have. "
        "The column C=1 is the mean without that choice, and ± is the standard error of Mean over the draws."
    )
    yield explain(methods)
    yield f"Dimensions: {', '.join(f'{name} {size}' for name, size in zip(names, sizes, strict=True))}."
    yield suite.note


def summary(names: Sequence[str], scores: np.ndarray) -> Row:
    """From (n_tasks, n_draws, n_C): each task's mean at its best C, and what they come to overall."""
    best = scores[np.arange(len(scores)), :, scores.mean(axis=1).argmax(axis=1)]
    by_draw = best.mean(axis=0)
    return {
        **dict(zip(names, best.mean(axis=1), strict=True)),
        "Mean": best.mean(),
        "±": by_draw.std(ddof=1) / len(by_draw) ** 0.5 if len(by_draw) > 1 else None,
        "C=1": scores[:, :, C_GRID.index(1)].mean(),
    }

"""What the forms that are linear in rows cost in accuracy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import normalize

import unshift

from ...core.progress import track
from ...datasets import CREDITS, Task, tasks
from ..choices import chosen
from ..results import Results, Row, Table

_METHODS = ("MEDA", "DME", "TCA", "KMM")


def _predicted(method: Any, task: Task) -> np.ndarray:
    model = clone(method) if isinstance(method, unshift.MEDA) else unshift.AdaptedClassifier(method)
    return model.fit(task.X, task.y, X_target=task.X_target).predict(task.X_target)


def _compare(name: str, drawn: list[Task], forms: dict[str, dict[str, Any]]) -> Row:
    """Each form's mean accuracy over the draws, and how often the two give the same label."""
    methods, figures = [getattr(unshift, name)(**settings) for settings in forms.values()], []
    for task in track(drawn, f"{name}, {drawn[0].name}"):
        first, second = (_predicted(method, task) for method in methods)
        figures.append(
            [np.mean(first == task.y_target), np.mean(second == task.y_target), np.mean(first == second)]
        )
    means = 100 * np.mean(figures, axis=0)
    return {"Method": name, "Task": drawn[0].name, **dict(zip([*forms, "Same label"], means, strict=True))}


def _drawn(task: Task, size: int, seed: int) -> Task:
    """At most `size` rows of each domain in a random order, which also changes the methods' own samples."""
    rng = np.random.default_rng(seed)
    source, target = (rng.permutation(len(y))[:size] for y in (task.y, task.y_target))
    return task.with_source_rows(source).with_target_rows(target)


def run(*, method: Sequence[str] = (), rows: Sequence[int] = (4000,), draws: int = 5) -> Results:
    names = chosen(method, _METHODS, "method")
    digits = [task.prepared(lambda X: normalize(X.astype(np.float32))) for task in tasks("digits_full")]
    for size in rows:
        yield Table(f"Target accuracy (%) on {size:,} digits of each domain, mean of {draws} draws")
        forms = {"Exact": {"approximate": False}, "Approximate": {"approximate": True}}
        for name in names:
            for task in digits:
                yield _compare(name, [_drawn(task, size, seed) for seed in range(draws)], forms)
    yield Table(f"Target accuracy (%) on all digits with the approximate form, mean of {draws} row orders")
    for name in names:
        for task in digits:
            every = max(len(task.y), len(task.y_target))
            orders = [_drawn(task, every, seed) for seed in range(draws)]
            yield _compare(name, orders, {"Every row": {"max_rows": every}, "Sample (default)": {}})
    yield (
        "U is USPS and M is MNIST, in unit rows. Adapters are followed by logistic regression. "
        f"Data: {CREDITS['digits_full']}."
    )

"""The adapters that the papers compare, under the papers' names, each made from a dimension."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import unshift

from ..datasets import Task


def _dme(**settings: Any) -> Callable[[int], Any]:
    """DME on the marginals alone, as in its paper, unless the settings say otherwise."""
    return lambda dimension: unshift.DME(dimension, **{"mu": 0, **settings})


ADAPTERS: dict[str, Callable[[int], Any]] = {
    "none": lambda _: None,
    "GFK": lambda dimension: unshift.GFK(dimension),
    "TCA": lambda dimension: unshift.TCA(dimension),
    "SA": lambda dimension: unshift.SubspaceAlignment(dimension),
    "CORAL": lambda _: unshift.CORAL(),
    "KMM": lambda _: unshift.KMM(),
    "DME-literal": _dme(literal=True),
    "DME-start": _dme(max_iter=0),
    "DME-no-distance": _dme(distance_weight=0),
    "DME-MMD": _dme(distance="mmd"),
    "DME-MMD-poly": _dme(distance="mmd-poly"),
    "DME-H": _dme(distance="hellinger"),
    "NL-DME-MMD": _dme(distance="mmd", kernel="rbf"),
    "NL-DME-H": _dme(distance="hellinger", kernel="rbf"),
    "dynamic-DME": _dme(mu="auto"),
}
_MEANINGS = {
    "DME-literal": "DME-MMD as the paper states it: from the truncated identity, on the distance alone",
    "DME-start": "our starting point, the pooled principal directions, without a step",
    "DME-no-distance": "our steps without the distance, keeping only variance and neighbours",
    "dynamic-DME": "the default `DME()`, which also aligns each class",
}


def explain(methods: Collection[str]) -> str:
    """What those names mean that are not a paper's."""
    return " ".join(f"{name} is {meaning}." for name, meaning in _MEANINGS.items() if name in methods)


def adapted(adapter: Any, task: Task, labelled: bool = True) -> tuple[Task, np.ndarray | None]:
    """The task in the adapter's features, and the weights of its source rows if the adapter gives those."""
    if adapter is None:
        return task, None
    adapter.fit(task.X, task.y if labelled else None, X_target=task.X_target)
    if not hasattr(adapter, "transform"):
        return task, adapter.weights_
    X, X_target = adapter.transform(task.X, sample_domain=1), adapter.transform(task.X_target)
    return task._replace(X=X, X_target=X_target), None

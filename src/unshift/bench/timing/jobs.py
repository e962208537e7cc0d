"""The job that is timed for each method: fit, and then label, map or weigh every row."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import unshift

from ...datasets import Task

DIMENSION, STEPS = 20, 20


class Outcome(NamedTuple):
    """The target's labels, or else the two domains as a later classifier would get them."""

    labels: np.ndarray | None = None
    source: Any = None
    target: Any = None
    weights: np.ndarray | None = None


Job: TypeAlias = Callable[[Task], Outcome]


class Method(NamedTuple):
    """A job in Python, and the arguments of the `unshift` command that does it from files."""

    job: Job
    command: list[str]


def _adapt(estimator: str, settings: dict[str, Any], task: Task) -> Outcome:
    model = getattr(unshift, estimator)(**settings).fit(task.X, task.y, X_target=task.X_target)
    if hasattr(model, "predict"):
        return Outcome(labels=model.predict(task.X_target))
    if hasattr(model, "weights_"):
        return Outcome(source=task.X, target=task.X_target, weights=model.weights_)
    return Outcome(source=model.transform(task.X, sample_domain=1), target=model.transform(task.X_target))


def _diagnose(task: Task) -> Outcome:
    unshift.diagnose(task.X, task.y, task.X_target)
    return Outcome()


def _method(estimator: str, name: str, **settings: Any) -> Method:
    flags = [f"--set={setting}={value}" for setting, value in settings.items()]
    return Method(partial(_adapt, estimator, settings), ["adapt", "--method", name, *flags])


METHODS = {
    "auto": _method("AutoAdapter", "auto"),
    "MEDA": _method("MEDA", "meda"),
    "DME": _method("DME", "dme"),
    "DME-MMD": _method("DME", "dme", n_components=DIMENSION, mu=0, max_iter=STEPS, tol=0),
    "GFK": _method("GFK", "gfk"),
    "TCA": _method("TCA", "tca", n_components=DIMENSION),
    "SA": _method("SubspaceAlignment", "sa", n_components=DIMENSION),
    "CORAL": _method("CORAL", "coral"),
    "KMM": _method("KMM", "kmm"),
    "diagnose": Method(_diagnose, ["diagnose"]),
}

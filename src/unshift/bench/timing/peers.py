"""The same jobs done by other libraries, for whichever of them are installed."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ...datasets import Task
from .jobs import DIMENSION, Job, Outcome
from .plain import dense_meda, pymanopt_dme


class Peer(NamedTuple):
    """`jobs` maps our methods' names to the peer's way of doing each. All of them need dense rows."""

    modules: tuple[str, ...]
    jobs: dict[str, Job]

    @property
    def is_installed(self) -> bool:
        # A package of another kind may share a name, so look for the very modules that are used.
        return all(find_spec(name.partition(".")[0]) and find_spec(name) for name in self.modules)


def _sized(make: Callable, task: Task, sized: bool, **settings: Any) -> Any:
    return make(n_components=min(DIMENSION, *task.X.shape), **settings) if sized else make(**settings)


def _skada(name: str, task: Task, sized: bool = False) -> Outcome:
    adapter, n = _sized(getattr(import_module("skada"), name), task, sized), len(task.X)
    X, domain = np.vstack([task.X, task.X_target]), np.repeat([1, -1], [n, len(task.X_target)])
    if hasattr(adapter, "compute_weights"):
        weights = adapter.fit(X, sample_domain=domain).source_weights_
        return Outcome(source=task.X, target=task.X_target, weights=weights)
    mapped = adapter.fit_transform(X, sample_domain=domain)
    return Outcome(source=mapped[:n], target=mapped[n:])


def _adapt_features(name: str, task: Task, sized: bool = False) -> Outcome:
    adapter = _sized(getattr(import_module("adapt.feature_based"), name), task, sized, verbose=0)
    return Outcome(
        source=adapter.fit_transform(task.X, task.X_target), target=adapter.transform(task.X_target)
    )


def _adapt_weights(task: Task) -> Outcome:
    weights = import_module("adapt.instance_based").KMM(verbose=0).fit_weights(task.X, task.X_target)
    return Outcome(source=task.X, target=task.X_target, weights=weights)


PEERS = {
    "plain dense MEDA": Peer((), {"MEDA": dense_meda}),
    "pymanopt": Peer(("pymanopt", "autograd"), {"DME-MMD": pymanopt_dme}),
    "skada": Peer(
        ("skada",),
        {
            "TCA": partial(_skada, "TransferComponentAnalysisAdapter", sized=True),
            "SA": partial(_skada, "SubspaceAlignmentAdapter", sized=True),
            "CORAL": partial(_skada, "CORALAdapter"),
            "KMM": partial(_skada, "KMMReweightAdapter"),
        },
    ),
    "ADAPT": Peer(
        ("adapt.feature_based", "tensorflow"),
        {
            "TCA": partial(_adapt_features, "TCA", sized=True),
            "SA": partial(_adapt_features, "SA", sized=True),
            "CORAL": partial(_adapt_features, "CORAL"),
            "KMM": _adapt_weights,
        },
    ),
}


def peers_of(method: str) -> list[str]:
    """The installed peers that offer this method."""
    return [name for name, peer in PEERS.items() if method in peer.jobs and peer.is_installed]


def peer_notes() -> str:
    absent = [name for name, peer in PEERS.items() if not peer.is_installed]
    return (
        "The plain dense MEDA is our own transcription of the paper's formulas, and stands in for the "
        "authors' code. pymanopt minimises the MMD alone, with autograd's gradient, for as many steps as "
        "DME-MMD takes."
    ) + (f" Not installed: {', '.join(absent)}." if absent else "")

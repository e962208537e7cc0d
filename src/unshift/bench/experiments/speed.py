"""Each method's time on real data beside that of every installed peer."""

import time
import warnings
from collections.abc import Sequence

import numpy as np

from ...core.progress import reporting, track
from ...datasets import Task
from ...methods.linear import LogisticClassifier
from ..choices import chosen
from ..results import Results, Row, Table
from ..suites import OFFICE_CALTECH, Suite, each_suite
from ..timing.jobs import METHODS, Job, Outcome
from ..timing.machine import machine_note
from ..timing.peers import PEERS, peer_notes, peers_of
from ..timing.simulated import Shape, simulate

_MOST_RUNS, _ENOUGH_SECONDS = 7, 3.0
_FORMATS = {"unshift (s)": ".3f", "Peer (s)": ".3f"}


def _accuracy(outcome: Outcome, task: Task) -> float:
    labels = outcome.labels
    if labels is None:
        model = LogisticClassifier(1, "shared").fit_weighted(outcome.source, task.y, None, outcome.weights)
        labels = model.predict(outcome.target)
    return 100 * float(np.mean(labels == task.y_target))


def _measure(job: Job, task: Task) -> tuple[float, float]:
    """The best time of several runs, since other work on the machine only adds to it; and the accuracy."""
    times: list[float] = []
    with reporting(None), warnings.catch_warnings(action="ignore"):
        job(simulate(Shape(100, 30, 2)))  # imports are no part of the job
        while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
            start = time.perf_counter()
            outcome = job(task)
            times.append(time.perf_counter() - start)
        return min(times), _accuracy(outcome, task)


def _compare(suite: Suite, methods: list[str]) -> Results:
    task = suite.prepare(suite.tasks[0])
    size = f"{len(task.X):,} + {len(task.X_target):,} rows of {task.X.shape[1]:,} columns"
    yield Table(f"{suite.title}, {task.name}: {size}", formats=_FORMATS)
    failures = []
    for method in track(methods, suite.title):
        seconds, accuracy = _measure(METHODS[method].job, task)
        ours: Row = {"Method": method, "unshift (s)": seconds, "Accuracy": accuracy}
        if not peers_of(method):
            yield ours
        for peer in peers_of(method):
            try:
                theirs, accuracy = _measure(PEERS[peer].jobs[method], task)
            except Exception as error:  # a peer at another version must not cost the rest of the table
                failures.append(f"{peer} failed at {method}: {type(error).__name__}: {error}")
                yield ours | {"Peer": peer}
            else:
                speed_up = theirs / seconds
                yield ours | {
                    "Peer": peer,
                    "Peer (s)": theirs,
                    "Peer's accuracy": accuracy,
                    "Speed-up": speed_up,
                }
    yield (
        f"Each time is the best of up to {_MOST_RUNS} runs that fit and then label, map or weigh every row. "
        "After a method that gives no labels, the accuracy (%) is that of a logistic regression, which is "
        "not timed."
    )
    yield from failures
    yield peer_notes()
    yield f"{suite.note} {machine_note()}"


def run(*, dataset: Sequence[str] = ("office_caltech_surf",), method: Sequence[str] = ()) -> Results:
    methods = chosen(method, [name for name in METHODS if name != "diagnose"], "method")
    return each_suite(lambda suite: _compare(suite, methods), (*OFFICE_CALTECH, "usps_mnist"), dataset)

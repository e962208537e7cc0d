"""Times one job on simulated data, as a process of its own, and prints the seconds."""

import json
import resource
import signal
import sys
import time
import warnings

from ...core.backend import dense
from .jobs import METHODS
from .peers import PEERS
from .processes import OUT_OF_MEMORY
from .simulated import Shape, simulate

_WARM_UP = Shape(rows=100, columns=30, classes=2)
_REPEAT_SECONDS, _MOST_RUNS = 0.5, 5


def seconds(method: str, shape: Shape, peer: str | None, most_seconds: int, most_bytes: int) -> float:
    """The job's time. Only a peer is held to the limits: the alarm ends even compiled code."""
    job = PEERS[peer].jobs[method] if peer else METHODS[method].job
    job(simulate(_WARM_UP))  # imports are no part of the job
    task = simulate(shape)
    if peer:
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, resource.getrlimit(resource.RLIMIT_DATA)[1]))
        task = task.prepared(dense)
    times: list[float] = []
    while sum(times) < _REPEAT_SECONDS and len(times) < _MOST_RUNS:
        signal.alarm(most_seconds if peer else 0)
        start = time.perf_counter()
        job(task)
        times.append(time.perf_counter() - start)
    signal.alarm(0)
    return min(times)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    method, shape, *rest = json.loads(sys.argv[1])
    try:
        print(seconds(method, Shape(*shape), *rest))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)

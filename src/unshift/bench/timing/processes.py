"""Runs a job in a fresh process, so that its peak memory is its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from .simulated import Shape

OUT_OF_MEMORY = 71
# A child starts with its parent's peak memory as its own, so a bare interpreter stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_RSS_A_MIB = 2**20 if sys.platform == "darwin" else 2**10
_COMMAND = "import sys; from unshift.cli import main; sys.exit(main())"


class Measured(NamedTuple):
    """Seconds and peak MiB, or else `failure`: "time", "memory" or the process's last words."""

    seconds: float | None = None
    mebibytes: int | None = None
    failure: str | None = None


def _launch(arguments: list[str], reports_time: bool) -> Measured:
    # -P keeps a file in the user's working folder from standing in for a library.
    command = [sys.executable, "-I", "-S", "-c", _LAUNCHER, sys.executable, "-P", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, errors="replace", process_group=0) as process:
        try:
            printed, complaints = process.communicate()
        except BaseException:  # Ctrl-C must not leave the job running
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    *words, status, wall, peak = printed.split()
    if int(status) == 0:
        return Measured(float(words[-1] if reports_time else wall), round(int(peak) / _RSS_A_MIB))
    limits = {-signal.SIGALRM: "time", OUT_OF_MEMORY: "memory"}
    last_words = complaints.strip().rpartition("\n")[2] or f"exit status {status}"
    return Measured(failure=limits.get(int(status), last_words))


def in_python(
    method: str, shape: Shape, peer: str | None = None, most_seconds: int = 0, most_bytes: int = 0
) -> Measured:
    """The job alone, on arrays; the memory includes the interpreter and the arrays."""
    return _launch(
        ["-m", f"{__package__}.cell", json.dumps([method, shape, peer, most_seconds, most_bytes])], True
    )


def on_command_line(arguments: list[str]) -> Measured:
    """The whole of `unshift ARGUMENTS`, start-up included."""
    return _launch(["-c", _COMMAND, *arguments], False)

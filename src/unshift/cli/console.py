"""What the commands print: results on standard output, and notes and progress on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 0.5


def note(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def conclude(
    summary: dict[str, Any], lines: Iterable[str], *, as_json: bool, rows_were_printed: bool = False
) -> None:
    """Print a command's summary; beside rows on standard output it goes to standard error."""
    if as_json:
        print(json.dumps(summary, indent=2, default=str))
    elif rows_were_printed:
        note(lines)
    else:
        print(*lines, sep="\n")


@contextmanager
def progress_bars() -> Iterator[None]:
    """On a terminal, show a bar for each loop that is still running after half a second."""
    from ..core.progress import reporting

    started: dict[str, float] = {}
    tasks: dict[str, Any] = {}
    bars = None

    def show(description: str, done: int, total: int) -> None:
        nonlocal bars
        if done == total:
            started.pop(description, None)
            if bars is not None and description in tasks:
                bars.remove_task(tasks.pop(description))
                if not tasks:
                    stack.close()
                    bars = None
        elif time.monotonic() - started.setdefault(description, time.monotonic()) > _QUIET_SECONDS:
            if bars is None:
                from rich.console import Console
                from rich.progress import Progress

                bars = stack.enter_context(
                    Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                )
            if description not in tasks:
                tasks[description] = bars.add_task(description, total=total)
            bars.update(tasks[description], completed=done, total=total)

    with ExitStack() as stack, reporting(show if sys.stderr.isatty() else None):
        yield

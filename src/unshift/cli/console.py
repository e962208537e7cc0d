"""What the commands print: results on standard output, and notes and progress on standard error."""

import io
import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_QUIET_SECONDS = 0.5


def print_in_utf8() -> None:
    """Windows gives redirected output a code page, which lacks most of the letters that a name may have."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def note(lines: Iterable[str]) -> None:
    """The work goes on if nobody reads the notes any more, as after `2>&1 | head`."""
    with suppress(BrokenPipeError):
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
    """On a terminal, show the time that has passed, and a bar for each loop that runs for half a second."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    from ..core.progress import reporting

    bars = Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    started: dict[str, float] = {}
    tasks: dict[str, Any] = {}

    def show(description: str, done: int, total: int) -> None:
        if done == total:
            started.pop(description, None)
            if description in tasks:
                bars.remove_task(tasks.pop(description))
        elif description in tasks:
            bars.update(tasks[description], completed=done, total=total)
        elif time.monotonic() - started.setdefault(description, time.monotonic()) > _QUIET_SECONDS:
            tasks[description] = bars.add_task(description, total=total, completed=done)

    with bars, reporting(show):
        bars.add_task("Working", total=None)
        yield

"""The `unshift` command. Its modules import heavy libraries only inside functions, so `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache

from cyclopts import App, CycloptsError, Parameter

from .._version import __version__
from .adapt import adapt
from .ask import ask
from .bench import bench
from .console import note, print_in_utf8
from .cures import message
from .demo import demo
from .diagnose import diagnose
from .predict import predict

USER_MISTAKE, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


app = App(
    name="unshift",
    help="Label a new batch of data from an old, labelled one, and know how far to trust the result.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(adapt)
app.command(ask)
app.command(predict)
app.command(diagnose)
app.command(demo)
app.command(bench)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. A user's mistake is one line, not a traceback."""
    if arguments is None:
        # The process is ours. Collecting garbage during imports, and again at exit, only costs time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    print_in_utf8()
    # Being told to stop unwinds like Ctrl-C, so that drafts of the outputs are removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            say_once = cache(_say)
            warnings.showwarning = lambda warning, *_, **__: say_once(f"warning: {warning}")
            app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (CycloptsError, ValueError, OSError) as error:
        if os.environ.get("UNSHIFT_DEBUG"):
            raise
        _say(f"error: {message(error)}")
        return USER_MISTAKE
    except MemoryError:
        _say("error: out of memory; adapt on a sample with --save, and label the rest with `unshift predict`")
        return USER_MISTAKE
    except KeyboardInterrupt:
        _say("interrupted")
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _say(text: str) -> None:
    note([" ".join(["unshift:", *text.splitlines()])])

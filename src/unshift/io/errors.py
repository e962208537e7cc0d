"""Mistakes in what the user gave us, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """A file or option that cannot be used. The message names the place and the cure."""


@contextmanager
def reading_as(kind: str, path: object) -> Iterator[None]:
    """Report whatever a parser raises on a damaged file, of any type, as that file's fault."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise InputError(f"{path} cannot be read as {kind}: {cause}") from error


def require(extra: str, purpose: str, *modules: str) -> None:
    """Say which command installs an extra, if any of its modules is missing."""
    if not all(find_spec(module) for module in modules):
        raise InputError(
            f'{purpose} needs more packages; in the unshift folder, run: pip install ".[{extra}]"'
        )


def quoted(value: object) -> str:
    """A user's name or cell, short enough for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Iterable[object], most: int = 6) -> str:
    """The first few values in quotes, and how many more there are."""
    values = list(values)
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"

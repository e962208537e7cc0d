"""Mistakes in what the user gave us, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from importlib.util import find_spec


class Cure(Enum):
    """What to do in Python about a mistake that the command cures with an option."""

    STRAY_LABEL = "correct it, or drop the row"
    STRAY_FEATURE = (
        "correct it, or replace {names} with NaN to count it as empty; "
        "for a column of codes, use astype('category')"
    )
    CODES = "correct it, or read {names} as categories with astype('category')"
    DECIMAL_MARK = "convert the column to numbers first"
    INFINITY = "correct it, or replace it with NaN to count it as empty"
    USELESS_TEXT = "drop the column"
    NO_FEATURES = "to take every column as a number, pass an array"
    LACKING_COLUMNS = "add it, or drop it from the source too"
    NO_SHARED_COLUMNS = "give the columns the same names in both"
    NO_NAMES = "pass a DataFrame with the source's column names"
    NO_BATCH = "add the column that names them, or pass a key of the model's batch_names as sample_domain"
    NEW_BATCH = (
        "adapt to those rows, or pass the key in batch_names of one that is like them as sample_domain"
    )
    TASK = 'pass task="classification" or task="regression"'
    TOO_LARGE = "use a machine with more memory"


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cure.

    Code that serves both Python and the command passes its `cure` apart, with the `names` that it concerns.
    """

    def __init__(self, problem: str, cure: Cure | None = None, names: Iterable[object] = ()) -> None:
        self.problem, self.cure, self.names = problem, cure, list(names)
        super().__init__(
            problem if cure is None else f"{problem}; {cure.value.format(names=listed(self.names))}"
        )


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

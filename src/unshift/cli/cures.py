"""The options that cure mistakes which Python can make too."""

from shlex import quote

from ..errors import Cure, InputError, listed, quoted

_MOST_OPTIONS = 6
_COUNT_AS_EMPTY = "correct it, or pass --missing {names} to count it as empty"
_CURES = {
    Cure.STRAY_LABEL: _COUNT_AS_EMPTY,
    Cure.STRAY_FEATURE: f"{_COUNT_AS_EMPTY}; --drop, --id or --category changes how the column is read",
    Cure.CODES: "correct it, or pass {categories}",
    Cure.DECIMAL_MARK: "pass --decimal , or --decimal . to say which mark is the decimal one",
    Cure.INFINITY: "correct it, or pass --missing inf to count it as empty",
    Cure.USELESS_TEXT: "leave it out with --drop",
    Cure.NO_FEATURES: "--number, --category or --text makes a column one",
    Cure.LACKING_COLUMNS: "add it, or pass {drops}",
    Cure.NO_SHARED_COLUMNS: "give the columns the same names in both files",
    Cure.NO_NAMES: "add a header",
    Cure.NO_BATCH: "name the column with --batch, or one batch for all rows with --like",
    Cure.NEW_BATCH: "run `unshift adapt` with this file as the target, or name a batch that was measured in "
    "the same way with --like",
    Cure.TASK: "pass --task classification or --task regression",
    Cure.TOO_LARGE: "adapt on a sample and label the rest with `unshift predict`, "
    "or use Parquet with --scheduler",
}


def _can_be_typed(name: object) -> bool:
    """Whether a shell takes the name, as a message quotes it, for that name and not for an option."""
    return quoted(name) == f"'{name}'" and not str(name).startswith("-")


def message(error: Exception) -> str:
    """An error in the command's terms."""
    if not isinstance(error, InputError) or error.cure is None:
        return str(error)
    is_short = len(error.names) <= _MOST_OPTIONS and all(map(_can_be_typed, error.names))
    drops = " ".join(f"--drop {quoted(name)}" for name in error.names) if is_short else "--shared"
    categories = " ".join(f"--category {quote(str(name))}" for name in error.names)
    cure = _CURES[error.cure].format(names=listed(error.names), drops=drops, categories=categories)
    return f"{error.problem}; {cure}"

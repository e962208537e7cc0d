"""From a command's file names to its domains."""

from collections.abc import Sequence
from pathlib import Path

from ..io.answers import with_answers
from ..io.domains import Domains
from ..io.inputs import Input
from ..io.options import ALL_NEEDS, Needs, ReadOptions
from ..io.pairs import read_domains
from ..io.partitions import read_lazy_domains
from .console import note


def input_paths(source: str, target: str | None, answers: Sequence[str], options: ReadOptions) -> list[Path]:
    """Every file that is read, and so must not be written."""
    named = [Input.at(name).path for name in (source, target, *answers) if name is not None]
    return [
        *named,
        *map(Path, options.label),
        *(Path(name.rpartition(":")[0] or name) for name in options.label),
    ]


def read(
    source: str,
    target: str | None,
    answers: Sequence[str],
    options: ReadOptions,
    scheduler: str | None = None,
    needs: Needs = ALL_NEEDS,
) -> Domains:
    """Also prints the notes on how they were read."""
    domains = (read_domains if scheduler is None else read_lazy_domains)(source, target, options, needs)
    domains = with_answers(domains, answers, target or source, options)
    note(domains.notes)
    return domains

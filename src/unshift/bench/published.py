"""The figures that the papers print, to set beside ours."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import mean

from .results import Row


@cache
def _figures() -> dict:
    return tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))


def published(protocol: str, dataset: str, method: str) -> dict[str, float]:
    """A method's published accuracy for each task; empty if the paper gives none."""
    table = _figures().get(protocol, {}).get(dataset, {})
    return dict(zip(table["tasks"].split(), table[method], strict=True)) if method in table else {}


def published_rows(protocol: str, dataset: str, method: str, tasks: Sequence[str]) -> list[Row]:
    """The row that goes under ours, if there is one. The paper's own mean serves only for all its tasks."""
    figures = published(protocol, dataset, method)
    if not figures:
        return []
    shown = {task: figures[task] for task in tasks}
    overall = figures["Mean"] if set(figures) == {*tasks, "Mean"} else mean(shown.values())
    return [{"Method": method, "From": "paper", **shown, "Mean": overall}]

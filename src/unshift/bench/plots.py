"""Figures that an experiment draws into a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import whole_file

_FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: Path | None) -> None:
    if path and path.suffix.lower() not in _FORMATS:
        raise InputError(f"--plot: cannot draw {path}; end the name with one of {', '.join(_FORMATS)}")


@contextmanager
def drawing(path: Path, inches: tuple[float, float]) -> Iterator[Any]:
    """A Matplotlib figure, which is saved at the end."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, layout="constrained")
    yield figure
    with whole_file(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower())

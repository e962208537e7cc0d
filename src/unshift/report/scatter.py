"""Both domains as points, in inline SVG.

Matplotlib draws only the points. Class names are laid over them by the page, as HTML, so that they stay text
in any script and are never read as formulas.
"""

import io
import re
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ..diagnosis.findings import Picture

SOURCE_COLOUR, TARGET_COLOUR = "#2a6fb0", "#e07b1a"
# More names than this would hide the points.
_MOST_NAMES = 12
_NAME_WIDTH, _NAME_HEIGHT = 5, 5.5  # in percent of the drawing


class Scatter(NamedTuple):
    """`marks` holds a class's code, and its place in percent from the left and from the top."""

    svg: str
    marks: list[tuple[int, float, float]]


def scatter(picture: Picture, name: str) -> Scatter:
    """`name` keeps this drawing's ids apart from those of the page's other drawings."""
    source, target = _within_frame(picture)
    figure = Figure(figsize=(6, 4), frameon=False)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    for points, colour, marker in ((source, SOURCE_COLOUR, "o"), (target, TARGET_COLOUR, "^")):
        size = 4.5 if len(points) > 100 else 7
        axes.plot(
            *points.T, linestyle="", marker=marker, color=colour, alpha=0.55, ms=size, mew=0, clip_on=False
        )
    drawing = io.StringIO()
    FigureCanvasSVG(figure).print_svg(drawing, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Scatter(_inline(drawing.getvalue(), name), _marks(source, picture.labels))


def _marks(points: np.ndarray, labels: np.ndarray) -> list[tuple[int, float, float]]:
    """Each class's name goes to its middle, or lower down if another name is already there."""
    codes = np.unique(labels).tolist()
    if len(codes) > _MOST_NAMES:
        return []
    centres = {code: 100 * np.median(points[labels == code], axis=0) for code in codes}
    marks: list[tuple[int, float, float]] = []
    for code, (x, y) in sorted(centres.items(), key=lambda item: -item[1][1]):
        taken = [top + _NAME_HEIGHT for _, left, top in marks if abs(left - x) < _NAME_WIDTH]
        marks.append((code, float(x), float(min(max([100 - y, *taken]), 100 - _NAME_HEIGHT / 2))))
    return marks


def _within_frame(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """Both sides in the unit square. Wild points are drawn at its edge, or the rest would be a dot."""
    sides = picture.source, picture.target
    ends = np.concatenate([np.quantile(side, [0.01, 0.99], axis=0, method="nearest") for side in sides])
    low, high = ends.min(axis=0), ends.max(axis=0)
    span = np.where(high > low, high - low, 1)
    source, target = (np.clip(0.5 + 0.84 * (side - (low + high) / 2) / span, 0.015, 0.985) for side in sides)
    return source, target


def _inline(document: str, name: str) -> str:
    """The svg element alone, without the style that would reach the page, and with no random ids."""
    svg = re.sub(
        r"<style.*?</style>| xmlns(:\w+)?=\"[^\"]*\"", "", document[document.index("<svg") :], flags=re.S
    )
    for number, found in enumerate(re.findall(r' id="([^"]+)"', svg)):
        svg = re.sub(f'(?<=["#]){found}(?=")', f"{name}-{number}", svg)
    return re.sub(r"\s+", " ", svg)

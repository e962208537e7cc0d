"""The DME paper's WiFi localisation: the error distance against the dimension, with a plot."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from ...core.progress import track
from ...datasets import CREDITS, Task, tasks
from ..adapters import ADAPTERS, adapted, explain
from ..choices import chosen
from ..plots import check_plot, drawing
from ..results import Results, Table

_DIMENSIONS = (10, 20, 30, 40, 50)
_TARGET_ROWS = 400
# Weights do nothing to a nearest neighbour, CORAL has no dimension, and positions have no classes to align.
_METHODS = [name for name in ADAPTERS if name not in ("KMM", "CORAL", "dynamic-DME")]


def error_distance(task: Task) -> float:
    """How far the nearest source row's position lies from the true one, on average."""
    nearest = pairwise_distances_argmin(task.X_target, task.X)
    return float(np.linalg.norm(task.y[nearest] - task.y_target, axis=1).mean())


def _error(method: str, dimension: int, task: Task) -> float:
    return error_distance(adapted(ADAPTERS[method](dimension), task, labelled=False)[0])


def _draw(errors: dict[str, np.ndarray], path: Path) -> None:
    # The literal form errs so far that the others would fall onto one line beside it.
    shown = [method for method in errors if method != "DME-literal"] or list(errors)
    with drawing(path, (8, 4.5)) as figure:
        axes = figure.add_subplot(xlabel="Dimension", ylabel="Mean error distance", xticks=_DIMENSIONS)
        for method, marker in zip(shown, cycle("osD^v<>PX")):
            axes.plot(_DIMENSIONS, errors[method], "k--" if method == "none" else f"{marker}-", label=method)
        figure.legend(loc="outside right upper")


def run(*, method: Sequence[str] = (), draws: int = 10, plot: Path | None = None) -> Results:
    check_plot(plot)
    methods, (task,) = chosen(method, _METHODS, "method"), tasks("wifi_icdm2007")
    orders = (np.random.default_rng(draw).permutation(len(task.y_target)) for draw in range(draws))
    drawn = [task.with_target_rows(order[:_TARGET_ROWS]) for order in orders]
    yield Table(f"WiFi: mean error distance by dimension, {draws} draw{'s' * (draws > 1)}", digits=2)
    errors = {}
    for name in track(methods, "WiFi"):
        errors[name] = np.mean(
            [[_error(name, d, t) for d in _DIMENSIONS] for t in track(drawn, name)], axis=0
        )
        yield {"Method": name, **dict(zip(map(str, _DIMENSIONS), errors[name], strict=True))}
    yield (
        f"Each draw adapts to {_TARGET_ROWS} target rows and places them by the nearest source row. Target "
        "positions only score. The paper gives its results as a plot alone, so there is no figure to set "
        "beside."
    )
    yield explain(methods)
    yield f"Features: signal strengths, with -100 where none was heard. Data: {CREDITS['wifi_icdm2007']}."
    if plot:
        _draw(errors, plot)
    yield f"The plot is in {plot}." if plot else "Add --plot wifi.png to draw this."

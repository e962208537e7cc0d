"""The default regressor against no adaptation, on WiFi locations and gas concentrations."""

import numpy as np

from ...auto.regression import AutoRegressor
from ...core.progress import track
from ...datasets import CREDITS, Task, tasks
from ...datasets.files import fetch
from ...methods.source_only import SourceOnlyRegressor
from ..results import Results, Row, Table


def _concentrations(batch: str) -> np.ndarray:
    lines = fetch(f"gas_drift/batch{batch}.dat").read_text("ascii").replace(";", " ").splitlines()
    return np.loadtxt(lines, usecols=1)


def _compare(name: str, task: Task) -> Row:
    def error(predicted: np.ndarray) -> float:
        return float(
            np.linalg.norm((predicted - task.y_target).reshape(len(task.y_target), -1), axis=1).mean()
        )

    row: Row = {"Task": f"{name} {task.name}", "The source's mean": error(task.y.mean(axis=0))}
    for column, model in [("No adaptation", SourceOnlyRegressor()), ("AutoRegressor", AutoRegressor())]:
        row[column] = error(model.fit(task.X, task.y, X_target=task.X_target).predict(task.X_target))
    return row


def run() -> Results:
    yield Table("Mean distance from the true value")
    yield _compare("WiFi", tasks("wifi_icdm2007")[0])
    for task in track(tasks("gas_drift"), "Gas"):
        y, y_target = map(_concentrations, task.name.split(">"))
        yield _compare("Gas", task._replace(y=y, y_target=y_target))
    yield "No adaptation is ridge regression on the scaling that the source's own folds prefer."
    yield f"Data: {CREDITS['wifi_icdm2007']}. {CREDITS['gas_drift']}."

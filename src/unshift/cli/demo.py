"""`unshift demo`: the whole job, offline, on digits under a simulated shift."""

from dataclasses import replace
from itertools import dropwhile
from typing import Any

from .console import conclude, progress_bars
from .estimators import Recipe, method_name
from .parameters import Json

_STORY = (
    "Source: half of scikit-learn's handwritten digits, with labels.",
    "Target: the other half under a simulated shift, as from a poor scanner (blur, fading, glare and noise).",
    "At first, the target's labels are used only to score.",
    "",
)
_QUESTIONS = 30
_SEQUEL = (
    "",
    f"Now unshift asks about {_QUESTIONS} rows, and their true labels stand in for your answers.",
    "",
)
_ENDING = (
    "",
    "On your own data:",
    "  unshift adapt SOURCE TARGET -o predictions.csv",
    "  unshift ask SOURCE TARGET -o ask.xlsx",
    "  unshift adapt SOURCE TARGET --answers ask.xlsx -o predictions.csv",
)


def demo(*, method: str = "auto", as_json: Json = False) -> None:
    """Adapt to a simulated shift in scikit-learn's digits, and then learn from a few answers.

    Parameters
    ----------
    method
        Any method that `unshift adapt` takes.
    """
    method = method_name(method)

    import numpy as np
    import pandas as pd
    from sklearn.datasets import load_digits

    from ..io.arrays import ArrayReading
    from ..io.domains import Domains
    from ..io.labels import Labels
    from .job import label_target

    X, y = load_digits(return_X_y=True)
    y_target = y[1::2]
    domains = Domains(
        X=X[::2],
        y=y[::2],
        X_target=_scan_badly(X[1::2]),
        truth=Labels(y_target, np.ones(len(y_target), bool)),
        task="classification",
        label_names=["digit"],
        identifiers=pd.DataFrame(),
        reading=ArrayReading(X.shape[1]),
        source_name="digits",
        target_name="simulated scans",
        notes=[],
    )
    with progress_bars():
        first = label_target(domains, Recipe(method))
        default = first if method == "auto" else label_target(domains, Recipe())
        is_asked = np.isin(np.arange(len(y_target)), default.model.estimator.suggest(_QUESTIONS))
        answers, truth = (Labels(y_target[rows], rows) for rows in (is_asked, ~is_asked))
        second = label_target(replace(domains, answers=answers, truth=truth), Recipe(method))
    sequel = dropwhile(first.lines.__contains__, second.lines)
    lines = [
        *_STORY,
        *first.lines,
        *_SEQUEL,
        *sequel,
        *_ENDING,
    ]
    conclude(first.summary | {"simulated": True, "with_answers": second.summary}, lines, as_json=as_json)


def _scan_badly(X: Any) -> Any:
    import numpy as np
    from scipy.ndimage import gaussian_filter

    blurred = gaussian_filter(X.reshape(-1, 8, 8), (0, 0.6, 0.6))
    glare = np.linspace(0, 8, 8)
    return (
        (0.6 * blurred + glare + np.random.default_rng(0).normal(0, 0.7, blurred.shape))
        .clip(0)
        .reshape(X.shape)
    )

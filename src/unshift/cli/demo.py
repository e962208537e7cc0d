"""`unshift demo`: the whole job, offline, on digits under a simulated shift."""

from typing import Any

from .console import conclude, progress_bars
from .estimators import Recipe, method_name
from .parameters import Json

_STORY = (
    "Source: half of scikit-learn's handwritten digits, with labels.",
    "Target: the other half under a simulated shift, as from a poor scanner (blur, fading, glare and noise).",
    "The target's labels are used only to score.",
    "",
)


def demo(*, method: str = "auto", as_json: Json = False) -> None:
    """Adapt to a simulated shift in scikit-learn's digits, and print the accuracy before and after.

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
    domains = Domains(
        X=X[::2],
        y=y[::2],
        X_target=_scan_badly(X[1::2]),
        truth=Labels(y[1::2], np.ones(len(y[1::2]), bool)),
        task="classification",
        label_names=["digit"],
        identifiers=pd.DataFrame(),
        reading=ArrayReading(X.shape[1]),
        source_name="digits",
        target_name="simulated scans",
        notes=[],
    )
    with progress_bars():
        outcome = label_target(domains, Recipe(method))
    lines = [*_STORY, *outcome.lines, "", "On your own data: unshift adapt SOURCE TARGET -o predictions.csv"]
    conclude(outcome.summary | {"simulated": True}, lines, as_json=as_json)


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

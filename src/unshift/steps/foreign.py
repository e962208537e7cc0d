"""Another library's fitted estimator as a step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.backend import Array, like, to_numpy
from .tree import Step

_METHODS = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True, eq=False)
class Foreign(Step):
    """What one of the estimator's methods gives. With `classes`, labels come one-hot."""

    estimator: Any
    method: str
    classes: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.method not in _METHODS:  # the name may come from a file
            raise ValueError(f"method must be one of {', '.join(_METHODS)}, but is {self.method!r}")

    def __call__(self, rows: Array) -> Array:
        result = getattr(self.estimator, self.method)(to_numpy(rows))
        return like(result if self.classes is None else np.reshape(result, (-1, 1)) == self.classes, rows)

"""The output's columns."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.backend import to_numpy
from ..errors import InputError

_DECIMALS = 4


def predictions(
    estimator: Any, X: Any, label_names: list[str], probabilities: bool = False, **domain: Any
) -> pd.DataFrame:
    """The output's columns for some rows: `prediction`, and for classes `confidence` and `probabilities`."""
    if hasattr(estimator, "classes_") and hasattr(estimator, "predict_proba"):
        labels, confidence = _labels_with_confidence(estimator, X, **domain)
        found = pd.DataFrame({"prediction": labels, "confidence": confidence.astype(float).round(_DECIMALS)})
        if getattr(estimator, "unknown", None) is not None:
            found["novelty"] = _rounded_up(np.asarray(to_numpy(estimator.novelty(X, **domain)), float))
        return found.join(_probabilities(estimator, X, **domain)) if probabilities else found
    if probabilities:
        raise InputError("--probabilities: this model gives none; leave the option out")
    values = np.asarray(to_numpy(estimator.predict(X, **domain))).reshape(X.shape[0], -1)
    if values.shape[1] == 1:
        return pd.DataFrame(values, columns=["prediction"])
    names = label_names or [str(n + 1) for n in range(values.shape[1])]
    return pd.DataFrame(values, columns=[f"prediction_{name}" for name in names])


def _rounded_up(novelty: np.ndarray) -> np.ndarray:
    """So that just the unknown rows show more than 1."""
    return np.ceil(novelty * 10**_DECIMALS) / 10**_DECIMALS


def _probabilities(estimator: Any, X: Any, **domain: Any) -> pd.DataFrame:
    values = np.asarray(to_numpy(estimator.predict_proba(X, **domain)), float).round(_DECIMALS)
    return pd.DataFrame(values, columns=[f"probability_{name}" for name in estimator.classes_])


def _labels_with_confidence(estimator: Any, X: Any, **domain: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(estimator, "predict_with_confidence"):
        return estimator.predict_with_confidence(X, **domain)
    probabilities = estimator.predict_proba(X)  # one of scikit-learn's, saved by itself
    return estimator.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)


def with_identifiers(identifiers: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    return identifiers.join(predicted, lsuffix=" (input)")

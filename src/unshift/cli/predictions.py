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
    """The output's columns for some rows: `prediction`, for classes `confidence`, and what options add."""
    if hasattr(estimator, "classes_") and hasattr(estimator, "predict_proba"):
        labels, confidence = _labels_with_confidence(estimator, X, **domain)
        found = pd.DataFrame({"prediction": labels, "confidence": confidence.astype(float).round(_DECIMALS)})
        if getattr(estimator, "unknown", None) is not None:
            found["novelty"] = _rounded_up(np.asarray(to_numpy(estimator.novelty(X, **domain)), float))
        return found.join(_probabilities(estimator, X, **domain)) if probabilities else found
    if probabilities and not hasattr(estimator, "predict_interval"):
        raise InputError("--probabilities: this model gives none; leave the option out")
    found = {"prediction": estimator.predict(X, **domain)}
    if probabilities:
        found["low"], found["high"] = estimator.predict_interval(X, **domain)
    return pd.concat([_amounts(name, values, label_names) for name, values in found.items()], axis=1)


def _amounts(name: str, values: Any, label_names: list[str]) -> pd.DataFrame:
    values = np.asarray(to_numpy(values)).reshape(values.shape[0], -1)
    if values.shape[1] == 1:
        return pd.DataFrame(values, columns=[name])
    labels = label_names or [str(n + 1) for n in range(values.shape[1])]
    return pd.DataFrame(values, columns=[f"{name}_{label}" for label in labels])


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
    if "novelty" in predicted:  # a word may stand among classes that are numbers
        predicted = predicted.assign(prediction=predicted["prediction"].map(str))
    return identifiers.join(predicted, lsuffix=" (input)")

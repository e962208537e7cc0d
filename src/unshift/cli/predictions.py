"""The output's columns."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.backend import to_numpy


def predictions(estimator: Any, X: Any, label_names: list[str]) -> pd.DataFrame:
    """The output's columns for some rows: `prediction`, and `confidence` for classes."""
    if hasattr(estimator, "classes_") and hasattr(estimator, "predict_proba"):
        labels, confidence = _labels_with_confidence(estimator, X)
        return pd.DataFrame({"prediction": labels, "confidence": confidence.astype(float).round(4)})
    values = np.asarray(to_numpy(estimator.predict(X))).reshape(X.shape[0], -1)
    if values.shape[1] == 1:
        return pd.DataFrame(values, columns=["prediction"])
    names = label_names or [str(n + 1) for n in range(values.shape[1])]
    return pd.DataFrame(values, columns=[f"prediction_{name}" for name in names])


def _labels_with_confidence(estimator: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(estimator, "predict_with_confidence"):
        return estimator.predict_with_confidence(X)
    probabilities = estimator.predict_proba(X)  # one of scikit-learn's, saved by itself
    return estimator.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)


def with_identifiers(identifiers: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    return identifiers.join(predicted, lsuffix=" (input)")

"""Scores on the target rows whose labels are known."""

import numpy as np
import pandas as pd

from ..tables.cells import as_text
from .accuracy import class_codes
from .findings import ClassScore, Measured, plain


def measure_amounts(predicted: np.ndarray, truth: np.ndarray) -> Measured:
    errors = np.abs(predicted.reshape(len(truth), -1) - truth.astype(float).reshape(len(truth), -1))
    return Measured(len(truth), mean_absolute_error=float(errors.mean()))


def measure_classes(
    codes: np.ndarray, confidence: np.ndarray | None, truth: np.ndarray, classes: np.ndarray
) -> Measured:
    """A code of -1 stands for unknown, which is right for a class that the model lacks."""
    true_codes = class_codes(truth, classes)
    hits = codes == true_codes
    groups, labels = pd.factorize(np.ravel(truth))
    counts, caught = np.bincount(groups), np.bincount(groups, hits)
    given = np.bincount(codes[codes >= 0], minlength=len(classes))
    scores = []
    for label, code, count, right in zip(labels, class_codes(labels, classes), counts, caught, strict=True):
        precision = float(right / given[code]) if code >= 0 and given[code] else None
        scores.append(
            (
                code < 0,
                code,
                as_text(label),
                ClassScore(plain(label), int(count), float(right / count), precision),
            )
        )
    area = None
    if len(classes) == 2 and confidence is not None and set(true_codes) == {0, 1} and codes.min() >= 0:
        area = _roc_area(np.where(codes == 1, confidence, 1 - confidence), true_codes == 1)
    in_order = [score[-1] for score in sorted(scores, key=lambda score: score[:-1])]
    return Measured(len(hits), float(hits.mean()), float(np.mean(caught / counts)), area, in_order)


def _roc_area(scores: np.ndarray, is_positive: np.ndarray) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(is_positive, scores))

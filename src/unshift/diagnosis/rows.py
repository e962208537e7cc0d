"""The target rows to look at first."""

import numpy as np

from .case import Predicted
from .findings import Row, plain

_ROWS = 20


def first_rows(scores: np.ndarray, predicted: Predicted | None, novelty: np.ndarray) -> list[Row]:
    """Those with the highest scores."""
    cut = np.partition(scores, -min(_ROWS, len(scores)))[-min(_ROWS, len(scores))]
    best = np.flatnonzero(scores >= cut)
    found = []
    for row in best[np.argsort(-scores[best], kind="stable")][:_ROWS].tolist():
        values, confidence = predicted or (None, None)
        value = None if values is None or values[row : row + 1].size > 1 else plain(values.ravel()[row])
        found.append(
            Row(row, value, None if confidence is None else float(confidence[row]), float(novelty[row]))
        )
    return found

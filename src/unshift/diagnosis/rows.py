"""The target rows to look at first."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array, to_numpy
from ..core.blocks import map_rows
from .embeddings import Embeddings
from .findings import Row, plain

_ROWS = 20
# A row is unfamiliar if it lies farther from the source than this share of the source's own rows do.
_FAMILIAR = 0.99


class Novelty:
    """How far target rows lie from the source; 1 is as far as all but one source row in a hundred.

    A row is familiar if it comes near the source as it is, or by an alignment that is not circular.
    """

    def __init__(self, embeddings: Embeddings, circularity: float) -> None:
        self._embeddings = embeddings
        self._circularity = circularity
        own = [np.sum([each.source.distance for each in group], axis=0) for group in embeddings]
        self._limits = np.quantile(own, _FAMILIAR, axis=1, keepdims=True)

    def __call__(self, target: Array) -> np.ndarray:
        return np.asarray(map_rows(self._of_block, target, width=64))

    def _of_block(self, rows: Array) -> np.ndarray:
        distances = [sum(each.place(to_numpy(rows)).distance for each in group) for group in self._embeddings]
        as_given, aligned = distances / self._limits
        return as_given - (1 - self._circularity) * np.maximum(as_given - aligned, 0)


class Survey(NamedTuple):
    """Every target row's novelty and, with a classifier, its class code and confidence."""

    novelty: np.ndarray
    codes: np.ndarray | None = None
    confidence: np.ndarray | None = None

    def rows(self, scores: np.ndarray, classes: np.ndarray | None) -> list[Row]:
        """The rows with the highest scores."""
        cut = np.partition(scores, -min(_ROWS, len(scores)))[-min(_ROWS, len(scores))]
        best = np.flatnonzero(scores >= cut)
        return [
            self._row(i, classes) for i in best[np.argsort(-scores[best], kind="stable")][:_ROWS].tolist()
        ]

    def _row(self, i: int, classes: np.ndarray | None) -> Row:
        if classes is None or self.codes is None or self.confidence is None:
            return Row(i, None, None, float(self.novelty[i]))
        return Row(i, plain(classes[self.codes[i]]), float(self.confidence[i]), float(self.novelty[i]))

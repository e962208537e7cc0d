"""The target rows to look at first."""

from typing import NamedTuple

import numpy as np

from ..core.backend import Array
from ..core.blocks import sample_indices
from ..core.class_shares import padded
from ..methods.novelty import fit_novelty, source_size
from ..methods.space import Batch
from ..steps import Step
from .findings import Row, plain

_ROWS = 20


def own_novelty(source: Array, labels: np.ndarray, target: Array, shares: np.ndarray | None) -> Step:
    """The default's measure, for a model that lacks it. With `shares`, the target is first corrected."""
    kept = sample_indices(len(labels), source_size(labels.max() + 1), labels)
    batch = Batch(target, np.ones(target.shape[0], bool), None if shares is None else padded(shares))
    return fit_novelty(source[kept], labels[kept], batch)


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

"""The columns and the rows to look at first."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core.backend import Array, dense, double, to_numpy
from ..core.blocks import map_rows
from ..methods.base import Classifier
from .findings import MovedColumn, Row, plain
from .two_sample import ShiftTest
from .viewpoints import Viewpoints

_COLUMNS, _CANDIDATES, _ROWS = 10, 50, 20
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
# A row is unfamiliar if it lies farther from the source than this share of the source's own rows do.
_FAMILIAR = 0.99


def moved_columns(
    source: Array, target: Array, test: ShiftTest, names: Sequence[Any] | None
) -> tuple[int, list[MovedColumn]]:
    """How many columns differ by more than chance, and those that differ most."""
    strength = np.maximum(np.abs(test.level), np.abs(test.spread))
    count, found = int(np.sum(strength > test.threshold)), []
    places = np.argsort(-strength, kind="stable")[: min(count, _CANDIDATES)]
    olds, news = (np.sort(double(dense(rows[:, places])).T) for rows in (source, target))
    for place, old, new in zip(places.tolist(), olds, news, strict=True):
        values, level, spread = np.concatenate([old, new]), test.level[place], test.spread[place]
        old_below, new_below = (np.searchsorted(side, values, "right") / len(side) for side in (old, new))
        # In a lopsided column, such as a count, a change of level also shows as one of spread.
        in_level = abs(level) > 0.7 * abs(spread)
        column = MovedColumn(
            place,
            f"column {place}" if names is None else str(names[place]),
            ("higher" if level > 0 else "lower") if in_level else ("wider" if spread > 0 else "narrower"),
            float(np.abs(old_below - new_below).max()),
            float(old.mean()),
            float(new.mean()),
            np.quantile(old, _QUANTILES).tolist(),
            np.quantile(new, _QUANTILES).tolist(),
        )
        found.append(column)
    return count, sorted(found, key=lambda column: -column.distance)[:_COLUMNS]


class Novelty:
    """How far target rows lie from the source; 1 is as far as all but one source row in a hundred.

    A row is familiar if it comes near the source as it is, or by an alignment that is not circular.
    """

    def __init__(self, views: Viewpoints, circularity: float) -> None:
        self._views, self._circularity = views, circularity
        own = [np.sum([view.source.distance for view in group], axis=0) for group in views]
        self._limits = np.quantile(own, _FAMILIAR, axis=1, keepdims=True)

    def __call__(self, target: Array) -> np.ndarray:
        return np.asarray(map_rows(self._of_block, target, width=64))

    def _of_block(self, rows: Array) -> np.ndarray:
        distances = [sum(view.place(to_numpy(rows)).distance for view in group) for group in self._views]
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


def decisions(model: Classifier, target: Array) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class code and confidence, without ever holding all the probabilities."""
    codes, confidence = np.asarray(map_rows(partial(_decide, model), target, len(model.classes_))).T
    return codes.astype(int), confidence


def _decide(model: Classifier, rows: Array) -> np.ndarray:
    probabilities = to_numpy(model._map_blocks(rows, False))
    return np.column_stack([probabilities.argmax(axis=1), probabilities.max(axis=1)])

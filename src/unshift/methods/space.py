"""One space for a source and any number of batches, in which rows are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.backend import Array, stack
from ..core.blocks import sample_rows
from ..core.class_shares import shares_of
from ..core.scaled import scaled_rows
from ..core.scaling import Scaler
from ..steps import Concatenate, Power, Scale, Step, UnitLength, UnitLinear, chain
from .views import Viewed, choose_views, principal_directions

# The batches' rows that the directions are found from, in all; but never fewer for one batch than the least.
_ROWS, _LEAST_ROWS = 3000, 20


class Batch(NamedTuple):
    """Rows in memory. With `shares` they are corrected, as if the `usual` ones had that mix of classes."""

    rows: Array
    usual: np.ndarray
    shares: np.ndarray | None = None


class Space:
    """The leading directions of all rows in both views, so that a class that the source lacks has some too.

    Each method gives the step for the batch at a `place` in the list, or with None for the source.
    """

    def __init__(self, source: Array, labels: np.ndarray, batches: list[Batch]) -> None:
        drawn = [sample_rows(batch.rows, max(_ROWS // len(batches), _LEAST_ROWS)) for batch in batches]
        self._views = choose_views(source, stack(drawn) if drawn else source)
        self._scalers: list[dict[int | None, Scaler]] = []
        self._directions = []
        for view in self._views:
            viewed = Viewed(view, source, labels)
            # A lone batch is met at its own centre, from which its classes are seen best.
            is_lone = len(batches) == 1 and batches[0].shares is not None
            own, _ = _scalers(viewed, batches[0]) if is_lone else viewed.own_scalers(shares_of(labels))
            scalers = [
                own if batch.shares is None else own.after_correction(*_scalers(viewed, batch))
                for batch in batches
            ]
            parts = [scaled_rows(viewed.source, own), *map(scaled_rows, map(view.read, drawn), scalers)]
            self._scalers.append({None: own, **dict(enumerate(scalers))})
            self._directions.append(principal_directions(parts, view, labels.max() + 1))

    def points(self, place: int | None, weights: Sequence[float] = (1, 1)) -> Step:
        """To unit rows, in which the views have these weights."""
        parts: list[Step] = [
            chain(view.read, UnitLinear(directions, *scalers[place]), UnitLength(), Scale(float(weight)))
            for view, directions, scalers, weight in zip(
                self._views, self._directions, self._scalers, weights, strict=True
            )
        ]
        return chain(Concatenate(parts), UnitLength())

    def lengths(self, place: int | None) -> Step:
        """To one column: a row's distance from the centre in standard units, which its point has lost."""
        scaler = self._scalers[-1][place]
        appended_one = np.eye(len(scaler.mean) + 1, 1, -len(scaler.mean))
        return chain(self._views[-1].read, UnitLinear(appended_one, *scaler), Power(-1))


def _scalers(viewed: Viewed, batch: Batch) -> tuple[Scaler, Scaler]:
    assert batch.shares is not None
    return viewed.with_target(batch.rows[batch.usual]).own_scalers(batch.shares)

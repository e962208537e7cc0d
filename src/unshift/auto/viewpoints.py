"""Four ways of looking at both domains, none of which depends on the model that is being judged.

Without target labels nobody can say whether a gap between the domains is a nuisance to remove or a real
difference in the rows, nor whether the columns' units mean anything. So each answer gets its own viewpoint.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, like, single, stack
from ..core.graph import nearest
from ..core.rows import Moments, moments, pool_moments, project, signed_root, spreads, unit_rows
from ..core.subspaces import principal_components
from ..methods.preparation import shrunk_towards

_COMPONENTS, _NEIGHBOURS = 64, 5


def mixed_moments(rows: Array, labels: np.ndarray, shares: np.ndarray) -> Moments:
    """The moments that `rows` would have if their classes came in these shares."""
    parts = (moments(rows[labels == c])._replace(n_rows=shares[c]) for c in np.flatnonzero(shares))
    return reduce(pool_moments, parts)._replace(n_rows=len(labels))


class Neighbours(NamedTuple):
    """Each row's nearest source rows, and its mean distance from them."""

    indices: np.ndarray
    distance: np.ndarray


class Viewpoint:
    """Both samples on their leading principal directions.

    With `aligned`, each domain is standardised by itself, the source as if its classes came in `shares`;
    otherwise both are standardised together. With `by_row`, rows have unit length first, and columns that
    hardly vary stay faint. `source` and `target` hold the samples' coordinates.
    """

    def __init__(
        self,
        source: Array,
        labels: np.ndarray,
        target: Array,
        shares: np.ndarray,
        aligned: bool,
        by_row: bool,
    ) -> None:
        self.aligned, self._by_row = aligned, by_row
        source, target = self._per_row(source), self._per_row(target)
        old, new = mixed_moments(source, labels, shares), moments(target)
        both = pool_moments(old, new)
        sides = [old, shrunk_towards(new, old)] if aligned else [both, both]
        floors = [0.5 * side.variance.mean() if by_row else 0.1 * both.variance for side in sides]
        scales = [spreads(s._replace(variance=s.variance + f)) for s, f in zip(sides, floors, strict=True)]
        scaled = [_scaled(*parts) for parts in zip((source, target), sides, scales, strict=True)]
        directions = principal_components(unit_rows(stack(scaled)), _COMPONENTS, exact_size=300).directions
        self._mean, self._directions = sides[1].mean, directions / scales[1][:, None]
        self.source = single(project(source, sides[0].mean, directions / scales[0][:, None]))
        self.target = single(project(target, self._mean, self._directions))

        self._on_sphere, self._longest = on_sphere(self.source), float(_lengths(self.source).max())
        cosines, indices = nearest(self._on_sphere, self._on_sphere, _NEIGHBOURS + 1)
        # One of these is the row itself, unless its copies crowded it out; then any of them may go.
        own = np.where(indices == np.arange(len(labels))[:, None], np.inf, cosines).argmax(axis=1)
        others = np.arange(indices.shape[1]) != own[:, None]
        cosines, indices = (part[others].reshape(len(labels), -1) for part in (cosines, indices))
        self.source_neighbours = Neighbours(indices, _mean_distance(cosines))

    def _per_row(self, rows: Array) -> Array:
        return unit_rows(signed_root(rows)) if self._by_row else signed_root(rows)

    def place(self, rows: Array) -> np.ndarray:
        """The coordinates of any target rows."""
        return single(project(self._per_row(rows), self._mean, self._directions))

    def neighbours(self, places: np.ndarray) -> Neighbours:
        """The source's neighbours of the target rows that have these coordinates."""
        cosines, indices = nearest(
            on_sphere(places), self._on_sphere, self.source_neighbours.indices.shape[1]
        )
        # Cosines cannot see a wild row that points the way of a class.
        return Neighbours(indices, _mean_distance(cosines) * np.maximum(_lengths(places) / self._longest, 1))


def viewpoints(source: Array, labels: np.ndarray, target: Array, shares: np.ndarray) -> list[Viewpoint]:
    """All four, those that are not aligned first, for samples in memory and the target's class shares."""
    shares = shares + 0.05 / len(shares)  # the shares are a guess, so no class is ruled out
    return [
        Viewpoint(source, labels, target, shares, aligned, by_row)
        for aligned in (False, True)
        for by_row in (False, True)
    ]


def on_sphere(places: np.ndarray) -> np.ndarray:
    """Unit rows, with one more column so that rows near the centre stay near each other."""
    return unit_rows(np.column_stack([places, np.ones(len(places), places.dtype)]))


def _scaled(rows: Array, side: Moments, scale: np.ndarray) -> Array:
    if sparse.issparse(rows):  # left uncentred, which serves to find the directions
        return single(rows @ sparse.diags_array(1 / scale))
    return single((rows - like(side.mean, rows)) * like(1 / scale, rows))


def _lengths(places: np.ndarray) -> np.ndarray:
    return np.hypot(np.linalg.norm(places.astype(float), axis=1), 1)


def _mean_distance(cosines: np.ndarray) -> np.ndarray:
    # The floor is above float32's rounding, and keeps copies of a row from being at no distance at all.
    return np.sqrt(np.maximum(2 - 2 * cosines, 1e-4)).mean(axis=1)

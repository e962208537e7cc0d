"""Four embeddings of both domains, none of which depends on the model that is being judged.

Without target labels nobody can say whether a gap between the domains is a nuisance to remove or a real
difference in the rows, nor whether the columns' units mean anything. So each answer gets its own embedding.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import entropy

from ..core.backend import Array, dense, single
from ..core.class_shares import padded
from ..core.graph import chords, nearest
from ..core.rows import unit_rows
from ..core.scaling import Scaled, stacked
from ..core.subspaces import truncated_svd
from ..methods.views import Viewed, choose_views

# One direction for each class, within these bounds.
_COMPONENTS = (64, 256)
N_NEIGHBOURS = 5


class Placed(NamedTuple):
    """Rows as unit points and lengths, their nearest source rows, and their mean distance from those."""

    points: np.ndarray
    lengths: np.ndarray
    neighbours: np.ndarray
    distance: np.ndarray


class Embedding:
    """Both samples on their leading directions, in `source` and `target`. No row is its own neighbour.

    With `shares`, each domain is standardised by itself, the source as if its classes came in those shares.
    Without, both are standardised together.
    """

    def __init__(self, viewed: Viewed, shares: np.ndarray | None, n_components: int) -> None:
        if shares is None:
            source_scaler = target_scaler = viewed.pooled_scaler()
        else:
            source_scaler, target_scaler = viewed.own_scalers(padded(shares))
        source = source_scaler.scale(viewed.source).compact()
        target = target_scaler.scale(viewed.target).compact()
        rows = stacked(source, target)
        sizes, directions = truncated_svd(rows, np.zeros(rows.shape[1], rows.dtype), n_components)
        self._directions = directions[:, sizes > 1e-6 * sizes[0]]

        points = self._points(source)
        cosines, found = nearest(points, points, N_NEIGHBOURS + 1)
        # One of these is the row itself, unless its copies crowded it out; then any of them may go.
        own = np.where(found == np.arange(len(points))[:, None], np.inf, cosines).argmax(axis=1)
        others = np.arange(found.shape[1]) != own[:, None]
        cosines, found = (part[others].reshape(len(points), -1) for part in (cosines, found))
        self.source = Placed(points, _lengths(source), found, _mean_distance(cosines))
        self.target = self._place(target)

    def _points(self, rows: Scaled) -> np.ndarray:
        return unit_rows(single(rows.times(self._directions)))

    def _place(self, rows: Scaled) -> Placed:
        points, lengths = self._points(rows), _lengths(rows)
        cosines, found = nearest(points, self.source.points, self.source.neighbours.shape[1])
        # Cosines cannot see a wild row that points the way of a class.
        excess = np.maximum(lengths / self.source.lengths.max(), 1)
        return Placed(points, lengths, found, _mean_distance(cosines) * excess)


class Embeddings(NamedTuple):
    """The domains as given, and aligned; each in the view of proportions and in that of columns."""

    as_given: list[Embedding]
    aligned: list[Embedding]

    @classmethod
    def of(cls, source: Array, labels: np.ndarray, target: Array, shares: np.ndarray) -> "Embeddings":
        """For samples in memory, and a guess at the target's class shares."""
        views = [Viewed(view, source, labels, target) for view in choose_views(source, target)]
        size = int(np.clip(len(shares), *_COMPONENTS))
        return cls([Embedding(v, None, size) for v in views], [Embedding(v, shares, size) for v in views])


def circularity(old_shares: np.ndarray, new_shares: np.ndarray) -> float:
    """How far the aligned embeddings only repeat the guess that they were given, from 0 to 1.

    Alignment can carry any single cloud of rows onto any one class, so with one class it proves nothing.
    """
    return float(max(1 - entropy(new_shares) / entropy(old_shares), 0) ** 2) if len(old_shares) > 1 else 0.0


def _lengths(rows: Scaled) -> np.ndarray:
    """The rows' lengths before they were made 1, which their last column gives away."""
    return 1 / np.maximum(dense(rows.stored[:, [-1]])[:, 0], 1e-30)


def _mean_distance(cosines: np.ndarray) -> np.ndarray:
    # The floor is above float32's rounding, and keeps copies of a row from being at no distance at all.
    return np.maximum(chords(cosines), 0.01).mean(axis=1)

"""DME's search for a subspace: first on the whole domains, and then, given labels, class by class."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.a_distance import AdaptiveFactor
from ..core.alignment import AlignedRidge
from ..core.backend import Array, double, like, matmul, to_numpy
from ..core.bandwidths import median_squared_distance, terrell_variance
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.conjugate_gradient import Minimum, minimise
from ..core.distances import Distance
from ..core.embedding import class_scatter, embedding_objective, neighbour_scatter, scatter
from ..core.kernels import Kernel
from ..core.progress import track
from ..core.rows import moments, unit_rows

# The weights that put the distances on one footing against the variance kept.
WEIGHTS = {"mmd": 10.0, "mmd-poly": 0.15, "hellinger": 1.0, "kl": 0.25, "bhattacharyya": 2.0}
_DYNAMIC_SHARE, _CLASS_WEIGHT, _GUESS_LANDMARKS = 0.3, 0.7, 512


class Search(NamedTuple):
    """`rows` are the source's and then the target's, if there is one, in the space that W projects from."""

    rows: Array
    n_source: int
    width: int
    name: str
    max_iter: int
    tol: float
    n_landmarks: int

    def _start(self) -> np.ndarray:
        return np.eye(self.rows.shape[1], self.width)

    def _landmarks(self, labels: np.ndarray | None = None) -> tuple[np.ndarray, int]:
        """The rows that the distance is measured on, and how many of them are the source's."""
        n_target = self.rows.shape[0] - self.n_source
        source = sample_indices(self.n_source, self.n_landmarks, labels)
        return np.r_[source, self.n_source + sample_indices(n_target, self.n_landmarks)], len(source)

    def _distance(self, n_rows: int) -> Distance:
        """The distance for projected rows whose total variance is about one."""
        density = self.width / (8 * terrell_variance(max(n_rows // 2, 1), self.width))
        return Distance(self.name, ({"mmd": 1.0, "mmd-poly": 4.0}.get(self.name, density),))

    def literal(self) -> Minimum:
        """The distance alone, at the paper's bandwidths."""
        kept, n_source = self._landmarks()
        rows, gamma = double(take_rows(self.rows, kept)), 1.0
        if self.name == "mmd":
            gamma = 1 / (median_squared_distance(sample_rows(rows[:n_source], 2000)) or 1)
        elif self.name != "mmd-poly":
            variance = terrell_variance(n_source, self.width) * float(moments(rows).variance.mean())
            gamma = 1 / (2 * variance or 1)
        distance = partial(Distance(self.name, (gamma,), leave_out=False).marginal, n_source=n_source)
        objective = embedding_objective(rows, distance, float(n_source < len(kept)), None)
        return minimise(objective, self._start(), self.max_iter, self.tol)

    def marginal(self, distance_weight: float, graph_weight: float) -> Minimum:
        """Match the whole domains, while keeping variance, and neighbours together."""
        kept, n_source = self._landmarks()
        penalty = -scatter(self.rows)
        if graph_weight and self.max_iter:
            penalty += graph_weight * neighbour_scatter(self.rows)
        distance = partial(self._distance(len(kept)).marginal, n_source=n_source)
        weight = distance_weight * WEIGHTS[self.name] * (n_source < len(kept))
        objective = embedding_objective(take_rows(self.rows, kept), distance, weight, penalty)
        return minimise(objective, self._start(), self.max_iter, self.tol)

    def dynamic(
        self, labels: np.ndarray, mu: float | str, distance_weight: float, n_rounds: int
    ) -> tuple[Minimum, list[float], int]:
        """Guess the target's labels and match to the guess, in turn. Also gives each round's μ."""
        kept, n_source = self._landmarks(labels)
        landmarks, distance, total = take_rows(self.rows, kept), self._distance(len(kept)), scatter(self.rows)
        point, history = self.marginal(_DYNAMIC_SHARE * distance_weight, 0)
        mus, n_iter = [], len(history) - 1
        for _ in track(range(n_rounds), "Matching classes"):
            projected = matmul(self.rows, like(point, self.rows))
            source, target = projected[: self.n_source], projected[self.n_source :]
            guess = _guess(projected, labels)
            mus.append(AdaptiveFactor(source, labels, target)(guess) if isinstance(mu, str) else mu)
            both = np.r_[labels, guess]
            penalty = _CLASS_WEIGHT * (total - class_scatter(self.rows, both)) - total
            apart = partial(distance.dynamic, n_source=n_source, labels=both[kept], mu=mus[-1])
            weight = _DYNAMIC_SHARE * distance_weight * WEIGHTS[self.name]
            objective = embedding_objective(landmarks, apart, weight, penalty)
            point, values = minimise(objective, point, self.max_iter, self.tol)
            history += values[1:]
            n_iter += len(values) - 1
        return Minimum(point, history), mus, n_iter


def _guess(projected: Array, labels: np.ndarray) -> np.ndarray:
    no_graph = sparse.csr_array((len(projected),) * 2, dtype=np.float32)
    model = AlignedRidge(
        unit_rows(projected), labels, Kernel("rbf", 0.5), no_graph, 1.0, n_landmarks=_GUESS_LANDMARKS
    )
    return to_numpy(model.scores[len(labels) :]).argmax(axis=1)

"""DME's search for a subspace: first on the whole domains, and then, given labels, class by class."""

from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.a_distance import AdaptiveFactor
from ..core.alignment import AlignedRidge
from ..core.backend import Array, double, like, matmul, top_eigenpairs
from ..core.bandwidths import median_squared_distance, terrell_variance
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.conjugate_gradient import minimise
from ..core.distances import DENSITY_DISTANCES, Distance
from ..core.embedding import GROUP_ROWS, Scatters, Term, between_scatter, embedding_objective, scatters
from ..core.graph import neighbour_graph, propagate, symmetric_walk
from ..core.kernels import Kernel
from ..core.progress import track
from ..core.rows import moments, unit_rows

# The weights that put each distance on one footing against the variance kept.
_WEIGHTS = {"mmd": 10.0, "mmd-poly": 0.15, "hellinger": 1.0, "kl": 0.25, "bhattacharyya": 2.0}
# With labels, the distance and the graph keep these shares of their weights, and classes are held together.
_DISTANCE_SHARE, _FIRST_GRAPH_SHARE, _GRAPH_SHARE, _CLASS_WEIGHT = 0.3, 2 / 3, 0.5, 0.7
_GUESS_LANDMARKS, _GUESS_NEIGHBOURS, _SMOOTHING, _SMOOTHING_STEPS = 400, 10, 0.6, 10
# Each round takes this share of `max_iter` steps.
_ROUND_SHARE = 0.4


class Found(NamedTuple):
    point: np.ndarray  # W
    history: list[float]  # the objective at the start and after each step
    mus: list[float]  # μ in each round


class Search(NamedTuple):
    """`rows` are the source's and then the target's, if there is one, in the space that W projects from."""

    rows: Array
    n_source: int
    width: int
    name: str
    max_iter: int
    tol: float
    n_landmarks: int

    def literal(self) -> Found:
        """The distance alone, from the truncated identity, at the paper's bandwidths."""
        kept, n_source = self._landmarks(self.n_landmarks)
        rows, gamma = double(take_rows(self.rows, kept)), 1.0
        if self.name == "mmd":
            gamma = 1 / (median_squared_distance(sample_rows(rows[:n_source], 2000)) or 1)
        elif self.name != "mmd-poly":
            variance = terrell_variance(n_source, self.width) * float(moments(rows).variance.mean())
            gamma = 1 / (2 * variance or 1)
        distance = partial(Distance(self.name, (gamma,), leave_out=False).marginal, n_source=n_source)
        objective = embedding_objective([Term(float(n_source < len(kept)), distance, rows)])
        return Found(*minimise(objective, np.eye(rows.shape[1], self.width), self.max_iter, self.tol), [])

    def marginal(self, distance_weight: float, graph_weight: float) -> Found:
        """Match the whole domains, while keeping variance, and neighbours together."""
        return self._match_domains(distance_weight, self._scatters(), graph_weight)

    def dynamic(
        self, distance_weight: float, graph_weight: float, labels: np.ndarray, mu: float | str, n_rounds: int
    ) -> Found:
        """Match the whole domains; then guess the target's labels and match to the guess, in turn."""
        weight = _DISTANCE_SHARE * distance_weight
        found = self._scatters()
        point, history, mus = self._match_domains(weight, found, _FIRST_GRAPH_SHARE * graph_weight)
        fixed = _GRAPH_SHARE * graph_weight * found.neighbours - found.kept
        for _ in track(range(n_rounds if self.max_iter else 0), "Matching classes"):
            projected = matmul(self.rows, like(point, self.rows))
            source, target = projected[: self.n_source], projected[self.n_source :]
            guess = _guess_labels(projected, labels)
            mus.append(AdaptiveFactor(source, labels, target)(guess) if isinstance(mu, str) else mu)
            both = np.r_[labels, guess]
            within = found.total - between_scatter(self.rows, both)
            terms = [self._term((1 - mus[-1]) * weight), self._term(mus[-1] * weight, both)]
            objective = embedding_objective(terms, _CLASS_WEIGHT * within + fixed)
            point, values = minimise(objective, point, ceil(_ROUND_SHARE * self.max_iter), self.tol)
            history += values[1:]
        return Found(point, history, mus)

    def _scatters(self) -> Scatters:
        # Beyond this variance a gap would be worth more to keep than to close. The MMDs push harder.
        return scatters(self.rows, self.n_source, self.width, 0.1 if self.name in DENSITY_DISTANCES else 0.4)

    def _landmarks(self, size: int, labels: np.ndarray | None = None) -> tuple[np.ndarray, int]:
        """About `size` rows of each domain, and how many of them are the source's."""
        sides = [None, None] if labels is None else np.split(labels, [self.n_source])
        source = sample_indices(self.n_source, size, sides[0])
        target = sample_indices(self.rows.shape[0] - self.n_source, size, sides[1])
        return np.r_[source, self.n_source + target], len(source)

    def _term(self, weight: float, labels: np.ndarray | None = None) -> Term:
        """The distance between the domains or, given every row's label, within their classes."""
        # Only pairs within a class count, so with many classes more rows cost no more.
        plenty = 1 if labels is None else len(labels) / np.linalg.norm(np.bincount(labels))
        kept, n_source = self._landmarks(int(plenty * self.n_landmarks), labels)
        # The bandwidths are for projected rows whose total variance is about one.
        density = self.width / (8 * terrell_variance(max(len(kept) // 2, 1), self.width))
        distance = Distance(self.name, ({"mmd": 1.0, "mmd-poly": 4.0}.get(self.name, density),))
        measure = distance.marginal if labels is None else partial(distance.conditional, labels=labels[kept])
        weight *= _WEIGHTS[self.name] * (n_source < len(kept))
        return Term(weight, partial(measure, n_source=n_source), take_rows(self.rows, kept))

    def _match_domains(self, weight: float, found: Scatters, graph_weight: float) -> Found:
        objective = embedding_objective([self._term(weight)], graph_weight * found.neighbours - found.kept)
        start = np.eye(self.rows.shape[1], self.width)
        # Between domains that hardly overlap a distance is flat, and steps alone would never close the gap.
        if self.max_iter and weight and found.gap.any():
            other, value = top_eigenpairs(found.kept - found.gap, self.width)[1].copy(), objective(start)[0]
            if objective(other)[0] < value:
                point, history = minimise(objective, other, self.max_iter, self.tol)
                return Found(point, [value, *history[1:]], [])
        return Found(*minimise(objective, start, self.max_iter, self.tol), [])


def _guess_labels(projected: Array, labels: np.ndarray) -> np.ndarray:
    """The target's labels by kernel ridge regression on unit rows, smoothed over their neighbour graph."""
    unit, no_graph = unit_rows(projected), sparse.csr_array((len(projected),) * 2, dtype=np.float32)
    n_landmarks = max(_GUESS_LANDMARKS, min(4 * (labels.max() + 1), 2000))
    model = AlignedRidge(unit, labels, Kernel(), no_graph, ridge=1.0, n_landmarks=n_landmarks)
    walk = symmetric_walk(neighbour_graph(unit, _GUESS_NEIGHBOURS, GROUP_ROWS))
    scores = propagate(model.scores(), walk, _SMOOTHING, _SMOOTHING_STEPS)
    return scores[len(labels) :].argmax(axis=1)

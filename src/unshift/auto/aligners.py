"""The aligners: a MEDA for each view, which learn the target's labels from their shared guess."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.alignment import AlignedRidge
from ..core.backend import Array, like, matmul, single, stack
from ..core.graph import normalised_laplacian
from ..core.kernels import Kernel
from ..core.progress import track
from ..core.rows import unit_rows
from ..core.subspaces import truncated_svd
from ..methods.base import softmax
from .anchors import balancing_weights, calibrate, merits
from .views import Frame, Scaled, Viewed, stacked

_KERNEL = Kernel("rbf", 0.5)
# With fewer landmarks, the result depends more on which rows happen to be drawn.
_LANDMARKS, _MOST_LANDMARKS = 900, 2000
_STIFFEST = 11
# With less, and a row or two for each of many classes, the aligners learn their own first guess by heart.
_LEAST_RIDGE = 0.1
# One view sees the broad clusters, and the other finer detail.
_COMPONENTS = {"proportions": 25, "columns": 60}


class Aligner(NamedTuple):
    source_frame: Frame
    target_frame: Frame
    directions: np.ndarray
    centres: np.ndarray
    coef: np.ndarray

    def embed(self, rows: Array, source: bool) -> Array:
        frame = self.source_frame if source else self.target_frame
        return unit_rows(frame.scale(rows).times(self.directions))

    def vote(self, points: Array) -> Array:
        return softmax(_KERNEL.product(points, like(self.centres, points), like(self.coef, points)))


class Embedded:
    """Both domains, each in its own frame, on their shared principal directions."""

    def __init__(self, viewed: Viewed, labels: np.ndarray, shares: np.ndarray) -> None:
        self.labels, self._n_classes, self._frames = labels, len(shares), viewed.own_frames(shares)
        source, target = (f.scale(X).compact() for f, X in zip(self._frames, viewed.domains, strict=True))
        count = max(_COMPONENTS[viewed.view.name], min(self._n_classes, 256))
        self._directions = _principal_directions(source, target, count)
        self._points = single(unit_rows(stack([side.times(self._directions) for side in (source, target)])))

    def model(self, graph: sparse.csr_array, graph_weight: float) -> AlignedRidge:
        """Kernel ridge regression on the source that is smooth over the target's graph."""
        n_source_rows = len(self.labels)
        weight = graph_weight * min(1, n_source_rows / graph.shape[0])  # or a large target drowns the labels
        blocks = [sparse.csr_array((n_source_rows,) * 2), weight * normalised_laplacian(graph)]
        return AlignedRidge(
            self._points,
            self.labels,
            _KERNEL,
            sparse.block_diag(blocks, "csr", np.float32),
            max(3 / self._n_classes, _LEAST_RIDGE),
            n_landmarks=int(np.clip(3 * self._n_classes, _LANDMARKS, _MOST_LANDMARKS)),
            source_weights=balancing_weights(self.labels),
        )

    def aligner(self, model: AlignedRidge, sharpness: float) -> Aligner:
        return Aligner(*self._frames, self._directions, model.centres, sharpness * model.coefficients())


def _principal_directions(source: Scaled, target: Scaled, count: int) -> np.ndarray:
    rows = stacked(source, target)
    mean = matmul(rows.T, np.full(rows.shape[0], 1 / rows.shape[0], rows.dtype))
    variances, directions = truncated_svd(rows, mean, count)
    return single(directions * (variances > max(1e-6 * variances[0], 1e-12)))


def fit_aligners(
    embedded: list[Embedded], graph: sparse.csr_array, purity: float, held_out: np.ndarray, adapting: bool
) -> tuple[list[Aligner], list[float]]:
    """The aligners, and their accuracies on the source's `held_out` rows.

    Stiff models, held to the graph as firmly as its purity allows, first settle which cluster is which class.
    Supple ones then take over their guess and draw the borders.
    """
    supple = [each.model(graph, 0.6) for each in embedded]
    labels = embedded[0].labels[held_out]
    sharpness, accuracies = zip(
        *(calibrate(4 * m.left_out_scores(held_out), labels) for m in supple), strict=True
    )
    if adapting:
        weights, stiffness = merits(list(accuracies)), min(2 * purity / max(1 - purity, 1e-9), _STIFFEST)
        stiff = [each.model(graph, stiffness) for each in embedded]
        guess = _shared_guess(stiff, weights, graph.shape[0])
        guess = _align_together(stiff, weights, guess, 30 * max(stiffness, 1), 15)
        _align_together(supple, weights, guess, 4, 10)
    return [e.aligner(m, 4 * s) for e, m, s in zip(embedded, supple, sharpness, strict=True)], list(
        accuracies
    )


def _align_together(
    models: list[AlignedRidge], weights: np.ndarray, guess: np.ndarray, strength: float, n_rounds: int
) -> np.ndarray:
    """Align every model to the guess and let them guess again, until it settles. Returns the last guess."""
    for _ in track(range(n_rounds), "Aligning"):
        for model in models:
            model.align(guess, 1, strength, by_size=True)
        guess, last = _shared_guess(models, weights, len(guess)), guess
        if np.array_equal(guess, last):
            break
    return guess


def _shared_guess(models: list[AlignedRidge], weights: np.ndarray, n_target_rows: int) -> np.ndarray:
    votes = [softmax(10 * model.scores(-n_target_rows)) for model in models]
    return np.average(votes, axis=0, weights=weights).argmax(1)

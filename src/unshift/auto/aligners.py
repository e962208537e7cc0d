"""The aligners: a MEDA for each view, which learn the target's labels from their shared guess."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.alignment import AlignedRidge
from ..core.backend import Array, like, single, stack
from ..core.graph import normalised_laplacian
from ..core.kernels import Kernel
from ..core.progress import track
from ..core.rows import unit_rows
from ..core.subspaces import truncated_svd
from ..methods.base import softmax
from .anchors import balancing_weights
from .views import Frame, Scaled, Viewed, stacked

_KERNEL, _SHARPNESS = Kernel("rbf", 0.5), 10
_COMPONENTS, _LANDMARKS = 40, 256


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
        scores = _KERNEL.product(points, like(self.centres, points), like(self.coef, points))
        return softmax(_SHARPNESS * scores)


class Embedded:
    """Both domains, each in its own frame, on their shared principal directions."""

    def __init__(self, viewed: Viewed, labels: np.ndarray, shares: np.ndarray) -> None:
        self._labels, self._n_classes, self.frames = labels, len(shares), viewed.own_frames(shares)
        source, target = (f.scale(X).compact() for f, X in zip(self.frames, viewed.domains, strict=True))
        self._directions = _principal_directions(source, target, max(_COMPONENTS, self._n_classes))
        self._points = single(unit_rows(stack([side.times(self._directions) for side in (source, target)])))

    def model(self, graph: sparse.csr_array, graph_weight: float) -> AlignedRidge:
        """Kernel ridge regression on the source that is smooth over the target's graph."""
        n_source_rows = len(self._labels)
        weight = graph_weight * min(1, n_source_rows / graph.shape[0])  # or a large target drowns the labels
        blocks = [sparse.csr_array((n_source_rows,) * 2), weight * normalised_laplacian(graph)]
        return AlignedRidge(
            self._points,
            self._labels,
            _KERNEL,
            sparse.block_diag(blocks, "csr", np.float32),
            1 / self._n_classes,
            n_landmarks=max(_LANDMARKS, 4 * self._n_classes),
            source_weights=balancing_weights(self._labels),
        )

    def aligner(self, model: AlignedRidge) -> Aligner:
        return Aligner(*self.frames, self._directions, model.centres, model.coefficients())


def _principal_directions(source: Scaled, target: Scaled, count: int) -> np.ndarray:
    rows = stacked(source, target)
    mean = rows.T @ np.full(rows.shape[0], 1 / rows.shape[0], rows.dtype)
    variances, directions = truncated_svd(rows, mean, count)
    return single(directions * (variances > max(1e-6 * variances[0], 1e-12)))


def align_together(
    models: list[AlignedRidge], merits: np.ndarray, guess: np.ndarray, weight: float, n_rounds: int
) -> np.ndarray:
    """Align every model to the guess and let them guess again, until it settles. Returns the last guess."""
    for _ in track(range(n_rounds), "Aligning"):
        for model in models:
            model.align(guess, 1, weight)
        guess, last = shared_guess(models, merits, len(guess)), guess
        if np.array_equal(guess, last):
            break
    return guess


def shared_guess(models: list[AlignedRidge], merits: np.ndarray, n_target_rows: int) -> np.ndarray:
    votes = [softmax(_SHARPNESS * model.scores[-n_target_rows:]) for model in models]
    return np.average(votes, axis=0, weights=merits).argmax(1)

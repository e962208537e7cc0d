"""The reference classifiers: plain ones, built differently from the model that is being judged."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.alignment import AlignedRidge
from ..core.backend import matmul
from ..core.graph import mutual_graph, neighbour_links, propagate, random_walk
from ..core.kernels import Kernel
from ..core.probabilities import balancing_weights, fit_sharpness, softmax
from ..core.rows import unit_rows
from .embeddings import N_NEIGHBOURS, Embedding

# MEDA's kernel and ridge, at a rank that grows with the classes.
_KERNEL, _RIDGE = Kernel("rbf", 0.5), 0.1
_FEWEST_LANDMARKS, _LANDMARKS_PER_CLASS, _MOST_LANDMARKS = 256, 4, 2048
# The factors tried in calibration, for scores near 0 and 1.
_SHARPNESSES = np.geomspace(1, 60, 14)
# Lower than the default's, so that sure mistakes cost more. At its 1e-3 the estimate errs by 0.6 points more.
_PROBABILITY_FLOOR = 1e-4
# Rounds of settling, and the neighbours' share in each: high, so that a cluster ends with one label.
_ROUNDS, _NEIGHBOUR_SHARE = 8, 0.9


class Reference(NamedTuple):
    """Class probabilities for each source row, from a fit that left it out, and for each target row.

    The distances are those from the nearest source rows: each source row's, and the target's mean.
    """

    source: np.ndarray
    target: np.ndarray
    source_distance: np.ndarray
    target_distance: float


def fit_reference(embedding: Embedding, labels: np.ndarray) -> Reference:
    """The mean of a kernel classifier and a vote of neighbours, in one embedding."""
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    of_source, of_target = _kernel_ridge(embedding, labels)
    return Reference(
        source=(of_source + one_hot[embedding.source.neighbours].mean(axis=1)) / 2,
        target=(of_target + one_hot[embedding.target.neighbours].mean(axis=1)) / 2,
        source_distance=embedding.source.distance,
        target_distance=float(embedding.target.distance.mean()),
    )


def _kernel_ridge(embedding: Embedding, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = np.concatenate([embedding.source.points, embedding.target.points])
    no_graph = sparse.csr_array((len(points),) * 2, dtype=np.float32)
    n_landmarks = int(np.clip(_LANDMARKS_PER_CLASS * (labels.max() + 1), _FEWEST_LANDMARKS, _MOST_LANDMARKS))
    weights = balancing_weights(labels)
    model = AlignedRidge(
        points, labels, _KERNEL, no_graph, _RIDGE, n_landmarks=n_landmarks, source_weights=weights
    )
    held_out = model.left_out_scores(np.arange(len(labels)))
    sharpness = fit_sharpness(held_out, labels, _SHARPNESSES, _PROBABILITY_FLOOR)
    return softmax(sharpness * held_out), softmax(sharpness * model.scores(len(labels)))


def settled_labels(
    aligned: list[Embedding], references: list[Reference], prior: np.ndarray
) -> list[np.ndarray]:
    """Each reference classifier's labels, once it has let them settle into the target's clusters.

    Where the classes lie apart, classifiers that start from different guesses end with the same labels. Each
    settles in the `aligned` embedding of its own view.
    """
    walks = [random_walk(mutual_graph(neighbour_links(each.target.points, N_NEIGHBOURS))) for each in aligned]
    return [
        _settle(embedding.target.points, walk, (prior * reference.target).argmax(axis=1), len(prior))
        for reference, embedding, walk in zip(references, 2 * aligned, 2 * walks, strict=True)
    ]


def _settle(points: np.ndarray, walk: sparse.csr_array, guess: np.ndarray, n_classes: int) -> np.ndarray:
    """K-means from a guess, with each round's labels smoothed over the neighbour graph."""
    one_hot = np.eye(n_classes, dtype=np.float32)
    for _ in range(_ROUNDS):
        present = np.unique(guess)
        centres = unit_rows(matmul(one_hot[guess].T[present], points))
        nearest = present[matmul(points, centres.T).argmax(axis=1)]
        last = guess
        guess = propagate(one_hot[nearest], walk, _NEIGHBOUR_SHARE).argmax(axis=1)
        if np.array_equal(guess, last):
            break
    return guess

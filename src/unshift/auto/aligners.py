"""The aligners: a MEDA for each view, which learn the target's labels from their shared guess."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.alignment import AlignedRidge
from ..core.backend import matmul
from ..core.graph import normalised_laplacian
from ..core.probabilities import balanced_accuracy, balancing_weights, softmax
from ..core.progress import track
from ..core.rows import unit_rows
from ..core.scaled import Stacked, scaled_rows
from ..methods.views import View, Viewed, principal_directions
from ..steps import KernelProduct, Softmax, Step, UnitLength, UnitLinear, chain
from . import constants
from .constants import COARSE, FINE, Phase
from .neighbours import Neighbours
from .source import Source


class Aligner(NamedTuple):
    view: View
    embedding: Step  # for the target's rows
    points: np.ndarray  # what it makes of the source and then the target
    centres: np.ndarray
    coef: np.ndarray
    accuracy: float  # balanced, on held-out source rows

    def probabilities(self) -> Step:
        """For embedded rows, under equal class shares."""
        return chain(KernelProduct(constants.KERNEL, self.centres, self.coef), Softmax())


class Embedded:
    """Both domains, each standardised by itself, on their shared principal directions."""

    def __init__(self, viewed: Viewed, labels: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> None:
        self._labels = labels
        self._weights = weights
        self._n_classes = len(shares)
        self._view = viewed.view
        source_scaler, self._scaler = viewed.own_scalers(shares)
        source = scaled_rows(viewed.source, source_scaler)
        target = scaled_rows(viewed.target, self._scaler)
        self._directions = principal_directions([source, target], viewed.view, self._n_classes)
        self.points = unit_rows(matmul(Stacked([source, target]), self._directions))

    def model(self, smoothness: sparse.csr_array, fewest_landmarks: int) -> AlignedRidge:
        """Kernel ridge regression on the source."""
        n_landmarks = constants.LANDMARKS_PER_CLASS * self._n_classes
        return AlignedRidge(
            self.points,
            self._labels,
            constants.KERNEL,
            smoothness,
            max(constants.RIDGE_TIMES_CLASSES / self._n_classes, constants.LEAST_RIDGE),
            n_landmarks=int(np.clip(n_landmarks, fewest_landmarks, constants.MOST_LANDMARKS)),
            source_weights=balancing_weights(self._labels, self._weights),
        )

    def aligner(self, model: AlignedRidge, sharpness: float, accuracy: float) -> Aligner:
        coef = constants.LOGITS_PER_SCORE * sharpness * model.coefficients()
        embedding = chain(self._view.read, UnitLinear(self._directions, *self._scaler), UnitLength())
        return Aligner(self._view, embedding, self.points, model.centres, coef, accuracy)


def fit_aligners(
    embedded: list[Embedded], source: Source, neighbours: Neighbours, fewest_landmarks: int
) -> list[Aligner]:
    """One for each embedding, judged on the source's held-out rows.

    Stiff models, held to the graph as firmly as its purity allows, first settle which cluster is which class.
    Supple ones then take over their guess and draw the borders.
    """
    graph, purity = neighbours
    held_out = source.held_out
    loose = _smoothness(graph, len(source.y), FINE)
    supple = [each.model(loose, fewest_landmarks) for each in embedded]
    scores = [constants.LOGITS_PER_SCORE * m.left_out_scores(held_out.rows, held_out.groups) for m in supple]
    sharpnesses = [held_out.sharpness(each) for each in scores]
    accuracies = [balanced_accuracy(each, source.labels[held_out.rows]) for each in scores]

    weights = merits(accuracies, max(accuracies))
    coarse = _coarse_phase(purity)
    tight = _smoothness(graph, len(source.y), coarse)
    stiff = [model.with_smoothness(tight) for model in supple]
    guess = _shared_guess(stiff, weights, graph.shape[0])
    guess = _align_together(stiff, weights, guess, coarse)
    _align_together(supple, weights, guess, FINE)
    return list(map(Embedded.aligner, embedded, supple, sharpnesses, accuracies))


def merits(accuracies: list[float], best: float) -> np.ndarray:
    """1 for each aligner that is about as accurate as the `best` model, and towards 0 for one that is not."""
    shortfalls = best - np.array(accuracies) - constants.MERIT_MARGIN
    return np.exp(-np.maximum(shortfalls, 0) / constants.MERIT_DECAY)


def _smoothness(graph: sparse.csr_array, n_source_rows: int, phase: Phase) -> sparse.csr_array:
    """MEDA's ρL, over the target's graph alone."""
    weight = phase.graph_weight * min(
        1, n_source_rows / graph.shape[0]
    )  # or a large target drowns the labels
    blocks = [sparse.csr_array((n_source_rows,) * 2), weight * normalised_laplacian(graph)]
    return sparse.block_diag(blocks, "csr", np.float32)


def _coarse_phase(purity: float) -> Phase:
    odds = purity / max(1 - purity, 1e-9)
    stiffness = min(constants.STIFFNESS_PER_ODDS * odds, constants.MOST_STIFFNESS)
    return COARSE._replace(
        graph_weight=COARSE.graph_weight * stiffness,
        alignment_weight=COARSE.alignment_weight * max(stiffness, 1),
    )


def _align_together(
    models: list[AlignedRidge], weights: np.ndarray, guess: np.ndarray, phase: Phase
) -> np.ndarray:
    """Align every model to the guess and let them guess again, until it settles. Returns the last guess."""
    for _ in track(range(phase.max_rounds), "Aligning"):
        for model in models:
            model.align(guess, mu=1, weight=phase.alignment_weight, by_size=True)
        last = guess
        guess = _shared_guess(models, weights, len(guess))
        if np.array_equal(guess, last):
            break
    return guess


def _shared_guess(models: list[AlignedRidge], weights: np.ndarray, n_target_rows: int) -> np.ndarray:
    votes = [softmax(constants.GUESS_SHARPNESS * model.scores(-n_target_rows)) for model in models]
    return np.average(votes, axis=0, weights=weights).argmax(1)

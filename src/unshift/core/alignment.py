"""MEDA's closed form, β = ((A + λM + ρL) K + ηI)⁻¹ A Y, for one guess at the target's labels after another.

Only M depends on the guess, and its rank is at most C + 1. So the rest is factored once, and each guess
costs a Woodbury update.
"""

import numpy as np
from scipy import sparse

from .backend import Array, add_to_diagonal, gram, like, matmul, solver, to_numpy
from .blocks import sample_rows
from .kernels import Kernel, Nystrom


def mean_gaps(labels: np.ndarray, guess: np.ndarray, n_classes: int, mu: float) -> np.ndarray:
    """E with E Eᵀ = M, the MMD matrix at unit Frobenius norm; source rows come first.

    Column c takes the gap between the domains' means within class c, and the last column that over all rows.
    A class that no target row is guessed to have has no gap to close.
    """
    n, m = len(labels), len(guess)
    in_source, in_target = (np.bincount(codes, minlength=n_classes) for codes in (labels, guess))
    gaps = np.zeros((n + m, n_classes + 1), np.float32)
    gaps[np.arange(n), labels] = (in_target[labels] > 0) * mu**0.5 / in_source[labels]
    gaps[np.arange(n, n + m), guess] = -(mu**0.5) / in_target[guess]
    gaps[:, -1] = ((1 - mu) * n_classes) ** 0.5 * np.repeat([1 / n, -1 / m], [n, m])
    return gaps / float(np.sum(gram(gaps) ** 2)) ** 0.25


class AlignedRidge:
    """Kernel ridge regression onto the source's labels, smooth on a graph and aligned across the domains.

    `rows` holds the source and then the target, and `labels` the source's class codes. `smoothness` is ρL,
    `ridge` is η, and `source_weights` the diagonal of A. With `n_landmarks`, Nyström features stand in for K,
    which makes the cost linear in rows.

    After `align`, `scores` holds each row's score for each class, and
    `kernel.product(new_rows, centres, coefficients())` gives those of other rows. Before it, they are the
    scores without alignment.
    """

    def __init__(
        self,
        rows: Array,
        labels: np.ndarray,
        kernel: Kernel,
        smoothness: sparse.csr_array,
        ridge: float,
        *,
        n_landmarks: int | None = None,
        source_weights: np.ndarray | None = None,
    ) -> None:
        self._labels, self._n_classes = labels, int(labels.max()) + 1
        marks = np.zeros(rows.shape[0], smoothness.dtype)
        marks[: len(labels)] = 1 if source_weights is None else source_weights
        self._marks, penalty = marks, smoothness + sparse.diags_array(marks)
        if n_landmarks is None or n_landmarks >= rows.shape[0]:
            self.centres, self._nystrom = rows, None
            self._design = kernel.matrix(rows, rows)
            system = matmul(penalty, self._design)
        else:
            self.centres = sample_rows(rows, n_landmarks)
            self._nystrom = Nystrom(kernel, self.centres)
            self._design = self._nystrom.features(rows)
            system = matmul(self._design.T, matmul(penalty, self._design))
        self._inverse = solver(add_to_diagonal(system, ridge))
        wanted = np.zeros((len(marks), self._n_classes), marks.dtype)
        wanted[np.arange(len(labels)), labels] = marks[: len(labels)]
        self._free_weights, self._free_scores = self._solve(like(wanted, rows))
        self._weights, self.scores = self._free_weights, self._free_scores

    def _solve(self, wanted: Array) -> tuple[Array, Array]:
        """The weights and the scores that the system without M gives for these right-hand sides."""
        weights = self._inverse(wanted if self._nystrom is None else matmul(self._design.T, wanted))
        return weights, matmul(self._design, weights)

    def align(self, guess: np.ndarray, mu: float, weight: float) -> np.ndarray:
        """Solve with λ = `weight` and the M of this guess. Returns the next guess."""
        gaps = like(weight**0.5 * mean_gaps(self._labels, guess, self._n_classes, mu), self._design)
        weights, scores = self._solve(gaps)
        inverse = solver(add_to_diagonal(matmul(gaps.T, scores), 1))
        correction = inverse(matmul(gaps.T, self._free_scores))
        self._weights = self._free_weights - matmul(weights, correction)
        self.scores = self._free_scores - matmul(scores, correction)
        return to_numpy(self.scores[len(self._labels) :]).argmax(axis=1)

    def left_out_scores(self, rows: np.ndarray) -> np.ndarray:
        """The unaligned scores that these source rows would each get if its own label were withheld."""
        design = self._design[rows]
        columns = np.arange(len(self._marks))[:, None] == rows
        pulls = self._inverse(like(columns, design) if self._nystrom is None else design.T)
        leverage = (self._marks[rows] * to_numpy((design * pulls.T).sum(1)))[:, None]
        own = self._labels[rows, None] == np.arange(self._n_classes)
        return (to_numpy(self._free_scores[rows]) - leverage * own) / (1 - leverage)

    def coefficients(self) -> Array:
        """β, with a row for each of `centres`."""
        return self._weights if self._nystrom is None else self._nystrom.dual(self._weights)

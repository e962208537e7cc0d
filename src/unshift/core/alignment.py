"""MEDA's closed form, β = ((A + λM + ρL) K + ηI)⁻¹ A Y, for one guess at the target's labels after another.

Only M depends on the guess, and its rank is at most C + 1. So the rest is factored once, and each guess
costs a Woodbury update.
"""

from copy import copy

import numpy as np
from scipy import sparse

from .backend import Array, add_to_diagonal, dense, gram, like, matmul, solver, to_numpy
from .blocks import sample_rows
from .kernels import Kernel, Nystrom
from .ridge import left_out
from .rows import scale_rows

# Below this many classes, BLAS sums rows by class faster than a sparse product does.
_FEW_CLASSES = 48


def mean_gaps(
    labels: np.ndarray, guess: np.ndarray, n_classes: int, mu: float, by_size: bool = False
) -> sparse.csr_array:
    """E with Eᵀ E = M, the MMD matrix at unit Frobenius norm; the source's columns come first.

    Row c takes the gap between the domains' means within class c, and the last row that over all classes.
    A class that no target row is guessed to have has no gap to close. With `by_size`, each class's gap is
    measured in its own standard errors, so that a few stray guesses cannot pull as hard as a whole class.
    """
    n, m = len(labels), len(guess)
    in_source, in_target = (np.bincount(codes, minlength=n_classes) for codes in (labels, guess))
    within = mu**0.5 * np.r_[(in_target[labels] > 0) / in_source[labels], -1 / in_target[guess]]
    if by_size:
        variances = 1 / in_source + 1 / np.maximum(in_target, 1)
        within *= np.sqrt(variances.mean() / variances)[np.r_[labels, guess]]
    overall = ((1 - mu) * n_classes) ** 0.5 * np.repeat([1 / n, -1 / m], [n, m])
    places = np.r_[labels, guess, np.full(n + m, n_classes)], np.tile(np.arange(n + m), 2)
    gaps = sparse.csr_array((np.r_[within, overall], places))
    return gaps / float(np.sum((gaps @ gaps.T).data ** 2)) ** 0.25


class AlignedRidge:
    """Kernel ridge regression onto the source's labels, smooth on a graph and aligned across the domains.

    `rows` holds the source and then the target, and `labels` the source's class codes. `smoothness` is ρL,
    `ridge` is η, and `source_weights` the diagonal of A. With `n_landmarks`, Nyström features stand in for K,
    which makes the cost linear in rows.

    After `align`, `scores()` gives the fitted rows' scores, and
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
        self._marks = marks
        if n_landmarks is None or n_landmarks >= rows.shape[0]:
            self.centres, self._nystrom = rows, None
            self._design = kernel.matrix(rows, rows)
        else:
            self.centres = sample_rows(rows, n_landmarks)
            self._nystrom = Nystrom(kernel, self.centres)
            self._design = self._nystrom.features(rows)
        self._ridge = ridge
        self._of_source: Array | None = None
        self._factor(smoothness)

    def with_smoothness(self, smoothness: sparse.csr_array) -> "AlignedRidge":
        """Another, unaligned model on the same kernel."""
        other = copy(self)
        other._factor(smoothness)
        return other

    def _factor(self, smoothness: sparse.csr_array) -> None:
        weighting = sparse.csr_array(smoothness + sparse.diags_array(self._marks))
        if self._nystrom is None:
            system = matmul(weighting, self._design)
        else:
            system = self._projected(smoothness, weighting)
        self._inverse = solver(add_to_diagonal(system, self._ridge))
        n_labels = len(self._labels)
        places = self._labels, np.arange(n_labels)
        wanted = sparse.csr_array((self._marks[:n_labels], places), shape=(self._n_classes, len(self._marks)))
        self._weights = self._free_weights = self._solve(wanted)[0]

    def _projected(self, smoothness: sparse.csr_array, weighting: sparse.csr_array) -> Array:
        """Φᵀ W Φ. The source's part is made only once if the graph leaves the source out."""
        n = len(self._labels)
        if smoothness[:n].nnz:
            return matmul(self._design.T, matmul(weighting, self._design))
        if self._of_source is None:
            self._of_source = gram(scale_rows(self._design[:n], like(self._marks[:n] ** 0.5, self._design)))
        target = self._design[n:]
        return self._of_source + matmul(target.T, matmul(weighting[n:, n:], target))

    def _solve(self, sums: sparse.csr_array) -> tuple[Array, Array]:
        """The weights that the system without M gives for each row of `sums`, and `sums` @ the design."""
        few = sums.shape[0] < _FEW_CLASSES
        sums = like(sums.toarray(), self._design) if few else sums.astype(self._marks.dtype)
        summed = matmul(sums, self._design)
        return self._inverse(like(dense(sums).T, summed) if self._nystrom is None else summed.T), summed

    def align(self, guess: np.ndarray, mu: float, weight: float, *, by_size: bool = False) -> None:
        """Solve with λ = `weight` and the M of this guess."""
        sums = mean_gaps(self._labels, guess, self._n_classes, mu, by_size)
        weights, gaps = self._solve(weight**0.5 * sums)
        inverse = solver(add_to_diagonal(matmul(gaps, weights), 1))
        self._weights = self._free_weights - matmul(weights, inverse(matmul(gaps, self._free_weights)))

    def scores(self, first: int = 0) -> np.ndarray:
        """Each class's score for the fitted rows from `first` on."""
        return to_numpy(matmul(self._design[first:], self._weights))

    def left_out_scores(self, rows: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """The unaligned scores that these source rows would each get without their own group's labels."""
        design = self._design[rows]
        if self._nystrom is None:
            influence = self._inverse(like(np.arange(len(self._marks))[:, None] == rows, design))
        else:
            influence = self._inverse(design.T)
        influence = self._marks[rows, None] * to_numpy(influence.T)
        truth = self._labels[rows, None] == np.arange(self._n_classes)
        fitted = to_numpy(matmul(design, self._free_weights))
        return left_out(fitted, truth, to_numpy(design), influence, groups)

    def coefficients(self) -> Array:
        """β, with a row for each of `centres`."""
        return self._weights if self._nystrom is None else self._nystrom.dual(self._weights)

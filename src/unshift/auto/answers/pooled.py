"""Kernel ridge regression on the source and the answers together."""

import numpy as np

from ...core.backend import add_to_diagonal, double, gram, matmul, single, solver
from ...core.blocks import sample_rows
from ...core.kernels import Nystrom
from ...core.ridge import left_out
from ...methods.answers import answer_weight
from ...steps import KernelProduct, Step
from .. import constants as shared
from . import constants


class PooledRidge:
    """On places in the embedding. `truth` holds the source's one-hot classes."""

    def __init__(self, source: np.ndarray, truth: np.ndarray, target: np.ndarray) -> None:
        self._centres = double(sample_rows(np.concatenate([source, target]), constants.LANDMARKS))
        self._nystrom = Nystrom(shared.KERNEL, self._centres)
        design = self._nystrom.features(double(source))
        self._n_rows = len(source)
        self._system = add_to_diagonal(gram(design), constants.RIDGE)
        self._sums = matmul(design.T, double(truth))

    def of_source(self) -> Step:
        return self._step(solver(self._system.copy())(self._sums))

    def with_answers(
        self, places: np.ndarray, answers: np.ndarray, widen: np.ndarray
    ) -> tuple[Step, np.ndarray]:
        """The model, and what each answer gets without itself. `widen` adds the new classes' outputs."""
        design = self._nystrom.features(double(places))
        weight = answer_weight(self._n_rows, len(answers))
        inverse = solver(self._system + weight * gram(design))
        coef = inverse(self._sums @ widen + weight * matmul(design.T, answers))
        influence = weight * inverse(design.T).T
        return self._step(coef), left_out(matmul(design, coef), answers, design, influence, None)

    def _step(self, coef: np.ndarray) -> Step:
        return KernelProduct(shared.KERNEL, single(self._centres), single(self._nystrom.dual(coef)))

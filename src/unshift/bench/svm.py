"""The DME paper's scoring: an SVM on the adapted source, over a grid of C."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from ..core.backend import dense, double, matmul
from ..datasets import Task

C_GRID = (1e-5, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)


def svm_accuracies(task: Task, kernels: Sequence[str], weights: np.ndarray | None = None) -> np.ndarray:
    """Target accuracy in percent, (n_kernels, n_C), for "linear" aᵀb and "quadratic" (1 + aᵀb)².

    Rows are first divided by the source's root mean square length, so that the grid means the same after
    every method, whatever the scale of its output.
    """
    own, cross = (double(dense(matmul(X, task.X.T))) for X in (task.X, task.X_target))
    own, cross = (products / (own.diagonal().mean() or 1) for products in (own, cross))
    if weights is not None:  # libsvm drops rows without weight, and then misreads a precomputed kernel
        kept = np.flatnonzero(weights > 0)
        own, cross, weights, task = (
            own[np.ix_(kept, kept)],
            cross[:, kept],
            weights[kept],
            task.with_source_rows(kept),
        )
    found = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for kernel in kernels:
            matrices = (own, cross) if kernel == "linear" else ((1 + own) ** 2, (1 + cross) ** 2)
            found.append(_over_grid(*matrices, task.y, task.y_target, weights))
    return 100 * np.array(found)


def _over_grid(
    own: np.ndarray, cross: np.ndarray, y: np.ndarray, truth: np.ndarray, weights: np.ndarray | None
) -> list[float]:
    scores: list[float] = []
    for C in C_GRID:
        machine = SVC(C=C, kernel="precomputed").fit(own, y, sample_weight=weights)
        scores.append(float(np.mean(machine.predict(cross) == truth)))
        # Once no coefficient touches its bound, a larger C gives the same machine.
        if weights is None and np.abs(machine.dual_coef_).max() < C:
            break
    return scores + scores[-1:] * (len(C_GRID) - len(scores))

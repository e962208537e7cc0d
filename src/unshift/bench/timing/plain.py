"""The two papers' methods written straight from their formulas, to time ours against.

They stand in for the published code, which is not a Python package. Every matrix is formed in full.
"""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from ...datasets import Task
from .jobs import DIMENSION, STEPS, Outcome

_LAMBDA, _RHO, _ETA, _NEIGHBOURS, _ROUNDS = 10.0, 1.0, 0.1, 10, 10


def _subspace(X: np.ndarray, size: int) -> np.ndarray:
    return PCA(size, svd_solver="full").fit(X).components_.T


def _flow_root(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """√G, where G integrates the projector Φ(t) Φ(t)ᵀ along the geodesic, here by Gauss's rule."""
    U, cosines, Vt = np.linalg.svd(source.T @ target)
    theta, start = np.arccos(cosines.clip(0, 1)), source @ U
    away = normalize(target @ Vt.T - start * cosines, axis=0)
    G = np.zeros((len(source), len(source)))
    for node, weight in zip(*np.polynomial.legendre.leggauss(6), strict=True):
        angles = theta * (node + 1) / 2
        point = start * np.cos(angles) + away * np.sin(angles)
        G += weight / 2 * point @ point.T
    values, vectors = np.linalg.eigh(G)
    return (vectors * np.sqrt(values.clip(0))) @ vectors.T


def _separability(Z: np.ndarray, is_source: np.ndarray) -> float:
    """The A-distance, 2 (1 − 2 error), from the training error of a linear SVM."""
    if is_source.all():
        return 2.0
    error = np.mean(LinearSVC(random_state=0).fit(Z, is_source).predict(Z) != is_source)
    return float(2 * (1 - 2 * error))


def _mmd_matrix(is_source: np.ndarray, among: np.ndarray) -> np.ndarray:
    e = np.zeros(len(among))
    for side, sign in ((is_source & among, 1), (~is_source & among, -1)):
        e[side] = sign / max(side.sum(), 1)
    return np.outer(e, e)


def dense_meda(task: Task) -> Outcome:
    """β = ((A + λM + ρL) K + ηI)⁻¹ A Y, solved afresh in each of ten rounds."""
    size, n = min(DIMENSION, *task.X.shape, len(task.X_target)), len(task.X)
    Z = np.vstack([task.X, task.X_target]) @ _flow_root(
        _subspace(task.X, size), _subspace(task.X_target, size)
    )
    unit, is_source, identity = normalize(Z), np.arange(len(Z)) < n, np.eye(len(Z))
    K = rbf_kernel(unit, gamma=0.5)
    W = kneighbors_graph(unit, _NEIGHBOURS + 1, include_self=True).toarray()
    W = np.maximum(W, W.T) * (unit @ unit.T).clip(0)
    roots = np.sqrt(W.sum(axis=1))
    L, A = identity - W / roots / roots[:, None], np.diag(is_source.astype(float))
    classes, codes = np.unique(task.y, return_inverse=True)
    labels = np.append(codes, KNeighborsClassifier(1).fit(unit[:n], codes).predict(unit[n:]))
    AY = np.eye(len(classes))[labels] * is_source[:, None]
    for _ in range(_ROUNDS):
        members = [labels == c for c in range(len(classes))]
        within = np.mean([_separability(Z[rows], is_source[rows]) for rows in members])
        mu = within / (within + _separability(Z, is_source) or 1)
        M = (1 - mu) * len(classes) * _mmd_matrix(is_source, np.ones(len(Z), bool))
        for rows in members:
            M += mu * _mmd_matrix(is_source, rows)
        beta = np.linalg.solve((A + _LAMBDA * M / np.linalg.norm(M) + _RHO * L) @ K + _ETA * identity, AY)
        labels[n:] = (K[n:] @ beta).argmax(axis=1)
    return Outcome(labels=classes[labels[n:]])


def pymanopt_dme(task: Task) -> Outcome:
    """The Gaussian MMD of the projected domains, differentiated by autograd and minimised by pymanopt."""
    from autograd import numpy as auto
    from pymanopt import Problem, function, manifolds, optimizers

    rows, n = np.vstack([task.X, task.X_target]).astype(float), len(task.X)
    start = _subspace(rows, min(DIMENSION, min(rows.shape) - 1))
    rows = rows / np.sqrt((rows @ start).var(axis=0).sum())
    grassmann = manifolds.Grassmann(*start.shape)

    def mean_kernel(A: np.ndarray, B: np.ndarray) -> float:
        squares = auto.sum(A**2, axis=1, keepdims=True) + auto.sum(B**2, axis=1) - 2 * auto.dot(A, B.T)
        return auto.mean(auto.exp(-squares))

    @function.autograd(grassmann)
    def mmd(W: np.ndarray) -> float:
        source, target = auto.dot(rows[:n], W), auto.dot(rows[n:], W)
        return mean_kernel(source, source) + mean_kernel(target, target) - 2 * mean_kernel(source, target)

    # pymanopt counts its starting point as an iteration.
    optimiser = optimizers.ConjugateGradient(max_iterations=STEPS + 1, min_gradient_norm=0, verbosity=0)
    mapped = rows @ optimiser.run(Problem(grassmann, mmd), initial_point=start).point
    return Outcome(source=mapped[:n], target=mapped[n:])

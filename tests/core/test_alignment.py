import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import normalize

from unshift.core.alignment import AlignedRidge, mean_gaps
from unshift.core.backend import to_numpy
from unshift.core.graph import neighbour_graph, normalised_laplacian
from unshift.core.kernels import Kernel


def dense_scores(kernel, labels, guess, laplacian, mu, weights):
    """Kβ straight from the paper's formula."""
    codes, n_classes = np.r_[labels, guess], labels.max() + 1
    is_source = np.arange(len(codes)) < len(labels)

    def gap(chosen):
        e = (chosen & is_source) / (chosen & is_source).sum()
        e -= (chosen & ~is_source) / (chosen & ~is_source).sum()
        return np.outer(e, e)

    M = (1 - mu) * n_classes * gap(codes >= 0) + mu * sum(gap(codes == c) for c in set(guess))
    A = np.diag(np.r_[weights, np.zeros(len(guess))])
    system = (A + 10 * M / np.linalg.norm(M) + laplacian) @ kernel + 0.1 * np.eye(len(codes))
    return kernel @ np.linalg.solve(system, A @ np.eye(n_classes)[codes])


@pytest.mark.parametrize(("mu", "classes"), [(0, 3), (0.4, 3), (1, 3), (0.4, 50)])
@pytest.mark.parametrize(("name", "n_landmarks"), [("rbf", None), ("linear", None), ("poly", 80)])
@pytest.mark.parametrize("links_source", [True, False])
def test_every_round_equals_the_dense_formula(asarray, shifted, mu, classes, name, n_landmarks, links_source):
    """The quadratic kernel has rank 28 here, so its landmarks lose nothing."""
    X, labels, X_target, truth = shifted(70, 6, classes, target_rows=50, separation=1)
    rows, kernel = normalize(np.r_[X, X_target]), Kernel(name, 0.5)
    laplacian, weights = normalised_laplacian(neighbour_graph(rows, 5)), np.linspace(0.5, 2, 70)
    if not links_source:
        laplacian = sparse.block_diag([sparse.csr_array((70, 70)), laplacian[70:, 70:]], "csr")
    options = {"n_landmarks": n_landmarks, "source_weights": weights}
    model = AlignedRidge(asarray(rows), labels, kernel, laplacian, 0.1, **options)
    for guess in (truth, np.minimum(truth, 1)):  # the second guess lacks a class
        expected = dense_scores(kernel.matrix(rows, rows), labels, guess, laplacian.toarray(), mu, weights)
        model.align(guess, mu, 10)
        assert (model.scores(70).argmax(axis=1) == expected[70:].argmax(axis=1)).all()
        assert_allclose(model.scores(), expected, atol=1e-5)
        predicted = kernel.product(asarray(rows), model.centres, model.coefficients())
        assert_allclose(to_numpy(predicted), expected, atol=1e-5)


@pytest.mark.parametrize("n_landmarks", [None, 20])
def test_left_out_scores_equal_a_refit_without_the_label(asarray, shifted, n_landmarks):
    X, labels, X_target, _ = shifted(40, 6, target_rows=30, separation=1)
    rows, weights, chosen = normalize(np.r_[X, X_target]), np.linspace(0.5, 2, 40), np.array([3, 17])
    problem = asarray(rows), labels, Kernel("rbf", 0.5), normalised_laplacian(neighbour_graph(rows, 5)), 0.1
    found = AlignedRidge(*problem, n_landmarks=n_landmarks, source_weights=weights).left_out_scores(chosen)
    for row, scores in zip(chosen, found, strict=True):
        without = weights * (np.arange(40) != row)
        refit = AlignedRidge(*problem, n_landmarks=n_landmarks, source_weights=without)
        assert_allclose(scores, refit.scores()[row], atol=1e-6)


def test_by_size_gives_every_class_gap_the_same_length():
    labels, guess = np.arange(30) % 3, np.array([0] * 20 + [1])
    lengths = np.linalg.norm(mean_gaps(labels, guess, 3, 1, by_size=True).toarray(), axis=1)
    assert_allclose(lengths, [2**-0.25, 2**-0.25, 0, 0])

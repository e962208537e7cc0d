import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.metrics.pairwise import pairwise_kernels

from unshift import TCA


def largest_angle(a, b):
    return linalg.subspace_angles(a - a.mean(axis=0), b - b.mean(axis=0)).max()


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_it_solves_the_papers_eigenproblem(kernel, kind, shifted):
    X, _, X_target, _ = shifted(rows=50, target_rows=30)
    rows, gaps = np.r_[X, X_target], np.repeat([1 / 50, -1 / 30], [50, 30])
    K = pairwise_kernels(rows, metric=kernel, filter_params=True, gamma=0.01, degree=2)
    K *= 0.01 if kernel == "linear" else 1
    centred = K - K.mean(axis=0)
    vectors = linalg.eigh(centred.T @ centred, np.outer(K @ gaps, K @ gaps) / 0.02 + np.eye(80))[1]
    model = TCA(4, kernel, gamma=0.01, ridge=0.02).fit(kind(X), X_target=kind(X_target))
    assert_allclose(np.abs(model.transform(rows)), np.abs(centred @ vectors[:, :-5:-1]), atol=2e-3)


def test_it_agrees_with_skada_where_the_means_are_not_weighed(shifted):
    """Elsewhere skada gives a matrix that is not symmetric to a solver for symmetric ones."""
    peer = pytest.importorskip("skada").TransferComponentAnalysisAdapter(n_components=3, mu=0)
    X, _, X_target, _ = shifted(separation=1)
    rows, domain = np.r_[X, X_target], np.repeat([1, -1], len(X))
    ours = TCA(3, gamma=0.1, ridge=1e12).fit_transform(rows, sample_domain=domain)
    assert largest_angle(ours, peer.fit_transform(rows, sample_domain=domain)) < 1e-3


def test_landmarks_find_nearly_the_same_components(shifted):
    X, _, X_target, _ = shifted(rows=400)
    exact, rough = (
        TCA(2, approximate=approximate, n_landmarks=150, max_rows=300).fit_transform(X, X_target=X_target)
        for approximate in (False, True)
    )
    assert largest_angle(exact, rough) < 0.1
    assert rough.std() == pytest.approx(exact.std(), rel=0.25)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel

from unshift import KMM


def samples(rows):
    X, X_target = np.random.default_rng(0).standard_normal((2, rows, 2))
    return X, 0.7 * X_target + [0.8, 0]


def test_it_solves_the_quadratic_programme():
    X, X_target = samples(40)
    K, wanted = rbf_kernel(X, gamma=0.5) + 0.2 * np.eye(40), 40 * rbf_kernel(X, X_target, gamma=0.5).mean(1)
    expected = minimize(
        lambda w: (w @ K @ w / 2 - wanted @ w, K @ w - wanted),
        np.ones(40),
        jac=True,
        bounds=[(0, 2.5)] * 40,
        constraints={"type": "eq", "fun": lambda w: w.mean() - 1},
        tol=1e-12,
    ).x
    weights = KMM(gamma=0.5, ridge=0.2, max_weight=2.5, tol=1e-4).fit(X, X_target=X_target).weights_
    assert (weights.min(), weights.max()) == (0, 2.5)
    assert_allclose(weights, expected, atol=1e-3)


def test_it_closes_the_gap_as_well_as_skada():
    """Without a ridge many weights are about as good, so it is their MMD that must agree."""
    X, X_target = samples(100)
    rows, domain = np.r_[X, X_target], np.repeat([1, -1], 100)
    peer = (
        pytest.importorskip("skada").KMMReweightAdapter(gamma=0.5, eps=1e-9).fit(rows, sample_domain=domain)
    )
    ours = KMM(gamma=0.5, ridge=1e-3).fit(rows, sample_domain=domain)
    gaps = [np.r_[w, -np.ones(100)] for w in (ours.weights_, peer.source_weights_, np.ones(100))]
    ours, theirs, unweighted = (gap @ rbf_kernel(rows, gamma=0.5) @ gap for gap in gaps)
    assert abs(ours - theirs) < 0.01 * unweighted


@pytest.mark.parametrize("max_rows", [600, 300])
def test_the_approximate_form_weighs_every_row_alike(max_rows):
    X, X_target = samples(600)
    exact = KMM().fit(X, X_target=X_target).weights_
    rough = KMM(approximate=True, n_landmarks=100, max_rows=max_rows).fit(X, X_target=X_target).weights_
    assert rough.mean() == pytest.approx(1)
    assert np.corrcoef(exact, rough)[0, 1] > (0.999 if max_rows == 600 else 0.95)


def test_equal_domains_get_equal_weights():
    X, _ = samples(50)
    assert_allclose(KMM().fit(X, X_target=X).weights_, 1, atol=1e-4)

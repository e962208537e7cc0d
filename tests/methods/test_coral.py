import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse

from unshift import CORAL, AdaptedClassifier


def shrunk(X, shrinkage):
    covariance = np.cov(X.T, bias=True)
    return (1 - shrinkage) * covariance + shrinkage * X.var(axis=0).mean() * np.eye(X.shape[1])


@pytest.mark.parametrize(("shrinkage", "theirs"), [(1e-12, None), (0.3, 0.3)])
def test_it_agrees_with_skada(shifted, shrinkage, theirs):
    peer = pytest.importorskip("skada").CORALAdapter(reg=theirs)
    X, _, X_target, _ = shifted()
    rows, domain = np.r_[X, X_target**2], np.repeat([1, -1], len(X))
    ours = CORAL(shrinkage).fit_transform(rows, sample_domain=domain)
    assert_allclose(ours, peer.fit_transform(rows, sample_domain=domain), atol=1e-3)


def test_the_source_takes_the_targets_covariance(shifted):
    X, _, X_target, _ = shifted()
    assert_allclose(
        np.cov(CORAL(1e-12).fit_transform(X, X_target=X_target**2).T), np.cov(X_target.T**2), 1e-5
    )


def test_the_wide_form_is_exact_where_its_directions_span_the_rows(shifted, monkeypatch):
    monkeypatch.setattr("unshift.methods.coral._MOST_COLUMNS", 50)
    X, _, X_target, _ = shifted(rows=20, width=60)
    alignment = linalg.solve(linalg.sqrtm(shrunk(X, 0.4)), linalg.sqrtm(shrunk(3 * X_target, 0.4)))
    model = CORAL(0.4).fit(X, X_target=3 * X_target)
    new = np.random.default_rng(1).standard_normal((5, 60))
    assert model.directions_.shape == (60, 39)
    assert_allclose(model.transform(new, sample_domain=1), (new - X.mean(axis=0)) @ alignment, atol=1e-2)


def test_wide_sparse_rows_come_out_narrow(shifted):
    X, y, X_target, y_target = shifted()
    X, X_target = (sparse.hstack([rows, sparse.csr_array((120, 100_000))]) for rows in (X, X_target))
    model = AdaptedClassifier(CORAL()).fit(X, y, X_target=X_target)
    assert model.adapter_.transform(X_target).shape == (120, 10)
    assert model.score(X_target, y_target) > 0.9

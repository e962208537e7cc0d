import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

import unshift
from unshift import datasets
from unshift.auto.correction import drift
from unshift.auto.regression import AutoRegressor
from unshift.core.ridge import left_out_ridge
from unshift.methods.source_only import SourceOnlyRegressor


def sensors(rows, seed):
    """Twelve noisy readings of two hidden amounts, and the amounts, in very different units."""
    rng, mixing = np.random.default_rng(seed), np.random.default_rng(9).standard_normal((2, 12))
    hidden = rng.standard_normal((rows, 2))
    return hidden @ mixing + 0.2 * rng.standard_normal((rows, 12)), hidden * [1, 1000]


def errors(X, y, X_target, y_target):
    """The default's mean error distance, and that without adaptation."""
    found = (
        m.fit(X, y, X_target=X_target).predict(X_target) for m in (AutoRegressor(), SourceOnlyRegressor())
    )
    return [np.linalg.norm((p - y_target).reshape(len(p), -1), axis=1).mean() for p in found]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(AutoRegressor())


def test_drift_leaves_a_gap_of_the_given_reach():
    variances, gap = np.array([4, 1, 0.01]), np.array([3.0, 1, 1])
    removed = drift(gap, variances, 2)
    assert 1.8 < np.sqrt(np.sum((gap - removed) ** 2 / variances)) <= 2
    assert np.all(np.diff(removed / gap) > 0)
    assert not drift(gap, variances, 11).any()


def test_left_out_error_equals_refitting():
    X, y = sensors(25, 0)
    X, y = X[:, :3], y[:, :1]
    refitted = []
    for ridge in 25 * X.var(0).sum() * np.geomspace(1e-6, 1, 13):
        misses = []
        for row in range(25):
            A, b = np.delete(X, row, 0), np.delete(y, row, 0)
            coef = np.linalg.solve(24 * np.cov(A.T, bias=True) + ridge * np.eye(3), A.T @ (b - b.mean()))
            misses.append((X[row] - A.mean(0)) @ coef + b.mean() - y[row])
        refitted.append(np.mean(np.square(misses)))
    assert left_out_ridge(X, y)[2] == pytest.approx(min(refitted))


def test_a_large_offset_is_mostly_removed():
    (X, y), (X_target, y_target) = sensors(300, 0), sensors(300, 1)
    offset = 10 * np.random.default_rng(2).standard_normal(12)
    ours, unadapted = errors(X, y[:, 0], X_target + offset, y_target[:, 0])
    assert ours < 0.7 * unadapted


def test_a_target_of_high_values_is_not_pulled_back():
    (X, y), (X_target, y_target) = sensors(300, 0), sensors(300, 1)
    high = y_target[:, 0] > 1
    model = AutoRegressor().fit(X, y, X_target=X_target[high])
    assert model.drift_ == 0
    assert "no drift" in model.explain()[0]
    assert model.score(X_target[high], y_target[high]) > 0.9


def test_a_wild_reading_gives_no_wild_prediction():
    X, y = sensors(300, 0)
    predicted = AutoRegressor().fit(X, y).predict(1e6 * X)
    assert np.all(np.abs(predicted) < 2.5 * np.abs(y).max(0))


def test_sparse_torch_and_saved_models_agree(tmp_path, asarray):
    (X, y), (X_target, _) = sensors(200, 0), sensors(50, 1)
    X, X_target = np.c_[np.maximum(X, 0), X[:, 0] + 9], np.c_[np.maximum(X_target, 0) * 3, np.zeros(50)]
    model = AutoRegressor().fit(X, y, X_target=X_target)
    expected = model.predict(X_target)
    assert_allclose(model.predict(sparse.csr_array(X_target)), expected, rtol=1e-6)
    assert_allclose(model.predict(asarray(X_target)), expected, rtol=1e-6)
    unshift.save(model, tmp_path / "m.unshift")
    assert_allclose(unshift.load(tmp_path / "m.unshift").predict(X_target), expected)
    refitted = AutoRegressor().fit(sparse.csr_array(X), y, X_target=sparse.csr_array(X_target))
    assert_allclose(refitted.predict(X_target) / y.std(0), expected / y.std(0), atol=0.02)


def test_wifi_locations_beat_no_adaptation(data_folder):
    ours, unadapted = errors(*datasets.tasks("wifi_icdm2007")[0][1:])
    assert ours < unadapted

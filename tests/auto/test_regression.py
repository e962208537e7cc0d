import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_diabetes

import unshift
from unshift import datasets
from unshift.auto.regression import AutoRegressor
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


def test_scikit_learns_checks(run_scikit_learns_checks):
    run_scikit_learns_checks(AutoRegressor())


@pytest.mark.parametrize("fault", ["source cell", "target cell", "label", "replicates"])
def test_one_fault_does_not_spoil_the_other_rows(fault):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    X, y, X_target, y_target = X[::2], y[::2], X[1::2], y[1::2]
    expected = AutoRegressor().fit(X, y, X_target=X_target).score(X_target[1:], y_target[1:])
    if fault == "replicates":
        X, y = X.repeat(3, axis=0), y.repeat(3)
    else:
        {"source cell": X[:, 8], "target cell": X_target[:, 8], "label": y}[fault][0] = 999_999
    found = AutoRegressor().fit(X, y, X_target=X_target).score(X_target[1:], y_target[1:])
    assert found == pytest.approx(expected, abs=0.04)


def test_weights_decide_between_rows_that_disagree():
    X, y = sensors(300, 0)
    is_high = np.arange(300) % 2
    model = AutoRegressor().fit(X, y[:, 0] + is_high, sample_weight=1 + 8 * is_high)
    assert np.mean(model.predict(X) - y[:, 0]) == pytest.approx(0.9, abs=0.05)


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

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris

from unshift import AutoAdapter, datasets
from unshift.methods.source_only import SourceOnlyClassifier


def gain(X, y, X_target, y_target):
    """Accuracy with the default, less that without adaptation."""
    ours, plain = (m.fit(X, y, X_target=X_target) for m in (AutoAdapter(), SourceOnlyClassifier()))
    return ours.score(X_target, y_target) - plain.score(X_target, y_target)


def test_scikit_learns_checks(run_scikit_learns_checks):
    run_scikit_learns_checks(AutoAdapter())


@pytest.mark.parametrize(("factor", "offset"), [(1, 30), (1, 1e3), (1, 1e6), (1e4, 0), (1e-3, 0)])
def test_any_offset_or_gain_is_undone(shifted, factor, offset):
    X, y, X_target, y_target = shifted(width=6)
    X_target = factor * X_target + offset
    assert AutoAdapter().fit(X, y, X_target=X_target).score(X_target, y_target) > 0.95


@pytest.mark.parametrize("present", [[3], [1, 8], [0, 2, 4, 6, 9]])
def test_missing_classes_are_not_invented(digits, present):
    X, y, X_target, y_target = digits
    kept = np.isin(y_target, present)
    model = AutoAdapter().fit(X, y, X_target=X_target[kept])
    assert model.score(X_target[kept], y_target[kept]) > 0.95
    assert model.class_shares_[present].sum() > 0.95
    assert model.explained_shift_ > 0.8
    assert model.adaptation_weight_ < 0.5


@pytest.mark.parametrize("n_rows", [1, 2, 5, 10])
def test_a_tiny_target(shifted, n_rows):
    X, y, X_target, y_target = shifted(target_rows=n_rows)
    assert AutoAdapter().fit(X, y, X_target=X_target).score(X_target, y_target) == 1


def test_no_shift_does_no_harm_and_is_calibrated(digits):
    X, y, X_target, y_target = digits
    assert gain(*digits) > -0.01
    model = AutoAdapter().fit(X, y, X_target=X_target)
    assert model.predict_proba(X_target).max(1).mean() == pytest.approx(model.score(*digits[2:]), abs=0.05)
    assert model.class_shares_ == pytest.approx(np.bincount(y_target) / len(y_target), abs=0.02)


def test_a_rare_class_among_columns_in_wild_units():
    rng = np.random.default_rng(0)
    y = rng.random(1600) < 0.1
    noise = np.c_[np.exp(rng.normal(12, 1, 1600)), np.eye(6)[rng.integers(6, size=1600)]]
    X = np.c_[noise, 1e-4 * rng.normal(1.5 * y), rng.normal(2000 + y)]
    assert gain(X[:800], y[:800], X[800:], y[800:]) > -0.02


def test_a_border_that_no_principal_direction_shows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1600, 150))
    y = X @ rng.standard_normal(150) > 0
    assert gain(X[:1200], y[:1200], X[1200:], y[1200:]) > -0.03


def test_a_curved_border_silences_the_linear_models():
    X = np.random.default_rng(0).standard_normal((400, 2))
    y = X[:, 0] * X[:, 1] > 0
    model = AutoAdapter().fit(X[:200], y[:200], X_target=X[200:])
    assert model.score(X[200:], y[200:]) > 0.9
    assert model.weights_["trees"] > 0.95
    assert sum(model.weights_.values()) == pytest.approx(1)


def test_two_hundred_classes(shifted):
    X, y, X_target, y_target = shifted(600, 30, 200, target_rows=300, separation=1.5)
    assert AutoAdapter().fit(X, y, X_target=X_target).score(X_target, y_target) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_degenerate_input_gives_probabilities(shifted, form):
    X, y, X_target, _ = shifted(30)
    for source, labels, target in [(0 * X, y, 0 * X), (X[:3], y[:3], X_target), (X[:, :1], y, X[:9, :1] * 0)]:
        model = AutoAdapter().fit(form(source), labels, X_target=form(target))
        assert_allclose(model.predict_proba(form(target)).sum(1), 1)


@pytest.mark.parametrize("max_rows", [100, 10_000])
def test_a_class_that_was_rare_is_kept_and_does_not_take_over(shifted, max_rows):
    X, y, X_target, y_target = shifted(6000)
    kept = (y < 2) | (np.arange(6000) < 30)
    model = AutoAdapter(max_rows=max_rows).fit(X[kept], y[kept], X_target=X_target)
    assert model.source_shares_ == pytest.approx(np.bincount(y[kept]) / kept.sum())
    assert model.score(X_target, y_target) > 0.98
    with pytest.raises(ValueError, match="max_rows must be"):
        AutoAdapter(max_rows=0).fit(X, y)


def test_wide_sparse_rows_stay_sparse():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    words = np.c_[rng.integers(2**20, size=(600, 20)), 50 * y[:, None] + rng.integers(50, size=(600, 10))]
    X = sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(600), 30), words.ravel())), (600, 2**20))
    tracemalloc.start()
    score = AutoAdapter().fit(X[:300], y[:300], X_target=X[300:]).score(X[300:], y[300:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.95
    assert peak < 200e6  # one dense domain would take 2.5 GB


def test_it_explains_itself(digits):
    X, y, X_target, _ = digits
    model = AutoAdapter().fit(X, y, X_target=X_target + 20)
    assert model.changed_share_ > 0.05
    assert f"changed {model.changed_share_:.0%}" in model.explain()[1]
    assert "measuring seems to have changed" in model.explain()[0]
    assert "nothing was adapted" in AutoAdapter().fit(X, y).explain()[0]


def test_a_rare_class_keeps_its_share_of_the_probability(rng):
    X = rng.standard_normal((4000, 6))
    y = rng.random(4000) < 1 / (1 + np.exp(3.3 - X[:, 0]))
    model = AutoAdapter().fit(X[:2000], y[:2000], X_target=X[2000:])
    assert model.predict_proba(X[2000:])[:, 1].mean() == pytest.approx(y.mean(), abs=0.012)
    assert model.class_shares_[1] == pytest.approx(y.mean(), abs=0.012)
    assert model.predict(X[2000:]).mean() < y.mean() / 2  # so counting the labels would not do


def test_a_faint_band_under_a_varying_baseline(rng):
    axis, y = np.linspace(0, 1, 160), np.arange(300) % 5
    baselines = rng.normal(0, 0.2, (300, 3)) @ np.array([axis**0, axis, np.cos(4 * axis)])
    X = (
        baselines
        + 0.04 * np.outer(y, np.exp(-(((axis - 0.3) / 0.07) ** 2)))
        + rng.normal(2, 3e-4, (300, 160))
    )
    assert AutoAdapter().fit(X[:150], y[:150], X_target=X[150:]).score(X[150:], y[150:]) > 0.95


def test_columns_that_are_constant_in_the_source_change_nothing(shifted, rng):
    X, y, X_target, _ = shifted(separation=1)
    wider = np.c_[X_target, rng.normal(900, 50, (120, 4))]
    expected = AutoAdapter().fit(X, y, X_target=X_target).predict_proba(X_target)
    found = AutoAdapter().fit(np.c_[X, np.ones((120, 4))], y, X_target=wider).predict_proba(wider)
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("side", [0, 2])
def test_a_wild_cell_spoils_only_its_row(shifted, side):
    task = shifted(300, separation=0.7)
    expected = AutoAdapter().fit(*task[:3]).predict(task[2][1:])
    task[side][0, 3] = 99999
    assert np.mean(AutoAdapter().fit(*task[:3]).predict(task[2][1:]) == expected) > 0.97


def test_one_columns_change_of_unit_is_undone_and_named():
    X, y = load_iris(return_X_y=True, as_frame=True)
    new = X[1::2] * [1, 1, 1, 0.01]
    model = AutoAdapter().fit(X[::2], y[::2], X_target=new)
    assert model.score(new, y[1::2]) > 0.9
    assert "The unit of 'petal width (cm)' changed" in model.explain()[0]


@pytest.mark.parametrize("seed", range(8))
def test_a_drifted_batch_of_one_class_stays_whole(shifted, seed):
    X, y, X_target, y_target = shifted(300, separation=1.5, seed=seed)
    batch = X_target[y_target == 0] + np.random.default_rng(seed).standard_normal(10)
    model = AutoAdapter().fit(X, y, X_target=batch)
    assert np.mean(model.predict(batch) == 0) >= np.mean(model.predict(batch, sample_domain=1) == 0) - 0.02


def test_weights_change_the_shares_and_a_row_without_any_is_left_out(shifted):
    X, y, X_target, _ = shifted(300, classes=2, separation=0.2)
    model = AutoAdapter().fit(X, y, sample_weight=1 + 8 * y)
    assert model.predict_proba(X_target)[:, 1].mean() == pytest.approx(0.9, abs=0.05)
    weights = np.arange(300) < 200
    spoilt = AutoAdapter().fit(X, np.where(weights, y, 7), X_target=X_target, sample_weight=weights)
    clean = AutoAdapter().fit(X[:200], y[:200], X_target=X_target)
    assert_allclose(spoilt.predict_proba(X_target), clean.predict_proba(X_target))


@pytest.mark.parametrize(
    ("weights", "message"),
    [(np.ones(3), "has shape"), (-np.ones(120), "zero or more"), (np.zeros(120), "zero on every")],
)
def test_weights_that_cannot_be_used(shifted, weights, message):
    with pytest.raises(ValueError, match=message):
        AutoAdapter().fit(*shifted()[:2], sample_weight=weights)


@pytest.mark.parametrize("name", ["coil20", "newsgroups"])
def test_real_shifts_gain(data_folder, name):
    assert gain(*datasets.tasks(name)[0][1:]) > 0.05

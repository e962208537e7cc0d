import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from unshift import AutoAdapter, AutoRegressor, diagnose, load, save
from unshift.auto.answers import constants
from unshift.core.blocks import on_rows
from unshift.datasets import tasks

DEFAULTS = pytest.mark.parametrize("default", [AutoAdapter, AutoRegressor])


def answered(model, task, rows, labels=None):
    X, y, X_target, y_target = task
    known = on_rows(y_target[rows] if labels is None else labels, rows, len(y_target))
    return clone(model).fit(X, y, X_target=X_target, y_target=known)


def asked(model, task, count):
    rows = model.fit(*task[:3]).suggest(count)
    return answered(model, task, rows), rows


@pytest.fixture
def swapped(shifted):
    """Two classes have changed places, which nothing but a label can show."""
    X, y, X_target, y_target = shifted(400, classes=4, separation=1.5)
    return X, y, X_target, np.array([1, 0, 2, 3])[y_target]


@pytest.fixture
def readings(rng):
    """An instrument that reads the same, for amounts that are now steeper and higher."""
    X = rng.standard_normal((700, 6))
    y = X[:, 0] + X[:, 1] + rng.normal(0, 0.1, 700)
    return X[:300], y[:300], X[300:], 1.6 * y[300:] + 4


def test_a_few_answers_turn_whole_clusters(swapped):
    model, _ = asked(AutoAdapter(), swapped, 12)
    assert model.unanswered_.score(*swapped[2:]) < 0.55
    assert model.score(*swapped[2:]) > 0.96
    assert "12 answers" in model.explain()[-1]


@pytest.mark.parametrize("seed", range(3))
def test_two_slips_do_little_harm_and_are_kept(swapped, seed):
    rows = np.random.default_rng(seed).permutation(400)[:30]
    labels = (swapped[3][rows] + (np.arange(30) < 2)) % 4
    model = answered(AutoAdapter(), swapped, rows, labels)
    assert_array_equal(model.predict(swapped[2][rows]), labels)
    assert model.score(*swapped[2:]) > 0.96


def test_a_handful_correct_bias_and_slope(readings):
    model, rows = asked(AutoRegressor(), readings, 6)
    assert model.score(*readings[2:]) > 0.98
    assert_array_equal(model.predict(readings[2][rows]), readings[3][rows])


def test_a_misplaced_decimal_point_spoils_only_its_row(readings):
    rows = AutoRegressor().fit(*readings[:3]).suggest(10)
    model = answered(AutoRegressor(), readings, rows, readings[3][rows] * np.r_[100, np.ones(9)])
    assert model.score(np.delete(readings[2], rows, 0), np.delete(readings[3], rows)) > 0.97


def test_amounts_that_were_never_negative_stay_so(readings):
    X, y, X_target, _ = readings
    model = answered(AutoRegressor(), (X, y + 10, X_target, np.zeros(400)), np.arange(8))
    assert 0 <= model.predict(X_target).min() <= model.predict(X_target).mean() < 1


def test_several_outputs(readings):
    X, y, X_target, y_target = readings
    task = X, np.c_[y, 1000 * X[:, 2]], X_target, np.c_[y_target, 1000 * X_target[:, 2] - 2000]
    model, _ = asked(AutoRegressor(), task, 10)
    assert model.score(*task[2:]) > 0.95


@pytest.mark.parametrize("share", [0.01, 0.25])
def test_a_new_class_is_asked_about_and_learnt(shifted, share, rng):
    X, y, X_target, y_target = shifted(1500, classes=4, separation=2)
    names = np.array(["ant", "bee", "cat", "asp"])
    kept = (y_target < 3) | (rng.random(1500) < share / 0.25)
    task = X[y < 3], names[y[y < 3]], X_target[kept], names[y_target[kept]]
    model, _ = asked(AutoAdapter(), task, 10)
    assert model.classes_.tolist() == ["ant", "asp", "bee", "cat"]
    assert np.mean(model.predict(X_target[y_target == 3]) == "asp") > 0.8
    assert model.score(*task[2:]) > 0.99
    assert model.class_shares_[1] == pytest.approx(np.mean(task[3] == "asp"), abs=0.05)
    assert model.score(*task[:2], sample_domain=1) == 1
    shares = {each.label: each for each in diagnose(*task[:3], model=model).classes}
    assert (shares["asp"].source, shares["bee"].source) == (0, pytest.approx(1 / 3))


@DEFAULTS
@pytest.mark.parametrize("count", [200, 1500])
def test_many_answers_do_as_well_as_the_answers_alone(default, count, rng):
    X = rng.standard_normal((3000, 6))
    old, new = X[:, 0], np.sign(X[:, 1]) * X[:, 2] + np.sign(X[:, 3] - 1) / 2  # the source teaches nothing
    y, y_target = (each > 0 if default is AutoAdapter else each for each in (old, new))
    model = answered(default(), (X[:500], y[:500], X[500:], y_target[500:]), np.arange(count))
    alone = default().fit(X[500:][:count], y_target[500:][:count])
    assert model.score(X[2000:], y_target[2000:]) > alone.score(X[2000:], y_target[2000:]) - 0.02


def test_the_top_of_a_sorted_file_does_not_erase_the_other_classes(shifted):
    X, y, X_target, y_target = shifted(600, classes=6, separation=1.2)
    model = answered(AutoAdapter(), (X, y, X_target, y_target), np.flatnonzero(y_target < 3))
    before, after = (each.score(X_target, y_target) for each in (model.unanswered_, model))
    assert after > before - 0.05


@DEFAULTS
@pytest.mark.parametrize("count", [1, 120])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_from_one_answer_to_all(default, count, form, shifted, rng):
    X, y, X_target, _ = shifted()
    labels = rng.integers(3, size=120)
    model = answered(default(), (form(X), y, form(X_target), labels), np.arange(count))
    assert_array_equal(model.predict(form(X_target))[:count], labels[:count])
    assert sorted(model.suggest(500)) == list(range(count, 120))


@DEFAULTS
def test_without_answers_nothing_changes(default, shifted):
    task = shifted(separation=0.5)
    expected = default().fit(*task[:3]).predict(task[2])
    assert_array_equal(default().fit(*task[:3], y_target=np.full(120, np.nan)).predict(task[2]), expected)
    model = answered(default(), task, np.arange(9))
    assert_array_equal(model.unanswered_.predict(task[2]), expected)
    assert_array_equal(model.fit(*task[:3]).predict(task[2]), expected)
    assert model.unanswered_ is None


def test_one_answer_does_not_overrule_a_crowd_of_identical_rows(rng):
    X = rng.integers(2, size=(2000, 2)).astype(float)
    y = (X[:, 0] > 0) ^ (rng.random(2000) < 0.2)
    odd = np.flatnonzero(y[1000:] != X[1000:, 0])[:1]
    model = answered(AutoAdapter(), (X[:1000], y[:1000], X[1000:], y[1000:]), odd)
    assert model.score(X[1000:], y[1000:]) > 0.77


@DEFAULTS
def test_what_is_learnt_is_saved_and_serves_later_rows_of_any_kind(
    default, swapped, readings, tmp_path, asarray
):
    X, y, X_target, y_target = swapped if default is AutoAdapter else readings
    model, _ = asked(default(), (X, y, X_target[:200], y_target[:200]), 15)
    save(model, tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.score(X_target[200:], y_target[200:]) > 0.95
    assert_allclose(loaded.predict(asarray(X_target)), model.predict(X_target), atol=1e-4)
    assert_array_equal(loaded.unanswered_.predict(X_target), model.unanswered_.predict(X_target))
    assert_array_equal(pickle.loads(pickle.dumps(model)).suggest(5), model.suggest(5))
    with pytest.raises(ValueError, match="saved model keeps no rows"):
        loaded.suggest(5)


@pytest.mark.parametrize("kind", ["frame", "dask"])
def test_answers_beyond_the_samples(kind, swapped, monkeypatch):
    monkeypatch.setattr(constants, "TARGET_ROWS", 100)
    X, y, X_target, y_target = swapped
    if kind == "frame":
        X, X_target = (
            pd.DataFrame(rows).add_prefix("x").assign(side=np.repeat(["a", None], 200))
            for rows in (X, X_target)
        )
    else:
        X_target = pytest.importorskip("dask.array").from_array(X_target, (90, 10))
    rows = np.arange(0, 400, 20)
    model = answered(AutoAdapter(max_rows=200), (X, y, X_target, y_target), rows)
    assert model.score(X_target, y_target) > 0.95
    assert_array_equal(np.asarray(model.predict_proba(X_target))[rows].max(1), 1)
    assert sorted([*rows, *model.suggest(400)]) == list(range(400))


def test_suggestions_are_nested_and_cover_every_class(shifted):
    X, y, X_target, y_target = shifted(600, classes=6)
    model = AutoAdapter().fit(X, y, X_target=X_target)
    assert_array_equal(model.suggest(20)[:7], model.suggest(7))
    assert set(y_target[model.suggest(8)]) == set(y)
    assert model.suggest(0).shape == (0,)


def test_suggesting_holds_no_matrix_of_rows_by_rows(shifted):
    X, y, X_target, _ = shifted(300, target_rows=60_000)
    model = AutoAdapter(shift="none").fit(X, y, X_target=X_target)
    tracemalloc.start()
    rows = model.suggest(30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows.max() > 30_000
    assert peak < 90e6


@pytest.mark.parametrize(("n", "message"), [(-1, "whole number"), (2.5, "whole number"), (5, "no target")])
def test_suggestions_that_cannot_be_made(n, message, shifted):
    with pytest.raises(ValueError, match=message):
        AutoAdapter().fit(*shifted()[:2]).suggest(n)


@pytest.mark.filterwarnings("error")
@DEFAULTS
def test_degenerate_input(default, shifted):
    X, y, X_target, _ = shifted(30)
    for source, labels, target in [(0 * X, y, 0 * X), (X[:3], y[:3], X_target), (X[:, :1], y, X[:1, :1])]:
        model, _ = asked(default(), (source, labels, target, y[: len(target)]), 2)
        assert np.isfinite(model.predict(target)).all()


def test_real_drift_is_mended(data_folder):
    task = tasks("gas_drift")[2][1:]
    model, _ = asked(AutoAdapter(), task, 20)
    assert model.score(*task[2:]) > max(model.unanswered_.score(*task[2:]) + 0.2, 0.9)

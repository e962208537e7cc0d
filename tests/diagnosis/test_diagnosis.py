import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from unshift import CORAL, MEDA, AdaptedClassifier, AdaptedRegressor, AutoAdapter, diagnose
from unshift.methods.linear import LogisticClassifier


@pytest.fixture(scope="module")
def halves():
    """(X, y, X_target, y_target) from one distribution of four classes."""
    rng = np.random.default_rng(0)
    y = np.arange(600) % 4
    X = 1.5 * rng.standard_normal((4, 12))[y] + rng.standard_normal((600, 12))
    return X[:300], y[:300], X[300:], y[300:]


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return X[order[:500]], y[order[:500]], X[order[500:1000]], y[order[500:1000]]


def covers(found, accuracy):
    return found.accuracy.low <= accuracy <= found.accuracy.high


def test_no_shift(halves):
    found = diagnose(*halves[:3])
    assert (found.shifted, found.kinds, found.moved_columns, found.trust) == (False, [], [], "use")
    assert found.a_distance < 0.3
    assert found.unfamiliar_share < 0.04
    assert found.verdict.startswith("No shift")


def test_the_kinds_of_shift(halves):
    X, y, T, truth = halves
    offsets = np.random.default_rng(1).standard_normal((4, 12))
    thinned = (truth == 0) | (np.arange(len(T)) < 60)
    assert diagnose(X, y, T + offsets[0]).kinds == ["marginal"]
    assert diagnose(X, y, T * 2).kinds == ["marginal"]
    assert diagnose(X, y, T[thinned]).kinds == ["class mix"]
    assert diagnose(X, y, T[truth == 2]).kinds == ["class mix"]
    assert diagnose(X, y, T[thinned] + offsets[0]).kinds == ["marginal", "class mix"]
    assert diagnose(X, y, T + (offsets - offsets.mean(axis=0))[truth]).kinds == ["class-conditional"]


def test_moved_columns_are_named_whatever_the_targets_order(halves):
    X, T = (pd.DataFrame(rows).add_prefix("x") for rows in halves[::2])
    found = diagnose(
        X, halves[1], T.assign(x2=T.x2 - 9, x7=(T.x7 - T.x7.mean()) * 3 + T.x7.mean()).iloc[:, ::-1]
    )
    assert [(c.name, c.change) for c in found.moved_columns] == [("x2", "lower"), ("x7", "wider")]
    assert found.moved_columns[0].target_mean == pytest.approx(T.x2.mean() - 9)
    assert "'x2' (lower)" in str(found)


def test_a_fitted_model_is_judged_as_it_is(halves, monkeypatch):
    X, T = (pd.DataFrame(rows).add_prefix("x") for rows in halves[::2])
    y, T = halves[1], T.assign(x2=T.x2 + 3)
    model = MEDA().fit(X, y, X_target=T)
    monkeypatch.setattr(MEDA, "_fit", None)
    found = diagnose(X.iloc[:, ::-1], y, T, model=model)
    confidence = model.predict_proba(T).max(axis=1)
    assert [row.position for row in found.least_certain] == np.argsort(confidence)[:20].tolist()
    assert [share.target for share in found.classes] == pytest.approx(np.bincount(model.predict(T)) / len(T))
    assert found.moved_columns[0].name == "x2"


def test_the_estimate_follows_the_true_accuracy(digits):
    X, y, T, truth = digits
    noise = np.random.default_rng(0).standard_normal(T.shape)
    for target in (T, T + 3 * noise, T + 8 * noise):
        model = AutoAdapter().fit(X, y, X_target=target)
        found, accuracy = diagnose(X, y, target, model=model), model.score(target, truth)
        assert found.accuracy.low <= accuracy <= found.accuracy.high + 0.02
        assert found.accuracy.estimate <= accuracy + 0.1


def test_a_confident_but_wrong_model_is_found_out(digits):
    X, y, T, truth = digits
    target = T + np.random.default_rng(0).uniform(0, 12, 64)
    model = LogisticClassifier().fit(X, y)
    found, accuracy = diagnose(X, y, target, model=model), model.score(target, truth)
    assert accuracy < 0.5 < 0.9 < found.mean_confidence
    assert covers(found, accuracy)
    assert found.trust == "unreliable"


@pytest.mark.parametrize("features", [np.ones, np.random.default_rng(0).standard_normal])
def test_features_without_signal_are_as_good_as_a_guess(features):
    found = diagnose(features((300, 5)), np.arange(300) % 3, features((200, 5)))
    assert found.accuracy.estimate == pytest.approx(1 / 3, abs=0.1)
    assert found.trust == "unreliable"


def test_rows_of_a_class_that_the_source_lacks_come_first(digits):
    X, y, T, truth = digits
    found = diagnose(X[y != 4], y[y != 4], T)
    assert np.mean([truth[row.position] == 4 for row in found.most_unfamiliar]) >= 0.7


def test_a_whole_batch_of_a_new_class_is_not_aligned_away(halves):
    X, y, T, truth = halves
    each = [diagnose(X[y != new], y[y != new], T[truth == new]) for new in range(4)]
    # One of these lies straight beyond a known class, where a batch effect could have put that.
    assert sum(found.unfamiliar_share > 0.5 for found in each) >= 3
    assert "use" not in [found.trust for found in each]


def test_a_wild_row_is_the_most_unfamiliar(halves):
    X, y, T, _ = halves
    assert (
        diagnose(X, y, T * np.where(np.arange(len(T)) == 17, 1000, 1)[:, None]).most_unfamiliar[0].position
        == 17
    )


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_tiny_target_is_called_so(halves, rows):
    found = diagnose(*halves[:2], halves[2][:rows])
    assert (found.a_distance is None) == (rows == 1)
    assert len(found.least_certain) == rows
    assert "so few rows" in found.verdict


def test_regression_gets_the_shift_and_an_error(halves):
    X, _, T, _ = halves
    for y in (X[:, 0], X[:, :2], np.arange(len(X)) * 100):
        found = diagnose(X, y, T + 2 * (np.arange(12) == 4), feature_names=list("abcdefghijkl"))
        assert (found.accuracy, found.classes) == (None, [])
        assert 0 < found.error.low < found.error.estimate < found.error.high
        assert found.moved_columns[0].name == "e"
    model = AdaptedRegressor(CORAL()).fit(X, halves[1], X_target=T)
    assert diagnose(X, halves[1], T, model=model).after.target.shape == (len(T), 2)


@pytest.mark.parametrize("kind", ["sparse", "torch", "dask.array"])
def test_every_kind_of_array_gives_the_same_diagnosis(halves, kind):
    X, y, T = halves[0].clip(0), halves[1], (halves[2] + 0.7).clip(0)
    convert = sparse.csr_array if kind == "sparse" else pytest.importorskip(kind).asarray
    model = LogisticClassifier().fit(X, y)
    found, expected = diagnose(convert(X), y, convert(T), model=model), diagnose(X, y, T, model=model)
    assert (found.p_value, found.kinds, found.classes) == (expected.p_value, expected.kinds, expected.classes)
    assert found.accuracy.estimate == pytest.approx(expected.accuracy.estimate, abs=0.01)
    assert found.most_unfamiliar[0].position == expected.most_unfamiliar[0].position


def test_wide_sparse_rows_are_never_made_dense():
    X, T = (sparse.random_array((300, 200_000), density=2e-4, format="csr", rng=seed) for seed in (0, 1))
    y = np.arange(300) % 2
    model = LogisticClassifier().fit(X, y)
    tracemalloc.start()
    diagnose(X, y, T, model=model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 300 * 200_000  # one domain, dense


def test_beyond_the_sample_every_row_counts_and_a_rare_class_is_no_shift():
    rng, y = np.random.default_rng(0), np.arange(4000) < 40
    X, T = rng.standard_normal((2, 4000, 5)) + 6 * y[:, None]
    T[3999] *= 100
    found = diagnose(X, y, T, model=LogisticClassifier().fit(X, y))
    assert not found.shifted
    assert found.most_unfamiliar[0].position == 3999
    assert found.classes[1].source == 0.01


def test_the_result_is_plain_and_repeatable(halves):
    X, y, T, _ = halves
    dates = np.array(["2020", "2021", "2022", "2023"], "datetime64[Y]")[y]
    for labels in (y, y > 1, dates):
        found = diagnose(X, labels, T + 1)
        assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["verdict"] == found.verdict
    assert found == diagnose(X, dates, T + 1)


def test_a_model_without_probabilities(halves):
    model = AdaptedClassifier(CORAL(), SVC()).fit(*halves[:3])
    assert covers(diagnose(*halves[:3], model=model), model.score(*halves[2:]))


def test_mistakes_are_named(halves):
    X, y, T, _ = halves
    model = LogisticClassifier().fit(X, y)
    for arguments, options, message in [
        ((X, None, T), {"model": model}, "needs the source's labels"),
        ((X, y, T[:, :3]), {}, "they must match"),
        ((X, y, T), {"feature_names": ["a"]}, "feature_names has 1"),
        ((X, y, T), {"task": "ranking"}, "task must be"),
        ((X, y, T), {"model": CORAL()}, "classifier or regressor"),
        ((X, y, T), {"model": MEDA()}, "not fitted"),
        ((X, y, T), {"model": model, "task": "regression"}, "the model is a LogisticClassifier"),
        ((X[:, :3], y, T[:, :3]), {"model": model}, "fitted on 12"),
        ((X, y + 1, T), {"model": model}, "other classes"),
    ]:
        with pytest.raises(ValueError, match=message):
            diagnose(*arguments, **options)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

import unshift
from unshift import AutoAdapter, AutoRegressor, diagnose
from unshift.auto import constants


@pytest.fixture(scope="module")
def cells():
    """Counts of 400 genes: three types in the source, and those with two more in a batch of its own."""
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.6, 1, 400) * rng.lognormal(0, 0.6, (5, 400))
    y, truth = np.arange(240) % 3, np.arange(250) % 5
    depths = rng.lognormal(0.5, 0.5, (490, 1))
    return (
        rng.poisson(depths[:240] * rates[y]),
        y,
        rng.poisson(2 * depths[240:] * rates[truth] * rng.lognormal(0, 0.5, 400)),
        truth,
    )


@pytest.fixture(scope="module")
def model(cells):
    return AutoAdapter(unknown="?").fit(*cells[:2], X_target=cells[2])


def test_new_types_are_unknown_and_known_ones_keep_their_labels(cells, model):
    *_, rows, truth = cells
    labels, confidence = model.predict_with_confidence(rows)
    assert np.mean(labels == np.where(truth < 3, truth.astype(object), "?")) > 0.97
    assert_array_equal(labels == "?", model.novelty(rows) > 1)
    assert_array_equal(labels == "?", confidence == 0)
    assert_array_equal(model.predict(sparse.csr_array(rows)), labels)
    assert model.predict_proba(rows).shape == (250, 3)
    assert model.score(rows, truth) == pytest.approx(0.6, abs=0.02)


def test_a_rows_novelty_is_its_own_and_the_diagnosis_shows_it(cells, model):
    X, y, rows, _ = cells
    novelty = model.novelty(rows)
    assert_allclose([model.novelty(row[None])[0] for row in rows[:5]], novelty[:5], atol=0.02)
    found = diagnose(X, y, rows, model=model)
    assert [row.novelty for row in found.most_unfamiliar] == pytest.approx(np.sort(novelty)[:-21:-1])
    assert found.accuracy.low > 0.6  # unknown is the right answer there


@pytest.mark.parametrize(
    ("names", "unknown", "kind"),
    [([0, 1, 2], -1, "i"), (["a", "b", "c"], "something else", "U"), (["a", "b", "c"], -1, "O")],
)
def test_the_label_keeps_its_type(blobs, names, unknown, kind):
    (X, y), (rows, _) = blobs(150, 1), blobs(60, 2)
    rows[0] *= 50
    labels = AutoAdapter(unknown=unknown).fit(X, np.take(names, y), X_target=rows).predict(rows)
    assert (labels[0], labels.dtype.kind) == (unknown, kind)
    assert np.sum(labels == unknown) <= 2


def test_a_class_that_comes_only_later_is_unknown(blobs):
    (X, y), (rows, truth) = blobs(300, 1, spread=2.5), blobs(400, 2, (0.25,) * 4, spread=2.5)
    model = AutoAdapter().fit(X, y, X_target=blobs(200, 3, spread=2.5)[0])
    assert np.mean((model.novelty(rows) > 1) == (truth == 3)) > 0.95


def test_an_answer_makes_its_cluster_known(cells):
    X, y, rows, truth = cells
    answers = [int(label) if row < 15 and label < 4 else None for row, label in enumerate(truth)]
    labels = AutoAdapter(unknown=-2).fit(X, y, X_target=rows, y_target=answers).predict(rows)
    assert np.mean(labels == np.where(truth < 4, truth, -2)) > 0.9


def test_a_far_group_does_not_drag_the_correction(blobs, rng, monkeypatch):
    (X, y), (rows, truth) = blobs(300, 1, spread=2, width=4), blobs(200, 2, spread=2, width=4)
    target = 2 * np.r_[rows, rng.standard_normal((160, 4)) + 20] + 5

    def accuracy(fitted_on):
        return AutoAdapter().fit(X, y, X_target=fitted_on).score(target[:200], truth)

    robust, best = accuracy(target), accuracy(target[:200])
    monkeypatch.setattr(constants, "GROUP_GAIN", np.inf)
    assert accuracy(target) + 0.1 < best - 0.02 <= robust


def test_corrected_cells_mix_by_batch_and_part_by_type(cells, model):
    X, y, rows, truth = cells
    features = np.r_[model.transform(X, sample_domain=0), model.transform(rows)]
    types = np.r_[y, truth]
    assert adjusted_rand_score(types, KMeans(5, n_init=3, random_state=0).fit_predict(features)) > 0.95
    shared, is_target = types < 3, np.arange(len(types)) >= len(y)

    def told_apart(points):
        return (
            LogisticRegression()
            .fit(points[shared][::2], is_target[shared][::2])
            .score(points[shared][1::2], is_target[shared][1::2])
        )

    assert told_apart(features) < 0.7 < 0.95 < told_apart(np.sqrt(np.r_[X, rows]))
    assert model.get_feature_names_out()[-1] == f"component_{features.shape[1]}"


def test_narrow_rows_keep_their_columns_and_units(blobs):
    (X, y), (rows, truth) = blobs(300, 1), blobs(300, 2)
    old, new = (pd.DataFrame(each).add_prefix("x") for each in (X, 3 * rows + 9))
    model = AutoAdapter().set_output(transform="pandas")
    assert_allclose(model.fit_transform(old, y, X_target=new), X)
    corrected = model.transform(new)
    assert list(corrected) == list(old)
    assert np.abs(corrected.to_numpy() - rows).mean() < 0.3
    assert KNeighborsClassifier().fit(old, y).score(corrected, truth) > 0.93


def test_corrected_amounts_serve_another_model(rng, tmp_path):
    X, rows = rng.standard_normal((2, 200, 3)) @ rng.standard_normal((3, 8)) + 0.05 * rng.standard_normal(
        (2, 200, 8)
    )
    unshift.save(AutoRegressor().fit(X, X[:, 0], X_target=rows + 4), tmp_path / "model")
    corrected = unshift.load(tmp_path / "model").transform(rows + 4)
    assert LinearRegression().fit(X, X[:, 0]).score(corrected, rows[:, 0]) > 0.9


def test_changing_the_input_after_the_fit_changes_nothing(blobs):
    (X, y), (rows, _) = blobs(150, 1), blobs(90, 2)
    expected, given = AutoAdapter().fit(X, y, X_target=rows).novelty(rows), [X.copy(), rows.copy()]
    model = AutoAdapter().fit(given[0], y, X_target=given[1])
    given[0] *= 9
    given[1] += 9
    assert_array_equal(model.novelty(rows), expected)


def test_an_empty_dask_chunk_is_passed_over(shifted):
    X, y, X_target, _ = shifted(60)
    rows = pytest.importorskip("dask.array").from_array(X_target, chunks=((20, 0, 40), -1))
    model = AutoAdapter(unknown=-1).fit(X, y, X_target=rows)
    assert_array_equal(model.predict(rows), model.predict(X_target))
    assert_allclose(model.novelty(rows), model.novelty(X_target), rtol=1e-4)


def test_answers_make_no_other_row_unfamiliar(cells):
    X, y, X_target, truth = cells
    X_target, truth = X_target[truth < 3], truth[truth < 3]
    answers = np.where(np.arange(len(truth)) < 30, truth, None)
    model = AutoAdapter().fit(X, y, X_target=X_target, y_target=answers)
    before, after = model.unanswered_.novelty(X_target), model.novelty(X_target)
    assert np.all(after <= before + 0.02)


def test_new_cells_count_for_no_known_class_in_the_verdict(cells):
    X, y, X_target, truth = cells
    kept = (truth > 2) | (np.arange(250) < 100)
    plain = diagnose(X, y, X_target[kept])
    assert plain.commonest.target < 0.4
    assert "`--unknown LABEL` marks them" in plain.verdict
    model = AutoAdapter(unknown=-1).fit(X, y, X_target=X_target[kept])
    found = diagnose(X, y, X_target[kept], model=model)
    assert found.missed_classes == []
    assert "--unknown" not in found.verdict

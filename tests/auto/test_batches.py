import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import unshift
from unshift import AutoAdapter, AutoRegressor
from unshift.auto import adapter


def stacked(parts, numbers):
    return np.vstack(parts), np.repeat(numbers, [len(part) for part in parts])


def fit(model, X, y, targets, sources=None, **more):
    rows, numbers = stacked(targets, -1 - np.arange(len(targets)))
    domain = np.r_[np.zeros(len(y), int) if sources is None else sources, numbers]
    return model.fit(X, y, X_target=rows, sample_domain=domain, **more)


def offsets(count, width=10, size=3):
    return np.random.default_rng(5).normal(0, size, (count, width))


@pytest.fixture(scope="module")
def sites(blobs):
    """A model of two target sites, with the source and each site's (rows, labels)."""
    X, y = blobs(240, 1)
    targets = [
        (rows + offset, labels)
        for (rows, labels), offset in zip((blobs(150, 2), blobs(120, 3)), offsets(2), strict=True)
    ]
    return fit(AutoAdapter(), X, y, [rows for rows, _ in targets]), (X, y), targets


def test_each_target_batch_gets_what_it_would_alone(sites):
    model, (X, y), targets = sites
    for number, (rows, labels) in zip((-1, -2), targets, strict=True):
        alone = AutoAdapter().fit(X, y, X_target=rows)
        assert_allclose(model.predict_proba(rows, number), alone.predict_proba(rows), atol=1e-6)
        assert model.for_batch(number).score(rows, labels) > 0.93
    assert_array_equal(model.predict(targets[0][0]), model.predict(targets[0][0], -1))


def test_stacked_rows_in_any_order_and_of_any_kind(sites, rng):
    _, (X, y), targets = sites
    rows, domain = stacked([X, targets[0][0], targets[1][0]], [4, -3, -7])
    truth, order = np.concatenate([y, targets[0][1], targets[1][1]]), rng.permutation(len(rows))
    model = AutoAdapter().fit(rows[order], truth[order], sample_domain=domain[order])
    assert model.target_batches_ == [-3, -7]
    expected = model.predict(rows[order], domain[order])
    assert np.mean(expected == truth[order]) > 0.95
    lazy = pytest.importorskip("dask.array").from_array(rows[order], chunks=(100, -1))
    for given in (sparse.csr_array(rows[order]), lazy):
        assert_array_equal(np.asarray(model.predict(given, domain[order])), expected)


def test_a_saved_or_pickled_model_knows_its_batches(sites, tmp_path):
    model, _, targets = sites
    unshift.save(model, tmp_path / "model")
    for again in (unshift.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        for method in ("predict_proba", "novelty", "transform"):
            assert_array_equal(*(getattr(each, method)(targets[1][0], -2) for each in (again, model)))
        assert again.explain() == model.explain()
        with pytest.raises(ValueError, match=r"batch -3.*Fit it again"):
            again.predict(targets[1][0], -3)


def test_the_source_is_fitted_once_for_many_batches_and_each_is_about_as_good_as_alone(blobs, monkeypatch):
    X, y = blobs(300, 1)
    targets = [
        (rows + offset, labels)
        for seed, offset in enumerate(offsets(8), 2)
        for rows, labels in [blobs(100, seed)]
    ]
    alone = [AutoAdapter().fit(X, y, X_target=rows).score(rows, labels) for rows, labels in targets]
    fits, fit_members = [], adapter.Classifiers
    monkeypatch.setattr(adapter, "Classifiers", lambda *given: fits.append(1) or fit_members(*given))
    model = fit(AutoAdapter(), X, y, [rows for rows, _ in targets])
    assert len(fits) == 1
    for number, (rows, labels), expected in zip(model.target_batches_, targets, alone, strict=True):
        assert model.score(rows, labels, sample_domain=number) >= expected - 0.02


def test_a_tiny_batch_borrows_from_the_one_that_was_measured_like_it(blobs):
    X, y = blobs(240, 1)
    (large, _), (rest, labels), (first, second) = blobs(150, 2), blobs(45, 3), offsets(2, size=4)
    tiny = np.split(rest + np.repeat([first, second, 0 * first], 15, axis=0), 15)
    model = fit(AutoAdapter(), X, y, [large + first, large + second, *tiny])
    assert np.mean(model.predict(np.vstack(tiny), np.repeat(range(-3, -18, -1), 3)) == labels) > 0.93


def test_answers_teach_their_own_batch_and_questions_come_from_all(sites):
    model, (X, y), targets = sites
    asked = model.suggest(20)
    assert len(set(asked)) == 20
    assert 3 < np.sum(asked < 150) < 17
    renamed = np.where(targets[1][1] == 0, 7, targets[1][1])
    answers = [None] * 150 + [*renamed[:30]] + [None] * 90
    taught = fit(AutoAdapter(), X, y, [rows for rows, _ in targets], y_target=answers)
    assert taught.score(targets[1][0], renamed, sample_domain=-2) > 0.9
    assert_array_equal(taught.predict(targets[0][0]), model.predict(targets[0][0]))
    assert not set(taught.suggest(300)) & set(range(150, 180))


def test_a_batchs_gaps_are_filled_from_its_own_rows(sites, rng):
    _, (X, y), targets = sites
    rows, domain = stacked([X, targets[0][0], targets[1][0]], [0, -1, -2])
    frame = pd.DataFrame(rows).add_prefix("x").mask(rng.random(rows.shape) < 0.1)
    model = AutoAdapter().fit(frame, np.resize(y, len(rows)), sample_domain=domain)
    filled = model.encode(frame, domain)[(domain == -2) & frame.x0.isna(), 0]
    assert filled == pytest.approx(frame.x0[domain == -2].median())


def test_too_many_batches_are_refused(rng):
    with pytest.raises(ValueError, match="1,001 batches"):
        AutoAdapter().fit(
            rng.random((1011, 2)), np.arange(1011) % 2, sample_domain=np.r_[[0] * 10, -1:-1002:-1]
        )


@pytest.fixture
def spectra():
    """Makes the spectra of three substances as one of four instruments reads them, and one's amounts."""
    axis = np.linspace(0, 1, 60)
    peaks = np.exp(-(((axis - np.c_[[0.3, 0.5, 0.7]]) / 0.1) ** 2))

    def make(instrument, low=1):
        rng = np.random.default_rng(instrument)
        amounts = rng.uniform(low, low + 2, (80, 3))
        baseline = 0.5 * np.cumsum(rng.standard_normal(60)) / 4
        return amounts @ peaks + baseline + 0.01 * rng.standard_normal((80, 60)), amounts[:, 1]

    return make


def test_amounts_from_and_to_several_instruments(spectra):
    (a, ya), (b, yb), *targets = map(spectra, range(4))
    model = fit(
        AutoRegressor(), np.r_[a, b], np.r_[ya, yb], [rows for rows, _ in targets], np.repeat([1, 2], 80)
    )
    for number, (rows, amounts) in zip((1, 2, -1, -2), [(a, ya), (b, yb), *targets], strict=True):
        assert model.score(rows, amounts, sample_domain=number) > 0.9
    assert "same units" in " ".join(model.explain())


def test_a_source_batch_keeps_what_its_labels_explain(blobs):
    X, y = blobs(600, 1)
    sources = np.where(y == 2, 2, np.arange(600) % 2)
    moved = X + np.array([offsets(1)[0], 0 * X[0], 0 * X[0]])[sources]
    rows, labels = blobs(150, 2)
    assert fit(AutoAdapter(), moved, y, [rows], sources).score(rows, labels) > 0.9


@pytest.mark.parametrize(
    ("fault", "count"), [("shuffled", 2), ("shuffled", 3), ("swapped", 3), ("unrelated", 2), ("unrelated", 4)]
)
def test_a_bad_source_gets_little_weight(blobs, rng, fault, count):
    X, y = blobs(150 * count, 1)
    if fault == "unrelated":
        X[:150] = np.random.default_rng(3).normal(0, 1.5, (3, 10))[y[:150]] + rng.standard_normal((150, 10))
    else:
        y[:150] = rng.permutation(y[:150]) if fault == "shuffled" else (y[:150] + 1) % 3
    rows, labels = blobs(150, 2)
    model = fit(AutoAdapter(), X, y, [rows], np.repeat(range(count), 150))
    assert model.source_weights_ == pytest.approx({0: 0} | dict.fromkeys(range(1, count), 1), abs=0.1)
    assert "unrelated to the target: 'bad'." in " ".join(model.explain({0: "bad"}))
    assert model.score(rows, labels) > 0.93


def test_a_source_of_wrong_amounts_gets_little_weight(spectra, rng):
    parts = [spectra(n) for n in range(4)]
    y = np.r_[rng.permutation(parts[0][1]), parts[1][1], parts[2][1]]
    model = fit(
        AutoRegressor(), np.vstack([rows for rows, _ in parts[:3]]), y, [parts[3][0]], np.repeat(range(3), 80)
    )
    assert model.source_weights_[0] < 0.3
    assert model.score(*parts[3]) > 0.9


def test_two_sources_that_contradict_each_other_are_said_to(blobs):
    X, y = blobs(300, 1)
    model = fit(
        AutoAdapter(), X, np.r_[y[:150], (y[150:] + 1) % 3], [blobs(100, 2)[0]], np.repeat([1, 2], 150)
    )
    assert model.source_weights_ == {1: 1, 2: 1}
    assert "contradict each other" in " ".join(model.explain())


def test_sources_that_do_not_differ_are_as_one(blobs):
    (X, y), (rows, _) = blobs(300, 1, spread=0.7), blobs(100, 2, spread=0.7)
    named, pooled = (
        fit(AutoAdapter(), X, y, [rows], np.arange(300) % 3),
        AutoAdapter().fit(X, y, X_target=rows),
    )
    assert_allclose(named.predict_proba(rows), pooled.predict_proba(rows), atol=1e-6)


def test_batches_of_sparse_counts_stay_sparse(rng):
    rates = rng.gamma(0.5, 1, (3, 300))
    y = np.arange(400) % 3
    counts = rng.poisson(rates[y] * np.repeat(rng.lognormal(0, 0.7, (4, 300)), 100, axis=0))
    X, domain = sparse.csr_array(counts), np.repeat([1, 2, -1, -2], 100)
    model = AutoAdapter().fit(X, y, sample_domain=domain)
    assert np.mean(model.predict(X, domain) == y) > 0.98
    assert all(sparse.issparse(step(X.astype(float))) for step in model._source_corrections.values())


def test_the_fitted_target_keeps_its_batches_unasked(sites):
    model, _, targets = sites
    rows, numbers = stacked([rows for rows, _ in targets], [-1, -2])
    assert_array_equal(model.predict_proba(rows), model.predict_proba(rows, numbers))

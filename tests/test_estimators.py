"""What every estimator promises, whatever its method."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import unshift
from unshift import GFK, MEDA, AdaptedClassifier, AdaptedRegressor
from unshift.auto.preparation import Preparation

ADAPTERS = ["DME", "GFK", "TCA", "SubspaceAlignment", "CORAL", "KMM"]
NAMES = ["MEDA", "AutoAdapter", *ADAPTERS]


@pytest.fixture(params=NAMES)
def model(request):
    method = getattr(unshift, request.param)()
    return AdaptedClassifier(method) if request.param in ADAPTERS else method


@pytest.fixture
def stacked(shifted):
    """Both domains' rows shuffled together, with -1 for the target's labels; and the target alone."""
    X, y, X_target, y_target = shifted()
    order = np.random.default_rng(0).permutation(2 * len(X))
    rows, labels, domain = np.r_[X, X_target], np.r_[y, np.full(len(X), -1)], np.repeat([1, -1], len(X))
    return rows[order], labels[order], domain[order], X_target, y_target


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator", [MEDA(), GFK(), Preparation(), AdaptedClassifier(GFK()), AdaptedRegressor(GFK())], ids=repr
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("names", [[-1, 40, 7], ["b", "NA", "é"]])
def test_any_labels_and_the_same_answer_twice(model, shifted, names):
    X, y, X_target, y_target = shifted()
    X.flags.writeable = X_target.flags.writeable = False
    first, second = (clone(model).fit(X, np.take(names, y), X_target=X_target) for _ in range(2))
    assert first.score(X_target, np.take(names, y_target)) > 0.9
    assert_array_equal(first.predict_proba(X_target), second.predict_proba(X_target))


def test_a_row_does_not_depend_on_its_company(model, stacked):
    rows, labels, domain, *_ = stacked
    together = model.fit(rows, labels, sample_domain=domain).predict_proba(rows, sample_domain=domain)
    alone = [model.predict_proba(rows[[i]], sample_domain=domain[i])[0] for i in range(12)]
    assert_allclose(alone, together[:12], atol=1e-9)


@pytest.mark.parametrize("unit", [1e-12, 1e12, np.geomspace(1e-6, 1e6, 10)], ids=["tiny", "huge", "mixed"])
def test_units_do_not_matter(model, shifted, unit):
    X, y, X_target, y_target = shifted()
    assert model.fit(unit * X, y, X_target=unit * X_target).score(unit * X_target, y_target) > 0.9


def test_identical_and_rank_deficient_domains(model, shifted):
    X, y, *_ = shifted(width=4)
    X = np.c_[X, X, np.ones(len(X))]
    assert model.fit(X, y, X_target=X).score(X, y) > 0.9


@pytest.mark.parametrize(
    "kind",
    [sparse.csc_matrix, lambda X: X.astype(np.uint8), lambda X: pd.DataFrame(X).add_prefix("x")],
    ids=["sparse", "bytes", "frame"],
)
def test_kinds_of_input_agree(model, shifted, kind):
    X, y, X_target, _ = shifted()
    X, X_target = (np.maximum(5 * rows, 0).round() for rows in (X, X_target))
    expected = clone(model).fit(X, y, X_target=X_target).predict(X_target)
    model.fit(kind(X), y, X_target=kind(X_target))
    assert_array_equal(model.predict(kind(X_target)), expected)
    assert_array_equal(model.predict(X_target), expected)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_agrees_with_numpy(model, shifted, device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    X, y, X_target, _ = shifted()
    expected = clone(model).fit(X, y, X_target=X_target).predict_proba(X_target)
    source, labels, target = (torch.asarray(values, device=device) for values in (X, y, X_target))
    found = model.fit(source.float().requires_grad_(), labels, X_target=target.float()).predict_proba(target)
    assert (found.device, found.dtype) == (target.device, target.dtype)
    assert_allclose(found.cpu(), expected, atol=0.05)
    assert_array_equal(model.predict(X_target), model.predict(target))


def test_pipeline_and_grid_search_on_stacked_rows(model, stacked):
    rows, labels, domain, X_target, y_target = stacked
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), model)
        search = GridSearchCV(
            pipeline, {"standardscaler__with_std": [True, False]}, cv=2, error_score="raise"
        )
        search.fit(rows, labels, sample_domain=domain)
    assert search.classes_.tolist() == [0, 1, 2]
    assert search.best_score_ > 0.9
    assert np.mean(search.predict(X_target) == y_target) > 0.9


@pytest.mark.parametrize("name", ["PredictionEntropyScorer", "SoftNeighborhoodDensity", "CircularValidation"])
def test_skadas_scorers_choose_among_ours(model, stacked, name):
    rows, labels, domain, *_ = stacked
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = getattr(pytest.importorskip("skada.metrics"), name)()
        folds = ShuffleSplit(1, test_size=0.4, random_state=0)
        search = GridSearchCV(model, {}, scoring=scorer, cv=folds, error_score="raise", refit=False)
        assert np.isfinite(search.fit(rows, labels, sample_domain=domain).best_score_)


def test_dask_agrees_with_numpy(model, shifted):
    dask = pytest.importorskip("dask.array")
    X, y, X_target, _ = shifted(separation=1)
    expected = clone(model).fit(X, y, X_target=X_target).predict(X_target)
    source, labels, target = (
        dask.from_array(values, chunks=7 if values.ndim == 1 else (50, 4)) for values in (X, y, X_target)
    )
    predicted = model.fit(source, labels, X_target=target).predict(target)
    assert isinstance(predicted, dask.Array)
    assert np.mean(predicted.compute() == expected) > 0.98


def test_a_lazy_prediction_is_that_of_the_fit_that_made_it(model, shifted):
    dask = pytest.importorskip("dask.array")
    X, y, X_target, _ = shifted()
    model.fit(X, y, X_target=X_target)
    methods = model.predict, model.predict_proba
    expected = [method(X_target) for method in methods]
    lazy = [method(dask.from_array(X_target, chunks=(50, 10))) for method in methods]
    model.fit(-X, y + 5, X_target=-X_target)
    for found, before in zip(lazy, expected, strict=True):
        assert_allclose(found.compute(), before, atol=1e-9)

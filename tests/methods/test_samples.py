"""What DME and the baselines share: any units, tiny or constant domains, and scikit-learn's checks."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from unshift import CORAL, DME, KMM, TCA, AdaptedClassifier, SubspaceAlignment
from unshift.methods.samples import in_unlike_units

ADAPTERS = [DME(), DME(distance="hellinger", kernel="rbf"), TCA(), SubspaceAlignment(), CORAL(), KMM()]
ROUGH = [DME(kernel="rbf", approximate=True), TCA(approximate=True), KMM(approximate=True, max_rows=80)]


@pytest.fixture(params=ADAPTERS + ROUGH, ids=repr)
def model(request):
    return AdaptedClassifier(clone(request.param))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("adapter", ADAPTERS, ids=repr)
def test_scikit_learns_checks(adapter):
    check_estimator(adapter)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e9,
        lambda X: (1e-20 * X).astype(np.float32),
        lambda X: (1e20 * X).astype(np.float32),
        lambda X: np.c_[X, 1e6 * np.random.default_rng(len(X)).random(len(X))],
        lambda X: sparse.csr_array(X * np.geomspace(1e-8, 1e8, 10)),
    ],
    ids=["offset", "tiny", "huge", "loud noise", "sparse mixed"],
)
def test_any_units(model, shifted, change):
    X, y, X_target, y_target = shifted(target_rows=90)
    assert model.fit(change(X), y, X_target=change(X_target)).score(change(X_target), y_target) > 0.9


def test_torch_and_sparse_rows_serve_any_fit(model, shifted):
    X, y, X_target, y_target = shifted()
    kinds = [pytest.importorskip("torch").asarray, sparse.csr_array]
    for fitted, asked in (kinds, kinds[::-1]):
        assert model.fit(fitted(X), y, X_target=fitted(X_target)).score(asked(X_target), y_target) > 0.9


@pytest.mark.parametrize("gap", [1e2, 1e9])
def test_a_target_far_away(model, shifted, gap):
    X, y, X_target, y_target = shifted()
    model.fit(X, y, X_target=X_target + gap)
    if isinstance(model.adapter, KMM):  # it moves no features, but must not stake all on the nearest rows
        assert np.bincount(y, model.adapter_.weights_).min() > 30
    else:
        assert model.score(X, y, sample_domain=1) > 0.9
        assert model.score(X_target + gap, y_target) > 0.9


def test_a_target_of_one_row(model, shifted):
    X, y, X_target, y_target = shifted()
    assert model.fit(X, y, X_target=X_target[:1]).score(X_target[:1], y_target[:1]) == 1


def test_rows_that_never_vary(model, shifted):
    X, y, *_ = shifted()
    for source, target in [(X, 0 * X), (0 * X, X), (0 * X + 1, 0 * X + 1)]:
        assert np.isfinite(model.fit(source, y, X_target=target).predict_proba(X)).all()


def test_rare_words_are_not_taken_for_another_unit():
    counts = np.random.default_rng(0).poisson(5 / np.arange(1, 3001), (300, 3000)).astype(float)
    assert not in_unlike_units(sparse.csr_array(counts))
    assert in_unlike_units(counts * np.r_[1000, np.ones(2999)])

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from unshift import GFK, KMM, MEDA, AdaptedClassifier, AdaptedRegressor, diagnose
from unshift.auto.preparation import PREPARATIONS, Preparation
from unshift.methods.linear import LogisticClassifier, RidgeRegressor
from unshift.methods.source_only import SourceOnlyClassifier, SourceOnlyRegressor


def test_equals_the_two_steps_taken_by_hand(shifted):
    X, y, X_target, _ = shifted(separation=0.5)
    names, adapter, machine = np.array(["b", "a", "c"])[y], GFK(3), SVC(class_weight={"a": 5})
    model = AdaptedClassifier(adapter, machine).fit(X, names, X_target=X_target)
    machine.fit(adapter.fit_transform(X, X_target=X_target), names)
    assert_array_equal(model.predict(X_target), machine.predict(adapter.transform(X_target)))
    assert not hasattr(model, "predict_proba")


def test_one_of_ours_gets_the_adapted_target(shifted):
    X, y, X_target, _ = shifted(separation=0.5)
    model, first = AdaptedClassifier(Preparation(), MEDA()).fit(X, y, X_target=X_target), Preparation()
    source, target = first.fit_transform(X, y, X_target=X_target), first.transform(X_target)
    assert_allclose(model.predict_proba(X_target), MEDA().fit(source, y, target).predict_proba(target))


def test_weights_reach_the_estimator_or_draw_its_rows(shifted):
    X, y, X_target, y_target = shifted()
    part = X_target[y_target == 0]
    model = AdaptedRegressor(KMM(), Ridge()).fit(X, y, X_target=part)
    assert_allclose(model.estimator_.coef_, Ridge().fit(X, y, model.adapter_.weights_).coef_)
    model = AdaptedClassifier(KMM(), KNeighborsClassifier(len(X) // 2)).fit(X, y, X_target=part)
    assert model.estimator_.classes_.tolist() == [0, 1, 2]
    assert model.predict_proba(X)[:, 0].mean() > 0.5


def test_a_distant_target_does_not_spoil_the_sources_model(shifted):
    X, y, X_target, _ = shifted()
    assert AdaptedClassifier(GFK()).fit(X, y, X_target=X_target + 1e4).score(X, y) > 0.95


def test_a_classifier_is_no_adapter(shifted):
    with pytest.raises(ValueError, match="adapter must be a transformer or reweighter"):
        AdaptedClassifier(MEDA()).fit(*shifted()[:3])


def test_c_weighs_the_loss_against_the_penalty(shifted):
    X, y, *_ = shifted(separation=0.5)
    model, scaled = LogisticClassifier(0.01).fit(X, y), StandardScaler().fit_transform(X)
    gradient = scaled.T @ (model.predict_proba(X) - np.eye(3)[y])
    assert_allclose(-0.01 * gradient, model.coef_ * X.std(axis=0)[:, None], atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_default_estimators_are_scikit_learns_standardised(shifted, classes):
    X, y, X_target, _ = shifted(classes=classes, separation=0.5)
    theirs = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y).predict_proba(X_target)
    assert_allclose(LogisticClassifier().fit(X, y).predict_proba(X_target), theirs, atol=5e-3)
    values = X[:, :classes] ** 2
    theirs = make_pipeline(StandardScaler(), Ridge()).fit(X, values).predict(X_target)
    assert_allclose(RidgeRegressor().fit(X, values).predict(X_target), theirs)


def test_source_only_picks_the_scaling_that_suits_the_data(shifted):
    X, y, X_target, _ = shifted(separation=1)
    uneven_columns, uneven_rows = X * np.geomspace(1, 1e12, 10), X * np.geomspace(1, 1e9, len(X))[:, None]
    assert SourceOnlyClassifier().fit(uneven_columns, y).model_.scaling == "standard"
    assert SourceOnlyClassifier().fit(uneven_rows, y).model_.scaling == "unit"
    assert SourceOnlyRegressor().fit(uneven_columns, X[:, 0]).score(uneven_columns, X[:, 0]) > 0.99
    alone, given = (SourceOnlyClassifier().fit(X, y, X_target=target) for target in (None, 9 * X_target))
    assert_array_equal(alone.predict_proba(X), given.predict_proba(X))


def test_standard_preparation_scores_each_domain_by_itself(shifted):
    X, _, X_target, _ = shifted(4000)
    preparation = Preparation("standard")
    assert_allclose(preparation.fit_transform(X, X_target=X_target), StandardScaler().fit_transform(X))
    assert_allclose(preparation.transform(X_target), StandardScaler().fit_transform(X_target), atol=0.01)


def test_default_preparation_keeps_classes_along_one_column_apart():
    y = np.arange(400) % 4
    X = (10 + y + np.random.default_rng(0).normal(0, 0.1, 400))[:, None]
    assert AdaptedClassifier(Preparation(), MEDA()).fit(X, y, X_target=2 * X).score(2 * X, y) > 0.95


@pytest.mark.parametrize("how", PREPARATIONS)
def test_sparse_preparation_keeps_the_geometry_of_dense(shifted, how):
    X, _, X_target, _ = shifted()
    X, X_target = np.maximum(X, 0), np.maximum(X_target, 0)
    full = Preparation(how).fit_transform(X, X_target=X_target)
    thin = Preparation(how).fit_transform(sparse.csr_array(X), X_target=sparse.csr_array(X_target))
    assert_allclose(sparse.csr_array(thin @ thin.T).toarray(), full @ full.T, atol=1e-4)


@pytest.mark.parametrize("depth", [1, 2])
def test_the_estimators_own_threshold_decides(shifted, depth):
    X, y, X_target, _ = shifted(classes=2, separation=0.3)
    names, model = np.array(["no", "yes"])[y], FixedThresholdClassifier(LogisticRegression(), threshold=0.05)
    expected = clone(model).fit(X, names).predict(X_target)
    for _ in range(depth):
        model = AdaptedClassifier(Preparation("none"), model)
    assert_array_equal(model.fit(X, names, X_target=X_target).predict(X_target), expected)
    labels, confidence = model.predict_with_confidence(X_target)
    assert_array_equal(labels, expected)
    assert_allclose(confidence, model.predict_proba(X_target)[expected[:, None] == model.classes_])
    assert confidence.min() < 0.5
    assert diagnose(X, names, X_target, model=model).classes[1].target == np.mean(expected == "yes")


@pytest.mark.parametrize("classes", [2, 3])
def test_decision_function_is_the_estimators_if_it_has_one(shifted, classes):
    X, y, X_target, _ = shifted(classes=classes)
    model = AdaptedClassifier(Preparation(), AdaptedClassifier(GFK(), SVC())).fit(X, y, X_target=X_target)
    for domain in (1, -1):
        adapted = model.estimator_.adapter_.transform(model.adapter_.transform(X, sample_domain=domain))
        expected = model.estimator_.estimator_.decision_function(adapted)
        assert_allclose(model.decision_function(X, sample_domain=domain), expected)
    assert not hasattr(AdaptedClassifier(GFK(), KNeighborsClassifier()), "decision_function")

import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from unshift import AutoAdapter, AutoRegressor, load, save


def product(rows):
    return rows[:, :6].prod(axis=1, keepdims=True)


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC(), LinearRegression()], ids=repr)
def test_a_model_that_knows_more_takes_the_vote_and_gets_corrected_rows(last, rng):
    X = rng.choice([-1, 1], (1200, 12)) * rng.uniform(0.8, 1, (1200, 12))
    default = AutoRegressor if isinstance(last, LinearRegression) else AutoAdapter
    y = product(X)[:, 0] if default is AutoRegressor else np.where(product(X)[:, 0] > 0, "even", "odd")
    own, X_target = make_pipeline(FunctionTransformer(product), last), 2 * X[600:] + 5
    model = default(own).fit(X[:600], y[:600], X_target=X_target)
    assert model.weights_["your model"] > 0.9
    assert model.score(X_target, y[600:]) > 0.9
    assert not hasattr(last, "coef_")


def test_a_poor_model_gets_no_say(shifted):
    assert AutoAdapter(DummyClassifier()).fit(*shifted()[:3]).weights_["your model"] == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_model_that_takes_no_weights(shifted, form, rng):
    X, y, X_target, y_target = shifted()
    model = AutoAdapter(KNeighborsClassifier()).fit(form(X), y, form(X_target), sample_weight=rng.random(120))
    assert model.weights_["your model"] > 0
    assert model.score(form(X_target), y_target) == 1


def test_it_is_saved_with_the_vote(shifted, tmp_path):
    X, y, X_target, _ = shifted(separation=0.5)
    model = AutoAdapter(LogisticRegression()).fit(X, y, X_target=X_target)
    save(model, tmp_path / "m")
    np.testing.assert_array_equal(load(tmp_path / "m").predict_proba(X_target), model.predict_proba(X_target))


@pytest.mark.parametrize(
    "model", [AutoAdapter(LinearRegression()), AutoAdapter(True), AutoRegressor(LinearSVC())]
)
def test_a_model_of_the_wrong_kind_is_refused(model, shifted):
    with pytest.raises(ValueError, match="estimator must be a scikit-learn"):
        model.fit(*shifted()[:2])

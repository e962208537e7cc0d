"""Which shift the defaults find, and what a user who knows can tell them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from unshift import AutoAdapter, AutoRegressor

DEFAULTS = pytest.mark.parametrize("default", [AutoAdapter, AutoRegressor])


def people(default, seed):
    """Five related columns, of which the first decides the label."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((1200, 2)) @ np.array([[1, 1, 0, 1, 0.5], [0, 1, 1, -1, 0.5]])
    amounts = X[:, 0] + 0.3 * rng.standard_normal(1200)
    return X + 0.2 * rng.standard_normal(X.shape), amounts > 0 if default is AutoAdapter else amounts


def target(default, shift):
    X, y = people(default, 1)
    if shift == "population":
        return X[X[:, 0] > -0.3], y[X[:, 0] > -0.3]
    return X + (shift == "measurement") * np.array([1.5, 2, -2, 1, -1]), y


@DEFAULTS
@pytest.mark.parametrize(
    ("shift", "words"),
    [("none", "looks like the source"), ("population", "another population"), ("measurement", "measuring")],
)
def test_each_kind_of_shift_is_found_and_only_a_changed_measurement_is_corrected(default, shift, words):
    X_target, y_target = target(default, shift)
    model = default().fit(*people(default, 0), X_target=X_target)
    assert model.shift_ == shift
    assert words in model.explain()[0]
    assert model.adaptation_weight_ == pytest.approx(float(shift == "measurement"), abs=0.1)
    assert model.score(X_target, y_target) > 0.72


@DEFAULTS
@pytest.mark.parametrize(("shift", "told"), [("population", "measurement"), ("measurement", "population")])
def test_the_user_overrules_the_evidence(default, shift, told):
    X_target, y_target = target(default, shift)
    found, ruled = (default(shift=s).fit(*people(default, 0), X_target=X_target) for s in ("auto", told))
    assert (ruled.shift_, ruled.adaptation_weight_) == (told, told == "measurement")
    assert ruled.explain()[0].startswith("You said")
    assert ruled.score(X_target, y_target) < found.score(X_target, y_target)


@DEFAULTS
def test_without_adaptation_is_one_model_however_it_is_asked_for(default):
    source, (X_target, _) = people(default, 0), target(default, "measurement")
    expected = default().fit(*source).predict(X_target)
    assert_allclose(default(shift="none").fit(*source, X_target=X_target).predict(X_target), expected)
    assert_allclose(default().fit(*source, X_target=X_target).predict(X_target, sample_domain=1), expected)


@DEFAULTS
def test_an_unknown_kind_is_refused(default):
    with pytest.raises(ValueError, match="shift must be"):
        default(shift="covariate").fit(*people(default, 0))


def test_rows_picked_by_their_features_keep_their_probabilities_and_a_changed_mix_does_not():
    source, (X, y) = people(AutoAdapter, 0), people(AutoAdapter, 1)
    picked, mixed = X[:, 0] > -0.3, y | (np.arange(1200) % 12 == 0)
    for rows in (picked, mixed):
        model = AutoAdapter().fit(*source, X_target=X[rows])
        assert model.class_shares_[1] == pytest.approx(y[rows].mean(), abs=0.035)

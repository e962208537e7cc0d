"""How answers are given, and how the named methods take them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from unshift import CORAL, DME, GFK, KMM, MEDA, AdaptedClassifier, AdaptedRegressor, AutoAdapter, Preparation
from unshift.methods.domains import check_domains

X, TARGET = np.eye(4), np.eye(4)[:3]
WORDS, NUMBERS, TRUTHS = ["a", "b"] * 2, [1, 2] * 2, [True, False] * 2


@pytest.mark.parametrize(
    ("y", "y_target", "classes"),
    [
        (WORDS, [None, "c", np.nan], ["a", "b", "c"]),
        (WORDS, np.array([np.nan, "b", ""]), ["a", "b"]),
        (WORDS, pd.Series([pd.NA, "a", None], dtype="string"), ["a", "b"]),
        (WORDS, pd.Categorical([None, "longer", None]), ["a", "b", "longer"]),
        (NUMBERS, [np.nan, 0.0, np.nan], [0, 1, 2]),
        (NUMBERS, pd.Series([None, 2, None], dtype="Int64"), [1, 2]),
        (NUMBERS, np.ma.masked_equal([9, 1, 9], 9), [1, 2]),
        (np.uint8(NUMBERS), [None, 300, None], [1, 2, 300]),
        (TRUTHS, [np.nan, 1.0, np.nan], [False, True]),
        (TRUTHS, [None, np.False_, None], [False, True]),
    ],
)
def test_any_way_to_write_a_gap_and_the_classes_keep_their_type(y, y_target, classes):
    assert check_domains(X, y, TARGET, None, y_target=y_target).answers.rows.tolist() == [1]
    assert repr(MEDA().fit(X, y, TARGET, y_target=y_target).classes_.tolist()) == repr(classes)


@pytest.mark.parametrize(
    ("y", "target", "y_target", "message"),
    [
        (WORDS, TARGET, ["a"], "The target has 3 rows"),
        (WORDS, None, WORDS, "pass X_target too"),
        (WORDS, TARGET, [None, 1, None], "of one type"),
        (NUMBERS, TARGET, [None, "1", None], "of one type"),
        (NUMBERS, TARGET, [None, 1.5, None], "fractions"),
        (NUMBERS, TARGET, [None, np.inf, None], "infinity"),
        (WORDS, pd.DataFrame(TARGET), pd.Series(WORDS[:3], [2, 0, 1]), "in another order"),
        (NUMBERS, TARGET, [-1, 1, -1], "use None or NaN"),
        (np.eye(4, 2), TARGET, [[1, np.nan]] * 3, "only some of its outputs"),
        (np.eye(4, 2), TARGET, [1, None, None], "2 outputs"),
    ],
)
def test_answers_that_cannot_be_used(y, target, y_target, message):
    with pytest.raises(ValueError, match=message):
        MEDA().fit(X, y, target, y_target=y_target)


@pytest.mark.parametrize(
    "model",
    [
        MEDA(),
        MEDA(approximate=True, n_landmarks=100, max_rows=200),
        AdaptedClassifier(GFK()),
        AdaptedClassifier(DME(mu="auto"), SVC()),
        AdaptedClassifier(KMM(), KNeighborsClassifier()),
        AdaptedClassifier(Preparation(), MEDA()),
        AdaptedClassifier(Preparation(), AdaptedClassifier(GFK())),
        AdaptedClassifier(CORAL(), AutoAdapter()),
    ],
    ids=repr,
)
def test_every_classifier_learns_a_class_from_answers(model, shifted):
    X, y, X_target, y_target = shifted(400, classes=4)
    known = np.where(np.arange(400) < 40, y_target, np.nan)
    model.fit(X[y != 1], y[y != 1], X_target=X_target, y_target=known)
    assert model.score(X_target[40:], y_target[40:]) > 0.85  # of which a quarter is new


def test_a_wrapped_regressor_learns_a_new_dependence(rng):
    X = rng.standard_normal((600, 3))
    X[:300, 2] = 0
    y = X[:, 0] + 3 * X[:, 2]
    model = AdaptedRegressor(Preparation("none"))
    model.fit(X[:300], y[:300], X_target=X[300:], y_target=np.where(np.arange(300) < 20, y[300:], np.nan))
    assert model.score(X[320:], y[320:]) > 0.95


def test_stacked_rows_carry_their_answers_through_a_search(shifted):
    X, y, X_target, y_target = shifted()
    rows, domain = np.r_[X, X_target], np.repeat([1, -1], 120)
    known = np.r_[np.full(120, 7), np.where(np.arange(120) < 30, y_target, np.nan)]
    assert MEDA().fit(rows, np.r_[y, y], sample_domain=domain, y_target=known).classes_.tolist() == [0, 1, 2]
    with sklearn.config_context(enable_metadata_routing=True):
        given = {"sample_domain": domain, "y_target": known}
        assert (
            cross_val_score(
                MEDA(), rows, np.r_[y, y], cv=KFold(2, shuffle=True, random_state=0), params=given
            ).min()
            > 0.9
        )

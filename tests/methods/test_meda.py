import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

from unshift import GFK, MEDA, AdaptedClassifier
from unshift.auto.preparation import Preparation


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("approximate", [False, True])
def test_labels_rows_that_it_has_not_seen(shifted, kernel, approximate):
    X, y, X_target, y_target = shifted(400)
    model = MEDA(kernel=kernel, approximate=approximate, n_landmarks=60, max_rows=150)
    assert model.fit(X, y, X_target=X_target[:300]).score(X_target[300:], y_target[300:]) > 0.95
    assert len(model.centres_) == (60 if approximate else 700)


def test_alignment_undoes_a_shift_across_the_boundary():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X, X_target = (np.outer(y - 0.5, [2, 0, 0]) + rng.normal([0, 0, 4], 0.4, (400, 3)) for _ in range(2))
    X_target += [0.9, 1, 0]
    aligned, plain = (MEDA(alignment_weight=weight).fit(X, y, X_target=X_target) for weight in (10, 0))
    assert aligned.score(X_target, y) > plain.score(X_target, y) + 0.05


def test_rounds_stop_when_the_guess_repeats(shifted):
    X, y, X_target, _ = shifted()
    model = MEDA(mu=0.3).fit(X, y, X_target=X_target)
    assert model.n_iter_ < 10
    assert model.mu_history_.tolist() == [0.3] * model.n_iter_
    assert 0 < MEDA().fit(X, y, X_target=X_target).mu_ < 1


@pytest.mark.parametrize("rows", [1, 2, 40])
def test_a_target_of_one_class_and_few_rows(shifted, rows):
    X, y, X_target, y_target = shifted()
    part = X_target[y_target == 1][:rows]
    model = MEDA(mu=1).fit(X, y, X_target=part)
    assert (model.predict(part) == 1).all()
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("approximate", [False, True])
def test_rows_that_never_vary_give_finite_probabilities(approximate):
    X = np.ones((40, 3))
    model = MEDA(approximate=approximate, n_landmarks=20).fit(X, np.arange(40) % 2, X_target=X)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_its_features_are_those_of_gfk(shifted):
    X, y, X_target, _ = shifted()
    assert_allclose(MEDA(3).fit(X, y, X_target).projection_, GFK(3).fit(X, None, X_target).projection_)


@pytest.mark.parametrize(
    "setting",
    [{"mu": 2}, {"mu": "yes"}, {"ridge": 0}, {"n_components": 2.5}, {"kernel": "cos"}, {"approximate": "no"}],
)
def test_a_bad_setting_is_named(shifted, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        MEDA(**setting).fit(*shifted()[:3])


def test_the_exact_form_refuses_too_many_rows(shifted):
    with pytest.raises(ValueError, match="at most 25,000 rows"):
        MEDA(approximate=False).fit(*shifted(13_000, 2)[:3])


def test_reproduces_the_paper_on_caltech_to_amazon(data_folder):
    files = [loadmat(data_folder / f"office_caltech_surf/{n}_SURF_L10.mat") for n in ("Caltech10", "amazon")]
    (X, y), (X_target, y_target) = ((file["fts"], file["labels"].ravel()) for file in files)
    model = AdaptedClassifier(Preparation("histogram"), MEDA()).fit(X, y, X_target=X_target)
    assert model.score(X_target, y_target) == pytest.approx(0.565, abs=0.015)

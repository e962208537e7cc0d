import numpy as np
import pytest
from scipy import sparse

from unshift import MEDA, AdaptedClassifier, Preparation, datasets, load, save


def prepared_score(X, y, X_target, y_target, how="auto"):
    return AdaptedClassifier(Preparation(how), MEDA()).fit(X, y, X_target=X_target).score(X_target, y_target)


def test_a_changed_mix_is_not_centred_away(blobs):
    task = *blobs(600, 1, spread=0.9), *blobs(300, 2, (0.9, 0.1, 0), spread=0.9)
    model = AdaptedClassifier(Preparation()).fit(*task[:2], X_target=task[2])
    centred = AdaptedClassifier(Preparation("standard")).fit(*task[:2], X_target=task[2])
    assert model.score(*task[2:]) > max(0.9, centred.score(*task[2:]) + 0.05)


def test_columns_in_mixed_units_are_scaled_and_a_changed_measurement_is_undone(blobs):
    (X, y), (X_target, y_target), units = blobs(300, 1), blobs(300, 2), 10.0 ** np.arange(10)
    assert prepared_score(X * units, y, (1.5 * X_target + 4) * units, y_target) > 0.95


@pytest.mark.parametrize("choice", ["unit", "proportions", "columns"])
def test_every_choice_gives_dense_unit_rows_and_is_saved(choice, rng, monkeypatch, tmp_path):
    purities = iter(np.array(["proportions", "columns", "unit"]) == choice)
    monkeypatch.setattr("unshift.auto.recipe.purity", lambda *_: next(purities))
    X = sparse.csr_array(rng.poisson(1, (60, 8)) * np.r_[0, np.ones(7)])
    save(Preparation().fit(X, np.arange(60) % 2, X_target=2 * X), tmp_path / "p.unshift")
    model = load(tmp_path / "p.unshift")
    assert model.choice_ == choice
    assert np.linalg.norm(model.transform(X), axis=1) == pytest.approx(1)


def test_digits_are_prepared_as_well_as_by_hand(data_folder):
    source, target = datasets.load("usps_mnist").values()
    task = source.X, source.y, target.X, target.y
    assert prepared_score(*task) > prepared_score(*task, "unit") - 0.01

"""Each stage of the defaults earns its place: on some task, switching it off makes the result worse."""

from functools import cache

import numpy as np
import pytest

from unshift import AutoAdapter, AutoRegressor
from unshift.auto import constants, ridge
from unshift.bench.scenarios import family, one_class
from unshift.bench.scores import accuracy, error
from unshift.datasets import Task

NEVER = (1e8, 1e9)
# What to replace, below unshift.auto, and with what.
SWITCHES = {
    "aligners": ("adaptation.Adaptation._align", lambda *_: None),
    "coarse phase": ("aligners.COARSE", constants.COARSE._replace(graph_weight=0, max_rounds=0)),
    "fine phase": ("aligners.FINE", constants.FINE._replace(max_rounds=1)),
    "aligners' merits": ("constants.MERIT_MARGIN", 1),
    "smoothing": ("constants.MOST_NEIGHBOUR_SHARE", 0),
    "purest view": ("constants.PURITY_MARGIN", 1),
    "purer neighbours": ("constants.EMBEDDED_PURITY_MARGIN", 1),
    "centring under the mix": ("class_mix.Mix.for_centring", lambda self: self.usual),
    "doubt": ("constants.MOST_DOUBT", 0),
    "refuting lopsided votes": ("constants.APART_GAP", NEVER),
    "tilt": ("constants.TILT_POWER", 0),
    "rescaling": ("classifiers.Classifiers.rescaled", lambda self, views: self),
    "trees' discount": ("constants.TREE_DISCOUNT_POWER", 0),
    "trees": ("constants.MOST_TREE_OUTPUTS", 0),
    "kernel": ("regressors.fit_kernel", ridge.fit_on_components),
    "ridge on columns": ("regressors.fit_on_columns", ridge.fit_on_components),
    "blame for extrapolating": ("constants.EXTRAPOLATING_DISTANCE", NEVER),
    "gain": ("constants.GAIN_MARGIN", 1e9),
}
real = cache(family)


@pytest.fixture
def with_and_without(monkeypatch):
    def scores(stage, task, default=AutoAdapter):
        def score():
            predicted = default().fit(task.X, task.y, X_target=task.X_target).predict(task.X_target)
            return (accuracy if default is AutoAdapter else error)(predicted, task.y_target)

        whole, (path, value) = score(), SWITCHES[stage]
        monkeypatch.setattr(f"unshift.auto.{path}", value)
        return whole, score()

    return scores


@pytest.mark.parametrize(
    ("stage", "name", "place", "points"),
    [
        ("aligners", "gas_drift", 4, 25),
        ("coarse phase", "usps_mnist", 0, 8),
        ("fine phase", "sc_rna_mix", 0, 2),
        ("purer neighbours", "sc_rna_mix", 1, 6),
        ("doubt", "emg_myo", 8, 6),
        ("refuting lopsided votes", "music_noise", 1, 10),
        ("trees' discount", "covertype", 2, 8),
    ],
)
def test_on_real_classes(stage, name, place, points, with_and_without, data_folder):
    whole, without = with_and_without(stage, real(name)[place])
    assert whole > without + points


@pytest.mark.parametrize(
    "stage", ["centring under the mix", "tilt", "smoothing", "rescaling", "aligners' merits"]
)
def test_on_a_drifted_batch_of_one_gas(stage, with_and_without, data_folder):
    whole, without = with_and_without(stage, *one_class(real("gas_drift")[1:2]))
    assert whole > without + 6


@pytest.mark.parametrize(
    ("stage", "name", "place"),
    [("kernel", "nir_tablets", 0), ("trees", "bike", 0), ("blame for extrapolating", "air_quality", 2)],
)
def test_on_real_amounts(stage, name, place, with_and_without, data_folder):
    whole, without = with_and_without(stage, real(name)[place], AutoRegressor)
    assert whole < 0.9 * without


def test_neighbours_are_not_sought_along_one_loud_column(with_and_without, shifted):
    X, y, X_target, y_target = shifted(300, 10, 5, separation=1.3, seed=1)
    rng = np.random.default_rng(1)
    X_target += 1.5 * rng.standard_normal(10)
    X[:, 0], X_target[:, 0] = rng.normal(0, 1000, (2, 300))
    whole, without = with_and_without("purest view", Task("", X, y, X_target, y_target))
    assert whole > without + 4


def test_a_changed_gain_is_undone_for_amounts(with_and_without, rng):
    X = rng.standard_normal((600, 2)) @ rng.standard_normal((2, 8)) + rng.normal(5, 0.1, (600, 8))
    task = Task("", X[:300], X[:300, 0], X[300:] * rng.uniform(1.5, 3, 8), X[300:, 0])
    whole, without = with_and_without("gain", task, AutoRegressor)
    assert whole < 0.5 * without


def test_amounts_that_rest_on_rare_words(with_and_without, rng, monkeypatch):
    monkeypatch.setattr(constants, "AMOUNT_COMPONENTS", (20, 100))
    X = (rng.random((1500, 300)) < 0.03).astype(float)
    y = X @ rng.standard_normal(300)
    task = Task("", X[:1200], y[:1200], X[1200:], y[1200:])
    whole, without = with_and_without("ridge on columns", task, AutoRegressor)
    assert whole < 0.5 * without

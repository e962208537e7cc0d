"""Large data skips only the work that could not change its labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from unshift import AutoAdapter
from unshift.auto import constants
from unshift.auto.logistic import fit_on_components
from unshift.auto.pilot import smallest_source
from unshift.auto.source import Source
from unshift.methods.domains import Domains


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, value in {"COSTLY_ENTRIES": 1, "PILOT_ROWS": 300, "COUNTED_ROWS": 300}.items():
        monkeypatch.setattr(constants, name, value)


def counts(n_rows, separation, batch):
    """Three types of cell over 300 genes, each of which the batch multiplies by a factor."""
    rng = np.random.default_rng(0)
    rates, effect = np.exp(separation * rng.standard_normal((3, 300))), np.exp(0.4 * rng.standard_normal(300))
    y = np.arange(n_rows) % 3
    cells = np.random.default_rng(batch).poisson(0.3 * rates[y] * effect**batch)
    return sparse.csr_array(cells.astype(np.float32)), y


@pytest.mark.parametrize(("separation", "is_easy"), [(1.2, True), (0.25, False)])
def test_only_classes_far_apart_get_a_pilot_and_no_aligners(separation, is_easy):
    (X, y), (X_target, y_target) = counts(1200, separation, 0), counts(900, separation, 1)
    model = AutoAdapter().fit(X, y, X_target=X_target)
    assert model.evidence_["held_out_rows"] == (300 if is_easy else 1200)
    assert any(name.startswith("aligner") for name in model.weights_) != is_easy
    assert model.score(X_target, y_target) > (0.995 if is_easy else 0.8)


def test_a_pilot_is_refused_if_it_mistakes_a_rare_group():
    X, y = counts(1200, 1.2, 0)
    unseen = np.setdiff1d(np.arange(1200), smallest_source(Domains(X, y, X), 1200).kept)[:3]
    y[unseen] = (y[unseen] + 1) % 3
    assert len(smallest_source(Domains(X, y, X), 1200).y) == 1200


def test_no_pilot_without_approximation():
    X, y = counts(1200, 1.2, 0)
    assert AutoAdapter(approximate=False).fit(X, y).evidence_["held_out_rows"] == 1200


def test_a_linear_model_that_starts_from_a_sample_ends_where_a_full_one_does(blobs, monkeypatch):
    X, y = blobs(3000, 1, spread=0.5)
    source = Source(Domains(X, y, X), 3000)
    full = fit_on_components(source).held_out
    monkeypatch.setattr(constants, "STARTING_ROWS", 400)
    assert_allclose(fit_on_components(source).held_out, full, atol=0.03)


def test_no_aligners_where_the_leading_components_lose_the_classes(rng):
    y = np.arange(2400) % 2
    X = rng.standard_normal((2400, 80)) @ rng.standard_normal((80, 300)) / 9
    X[:, :2] = y[:, None] + 0.4 * rng.standard_normal((2400, 2))
    X[:, 1] = X[:, 0] - y + 0.1 * rng.standard_normal(2400)
    model = AutoAdapter().fit(X[:1200], y[:1200], X_target=X[1200:] + 1)
    assert not any(name.startswith("aligner") for name in model.weights_)
    assert model.score(X[1200:] + 1, y[1200:]) > 0.95

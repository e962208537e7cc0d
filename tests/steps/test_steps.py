"""Each step against its plain formula, on every kind of rows."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.preprocessing import normalize

from unshift import steps
from unshift.core.kernels import Kernel
from unshift.steps.lookup import row_keys

RNG = np.random.default_rng(0)
X = RNG.standard_normal((12, 4)) * (RNG.random((12, 4)) < 0.7)
MEAN, FACTORS, WEIGHTS = RNG.standard_normal(4), RNG.uniform(1, 2, 4), RNG.standard_normal((4, 2))
LOW, HIGH, MASK = np.array([-0.5, 0.2, -2, -1]), np.array([0.5, 1, -0.1, 1]), np.array([1, 0, 0, 1], bool)
ROOTS = np.sign(X) * np.abs(X) ** 0.5
ANY_ROWS = [
    (steps.Columns(np.array([2, 0])), X[:, [2, 0]]),
    (steps.Shift(MEAN), X + MEAN),
    (steps.Scale(FACTORS), X * FACTORS),
    (steps.SignedRoot(), ROOTS),
    (steps.SignedRoot(MASK), np.where(MASK, ROOTS, X)),
    (steps.UnitLength(), normalize(X)),
    (steps.UnitSum(), normalize(X, "l1")),
    (steps.Linear(WEIGHTS), X @ WEIGHTS),
    (steps.Linear(WEIGHTS, MEAN), (X - MEAN) @ WEIGHTS),
    (steps.UnitLinear(np.eye(5), MEAN, FACTORS), normalize(np.c_[(X - MEAN) * FACTORS, np.ones(12)])),
    (steps.ClippedLinear(WEIGHTS, MEAN, LOW, HIGH), (X.clip(LOW, HIGH) - MEAN) @ WEIGHTS),
    (steps.Concatenate([steps.Scale(FACTORS), steps.chain()]), np.c_[X * FACTORS, X]),
    (steps.WeightedSum([steps.Scale(FACTORS), steps.chain()], [2, -1]), 2 * X * FACTORS - X),
    (steps.chain(steps.Branches.of({"a": steps.chain(), "b": steps.SignedRoot()}), steps.Pick(["b"])), ROOTS),
]
DENSE_ROWS = [
    (steps.Scale(0.5), X / 2),
    (steps.Clip(LOW, HIGH), X.clip(LOW, HIGH)),
    (steps.Power(2), X**2),
    (steps.AppendOne(), np.c_[X, np.ones(12)]),
    (steps.chain(steps.Columns(np.array([1])), steps.Flatten()), X[:, 1]),
    (steps.chain(steps.Columns(np.array([1])), steps.Flatten(), steps.AsColumns()), X[:, [1]]),
    (steps.Softmax(3), softmax(3 * X, axis=1)),
    (steps.KernelProduct(Kernel("rbf", 0.3), X[:4], WEIGHTS), np.exp(-0.3 * cdist(X, X[:4]) ** 2) @ WEIGHTS),
]


def name(value):
    return type(value).__name__ if isinstance(value, steps.Step) else ""


@pytest.mark.parametrize(("step", "expected"), ANY_ROWS + DENSE_ROWS, ids=name)
def test_dense_rows(step, expected, asarray):
    assert_allclose(step(asarray(X)), expected, atol=1e-12)


@pytest.mark.parametrize(("step", "expected"), ANY_ROWS, ids=name)
def test_sparse_rows(step, expected):
    assert_allclose(sparse.csr_array(step(sparse.csr_array(X))).toarray(), expected, atol=1e-12)


def test_results_have_the_precision_of_the_rows():
    model = steps.PerDomain.shared(steps.Double(), steps.Linear(WEIGHTS))
    assert model.apply(X.astype(np.float32), source=False).dtype == np.float32


def test_neighbours_count_by_closeness_and_a_stored_point_keeps_its_probabilities():
    points, stored = normalize(X[:8] + 1), RNG.dirichlet(np.ones(4), 8)
    step = steps.NeighbourAverage(steps.Softmax(), steps.UnitLength(), points, stored, 0.6, 2, 1e-9)
    assert_allclose(step(points), stored, atol=1e-4)
    row = X[9:10] + 1
    distances = 1 - points @ normalize(row)[0]
    near, far = np.argsort(distances)[:2]
    theirs = stored[near] / distances[near] + stored[far] / distances[far]
    expected = 0.6 * theirs + 0.4 * 2 * softmax(row[0]) / distances[far]
    assert_allclose(step(row)[0], expected / expected.sum())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_stored_row_is_known_in_any_form_and_no_other_is(form):
    rows = np.array(list(product([0.0, 1, 2, -1], repeat=6)))
    keys = row_keys(form(rows))
    assert len(set(keys)) == len(rows)
    assert_array_equal(keys, row_keys(np.where(rows, rows, -0.0).astype(np.float32)))
    order = np.argsort(keys[:3])
    step = steps.Lookup(steps.Linear(np.zeros((6, 1))), keys[order], 1.0 + order[:, None])
    assert_array_equal(step(form(rows))[:, 0], np.r_[1, 2, 3, np.zeros(len(rows) - 3)])


def test_the_keys_in_saved_models_keep_their_meaning():
    assert row_keys(np.array([[1.5, 0, -2]])).tolist() == [13686974500404543463]


def test_interpolation_goes_by_closeness(asarray):
    points, row = normalize(X[:8] + 1), normalize(X[9:10] + 1)
    step = steps.Interpolate(points, X[:8], 2, 1e-12)
    assert_allclose(step(asarray(points)), X[:8], atol=1e-6)
    distances = 1 - points @ row[0]
    nearest = np.argsort(distances)[:2]
    assert_allclose(step(asarray(row))[0], np.average(X[nearest], axis=0, weights=1 / distances[nearest]))

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from unshift.core.conjugate_gradient import minimise
from unshift.core.distances import Distance
from unshift.core.embedding import Term, embedding_objective, scatter
from unshift.core.subspaces import principal_angles


def kept_variance(matrix):
    return lambda point: (-float((point * (matrix @ point)).sum()), -2 * matrix @ point)


@pytest.fixture
def matrix():
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((30, 30)))[0]
    return axes * np.arange(30.0) @ axes.T


def test_it_finds_the_leading_eigenvectors(matrix, asarray):
    point, history = minimise(kept_variance(asarray(matrix)), asarray(np.eye(30, 4)), max_iter=100)
    assert history[-1] == pytest.approx(-(29 + 28 + 27 + 26))
    assert np.all(np.diff(history) <= 0)
    assert_allclose(point.T @ point, np.eye(4), atol=1e-10)


def test_max_iter_and_tol_end_the_steps(matrix):
    run = partial(minimise, kept_variance(matrix), np.eye(30, 4))
    assert [len(run(max_iter).history) for max_iter in (0, 7)] == [1, 8]
    assert len(run(100, tol=1e-2).history) < len(run(100, tol=1e-6).history) < 101


def test_the_whole_space_has_nowhere_to_go(matrix):
    point, history = minimise(kept_variance(matrix), np.eye(30), max_iter=5)
    assert_allclose(point, np.eye(30))
    assert len(history) == 2


@pytest.mark.parametrize("name", ["mmd", "hellinger"])
def test_it_reaches_pymanopts_minimum(name, shifted):
    pymanopt = pytest.importorskip("pymanopt")
    X, _, X_target, _ = shifted(rows=40, width=6)
    rows = np.r_[X, X_target] / 6
    rows -= rows.mean(axis=0)
    objective = embedding_objective(
        [Term(3, partial(Distance(name).marginal, n_source=40), rows)], -scatter(rows)
    )
    manifold, start = pymanopt.manifolds.Grassmann(6, 2), np.linalg.svd(rows)[2][:2].T
    function = pymanopt.function.numpy(manifold)
    problem = pymanopt.Problem(
        manifold, function(lambda W: objective(W)[0]), euclidean_gradient=function(lambda W: objective(W)[1])
    )
    theirs = pymanopt.optimizers.ConjugateGradient(verbosity=0).run(problem, initial_point=start)
    point, history = minimise(objective, start, max_iter=100)
    assert history[-1] == pytest.approx(theirs.cost, abs=1e-8)
    assert history[-1] < history[0] - 1e-5
    assert principal_angles(point, theirs.point).max() < 1e-3

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from unshift.core import backend
from unshift.core.backend import to_numpy


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda X: X[::-1]])
def test_products_in_any_memory_layout(rows, layout):
    A, B = layout(random(rows, 40)), layout(random(40, 30))
    assert_allclose(backend.matmul(A, B), A @ B, atol=1e-10)
    assert_allclose(backend.matmul(A, B[:, 0]), A @ B[:, 0], atol=1e-10)
    assert_allclose(backend.gram(A), A.T @ A, atol=1e-10)


def test_sparse_product_is_dense(asarray):
    A, B = sparse.random_array((20, 30), density=0.2, format="csr", rng=0), random(30, 4)
    assert_allclose(to_numpy(backend.matmul(A, asarray(B))), A.toarray() @ B)


@pytest.mark.parametrize("count", [1, 3, 40, 99])
def test_top_eigenpairs(asarray, count):
    matrix = np.cov(random(50, 80))
    values, vectors = map(to_numpy, backend.top_eigenpairs(asarray(matrix), count))
    assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1][:count])
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-10)


@pytest.mark.parametrize("order", "CF")
def test_solves(asarray, order):
    matrix, B = random(30, 30), random(30, 2)
    solve = backend.solver(asarray(matrix.copy(order)))
    assert_allclose(matrix @ to_numpy(solve(asarray(B))), B, atol=1e-9)
    lower = backend.cholesky(asarray((matrix @ matrix.T).copy(order)))
    half = backend.solve_triangular(lower, asarray(B.copy()))
    whole = to_numpy(backend.solve_triangular(lower, half, transpose=True))
    assert_allclose(matrix @ matrix.T @ whole, B, atol=1e-7)


@pytest.mark.parametrize(("width", "count"), [(5, 5), (60, 4), (1003, 11), (4096, 2)])
def test_top_k_equals_a_full_sort_even_with_ties(asarray, width, count):
    scores = random(40, width).round(1)
    values, columns = map(to_numpy, backend.top_k(asarray(scores), count))
    assert_array_equal(np.sort(values), np.sort(scores)[:, -count:])
    assert_array_equal(np.take_along_axis(scores, columns, axis=1), values)
    assert all(len(set(row)) == count for row in columns)

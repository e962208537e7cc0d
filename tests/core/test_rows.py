import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from unshift.core import blocks
from unshift.core.backend import dense, to_numpy
from unshift.core.rows import moments, project, signed_root, unit_rows
from unshift.core.scaling import spreads

X = np.random.default_rng(0).standard_normal((300, 6)).round()


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_unit_rows_in_extreme_units(asarray, unit):
    rows = np.float32(unit * np.array([[3, 4], [0, 0]]))
    assert_allclose(to_numpy(unit_rows(asarray(rows))), [[0.6, 0.8], [0, 0]], rtol=1e-6)


def test_moments_survive_a_large_offset_and_blocks(asarray, monkeypatch):
    monkeypatch.setattr(blocks, "CPU_BLOCK", 400)
    found = moments(asarray(np.c_[X + 1e9, np.full(300, 0.1)]))
    assert_allclose(found.mean[:-1], X.mean(axis=0) + 1e9, rtol=1e-14)
    assert_allclose(spreads(found), [*X.std(axis=0), 1], rtol=1e-6)


def test_sparse_equals_dense():
    thin = sparse.csr_array(X)
    for function in (unit_rows, signed_root, lambda A: project(A, X[0], X[:2].T), lambda A: moments(A)[1:]):
        assert_allclose(dense(function(thin)), function(X), atol=1e-12)


def test_sparse_moments_survive_a_full_column_with_a_large_offset():
    rows = X + np.array([1e9, 0, 0, 0, 0, 0])
    assert_allclose(moments(sparse.csr_array(rows)).variance, X.var(0))


def test_sorting_a_result_leaves_unsorted_sparse_rows_as_they_were():
    rows = sparse.csr_array(X)[:, ::-1]
    signed_root(rows).sort_indices()
    assert_allclose(rows.toarray(), X[:, ::-1])

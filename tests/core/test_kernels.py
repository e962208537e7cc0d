import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import pairwise

from unshift.core import blocks
from unshift.core.backend import to_numpy
from unshift.core.kernels import Kernel, Nystrom

A, B, V = (np.random.default_rng(0).standard_normal(shape) for shape in [(300, 6), (50, 6), (50, 2)])
NAIVE = {
    "rbf": pairwise.rbf_kernel(A, B, gamma=0.3),
    "linear": pairwise.linear_kernel(A, B),
    "poly": pairwise.polynomial_kernel(A, B, degree=2, gamma=0.3),
}


@pytest.mark.parametrize("name", NAIVE)
def test_blocked_product_equals_the_naive_one(asarray, name, monkeypatch):
    monkeypatch.setattr(blocks, "CPU_BLOCK", 100)
    kernel = Kernel(name, 0.3)
    assert_allclose(to_numpy(kernel.product(asarray(A), asarray(B), asarray(V))), NAIVE[name] @ V)
    assert_allclose(kernel.product(sparse.csr_array(A), sparse.csr_array(B), V), NAIVE[name] @ V)


@pytest.mark.parametrize("name", NAIVE)
def test_nystrom_is_exact_against_its_landmarks(asarray, name):
    nystrom = Nystrom(Kernel(name, 0.3), asarray(B))
    features, landmarks = (to_numpy(nystrom.features(asarray(X))) for X in (A, B))
    assert_allclose(features @ landmarks.T, NAIVE[name], atol=1e-6)
    weights = landmarks.T @ V
    assert_allclose(NAIVE[name] @ to_numpy(nystrom.dual(asarray(weights))), features @ weights, atol=1e-6)

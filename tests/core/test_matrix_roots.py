import numpy as np
import pytest

from unshift.core.matrix_roots import matrix_root


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize(
    ("size", "most", "error"),
    [(20, 30, 1e-10), (520, 1, 1e-3), (520, 30, 1e-3), (520, 1e3, 1e-3), (520, 1e7, 1e-7)],
)
def test_every_eigenvalue_gets_its_root(size, most, error, inverse):
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0]
    values = 0.5 * np.r_[np.ones(size - 10), np.geomspace(1, most, 10)]
    root = matrix_root(axes * values @ axes.T, 0.5, inverse=inverse)
    assert np.abs(axes.T @ root @ axes * values ** (inverse - 0.5) - np.eye(size)).max() < error

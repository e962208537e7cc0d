from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import normalize

from unshift.core.backend import matmul
from unshift.core.graph import neighbour_links
from unshift.core.scaled import Stacked, scaled_rows
from unshift.core.scaling import Scaler


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("read_often", [True, False])
def test_every_form_of_scaled_rows_multiplies_like_the_plain_formula(form, offset, read_often, rng):
    X, weights = rng.poisson(0.7, (40, 9)) * rng.random((40, 9)), rng.standard_normal((10, 3))
    X[:, 0] += offset
    scalers = [Scaler(X.mean(0) + rng.random(9), 1 + rng.random(9)) for _ in range(2)]
    plain = [normalize(np.c_[(X - f.mean) * f.factors, np.ones(40)]) for f in scalers]
    parts = [scaled_rows(form(X), scaler, read_often=read_often) for scaler in scalers]
    close = partial(assert_allclose, atol=1e-5)
    assert_allclose(scalers[0].unit_product(form(X), weights), plain[0] @ weights, atol=1e-6)
    close(matmul(parts[0], weights), plain[0] @ weights)
    close(matmul(parts[0].T, plain[1]), plain[0].T @ plain[1])
    close(neighbour_links(parts[0], 3, 25).toarray(), neighbour_links(plain[0], 3, 25).toarray())
    both, some = np.vstack(plain), np.array([3, 39, 40, 70])
    close(Stacked(parts) @ weights, both @ weights)
    close(Stacked(parts).T @ both, both.T @ both)
    close(Stacked(parts)[some] @ weights, both[some] @ weights)


def test_a_scaler_after_a_correction_corrects_rows_first(rng):
    X = rng.standard_normal((20, 4))
    pooled, source, target = (Scaler(rng.random(4), 1 + rng.random(4)) for _ in range(3))
    carried = (X - target.mean) * target.factors / source.factors + source.mean
    assert_allclose(pooled.after_correction(source, target).standardise(X), pooled.standardise(carried))


def test_a_constant_column_is_ignored(rng):
    X = np.c_[rng.normal(5, 3, 20), np.full(20, 0.1)]
    scores = Scaler.of(X.mean(0), X.var(0)).standardise(X + np.array([0, 7]))
    assert_allclose(scores, np.c_[(X[:, 0] - X[:, 0].mean()) / X[:, 0].std(), np.zeros(20)])

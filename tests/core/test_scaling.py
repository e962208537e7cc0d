import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import normalize

from unshift.core.scaling import Scaler, stacked


def test_sparse_rows_that_put_off_their_centring_equal_centred_ones(rng):
    X, weights = rng.poisson(0.7, (40, 9)) * rng.random((40, 9)), rng.standard_normal((10, 3))
    scalers = [Scaler(rng.random(9), 1 + rng.random(9)) for _ in range(2)]
    plain = [normalize(np.c_[(X - f.mean) * f.factors, np.ones(40)]) for f in scalers]
    dense, thin = scalers[0].scale(X), scalers[0].scale(sparse.csr_array(X))
    assert_allclose(dense.stored, plain[0])
    assert_allclose(thin.times(weights), plain[0] @ weights)
    assert_allclose(thin.combined(X), plain[0].T @ X)
    assert_allclose(thin.links(3, 40).toarray(), dense.links(3, 40).toarray())
    assert_allclose(
        stacked(thin, scalers[1].scale(sparse.csr_array(X))) @ weights, np.vstack(plain) @ weights
    )


def test_a_scaler_after_a_correction_corrects_rows_first(rng):
    X = rng.standard_normal((20, 4))
    pooled, source, target = (Scaler(rng.random(4), 1 + rng.random(4)) for _ in range(3))
    carried = (X - target.mean) * target.factors / source.factors + source.mean
    assert_allclose(pooled.after_correction(source, target).scale(X).stored, pooled.scale(carried).stored)


def test_a_constant_column_is_ignored(rng):
    X = np.c_[rng.normal(5, 3, 20), np.full(20, 0.1)]
    scores = Scaler.of(X.mean(0), X.var(0)).standardise(X + np.array([0, 7]))
    assert_allclose(scores, np.c_[(X[:, 0] - X[:, 0].mean()) / X[:, 0].std(), np.zeros(20)])

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import normalize

from unshift.methods.views import View, Viewed, choose_views
from unshift.steps import chain


def test_only_amounts_take_a_root(rng):
    X = np.c_[rng.random(50), -rng.random(50), rng.standard_normal(50), rng.random(50)]
    proportions, columns = choose_views(X, X - [0, 0, 0, 0.5])
    assert_allclose(proportions.read(X), normalize(X))
    assert_allclose(columns.read(X), np.c_[np.sqrt(X[:, 0]), -np.sqrt(-X[:, 1]), X[:, 2:]])
    assert_allclose(columns.read(sparse.csr_array(X)).toarray(), columns.read(X))


def test_the_source_is_centred_under_the_given_shares(shifted):
    X, y, *_ = shifted()
    shares = np.array([0.7, 0.2, 0.1])
    scaler, _ = Viewed(View("columns", chain()), X, y, X).own_scalers(shares)
    assert_allclose(scaler.mean, np.average(X, axis=0, weights=shares[y]))

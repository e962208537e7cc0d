import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from unshift.core import ridge


@pytest.mark.parametrize("groups", [np.arange(20), np.arange(20) // 3])
def test_left_out_predictions_equal_refitting(groups, rng, monkeypatch):
    X, y, weights = rng.standard_normal((30, 4)), rng.standard_normal((30, 2)), rng.uniform(0.5, 2, 30)
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.1]))
    plain = Ridge(0.1 * weights @ np.sum((X - np.average(X, axis=0, weights=weights)) ** 2, axis=1))
    found = ridge.left_out_ridge(X, y, weights, np.arange(20), groups)
    assert_allclose(X @ found.coef + found.intercept, plain.fit(X, y, weights).predict(X))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        rest = (np.delete(each, rows, axis=0) for each in (X, y, weights))
        assert_allclose(found.left_out[rows], plain.fit(*rest).predict(X[rows]), atol=1e-7)

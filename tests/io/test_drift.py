import numpy as np
import pytest
from scipy import sparse

from unshift.io.drift import Reference, moments_of


def correlated(rng, rows):
    return 1000 + rng.standard_normal((rows, 1)) + 0.1 * rng.standard_normal((rows, 30))


def skewed(rng, rows):
    return rng.lognormal(sigma=1.5, size=(rows, 30))


def words(rng, rows):
    return sparse.csr_array(rng.poisson(3 / np.arange(1, 501), (rows, 500)))


@pytest.mark.parametrize("draw", [correlated, skewed, words])
def test_more_of_the_same_is_no_drift(draw):
    rng = np.random.default_rng(0)
    reference = Reference.of(draw(rng, 300))
    assert all(reference.moved_columns(moments_of(draw(rng, rows))) is None for rows in [10, 50, 2000] * 5)


def test_shifts_are_noticed_and_the_worst_column_comes_first():
    old, new = np.random.default_rng(0).standard_normal((2, 300, 200))
    reference = Reference.of(old)
    assert reference.moved_columns(moments_of(new + 0.3)) is not None
    assert reference.moved_columns(moments_of(new * 3)) is not None
    assert reference.moved_columns(moments_of(new + 2 * (np.arange(200) == 7)))[0] == 7


def test_sparse_and_dense_rows_give_one_reference():
    rows = words(np.random.default_rng(0), 100)
    assert Reference.of(rows).correlation == pytest.approx(Reference.of(rows.toarray()).correlation)

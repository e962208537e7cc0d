import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from unshift import distances


@pytest.fixture(params=distances.__all__)
def distance(request):
    return getattr(distances, request.param)


def normal(rows=200, width=4):
    return np.random.default_rng(0).standard_normal((2, rows, width))


@pytest.mark.parametrize("width", [1, 30, 300])
def test_it_grows_from_zero_with_the_shift(distance, width):
    X, other = normal(width=width)
    equal, same, near, far = (distance(X, rows) for rows in (X[::-1], other, other + 1, other + 3))
    assert equal == pytest.approx(0, abs=1e-9)
    assert 3 * same < near <= far
    assert type(far) is float


@pytest.mark.parametrize(
    ("name", "expected"), [("hellinger", 2 - 2 * np.exp(-1 / 8)), ("kl", 1), ("bhattacharyya", 1 / 8)]
)
def test_gaussians_one_deviation_apart(name, expected):
    X, other = normal(1500, 1)
    assert getattr(distances, name)(X, other + 1) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("width", [4, 2100])
def test_mmd_is_the_textbook_formula(width):
    X, other = normal(30, width)
    rows, gaps = np.r_[X, other[:20] + 1], np.repeat([1 / 30, -1 / 20], [30, 20])
    gaussian = rbf_kernel(rows, gamma=1 / np.median(pdist(rows, "sqeuclidean")))
    assert distances.mmd(X, rows[30:]) == pytest.approx(gaps @ gaussian @ gaps)
    quadratic = polynomial_kernel(rows, degree=2, gamma=0.3)
    assert distances.quadratic_mmd(X, rows[30:], gamma=0.3) == pytest.approx(gaps @ quadratic @ gaps)


def test_neither_order_nor_unit_nor_kind_matters(distance, asarray):
    X, other = normal()
    X, other = X.clip(0), (other + 1).clip(0)
    frames = [pd.DataFrame(rows).add_prefix("x") for rows in (X, other)]
    expected = distance(X, other)
    assert distance(other, X) == pytest.approx(expected, rel=0.1)
    for pair in [
        (1e-9 * X, 1e-9 * other),
        (asarray(1e9 * X), asarray(1e9 * other)),
        (sparse.csr_array(X), other),
        (frames[0], frames[1].iloc[:, ::-1]),
    ]:
        assert distance(*pair) == pytest.approx(expected)


def test_a_shift_in_a_column_of_small_units_is_seen(distance):
    X, other = normal() * [1e6, 1, 1, 1]
    assert distance(X, np.add(other, [0, 2, 0, 0])) > 5 * distance(X, other)


@pytest.mark.parametrize("name", ["mmd", "hellinger"])
def test_a_sample_stands_in_for_many_rows(name):
    X, other = normal(50_000)
    dask = pytest.importorskip("dask.array")
    found = getattr(distances, name)(dask.from_array(X, chunks=20_000), other + 1, max_rows=500)
    assert found == pytest.approx(getattr(distances, name)(X[:500], other[:500] + 1), rel=0.2)


@pytest.mark.parametrize("name", sorted(set(distances.__all__) - {"a_distance"}))
def test_constant_rows_and_single_rows(name):
    distance, ones = getattr(distances, name), np.ones((5, 2))
    assert distance(ones, ones) == 0
    assert 0 < distance(ones, 2 * ones) < np.inf
    assert 0 < distance(normal()[0, :, :2], 5 * ones[:1]) < np.inf


def test_bad_input_is_named(distance):
    X, other = normal()
    for target, message in [(other[:, :3], "columns"), (other * np.nan, "NaN"), (None, "two samples")]:
        with pytest.raises(ValueError, match=message):
            distance(X, target)


def test_a_bad_bandwidth_is_named():
    with pytest.raises(ValueError, match="gamma must be"):
        distances.kl(*normal(), gamma=0)

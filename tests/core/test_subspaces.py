import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse

from unshift.core.backend import to_numpy
from unshift.core.subspaces import geodesic_flow, principal_angles, principal_components


def basis(width, count, seed):
    return np.linalg.qr(np.random.default_rng(seed).standard_normal((width, count)))[0]


def assert_matches_svd(found, X, count, atol=1e-3):
    _, lengths, right = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert_allclose(found.variances, lengths[:count] ** 2 / len(X), rtol=atol)
    assert_allclose(np.abs(right[:count] @ found.directions), np.eye(count), atol=atol)


@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e8)])
def test_components_match_the_svd(asarray, shape, unit, offset):
    X = np.random.default_rng(0).standard_normal(shape) * 0.9 ** np.arange(shape[1]) * unit + offset
    assert_matches_svd(principal_components(asarray(X), 5), X, 5)


@pytest.mark.parametrize("density", [0.02, 0.3])
@pytest.mark.parametrize("shape", [(900, 60), (60, 900)])
def test_sparse_components_match_the_svd(shape, density):
    X = sparse.random_array(shape, density=density, format="csr", rng=0)
    assert_matches_svd(principal_components(X, 4), X.toarray(), 4)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_iteration_finds_the_leading_components(kind):
    X = np.random.default_rng(0).poisson(5 * 0.9 ** np.arange(120), (300, 120)).astype(float)
    assert_matches_svd(principal_components(kind(X), 5, exact_size=50), X, 5)


def test_faint_directions_are_exact():
    X = np.random.default_rng(0).standard_normal((200, 4)) * [1e5, 1e3, 2, 1] @ basis(4, 4, 0)
    assert_matches_svd(principal_components(X, 4), X, 4)


@pytest.mark.parametrize("exact_size", [10, 2048])
@pytest.mark.parametrize("shape", [(50, 20), (20, 50)])
@pytest.mark.parametrize("rank", [0, 3])
def test_count_is_reduced_to_the_rank(exact_size, shape, rank):
    X = basis(shape[0], rank, 0) @ basis(shape[1], rank, 1).T + 0.1
    directions = principal_components(X, 10, exact_size).directions
    assert_allclose(directions.T @ directions, np.eye(rank), atol=1e-6)


def test_principal_angles(asarray):
    a, b = basis(12, 4, 0), basis(12, 4, 1)
    assert_allclose(to_numpy(principal_angles(asarray(a), asarray(b))), linalg.subspace_angles(a, b)[::-1])


@pytest.mark.parametrize(("width", "count"), [(12, 3), (6, 4), (5, 5)])
def test_flow_kernel_is_the_integral_along_the_geodesic(asarray, width, count):
    source, target = basis(width, count, 0), basis(width, count, 1)
    # The geodesic from the Grassmann logarithm, which shares no step with the closed form.
    slope = (target - source @ source.T @ target) @ np.linalg.inv(source.T @ target)
    heading, tangents, right = np.linalg.svd(slope, full_matrices=False)
    times, weights = np.polynomial.legendre.leggauss(20)
    integral = 0
    for time, weight in zip((times + 1) / 2, weights / 2, strict=True):
        angles = time * np.arctan(tangents)
        point = source @ right.T * np.cos(angles) + heading * np.sin(angles)
        integral += weight * point @ point.T
    flow = to_numpy(geodesic_flow(asarray(source), asarray(target)))
    assert_allclose(flow @ flow.T, integral, atol=1e-7)


@pytest.mark.parametrize("kept", [0, 2, 4])
def test_flow_into_a_part_of_the_same_subspace_stays_put(kept):
    whole = basis(10, 4, 0)
    for flow in (geodesic_flow(whole, whole[:, :kept]), geodesic_flow(whole[:, :kept], whole)):
        assert_allclose(flow @ flow.T, whole @ whole.T, atol=1e-7)


def test_iteration_that_starts_on_a_sample_of_many_rows_is_still_exact(rng):
    X = rng.standard_normal((9000, 60)) * np.r_[9, 7, 5, np.ones(57)]
    assert_matches_svd(principal_components(X, 3, exact_size=10), X, 3)

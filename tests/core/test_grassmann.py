import numpy as np
import pytest
from numpy.testing import assert_allclose

from unshift.core.grassmann import Geodesic, to_tangent
from unshift.core.subspaces import principal_angles


@pytest.fixture(params=[(9, 3), (5, 4)], ids=["thin", "nearly square"])
def frame(request):
    """A point and two tangent vectors there."""
    point, *vectors = np.random.default_rng(0).standard_normal((3, *request.param))
    point = np.linalg.qr(point)[0]
    return point, *(to_tangent(point, vector) for vector in vectors)


def test_the_geodesic_is_pymanopts_exponential(frame, asarray):
    point, direction, _ = frame
    expected = pytest.importorskip("pymanopt").manifolds.Grassmann(*point.shape).exp(point, 0.2 * direction)
    reached = np.asarray(Geodesic(asarray(point), asarray(direction)).at(0.2))
    assert_allclose(reached @ reached.T, expected @ expected.T, atol=1e-10)
    assert_allclose(reached.T @ reached, np.eye(point.shape[1]), atol=1e-10)


def test_speed_is_the_largest_angle(frame):
    point, direction, _ = frame
    path = Geodesic(point, direction)
    assert principal_angles(point, path.at(0.3 / path.speed)).max() == pytest.approx(0.3)


def test_transport_keeps_tangents_and_their_inner_products(frame):
    point, direction, vector = frame
    path = Geodesic(point, direction)
    velocity, carried = path.transport(direction, 0.4), path.transport(vector, 0.4)
    assert_allclose(path.at(0.4).T @ carried, 0, atol=1e-10)
    assert np.sum(velocity * carried) == pytest.approx(np.sum(direction * vector))
    assert_allclose(velocity, (path.at(0.4 + 1e-6) - path.at(0.4 - 1e-6)) / 2e-6, atol=1e-7)

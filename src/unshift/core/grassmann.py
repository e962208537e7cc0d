"""The Grassmann manifold (Edelman, Arias and Smith 1998). A point is a matrix with orthonormal columns."""

from .backend import Array, gram, matmul, namespace, top_eigenpairs


def to_tangent(point: Array, vector: Array) -> Array:
    """The part of `vector` that turns the subspace, rather than the basis within it."""
    return vector - matmul(point, matmul(point.T, vector))


class Geodesic:
    """The straight path from `point` along a tangent `direction`, which is its velocity.

    `speed` is the largest principal angle that it turns through in unit time.
    """

    def __init__(self, point: Array, direction: Array) -> None:
        self._xp = xp = namespace(point)
        # The thin SVD U Σ Vᵀ of the direction, from its small Gram matrix.
        squares, self._axes = top_eigenpairs(gram(direction), direction.shape[1])
        self.speed = max(float(squares[0]), 1e-300) ** 0.5
        self._rates = xp.sqrt(xp.clip(squares, (1e-8 * self.speed) ** 2, None))
        self._start, self._heading = matmul(point, self._axes), matmul(direction, self._axes) / self._rates

    def at(self, time: float) -> Array:
        cos, sin = self._xp.cos(time * self._rates), self._xp.sin(time * self._rates)
        return matmul(self._start * cos + self._heading * sin, self._axes.T)

    def transport(self, vector: Array, time: float) -> Array:
        """A tangent vector at the start, carried in parallel to `at(time)`."""
        cos, sin = self._xp.cos(time * self._rates), self._xp.sin(time * self._rates)
        return vector + matmul(self._heading * (cos - 1) - self._start * sin, matmul(self._heading.T, vector))

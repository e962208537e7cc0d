"""Kernels, their products in blocks, and their low-rank features."""

from collections.abc import Callable
from typing import NamedTuple

from .backend import (
    Array,
    add_to_diagonal,
    cholesky,
    exp_in_place,
    matmul,
    namespace,
    solve_triangular,
    stack,
)
from .blocks import map_rows
from .rows import squared_lengths

KERNELS = ("rbf", "linear", "poly")


class Kernel(NamedTuple):
    """exp(−γ‖a − b‖²) for "rbf", aᵀb for "linear", and (1 + γ aᵀb)² for "poly".

    Distances come from inner products, so centre dense rows first if they lie far from the origin.
    """

    name: str = "rbf"
    gamma: float = 1.0

    def against(self, B: Array) -> Callable[[Array], Array]:
        """The map from rows A to the matrix k(A, B). The work on B is done once."""
        if self.name == "rbf":
            exponent = negated_distances(B, self.gamma)
            return lambda A: exp_in_place(exponent(A))
        if self.name == "poly":
            return lambda A: (1 + self.gamma * matmul(A, B.T)) ** 2
        return lambda A: matmul(A, B.T)

    def matrix(self, A: Array, B: Array) -> Array:
        return self.against(B)(A)

    def product(self, A: Array, B: Array, V: Array) -> Array:
        """k(A, B) @ V, holding one block of the kernel at a time."""
        kernel = self.against(B)
        return map_rows(lambda rows: matmul(kernel(rows), V), A, width=B.shape[0])


def negated_distances(B: Array, gamma: float = 1.0) -> Callable[[Array], Array]:
    """The map from rows A to −γ‖a − b‖² for all pairs, as one product: two more columns carry the lengths."""
    xp, lengths = namespace(B), squared_lengths(B)[:, None]
    right = stack([2 * gamma * B, xp.ones_like(lengths), -gamma * lengths], axis=1).T

    def distances(A: Array) -> Array:
        lengths = squared_lengths(A)[:, None]
        return matmul(stack([A, -gamma * lengths, xp.ones_like(lengths)], axis=1), right)

    return distances


class Nystrom:
    """Features Φ(A) = k(A, landmarks) L⁻ᵀ, whose inner products approximate the kernel.

    L is the Cholesky factor of the landmarks' own kernel matrix.
    """

    def __init__(self, kernel: Kernel, landmarks: Array) -> None:
        self._to_landmarks = kernel.against(landmarks)
        own = self._to_landmarks(landmarks)
        xp = namespace(own)
        # Rounding moves the eigenvalues by about eps × trace, so this keeps them all positive.
        jitter = 8 * xp.finfo(own.dtype).eps * max(float(xp.linalg.trace(own)), 1e-20)
        self._lower = cholesky(add_to_diagonal(own, float(jitter)))

    def features(self, A: Array) -> Array:
        return solve_triangular(self._lower, self._to_landmarks(A).T).T

    def dual(self, weights: Array) -> Array:
        """β such that k(A, landmarks) @ β equals Φ(A) @ weights."""
        return solve_triangular(self._lower, namespace(weights).asarray(weights, copy=True), transpose=True)

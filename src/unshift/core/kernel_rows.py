"""A kernel against fixed rows, for data in any units, and the maps that are built on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .backend import Array, dense, double, like, matmul, single, to_numpy
from .blocks import map_rows, sample_rows
from .far_gap import across, far_gap
from .kernels import Kernel, Nystrom
from .rows import moments, scale_columns


class KernelRows(NamedTuple):
    """k(x, c) for each of `centres`, where k is `Kernel(name, 1)` on (x − origin) × factors."""

    name: str
    origin: np.ndarray
    factors: np.ndarray
    centres: Array  # NumPy or sparse, and already moved and scaled
    axis: np.ndarray | None = None  # a direction that the kernel is blind to

    def scaled(self, rows: Array) -> Array:
        if sparse.issparse(self.centres):  # which cannot be centred, and so need float64
            return scale_columns(double(sparse.csr_array(to_numpy(rows))), self.factors)
        rows = dense(rows)
        return across(rows - like(self.origin, rows), self.axis) * like(self.factors, rows)

    def _centres_like(self, rows: Array) -> Array:
        return self.centres if sparse.issparse(self.centres) else like(self.centres, rows)

    def _for_fitting(self, rows: Array) -> tuple[Array, Array]:
        """The scaled rows and the centres, in float32 if they are centred."""
        scaled = self.scaled(rows)
        scaled = single(scaled) if self.name == "rbf" and not sparse.issparse(scaled) else double(scaled)
        return scaled, self._centres_like(scaled)

    def matrix(self, rows: Array) -> Array:
        """k(rows, centres), for fitting."""
        return Kernel(self.name).matrix(*self._for_fitting(rows))

    def features(self, rows: Array) -> tuple[Array, Callable[[np.ndarray], np.ndarray]]:
        """Nyström features Φ for fitting, and the map from θ to the weights for `product` that give Φθ."""
        scaled, centres = self._for_fitting(rows)
        nystrom = Nystrom(Kernel(self.name), centres)
        return single(nystrom.features(scaled)), lambda theta: to_numpy(nystrom.dual(like(theta, scaled)))

    def product(self, rows: Array, weights: np.ndarray) -> Array:
        """k(rows, centres) @ weights for rows in memory, in their library and precision."""
        kernel = Kernel(self.name).against(self._centres_like(rows))

        def block_product(block: Array) -> Array:
            values = kernel(self.scaled(block))
            return like(matmul(values, like(weights, values)), block)

        width = self.centres.shape[0] if sparse.issparse(self.centres) else max(self.centres.shape)
        return map_rows(block_product, rows, width)


def kernel_rows(
    name: str,
    rows: Array,
    gamma: float | str,
    n_centres: int | None = None,
    *,
    width: float = 2.0,
    n_source: int | None = None,
) -> KernelRows:
    """The kernel against `rows`, or a sample of them.

    A γ of "auto" is 1 / (`width` × the total variance) for "rbf", and 1 / (the mean squared length) for
    the others. Only "rbf" moves the origin, since only it is the same afterwards. Given `n_source`, "rbf" at
    that γ is also blind to a `far_gap`, or it would see each domain as one point.
    """
    axis = far_gap(rows, n_source) if n_source and (name, gamma) == ("rbf", "auto") else None
    _, mean, variance = moments(rows)
    if axis is not None:
        variance = moments(rows, lambda block: across(block - like(mean, block), axis)).variance
    size = width * variance.sum() if name == "rbf" else variance.sum() + mean @ mean
    factor = (size or 1.0) ** -0.5 if isinstance(gamma, str) else gamma**0.5
    centres = sample_rows(rows, n_centres or rows.shape[0])
    origin = mean if name == "rbf" and not sparse.issparse(rows) else np.zeros_like(mean)
    kernel = KernelRows(name, origin, np.full(len(mean), factor), centres, axis)
    return kernel._replace(centres=to_numpy(kernel.scaled(centres)))

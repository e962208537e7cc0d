"""The quadratic programme of kernel mean matching."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from .progress import track


class Weights(NamedTuple):
    weights: np.ndarray
    n_iter: int


def bounded_weights(scores: np.ndarray, bound: float) -> np.ndarray:
    """The weights nearest to `scores` that lie from 0 to `bound` and average one."""
    free = scores - scores.mean() + 1
    if free.min() >= 0 and free.max() <= bound:
        return free
    shift = brentq(lambda shift: np.clip(free + shift, 0, bound).mean() - 1, -free.max(), 2 - free.min())
    return np.clip(free + shift, 0, bound)


def match_means(
    product: Callable[[np.ndarray], np.ndarray],
    norm: float,
    wanted: np.ndarray,
    *,
    ridge: float,
    bound: float,
    max_iter: int,
    tol: float,
) -> Weights:
    """Minimise ½ wᵀ(K + ridge I) w − wantedᵀw over `bounded_weights`, by accelerated projected gradient.

    `product` multiplies by K, and `norm` is at least its largest eigenvalue among vectors that sum to zero.
    """
    weights = ahead = np.ones(len(wanted))
    root = (ridge / (norm + ridge)) ** 0.5
    for n_iter in track(range(1, max_iter + 1), "Matching means"):  # noqa: B007
        gradient = product(ahead) + ridge * ahead - wanted
        weights, last = bounded_weights(ahead - gradient / (norm + ridge), bound), weights
        # The length of a gradient step, times the condition number, bounds the distance to the minimum.
        if np.sqrt(np.mean((weights - ahead) ** 2)) <= tol * root**2:
            break
        ahead = weights + (1 - root) / (1 + root) * (weights - last)
    return Weights(weights, n_iter)

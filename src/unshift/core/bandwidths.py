"""Widths for Gaussian kernels, from the data alone."""

from math import exp, lgamma, log

import numpy as np
from scipy import sparse

from .backend import Array, double, to_numpy
from .blocks import sample_indices
from .kernels import negated_distances
from .rows import squared_lengths

_PROBED_ROWS, _MOST_WIDENINGS = 200, 60


def terrell_variance(n_rows: int, width: int) -> float:
    """h², the Gaussian kernel's variance by maximal smoothing (Terrell 1990), for columns of variance 1."""
    above = (width + 6) / 2 * log(width + 8)
    below = width * log(2) + log(16 * n_rows * (width + 2)) + lgamma((width + 8) / 2)
    return exp((above - below) * 2 / (width + 4))


def median_squared_distance(rows: Array) -> float:
    """The median over the pairs of rows that differ; 0 if none do. It holds all pairs, so sample first."""
    rows = double(to_numpy(rows))
    rows = rows if sparse.issparse(rows) else rows - rows.mean(axis=0)
    squares = -negated_distances(rows)(rows)[np.triu_indices(rows.shape[0], 1)]
    squares = squares[squares > 1e-12 * squared_lengths(rows).max()]
    return float(np.median(squares)) if len(squares) else 0.0


def density_gamma(rows: np.ndarray, n_source: int) -> float:
    """γ for comparing two samples' densities: Terrell's, widened until each density rests on enough rows.

    In many dimensions his kernel sees only a row's nearest neighbour, and any two samples look far apart.
    """
    sides = np.split(rows, [n_source])
    fewest, variance = (
        min(map(len, sides)),
        np.mean([side.var(axis=0) for side in sides]) or rows.var(0).mean(),
    )
    gamma = 1 / (2 * terrell_variance(fewest, rows.shape[1]) * variance or 1)
    for side in sides:
        side, probes = side - side.mean(axis=0), sample_indices(len(side), _PROBED_ROWS)
        if len(side) < 3:
            continue
        exponent = negated_distances(side)(side[probes])
        exponent[np.arange(len(probes)), probes] = -np.inf
        exponent -= exponent.max(axis=1, keepdims=True)
        for _ in range(_MOST_WIDENINGS):
            kernel = np.exp(gamma * exponent)
            if np.median(kernel.sum(axis=1) ** 2 / squared_lengths(kernel)) >= min(
                2 * len(side) ** 0.5, len(side) / 2
            ):
                break
            gamma /= 1.5
    return float(gamma)

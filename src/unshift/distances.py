"""How far apart two samples are.

Each function takes two sets of rows with the same columns, of any kind that an estimator takes, and returns
a float that is 0 for equal samples. A larger sample is stood in for by `max_rows` of its rows, drawn with a
fixed seed, so the time is linear in rows.

With `gamma="auto"` the result does not depend on the features' unit, and columns whose units are far apart
are first brought to one size. With a number, the features are taken as given.

>>> import numpy as np
>>> from unshift import distances
>>> X, other = np.random.default_rng(0).normal(size=(2, 500, 3))
>>> distances.hellinger(X, other) < 0.05 < 0.5 < distances.hellinger(X, other + 2)
True
"""

from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

import numpy as np

from .core.a_distance import a_distance as _a_distance
from .core.backend import Array, dense, double, stack, to_numpy
from .core.bandwidths import density_gamma, median_squared_distance
from .core.blocks import sample_rows
from .core.distances import density_estimate, sample_gaps
from .core.kernel_rows import kernel_rows
from .core.rows import moments, pool_moments
from .core.subspaces import EXACT_SIZE, coordinates, covariance, principal_components
from .methods.domains import Domains, check_domains
from .methods.samples import in_like_units, in_unlike_units, pooled_sample
from .methods.settings import check_number

__all__ = ["a_distance", "bhattacharyya", "hellinger", "kl", "mmd", "quadratic_mmd"]

Gamma: TypeAlias = float | Literal["auto"]
_MAX_ROWS, _MEDIAN_ROWS, _DENSITY_COLUMNS = 4000, 500, 256


def _two_samples(X: Any, X_target: Any) -> Domains:
    if X_target is None:
        raise ValueError("A distance needs two samples, but X_target is None.")
    return check_domains(X, None, X_target, None)


def _checked(X: Any, X_target: Any, gamma: Gamma, max_rows: int) -> Domains:
    settings = SimpleNamespace(gamma=gamma, max_rows=max_rows)
    check_number(settings, "gamma", above=True, also=["auto"])
    check_number(settings, "max_rows", 2, whole=True)
    domains = _two_samples(X, X_target)
    settings.rescale = gamma == "auto" and any(map(in_unlike_units, (domains.source, domains.target)))
    return in_like_units(settings, domains)[0]


def _pooled(domains: Domains, max_rows: int) -> tuple[Array, int]:
    rows, kept = pooled_sample(domains, max_rows)
    return double(to_numpy(rows)), len(kept)


def _kernel_mmd(kernel: str, rows: Array, n_source: int, gamma: Gamma) -> float:
    gaps = sample_gaps(n_source, rows.shape[0] - n_source)
    return max(float(np.sum(gaps * kernel_rows(kernel, rows, gamma).product(rows, gaps))), 0.0)


def mmd(X: Any, X_target: Any, *, gamma: Gamma = "auto", max_rows: int = _MAX_ROWS) -> float:
    """The squared maximum mean discrepancy (the biased estimate) with the kernel exp(−γ‖a − b‖²), 0 to 2.

    γ defaults to one over the median squared distance between the rows of both samples.
    """
    rows, n_source = _pooled(_checked(X, X_target, gamma, max_rows), max_rows)
    if gamma == "auto":
        probes = stack([sample_rows(side, _MEDIAN_ROWS) for side in (rows[:n_source], rows[n_source:])])
        gamma = 1 / median if (median := median_squared_distance(probes)) else "auto"
    return _kernel_mmd("rbf", rows, n_source, gamma)


def quadratic_mmd(X: Any, X_target: Any, *, gamma: Gamma = "auto", max_rows: int = _MAX_ROWS) -> float:
    """The squared MMD with the kernel (1 + γ aᵀb)², which compares the first two moments.

    γ defaults to one over the rows' mean squared length. Up to 2,048 columns, every row is used.
    """
    domains = _checked(X, X_target, gamma, max_rows)
    if domains.source.shape[1] > EXACT_SIZE:
        return _kernel_mmd("poly", *_pooled(domains, max_rows), gamma)
    sides = [to_numpy(side) for side in (domains.source, domains.target)]
    found = [moments(side) for side in sides]
    if gamma == "auto":
        _, mean, variance = pool_moments(*found)
        gamma = 1 / (float(variance.sum() + mean @ mean) or 1)
    source, target = (
        covariance(side, own.mean) + np.outer(own.mean, own.mean)
        for side, own in zip(sides, found, strict=True)
    )
    return float(
        2 * gamma * np.sum((found[0].mean - found[1].mean) ** 2) + np.sum((gamma * (source - target)) ** 2)
    )


def _between_densities(name: str, X: Any, X_target: Any, gamma: Gamma, max_rows: int) -> float:
    rows, n_source = _pooled(_checked(X, X_target, gamma, max_rows), max_rows)
    if rows.shape[1] > _DENSITY_COLUMNS:
        subspace = principal_components(rows, _DENSITY_COLUMNS)
        rows = coordinates(rows, subspace) if subspace.directions.size else np.zeros((rows.shape[0], 1))
        # Equal rows may be rounded differently by the product, and must stay equal.
        rows = np.round(rows / (unit := np.abs(rows).max() or 1), 7) * unit
    rows = dense(rows)
    return density_estimate(name, rows, n_source, density_gamma(rows, n_source) if gamma == "auto" else gamma)


def hellinger(X: Any, X_target: Any, *, gamma: Gamma = "auto", max_rows: int = _MAX_ROWS) -> float:
    """The squared Hellinger distance, ∫ (√s − √t)², from 0 to 2.

    The densities s and t are leave-one-out estimates with the kernel exp(−γ‖a − b‖²), on at most 256
    principal directions. The default γ smooths enough that two samples of one population come out near 0,
    and so understates large distances, the more so in many dimensions.
    """
    return _between_densities("hellinger", X, X_target, gamma, max_rows)


def kl(X: Any, X_target: Any, *, gamma: Gamma = "auto", max_rows: int = _MAX_ROWS) -> float:
    """The symmetrised Kullback–Leibler divergence, KL(s‖t) + KL(t‖s), from the densities of `hellinger`."""
    return _between_densities("kl", X, X_target, gamma, max_rows)


def bhattacharyya(X: Any, X_target: Any, *, gamma: Gamma = "auto", max_rows: int = _MAX_ROWS) -> float:
    """The Bhattacharyya distance, −log ∫ √(st), from the densities of `hellinger`. It stops at about 60."""
    return _between_densities("bhattacharyya", X, X_target, gamma, max_rows)


def a_distance(X: Any, X_target: Any, *, seed: int = 0) -> float:
    """2 (1 − 2 error) of a linear classifier that tells held-out rows of the samples apart, from 0 to 2."""
    domains = _two_samples(X, X_target)
    return _a_distance(domains.source, domains.target, seed)

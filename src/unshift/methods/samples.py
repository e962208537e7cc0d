"""What DME and the baselines do with their domains before they fit: even out units, sample, and pad."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..core.backend import Array, stack, to_numpy
from ..core.blocks import map_rows, reduce_rows, sample_indices, sample_rows, take_rows
from ..core.rows import moments, scale_columns
from .domains import Domains
from .settings import check_choice

# Units are unlike if columns this many times the size of the median one hold this share of the variance.
_OUTSIZED, _DROWNING = 20, 0.8
_PROBED_ENTRIES, _PROBED_ROWS = 2**15, 100
FEWEST_TARGET_ROWS = 10


def _count_nonzero(rows: Array) -> np.ndarray:
    return np.asarray(to_numpy((rows != 0).sum(0)))


def _column_sizes(X: Array) -> tuple[np.ndarray, np.ndarray]:
    """Each column's spread where it is not 0, so a rare word is as large as a common one; its variance."""
    n_rows, mean, variance = moments(X)
    sizes = np.sqrt(variance * n_rows / np.maximum(reduce_rows(_count_nonzero, X), 1))
    return np.where(sizes > 1e-13 * np.abs(mean), sizes, 0), variance


def in_unlike_units(X: Array) -> bool:
    """Whether a few columns would drown the rest, as grams would drown tonnes."""
    stored = X.nnz // X.shape[0] + 1 if sparse.issparse(X) else X.shape[1]
    sizes, variance = _column_sizes(sample_rows(X, max(_PROBED_ENTRIES // stored, _PROBED_ROWS)))
    if not sizes.any():
        return False
    outsized = sizes > _OUTSIZED * np.quantile(sizes[sizes > 0], 0.5, method="lower")
    return bool(variance[outsized].sum() > _DROWNING * variance.sum())


def in_like_units(estimator: Any, domains: Domains) -> tuple[Domains, np.ndarray | None]:
    """The domains with their columns at one size, if `rescale` asks for that, and the factors, or None."""
    check_choice(estimator, "rescale", ("auto", True, False))
    if not (in_unlike_units(domains.source) if estimator.rescale == "auto" else estimator.rescale):
        return domains, None
    sizes = np.maximum(_column_sizes(domains.source)[0], _column_sizes(domains.target)[0])
    factors = 1 / np.where(sizes > 0, sizes, sizes.max() or 1)
    scaled = partial(map_rows, partial(scale_columns, factors=factors))
    source = scaled(domains.source)
    return Domains(source, domains.y, scaled(domains.target) if domains.adapting else source), factors


def pooled_sample(domains: Domains, most: int | None, classes: np.ndarray | None = None) -> tuple[Array, Any]:
    """At most `most` rows of each domain, stacked in memory, and which source rows those are.

    With the source's `classes`, rare ones are kept. Without a target, these are source rows alone.
    """
    n_source = domains.source.shape[0]
    kept = sample_indices(n_source, most or n_source, classes)
    source = take_rows(domains.source, kept)
    if not domains.adapting:
        return source, kept
    return stack([source, sample_rows(domains.target, most or domains.target.shape[0])]), kept


def padded_target(domains: Domains) -> Array:
    """The target, filled up with source rows if it is too small to have a mean and a shape of its own."""
    missing = FEWEST_TARGET_ROWS - domains.target.shape[0]
    if missing <= 0 or not domains.adapting:
        return domains.target
    return stack([sample_rows(domains.target, FEWEST_TARGET_ROWS), sample_rows(domains.source, missing)])

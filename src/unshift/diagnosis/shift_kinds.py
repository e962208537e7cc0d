"""Which kinds of shift account for a difference that the test has found."""

from functools import reduce

import numpy as np
from scipy.optimize import nnls

from ..core.backend import Array
from ..core.graph import nearest_distances
from ..core.probabilities import normalised
from ..core.rows import Moments, moments, pool_moments
from ..core.scaling import spreads
from .findings import Kind
from .two_sample import LEVEL, shift_test

# A kind is named if it accounts for this much of the features' movement.
_LEAST_PART = 0.2
# The class mix has changed, beside the features, if this share of rows would have to change class.
_LEAST_MIX_CHANGE = 0.1


def mix_change(old_shares: np.ndarray, new_shares: np.ndarray, n_rows: int) -> float:
    """The total variation between two class mixes, or 0 if samples of `n_rows` could differ so by chance."""
    change = float(np.abs(new_shares - old_shares).sum() / 2)
    draws = np.random.default_rng(0).multinomial(n_rows, old_shares, 500) / n_rows
    return change if change > np.quantile(np.abs(draws - old_shares).sum(axis=1) / 2, 1 - LEVEL) else 0.0


def kinds_of_shift(
    rows: tuple[Array, Array],
    corrected: tuple[np.ndarray, np.ndarray],
    labels: np.ndarray,
    shares: tuple[np.ndarray, np.ndarray],
    error: float,
) -> list[Kind]:
    """Each pair is the source's and the target's. `error` is the rate of wrong target labels."""
    source, target = rows
    # Two samples differ by chance as much as one of this size differs from its population.
    n_rows = max(round(1 / (1 / len(labels) + 1 / target.shape[0])), 1)
    if mix_change(*shares, n_rows):
        redrawn = source[_draw_in_mix(labels, _best_mix(source, labels, target))]
        if not shift_test(redrawn, target, shuffles=99).shifted:
            return ["class mix"]
    factors = 1 / spreads(moments(corrected[0]))
    centres = np.array([corrected[0][labels == c].mean(0) for c in range(labels.max() + 1)]) * factors
    old, new = (nearest_distances(side * factors, centres, 1)[1][:, 0] for side in corrected)
    marginal, conditional = _movement(source, old, target, new)
    kinds: list[Kind] = ["marginal", "class-conditional"]
    if conditional <= _LEAST_PART * (marginal + conditional):
        kinds.remove("class-conditional")
    elif marginal < _LEAST_PART * (marginal + conditional):
        kinds.remove("marginal")
    if mix_change(*shares, n_rows) > _LEAST_MIX_CHANGE + error / 3:  # wrong labels also change the shares
        kinds.append("class mix")
    return kinds


def _best_mix(source: Array, labels: np.ndarray, target: Array) -> np.ndarray:
    """The mix of unchanged source classes whose mean is nearest to the target's."""
    whole = moments(source)
    by_class = [moments(source[labels == c]).mean for c in range(labels.max() + 1)]
    *centres, wanted = ((mean - whole.mean) / spreads(whole) for mean in (*by_class, moments(target).mean))
    # The last equation makes the shares add up to 1.
    weight = np.linalg.norm(centres) + 1
    shares, _ = nnls(np.c_[centres, np.full(len(centres), weight)].T, np.append(wanted, weight))
    return normalised(shares + 1e-12)


def _draw_in_mix(labels: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """As many distinct rows as can be had in this class mix."""
    counts, rng = np.bincount(labels), np.random.default_rng(0)
    quotas = np.rint(mix * np.min(counts / mix)).astype(int)
    return np.concatenate([rng.permutation(np.flatnonzero(labels == c))[:n] for c, n in enumerate(quotas)])


def _mixed_moments(rows: Array, labels: np.ndarray, shares: np.ndarray) -> Moments:
    """The moments that `rows` would have if their classes came in these shares."""
    parts = (moments(rows[labels == c])._replace(n_rows=shares[c]) for c in np.flatnonzero(shares))
    return reduce(pool_moments, parts)


def _movement(source: Array, old: np.ndarray, target: Array, new: np.ndarray) -> tuple[float, float]:
    """The classes' squared movement in two parts: with the columns as a whole, and beyond that.

    `old` and `new` sort each side's rows into classes by the same rule. True labels on one side and guesses
    on the other would show a gap where there is none.
    """
    size = max(old.max(), new.max()) + 1
    in_source, in_target = np.bincount(old, minlength=size), np.bincount(new, minlength=size)
    shares = in_target * (np.minimum(in_source, in_target) > 1)
    if np.count_nonzero(shares) < 2:
        return 1.0, 0.0
    shares = shares / shares.sum()
    sides = [(source, old), (target, new)]
    wholes = [_mixed_moments(rows, groups, shares) for rows, groups in sides]
    floor = 0.01 * (wholes[0].variance + wholes[1].variance)
    scales = [spreads(whole._replace(variance=whole.variance + floor)) for whole in wholes]
    unit = spreads(pool_moments(wholes[0], wholes[1]._replace(mean=wholes[0].mean)))
    common, moved, left, noise = (wholes[1].mean - wholes[0].mean) / unit, 0.0, 0.0, 0.0
    for c in np.flatnonzero(shares):
        a, b = (moments(rows[groups == c]) for rows, groups in sides)
        weight, errors = shares[c] * (1 - shares[c]), [side.variance / (side.n_rows - 1) for side in (a, b)]
        moved += shares[c] * np.sum(((b.mean - a.mean) / unit) ** 2 - sum(errors) / unit**2)
        gap = (b.mean - wholes[1].mean) / scales[1] - (a.mean - wholes[0].mean) / scales[0]
        left += shares[c] * np.sum(gap**2)
        noise += weight * np.sum(errors[0] / scales[0] ** 2 + errors[1] / scales[1] ** 2)
    # Whichever leaves less is the better account: moving each column back, or rescaling it too.
    # Rescaling takes up one of the classes' degrees of freedom by luck, which is given back.
    freedom = int(np.count_nonzero(shares)) - 1
    rescaled = (left - noise) * freedom / max(freedom - 1, 1) if left > 1.5 * noise else 0.0
    conditional = max(min(rescaled, moved - common @ common), 0.0)
    return max(moved - conditional, 0.0), conditional

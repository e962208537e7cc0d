"""For amounts: whether the target's columns drifted, and the correction that undoes it."""

from typing import NamedTuple

import numpy as np

from ..core.backend import double
from ..core.blocks import sample_rows
from ..core.rows import moments, project
from ..core.scaling import Scaler, spreads
from . import constants
from .evidence import Region, brought_back, is_gap_beyond_chance, ramp
from .members import PLAIN, Correction, corrected
from .source import Source
from .target import Target


class Drift(NamedTuple):
    correction: Correction
    size: float  # the root mean square of what it takes off the columns' means, in standard deviations
    share: float  # how far the evidence says to apply it
    differs: bool  # whether the domains differ beyond chance
    distance: float  # the target's from the source's region, as given


def find_drift(source: Source, target: Target) -> Drift:
    """Judged on whitened components, since an instrument shows most where the source varies least."""
    distinct = sample_rows(source.held_out.distinct, constants.REGION_ROWS)
    count = max(min(constants.DRIFT_COMPONENTS, len(distinct) // 2), 1)
    deviations = np.sqrt(source.subspace.variances[:count])
    whitening = source.subspace.directions[:, :count] / deviations
    region = Region(source.points[distinct, :count] / deviations, source.weights[distinct])

    def whitened(correction: Correction) -> np.ndarray:
        mean, factors = corrected(source.scaler, correction)
        return project(double(source.columns(target.probes)), mean, factors[:, None] * whitening)

    given = whitened({})
    before = region.distance(given)
    chance = len(deviations) * (1 / len(distinct) + 1 / len(given))
    means_differ = is_gap_beyond_chance(np.sum(given.mean(0) ** 2), chance, len(deviations))
    differs = means_differ or region.is_beyond_chance(before, len(given))

    old, new = source.moments, moments(target.rows)
    scaler = Scaler(old.mean, 1 / spreads(old))
    correction = {PLAIN: target.of_measured(scaler, Scaler(new.mean, scaler.factors))}
    after = region.distance(whitened(correction))
    if new.n_rows >= constants.FEWEST_BULK_ROWS:
        with_gain = {PLAIN: target.of_measured(scaler, Scaler(new.mean, 1 / spreads(new)))}
        after_gain = region.distance(whitened(with_gain))
        if _misfit(after_gain) * constants.GAIN_MARGIN < _misfit(after):
            correction, after = with_gain, after_gain

    offsets = target.is_measured * (new.mean - old.mean) * scaler.factors
    share = ramp(brought_back(before, after), constants.AMOUNT_EVIDENCE) if differs else 0.0
    return Drift(correction, float(np.sqrt(np.mean(offsets**2))), share, differs, before)


def _misfit(distance: float) -> float:
    """The factor by which a distance is off that of rows like the source's, either way."""
    return max(distance, 1 / distance)

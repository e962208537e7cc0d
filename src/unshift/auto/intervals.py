"""How far an amount is likely to be off: as on held-out source rows, and more as the target differs."""

import numpy as np

from . import constants
from .error_sizes import Errors
from .evidence import ramp
from .regressors import Regressors


def held_out_errors(regressors: Regressors) -> Errors:
    held_out, units = regressors.source.held_out, regressors.units
    predicted, truth = (
        each / units.factors + units.mean for each in (regressors.held_out_vote(), held_out.truth)
    )
    errors = np.abs(predicted - truth) if len(truth) else 1 / units.factors[None]
    mean = errors.mean(0) + 1e-12 / units.factors
    slope, intercept = np.zeros_like(mean), mean
    if len(errors) >= constants.SLOPED_ROWS:
        centred = predicted - predicted.mean(0)
        slope = np.sum(centred * errors, axis=0) / (np.sum(centred**2, axis=0) + 1e-300)
        intercept = mean - slope * predicted.mean(0)
    least = np.where(regressors.is_signed, -np.inf, 0)
    found = Errors(errors, intercept, slope, constants.LEAST_WIDTH * mean, least)
    sizes = np.sort(errors / (found.scales(predicted) if len(truth) else mean), axis=0)
    count = min(len(sizes), constants.KEPT_ERRORS)
    return found._replace(sizes=sizes[((np.arange(count) + 0.5) * len(sizes) / count).astype(int)])


def growth(
    regressors: Regressors, predicted: np.ndarray, weights: np.ndarray, distance: float, differs: bool
) -> float:
    """The factor on the held-out error, from what the members `predicted` and their `weights`."""
    held_out = np.array([member.held_out for member in regressors.members])
    if not (differs and held_out.shape[1]):
        return 1.0

    def disagreement(each: np.ndarray) -> float:
        return float(np.sum((each - np.average(each, 0, weights)) ** 2, axis=2).mean())

    error = regressors.source.held_out.error(regressors.held_out_vote()) + 1e-12
    added = min((disagreement(predicted) - disagreement(held_out)) / error, constants.MOST_DISAGREEMENT)
    far = constants.FAR_ERROR * ramp(distance, constants.FAR_DISTANCE)
    return float(np.sqrt(1 + constants.SHIFT_ERROR + max(added, far)))


def with_answers(factor: float, errors: Errors, predicted: np.ndarray, answers: np.ndarray) -> float:
    """The factor, once it is known what each of the `answers` would be `predicted` as without itself."""
    seen = np.mean(np.abs(predicted - answers) / errors.scales(predicted) / (errors.sizes.mean(0) + 1e-12))
    return float(np.average([factor, seen], weights=[constants.ERROR_PRIOR_ANSWERS, len(answers)]))

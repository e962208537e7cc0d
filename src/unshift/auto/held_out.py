"""The source rows that members are judged on, and the say that their accuracy earns them."""

import numpy as np

from ..core.probabilities import fit_sharpness
from . import constants


def held_out_folds(labels: np.ndarray) -> np.ndarray:
    """Which rows each fold holds out, (n_rows, n_folds). Every class keeps a row to learn from."""
    n_rows = len(labels)
    turns = np.argsort(np.lexsort((np.random.default_rng(0).random(n_rows), labels)))
    period = max(constants.FOLDS, n_rows // constants.HELD_OUT_ROWS)
    n_folds = constants.FOLDS if period == constants.FOLDS else 1
    folds = (turns % period)[:, None] == np.arange(n_folds)
    has_company = np.bincount(labels)[labels] > 1
    return folds & has_company[:, None]


def calibrate(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor that makes a member's held-out scores the best probabilities."""
    return fit_sharpness(scores, labels, constants.SHARPNESSES, constants.PROBABILITY_FLOOR)


def merits(accuracies: list[float]) -> np.ndarray:
    """1 for each member that is about as accurate as the best, and towards 0 for those that are not."""
    shortfalls = max(accuracies) - np.array(accuracies) - constants.MERIT_MARGIN
    return np.exp(-np.maximum(shortfalls, 0) / constants.MERIT_DECAY)

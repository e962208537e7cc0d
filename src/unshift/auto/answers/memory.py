"""Makes answered rows keep their answers."""

import numpy as np

from ...core.backend import Array
from ...core.blocks import map_rows
from ...steps import Lookup, Step
from ...steps.lookup import row_keys
from . import constants


def remember(step: Step, rows: Array, answers: np.ndarray, is_missed: np.ndarray, others: Array) -> Step:
    """`step`, but with the `answers` for these `rows`. `is_missed` says where that changes its result.

    A model knows a row only by its entries. So one with copies among the `others`, which have no answer, is
    kept only if it has to be, and while few copies change: where a few categories make up the rows, one
    answer would otherwise overrule all that is known of its kind.
    """
    keys, places, counts = np.unique(map_rows(row_keys, rows), return_inverse=True, return_counts=True)
    means = np.zeros((len(keys), *answers.shape[1:]))
    np.add.at(means, places, (answers.T / counts[places]).T)

    other_keys = np.sort(map_rows(row_keys, others))
    copies = np.searchsorted(other_keys, keys, "right") - np.searchsorted(other_keys, keys)
    is_needed = (np.bincount(places, is_missed) > 0) | (copies == 0)
    allowed = max(constants.MOST_OVERRULED_SHARE * len(other_keys), constants.FEW_OVERRULED)
    if copies[is_needed].sum() > allowed:
        allowed /= np.count_nonzero(copies[is_needed])
    kept = np.flatnonzero(is_needed & (copies <= allowed))
    return Lookup(step, keys[kept], means[kept]) if len(kept) else step


def as_familiar(novelty: Step, rows: Array) -> Step:
    """`novelty`, but 0 for these rows, whose classes are known."""
    keys = np.unique(map_rows(row_keys, rows))
    return Lookup(novelty, keys, np.zeros(len(keys)))

"""The source rows that members are judged on, with replicates kept together."""

from typing import NamedTuple

import numpy as np

from ..core.graph import MOST_REPLICATES, linked_groups, replicate_links
from ..core.probabilities import fit_sharpness
from . import constants


class HeldOut(NamedTuple):
    """The rows of every fold, in rising order, and what is known of each."""

    rows: np.ndarray
    folds: np.ndarray
    groups: np.ndarray  # replicates share a number
    truth: np.ndarray
    weights: np.ndarray
    training: np.ndarray  # which of all the source's rows each fold learns from, (n_folds, n_rows)
    distinct: np.ndarray  # some of the source's rows, of which none is another's replicate

    def error(self, predicted: np.ndarray) -> float:
        """The mean squared error, which for probabilities is the Brier score; 0 without any rows."""
        if not len(self.rows):
            return 0.0
        return float(np.average(np.sum((predicted - self.truth) ** 2, axis=1), weights=self.weights))

    def sharpness(self, scores: np.ndarray) -> float:
        """The factor that makes a member's scores the best probabilities under equal class shares."""
        return fit_sharpness(scores, self.truth.argmax(1), constants.SHARPNESSES, constants.PROBABILITY_FLOOR)

    def first_fold(self) -> "HeldOut":
        kept = self.folds == 0
        by_row = {name: getattr(self, name)[kept] for name in ("rows", "folds", "groups", "truth", "weights")}
        return self._replace(training=self.training[:1], **by_row)


def hold_out(points: np.ndarray, labels: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> HeldOut:
    """Every row of a small source, a fold at a time; or one fold of a large one. Each class keeps a row."""
    n_rows = len(labels)
    shuffled = np.random.default_rng(0).permutation(n_rows)
    # Dealing the rows out in order of their class, or their amount, gives every fold its share of each.
    dealt = shuffled[np.argsort((labels if labels.any() else truth[:, 0])[shuffled], kind="stable")]
    n_folds = min(constants.FOLDS, n_rows)
    if n_rows > constants.FOLDED_ROWS:
        n_folds = 1
        dealt = dealt[:: max(constants.FOLDS, n_rows // constants.HELD_OUT_ROWS)]
    groups = replicate_groups(points, labels, truth, dealt)
    _, firsts = np.unique(groups[dealt], return_index=True)
    distinct = dealt[np.sort(firsts)]

    fold_of_group = np.full(groups.max() + 1, -1)
    fold_of_group[groups[distinct]] = np.arange(len(distinct)) % n_folds
    folds = fold_of_group[groups]
    for fold in range(n_folds):
        is_learnt = np.bincount(labels, folds != fold) > 0
        folds[~is_learnt[labels]] = -1
    rows = np.flatnonzero(folds >= 0)
    training = folds != np.arange(n_folds)[:, None]
    return HeldOut(rows, folds[rows], groups[rows], truth[rows], weights[rows], training, np.sort(distinct))


def replicate_groups(
    points: np.ndarray, labels: np.ndarray, truth: np.ndarray, sought: np.ndarray
) -> np.ndarray:
    """A number for each row, which the `sought` rows share with their replicates.

    Those lie far nearer than most neighbours, or are neighbours with the very same, rare amount.
    """
    n_rows = len(points)
    ends, is_close = replicate_links(points[sought], points)
    starts = np.broadcast_to(sought[:, None], ends.shape)
    if not labels.any():
        _, amounts, counts = np.unique(truth, axis=0, return_inverse=True, return_counts=True)
        is_close |= (amounts[starts] == amounts[ends]) & (counts[amounts[starts]] <= MOST_REPLICATES)
    groups = linked_groups(starts[is_close], ends[is_close], n_rows)
    # A group that holds much of a class is a cluster, which could not be held out.
    sizes = np.bincount(groups)[groups]
    is_cluster = sizes > np.minimum(np.bincount(labels)[labels] / 2, MOST_REPLICATES)
    return np.where(np.bincount(groups, is_cluster)[groups] > 0, n_rows + np.arange(n_rows), groups)

"""The tree member: gradient boosting of scikit-learn's extremely randomised trees.

Random thresholds need no sorting, and give smoother borders that hold up better under a shift.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn import config_context

from ..core.backend import double, matmul, single
from ..core.probabilities import softmax
from ..core.progress import track
from ..steps import Columns, Forest, Scale, Shift, Softmax, Step, chain
from . import constants
from .held_out import HeldOut
from .members import Correction, Member, corrected
from .source import Source

NAME = "trees"


class _Booster:
    """Grows one tree after another on the source's `training` rows, and scores all its rows."""

    def __init__(self, source: Source, training: np.ndarray) -> None:
        self._source = source
        self._weights = source.weights * training
        self.columns = _telling_columns(source, self._weights)
        rows = source.standard_rows(source.rows, source.scaler, self.columns)
        self._rows = np.ascontiguousarray(rows, np.float32)
        mean = np.average(source.truth, axis=0, weights=self._weights)
        self.start = np.log(mean) if source.has_classes else mean
        self._scores = np.tile(self.start, (len(rows), 1))

    def predicted(self, rows: np.ndarray | slice) -> np.ndarray:
        return softmax(self._scores[rows]) if self._source.has_classes else self._scores[rows]

    def grow(self) -> Iterator[tuple[Any, np.ndarray]]:
        """Each tree's structure, with a Newton step for each of its nodes."""
        from sklearn.tree import ExtraTreeRegressor

        n_rows, width = self._rows.shape
        has_classes = self._source.has_classes
        # Two classes' scores move in opposite ways, so one is enough to split by and each needs half a step.
        is_binary = has_classes and len(self.start) == 2
        rate = constants.LEARNING_RATE / 2 if is_binary else constants.LEARNING_RATE
        settings = {
            "max_leaf_nodes": constants.LEAVES,
            "max_features": min(-(-width // 2), constants.MOST_COLUMNS_A_SPLIT),
            "min_samples_leaf": int(np.clip(n_rows // constants.ROWS_PER_LEAF_ROW, *constants.LEAF_ROWS)),
            "random_state": np.random.RandomState(0),
        }
        by_columns = np.asfortranarray(self._rows)
        while True:
            predicted = self.predicted(slice(None))
            residuals = self._source.truth - predicted
            curvatures = predicted * (1 - predicted) if has_classes else np.ones_like(predicted)
            wanted = residuals[:, 1:] if is_binary else residuals
            tree = ExtraTreeRegressor(**settings).fit(by_columns, wanted, self._weights, check_input=False)
            nodes = tree.apply(self._rows, check_input=False)
            sums = self._by_node(nodes, tree.tree_.node_count, np.c_[residuals, curvatures])
            gradient, curvature = np.split(sums, 2, axis=1)
            steps = rate * gradient / (curvature + constants.LEAF_PENALTY)
            self._scores += steps[nodes]
            yield tree.tree_, steps

    def _by_node(self, nodes: np.ndarray, n_nodes: int, values: np.ndarray) -> np.ndarray:
        return np.transpose([np.bincount(nodes, self._weights * column, n_nodes) for column in values.T])


def _is_wide(source: Source) -> bool:
    return not source.is_narrow or source.rows.shape[1] > constants.TREE_COLUMNS


def _telling_columns(source: Source, weights: np.ndarray) -> np.ndarray:
    """All columns; or of too many, those that are most correlated with the labels."""
    if not _is_wide(source):
        return np.arange(source.rows.shape[1])
    deviations = source.truth - np.average(source.truth, axis=0, weights=weights)
    covariances = matmul(double(source.rows).T, weights[:, None] * deviations)
    strengths = np.sum(covariances**2, axis=1) / np.maximum(source.moments.variance, 1e-300)
    return np.sort(np.argsort(-strengths, kind="stable")[: constants.TELLING_COLUMNS])


def _boost_folds(source: Source, held_out: HeldOut, to_beat: float = np.inf) -> tuple[int, np.ndarray]:
    """The number of trees with the least held-out error, and what they give the held-out rows.

    It gives up once twice its recent progress would not take the error below `to_beat`.
    """
    boosters = [_Booster(source, training) for training in held_out.training]
    rounds = zip(*(booster.grow() for booster in boosters), strict=True)
    predicted = np.zeros(held_out.truth.shape)
    least, best = np.inf, (0, predicted)
    errors = []
    for n_trees in track(range(1, constants.MOST_TREES + 1), "Growing trees"):
        next(rounds)
        for fold, booster in enumerate(boosters):
            predicted[held_out.folds == fold] = booster.predicted(held_out.rows[held_out.folds == fold])
        error = held_out.error(predicted)
        if error < least - constants.LEAST_PROGRESS:
            least, best = error, (n_trees, predicted.copy())
        elif n_trees >= best[0] + constants.PATIENCE:
            break
        errors.append(error)
        if n_trees > constants.PATIENCE and error - to_beat > 2 * (errors[-1 - constants.PATIENCE] - error):
            break
    return best


def fit_trees(source: Source, rival: Member) -> list[Member]:
    """The trees, or none if they are not worth their time: costly ones must beat the `rival`."""
    held_out = source.held_out
    if source.truth.shape[1] > constants.MOST_TREE_OUTPUTS or not len(held_out.rows):
        return []
    with config_context(skip_parameter_validation=True):
        is_costly = _is_wide(source) or source.truth.size * source.rows.shape[1] > constants.COSTLY_TREE_SIZE
        trial = held_out.first_fold() if is_costly else held_out
        to_beat = trial.error(rival.held_out[held_out.folds == 0]) if is_costly else np.inf
        if to_beat < constants.FLAWLESS_ERROR:
            return []
        n_trees, predicted = _boost_folds(source, trial, to_beat)
        if trial.error(predicted) >= to_beat:
            return []
        if len(trial.training) < len(held_out.training):
            n_trees, predicted = _boost_folds(source, held_out)
        booster = _Booster(source, np.ones(len(source.y), bool))
        forest = as_forest(list(islice(booster.grow(), n_trees)))
    columns = booster.columns

    def step(correction: Correction) -> Step:
        mean, factors = corrected(source.scaler, correction)
        standard = Columns(source.positions[columns]), Shift(-mean[columns]), Scale(factors[columns])
        return chain(*standard, forest, Shift(booster.start), Softmax() if source.has_classes else None)

    return [Member(NAME, predicted, step)]


def as_forest(trees: list[tuple[Any, np.ndarray]]) -> Forest:
    """From scikit-learn's tree structures, each with a row of values for every node."""
    n_leaves = max(tree.n_leaves for tree, _ in trees)
    columns = np.zeros((n_leaves - 1, len(trees)), np.int32)
    thresholds = np.zeros(columns.shape)
    left_leaves = np.zeros(columns.shape, np.min_scalar_type(2**n_leaves - 1))
    leaves = np.zeros((len(trees), n_leaves, trees[0][1].shape[1]))
    for place, (tree, values) in enumerate(trees):
        order, bits = _leaves_from_the_left(tree.children_left.tolist(), tree.children_right.tolist())
        splits = list(bits)
        columns[: len(splits), place] = tree.feature[splits]
        thresholds[: len(splits), place] = tree.threshold[splits]
        left_leaves[: len(splits), place] = list(bits.values())
        leaves[place, : len(order)] = values[order]
    rounded = single(thresholds)  # and rounded down, so that every float32 stays on its side
    np.nextafter(rounded, np.float32(-np.inf), out=rounded, where=rounded > thresholds)
    return Forest(columns, rounded, left_leaves, leaves)


def _leaves_from_the_left(lefts: list[int], rights: list[int]) -> tuple[list[int], dict[int, int]]:
    """The leaves' nodes in order, and for each split's node a bit for each leaf on its left."""
    order: list[int] = []
    bits = {}

    def visit(node: int) -> None:
        if lefts[node] < 0:
            order.append(node)
            return
        first = len(order)
        visit(lefts[node])
        bits[node] = 2 ** len(order) - 2**first
        visit(rights[node])

    visit(0)
    return order, bits

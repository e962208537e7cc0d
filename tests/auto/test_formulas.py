"""The default's parts, each against its plain formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.preprocessing import normalize
from sklearn.tree import ExtraTreeRegressor

from unshift.auto.class_mix import Means
from unshift.auto.held_out import hold_out
from unshift.auto.logistic import logistic_loss
from unshift.auto.neighbours import purity
from unshift.auto.trees import as_forest
from unshift.methods.views import View, Viewed
from unshift.steps import chain


def test_logistic_gradient(rng):
    problem = rng.standard_normal((15, 4)), np.arange(15) % 3, rng.random((15, 2)), rng.random(4)
    point = rng.standard_normal(5 * 2 * 3)
    numeric = approx_fprime(point, lambda p: logistic_loss(p, *problem)[0])
    assert_allclose(logistic_loss(point, *problem)[1], numeric, atol=1e-5)


def held_out_of(points, labels):
    return hold_out(points, labels, np.eye(labels.max() + 1)[labels], np.ones(len(labels)))


@pytest.mark.parametrize("n_rows", [9, 500, 9000])
def test_every_fold_leaves_every_class_a_row(n_rows, rng):
    labels = np.r_[0, 1, 1, np.full(n_rows - 3, 2)]
    held_out = held_out_of(rng.standard_normal((n_rows, 5)), labels)
    assert all(set(labels[training]) == {0, 1, 2} for training in held_out.training)
    assert not held_out.training[held_out.folds, held_out.rows].any()


@pytest.mark.parametrize("n_samples", [60, 1000])
def test_replicates_are_held_out_together(n_samples, rng):
    samples = np.tile(np.arange(n_samples), 3)
    points = rng.standard_normal((n_samples, 8))[samples] + rng.normal(0, 0.01, (len(samples), 8))
    for training in held_out_of(points, samples % 2).training:
        assert not set(samples[training]) & set(samples[~training])


def test_a_changed_mix_explains_its_gap_and_an_offset_does_not(shifted):
    X, y, *_ = shifted(300)
    mixed, moved = (Means.of(Viewed(View("plain", chain()), X, y, rows), y) for rows in (X[y == 0], X + 3))
    usual, single = np.full(3, 1 / 3), np.array([1.0, 0, 0])
    assert mixed.explained(single, usual) > 0.99
    assert moved.explained(single, usual) < 0.3


def test_a_forest_gives_what_its_trees_do_also_on_their_thresholds(rng, asarray):
    X, y = rng.standard_normal((300, 4)), rng.standard_normal((300, 2))
    trees = [ExtraTreeRegressor(max_leaf_nodes=size, random_state=0).fit(X, y) for size in (2, 7, 32)]
    trees.append(ExtraTreeRegressor().fit(X, 0 * y + 1))  # a single leaf
    rows = np.r_[X, np.repeat(trees[2].tree_.threshold[:, None], 4, axis=1)]
    forest = as_forest([(tree.tree_, tree.tree_.value[:, :, 0]) for tree in trees])
    assert_allclose(forest(asarray(rows)), sum(tree.predict(rows) for tree in trees))


def test_purity_needs_classes_that_cluster_and_enough_rows(shifted, rng):
    X, y, *_ = shifted(300)
    rows = normalize(X)
    assert purity(rows, y, 300) > 0.95
    assert purity(rows, rng.permutation(y), 300) < 0.1
    assert purity(rows, y, 4) < 0.1

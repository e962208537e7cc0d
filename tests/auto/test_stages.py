"""The default's stages, each against its plain formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.preprocessing import normalize

from unshift.auto.class_mix import Gap
from unshift.auto.held_out import held_out_folds
from unshift.auto.linear_models import logistic_loss
from unshift.auto.neighbours import purity
from unshift.core.scaling import Scaled, Scaler


def test_logistic_gradient(rng):
    problem = Scaled(rng.standard_normal((15, 4))), np.arange(15) % 3, rng.random((15, 2))
    point = rng.standard_normal(5 * 2 * 3)
    numeric = approx_fprime(point, lambda p: logistic_loss(p, *problem)[0])
    assert_allclose(logistic_loss(point, *problem)[1], numeric, atol=1e-5)


@pytest.mark.parametrize("n_rows", [9, 500, 9000])
def test_every_fold_leaves_every_class_a_row(n_rows):
    labels = np.r_[0, 1, 1, np.full(n_rows - 3, 2)]
    folds = held_out_folds(labels)
    assert folds.sum(1).max() == 1
    assert all(set(labels[~fold]) == {0, 1, 2} for fold in folds.T)


def test_a_changed_mix_explains_its_gap_and_an_offset_does_not(shifted):
    X, y, *_ = shifted(300)
    scale, shares = Scaler.of(X.mean(0), X.var(0)).scale, np.array([1.0, 0, 0])
    assert Gap.of(scale(X), y, scale(X[y == 0]), shares).explained() > 0.99
    assert Gap.of(scale(X), y, scale(X + 3), np.full(3, 1 / 3)).explained() < 0.01


def test_purity_needs_classes_that_cluster_and_enough_rows(shifted, rng):
    X, y, *_ = shifted(300)
    rows = Scaled(normalize(X))
    assert purity(rows, y, 300) > 0.95
    assert purity(rows, rng.permutation(y), 300) < 0.1
    assert purity(rows, y, 4) < 0.1

"""The default's stages, each against its plain formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.preprocessing import normalize

from unshift.auto.anchors import calibrate, held_out_folds, logistic_loss
from unshift.auto.class_mix import Gap, inherited_shares, likeliest_shares
from unshift.auto.neighbours import Neighbours, mutual_graph, purity, smoothed
from unshift.auto.views import Frame, Scaled, Viewed, choose_views, stacked
from unshift.methods.base import softmax


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_only_amounts_take_a_root(rng):
    X = np.c_[rng.random(50), -rng.random(50), rng.standard_normal(50), rng.random(50)]
    proportions, columns = choose_views(X, X - [0, 0, 0, 0.5])
    assert columns.rooted.tolist() == [True, True, False, False]
    assert not proportions.rooted.any()
    assert_allclose(columns.read(X)[:, 1:3], np.c_[-np.sqrt(-X[:, 1]), X[:, 2]])
    assert_allclose(columns.read(sparse.csr_array(X)).toarray(), columns.read(X))


def test_sparse_rows_that_owe_their_centring_equal_centred_ones(rng):
    X, weights = rng.poisson(0.7, (40, 9)) * rng.random((40, 9)), rng.standard_normal((10, 3))
    frames = [Frame(rng.random(9), 1 + rng.random(9)) for _ in range(2)]
    plain = [normalize(np.c_[(X - f.mean) * f.factors, np.ones(40)]) for f in frames]
    dense, thin = frames[0].scale(X), frames[0].scale(sparse.csr_array(X))
    assert_allclose(dense.stored, plain[0])
    assert_allclose(thin.times(weights), plain[0] @ weights)
    assert_allclose(thin.combined(X), plain[0].T @ X)
    assert_allclose(thin.links(3, 40).toarray(), dense.links(3, 40).toarray())
    assert_allclose(stacked(thin, frames[1].scale(sparse.csr_array(X))) @ weights, np.vstack(plain) @ weights)


def test_a_moved_frame_carries_rows_over_first(rng):
    X = rng.standard_normal((20, 4))
    pooled, source, target = (Frame(rng.random(4), 1 + rng.random(4)) for _ in range(3))
    carried = (X - target.mean) * target.factors / source.factors + source.mean
    assert_allclose(pooled.moved(source, target).scale(X).stored, pooled.scale(carried).stored)


def test_the_source_is_centred_under_the_given_shares(shifted):
    X, y, X_target, _ = shifted()
    shares = np.array([0.7, 0.2, 0.1])
    frame, _ = Viewed(choose_views(X, X_target)[1]._replace(rooted=np.zeros(10, bool)), X, y, X).own_frames(
        shares
    )
    assert_allclose(frame.mean, np.average(X, axis=0, weights=shares[y]))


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


def test_calibration_finds_the_factor_that_made_the_labels(rng):
    scores = rng.standard_normal((4000, 3))
    labels = (2 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert calibrate(scores, labels)[0] == pytest.approx(2)


def test_shares_are_recovered_from_overlapping_classes(rng):
    values = rng.normal(np.where(rng.random(5000) < 0.85, 1, -1))
    probabilities = softmax(np.c_[values, -values])
    assert likeliest_shares(probabilities)[0] == pytest.approx(0.85, abs=0.02)
    assert inherited_shares(probabilities, np.array([0.7, 0.3]))[0] == pytest.approx(0.7)
    assert inherited_shares(probabilities, np.array([0.1, 0.9]))[0] == pytest.approx(0.5)


def test_a_changed_mix_explains_its_gap_and_an_offset_does_not(shifted):
    X, y, *_ = shifted(300)
    scale, shares = Frame.of(X.mean(0), X.var(0)).scale, np.array([1.0, 0, 0])
    assert Gap.of(scale(X), y, scale(X[y == 0]), shares).explained() > 0.99
    assert Gap.of(scale(X), y, scale(X + 3), np.full(3, 1 / 3)).explained() < 0.01


def test_purity_needs_classes_that_cluster_and_enough_rows(shifted, rng):
    X, y, *_ = shifted(300)
    rows = Scaled(normalize(X))
    assert purity(rows, y, 300) > 0.95
    assert purity(rows, rng.permutation(y), 300) < 0.1
    assert purity(rows, y, 4) < 0.1


def test_smoothing_solves_its_equation_and_fitted_rows_keep_their_votes(rng):
    points, votes = normalize(rng.standard_normal((60, 8))), rng.dirichlet(np.ones(3), 60)
    graph = mutual_graph(Scaled(points))
    walk = normalize(graph.toarray(), "l1")
    result = smoothed(votes, graph, 0.5)
    assert_allclose(result, np.linalg.solve(np.eye(60) - 0.5 * walk, 0.5 * votes), atol=2e-3)
    assert_allclose(Neighbours(points, result, 0.5).blend(points, votes), result, atol=1e-3)

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from unshift.core.distances import DISTANCES, Distance
from unshift.core.embedding import (
    Term,
    agreeing_dimension,
    between_scatter,
    embedding_objective,
    neighbour_scatter,
    scatter,
)


@pytest.fixture
def rows():
    rows = np.random.default_rng(0).standard_normal((40, 6)) / 2
    return rows - rows.mean(axis=0)


@pytest.mark.parametrize("name", DISTANCES)
def test_the_objectives_gradient_matches_finite_differences(name, rows, asarray):
    distance, labels = Distance(name), np.arange(40) % 3
    terms = [
        Term(2, partial(distance.marginal, n_source=15), asarray(rows)),
        Term(3, partial(distance.conditional, n_source=15, labels=labels), asarray(rows)),
    ]
    objective = embedding_objective(terms, -scatter(rows))
    point, step = np.random.default_rng(1).standard_normal((2, 6, 2)) * [[[1]], [[1e-6]]]
    change = objective(point + step)[0] - objective(point - step)[0]
    assert np.sum(objective(point)[1] * step) == pytest.approx(change / 2, rel=1e-5)


def test_neighbour_scatter_is_the_sum_over_links(rows, asarray):
    nearest = cdist(rows[:, :4], rows[:, :4], "cosine").argsort(axis=1)[:, 1:11]
    steps = (rows[:, None] - rows[nearest]).reshape(-1, 6)
    assert_allclose(neighbour_scatter(asarray(rows), 4), steps.T @ steps / 800, atol=1e-7)


def test_between_scatter_is_that_of_the_class_means(rows, asarray):
    labels = np.arange(40) % 3 * 2
    means = np.array([rows[labels == label].mean(axis=0) for label in labels])
    assert_allclose(between_scatter(asarray(rows), labels), scatter(means), atol=1e-7)


def test_the_dimension_is_the_first_that_the_domains_do_not_share():
    source, target = np.random.default_rng(0).standard_normal((2, 4000, 8))
    shared = [9, 8, 7]
    # The pooled fourth direction, which both have, is the fifth of each.
    rows = np.r_[source * [*shared, 4.5, 5, 0, 1, 1], target * [*shared, 4.5, 0, 5, 1, 1]]
    assert agreeing_dimension(rows, 4000, 7) == 4
    assert agreeing_dimension(np.r_[source, source] * np.arange(8, 0, -1), 4000, 7) == 7

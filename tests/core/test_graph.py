import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize

from unshift.core.graph import (
    mutual_graph,
    nearest,
    neighbour_graph,
    neighbour_links,
    normalised_laplacian,
    propagate,
    random_walk,
)

ROWS = normalize(np.random.default_rng(0).standard_normal((400, 5)))


def test_graph_and_laplacian_equal_the_naive_ones(asarray):
    cosines = ROWS @ ROWS.T
    links = np.where(cosines.argsort().argsort() >= len(ROWS) - 6, cosines, 0)
    links = np.maximum(links, links.T)
    graph, degrees = neighbour_graph(asarray(ROWS), 5), links.sum(axis=1)
    assert_allclose(graph.toarray(), links)
    expected = np.eye(len(ROWS)) - links / np.sqrt(np.outer(degrees, degrees))
    assert_allclose(normalised_laplacian(graph).toarray(), expected, atol=1e-12)


def test_nearest_one(asarray):
    found = nearest(asarray(ROWS[:100]), asarray(ROWS[100:]), 1)[1]
    assert_array_equal(found[:, 0], (ROWS[:100] @ ROWS[100:].T).argmax(axis=1))


def test_links_within_groups_have_true_weights_and_no_loops():
    links = neighbour_links(ROWS, 4, group_rows=90).tocoo()
    assert (np.bincount(links.row) == 4).all()
    assert (links.row != links.col).all()
    assert_allclose(links.data, (ROWS[links.row] * ROWS[links.col]).sum(axis=1))


def test_copies_zero_rows_and_opposites_give_a_valid_laplacian():
    rows = np.array([[1.0, 0]] * 5 + [[0, 0], [-1, 0]])
    for count in (2, 10):
        values = np.linalg.eigvalsh(normalised_laplacian(neighbour_graph(rows, count)).toarray())
        assert values.min() > -1e-12
        assert values.max() <= 2


def test_propagation_solves_its_equation(rng):
    points, scores = normalize(rng.standard_normal((60, 8))), rng.dirichlet(np.ones(3), 60)
    graph = mutual_graph(neighbour_links(points, 5))
    expected = np.linalg.solve(np.eye(60) - 0.5 * normalize(graph.toarray(), "l1"), 0.5 * scores)
    np.testing.assert_allclose(propagate(scores, random_walk(graph), 0.5), expected, atol=2e-3)

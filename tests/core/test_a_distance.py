import numpy as np
import pytest
from scipy import sparse, stats

from unshift.core.a_distance import AdaptiveFactor, a_distance


def normal(rows, width, seed):
    return np.random.default_rng(seed).standard_normal((rows, width))


@pytest.mark.parametrize("target_rows", [3000, 300])
def test_matches_the_bayes_error_of_two_gaussians(asarray, target_rows):
    source, target = normal(3000, 3, 0), normal(target_rows, 3, 1) + np.array([2, 0, 0])
    expected = 2 * (1 - 2 * stats.norm.cdf(-1))
    assert a_distance(asarray(source), asarray(target)) == pytest.approx(expected, abs=0.1)


def test_small_wide_samples_of_one_distribution_are_close():
    assert np.mean([a_distance(normal(40, 300, s), normal(40, 300, s + 10)) for s in range(5)]) < 0.25


def test_units_and_sparsity_are_irrelevant():
    source, target, units = normal(200, 4, 0), normal(200, 4, 1) + 0.5, np.array([1e-6, 1, 1, 1e6])
    scaled = a_distance(sparse.csr_array(source * units), sparse.csr_array(target * units))
    assert scaled == pytest.approx(a_distance(source, target))


def test_mu_tells_moved_classes_from_a_moved_whole():
    labels = np.arange(1000) % 2
    centres = np.outer(2 * labels - 1, [4, 0])
    source, noise = centres + normal(1000, 2, 0), normal(1000, 2, 1)
    assert AdaptiveFactor(source, labels, noise - centres)(labels) > 0.9
    assert AdaptiveFactor(source, labels, noise + centres + [0, 9])(labels) == pytest.approx(0.5, abs=0.01)
    assert AdaptiveFactor(source, labels, source)(labels) == 0.5

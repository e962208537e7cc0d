import numpy as np
import pytest

from unshift.core.class_shares import likeliest_shares
from unshift.core.probabilities import fit_sharpness, softmax


def test_calibration_finds_the_factor_that_made_the_labels(rng):
    scores = rng.standard_normal((4000, 3))
    labels = (2 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert fit_sharpness(scores, labels, np.geomspace(0.5, 8, 13), 1e-3) == pytest.approx(2)


def test_shares_are_recovered_from_overlapping_classes(rng):
    values = rng.normal(np.where(rng.random(5000) < 0.85, 1, -1))
    for prior in np.array([[0.5, 0.5], [0.2, 0.8]]):
        probabilities = softmax(np.c_[values, -values] + np.log(prior))
        assert likeliest_shares(probabilities, prior)[0] == pytest.approx(0.85, abs=0.02)

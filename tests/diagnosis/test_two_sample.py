import numpy as np
import pytest
from scipy import sparse

from unshift.diagnosis.two_sample import LEVEL, shift_test

DRAWS = {
    "normal": lambda rng, n: rng.standard_normal((n, 4)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 4)),
    "many copies of few rows": lambda rng, n: rng.integers(0, 2, (n, 2)).astype(float),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_without_a_shift_it_fires_at_about_its_level(kind):
    rng, draw = np.random.default_rng(0), DRAWS[kind]
    tests = [shift_test(draw(rng, 45), draw(rng, 15), shuffles=99) for _ in range(300)]
    assert 0.015 < np.mean([test.p_value <= LEVEL for test in tests]) < 0.085
    assert np.mean([np.abs([test.level, test.spread]).max() > test.threshold for test in tests]) < 0.085


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda X: X + 0.12, id="every mean a little"),
        pytest.param(lambda X: X + 0.6 * (np.arange(40) == 7), id="one mean"),
        pytest.param(lambda X: X * 1.06, id="every spread a little"),
        pytest.param(lambda X: X * np.where(np.arange(40) == 7, 0.5, 1), id="one spread"),
        pytest.param(lambda X: (X + np.roll(X, 1, axis=1)) / 2**0.5, id="only the correlations"),
    ],
)
def test_it_sees_each_sort_of_change(change):
    source, target = np.random.default_rng(0).standard_normal((2, 300, 40))
    assert shift_test(source, change(target)).p_value <= 0.01


def test_the_moved_columns_stand_out_in_any_units_and_despite_a_wild_value():
    source, target = np.random.default_rng(0).standard_normal((2, 200, 20))
    target[:, 3] -= 1
    target[:, 5] *= 3
    source[0, 3] = -1e12
    units = np.geomspace(1e-20, 1e20, 20)
    test = shift_test(source * units, target * units)
    assert np.flatnonzero(test.level < -test.threshold).tolist() == [3]
    assert np.flatnonzero(test.spread > test.threshold).tolist() == [5]


def test_sparse_rows_give_the_same_result():
    source, target = np.random.default_rng(0).poisson(0.3, (2, 80, 12)).astype(float)
    found, expected = (
        shift_test(sparse.csr_array(source), sparse.csr_array(target)),
        shift_test(source, target),
    )
    assert found.p_value == expected.p_value
    np.testing.assert_allclose(found.level, expected.level, atol=1e-5)

import numpy as np
import pytest
from scipy import sparse

from unshift.diagnosis.drift import Sample, drawn_rows, drifted_columns
from unshift.diagnosis.two_sample import shift_test
from unshift.tables.sample import Cells, ColumnValues


def drift(old, new):
    return drifted_columns(ColumnValues.of_matrix(old), Cells(new, list(range(new.shape[1]))))


def sample_of(rows, size):
    return Sample(Cells(rows[drawn_rows(len(rows), size)]), len(rows), size)


def correlated(rng, rows):
    return 1000 + rng.standard_normal((rows, 1)) + 0.1 * rng.standard_normal((rows, 30))


def skewed(rng, rows):
    return rng.lognormal(sigma=1.5, size=(rows, 30))


def words(rng, rows):
    return sparse.csr_array(rng.poisson(3 / np.arange(1, 101), (rows, 100)))


def categories(rng, rows):
    return np.eye(12)[rng.geometric(0.4, (rows, 3)).clip(max=11)].reshape(rows, -1)


@pytest.mark.parametrize("draw", [correlated, skewed, words, categories])
def test_more_of_the_same_is_drift_no_more_often_than_the_tests_level(draw, rng):
    alarms = [drift(draw(rng, 150), draw(rng, n)) is not None for n in [10, 50, 400] * 20]
    assert sum(alarms) <= 7  # at 5%, more would happen once in a hundred times


@pytest.mark.parametrize(
    ("gain", "offset"),
    [(1, 0), (1, 0.1), (1.2, 0), (1 + np.eye(40)[7], 0), (1, np.eye(40)[7])],
    ids=["none", "all moved", "all wider", "one wider", "one moved"],
)
def test_it_agrees_with_the_diagnosis(gain, offset, rng):
    old, same = rng.standard_normal((2, 300, 40))
    new = gain * same + offset
    found, expected = drift(old, new), shift_test(old, new)
    assert (found is not None) == expected.shifted == (new != same).any()
    if found is not None:
        assert found[:1] == list(map(str, expected.moved_columns()[:1]))


def test_the_fitted_rows_themselves_have_not_drifted_in_either_precision(rng):
    X = rng.integers(5, size=(9000, 6)) / 10
    for rows in (X, X.astype(np.float32)):
        assert drift(X, sample_of(rows, 1000).cells.numbers) is None


def test_no_row_is_kept(rng):
    X = rng.standard_normal((50, 8)).astype(np.float32)
    assert not {*map(tuple, ColumnValues.of_matrix(X).values)} & {*map(tuple, X)}


def test_a_sample_of_chunks_is_drawn_evenly_from_all():
    rows = np.arange(5000.0)[:, None]
    sample = sample_of(rows[:30], 400)
    for chunk in np.split(rows, [30, 3000, 3100])[1:]:
        sample = sample.merged(sample_of(chunk, 400))
    assert (sample.n_rows, len(np.unique(sample.cells.numbers))) == (5000, 400)
    assert np.histogram(sample.cells.numbers, 4, (0, 5000))[0] == pytest.approx([100] * 4, abs=25)


def test_wide_counts_do_not_seem_to_drift_for_how_their_columns_were_chosen():
    old, new = map(sparse.csr_array, np.random.default_rng(0).poisson(0.1, (2, 100, 6000)) * 1.0)
    assert drifted_columns(ColumnValues.of_matrix(old), Cells(new)) is None

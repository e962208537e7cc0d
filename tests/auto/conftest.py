import pytest
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator


@pytest.fixture(scope="session")
def digits():
    X, y = load_digits(return_X_y=True)
    return X[:1000:2], y[:1000:2], X[1:1000:2], y[1:1000:2]


@pytest.fixture
def run_scikit_learns_checks():
    reason = "a weighted row is not its copies in the folds, the samples or the neighbour graph"
    expected = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    return lambda model: check_estimator(model, expected_failed_checks=expected, on_skip=None)

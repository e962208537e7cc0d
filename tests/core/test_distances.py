import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from unshift.core.bandwidths import terrell_variance
from unshift.core.distances import DISTANCES, Distance


def samples(n_source=13, n_target=9, width=3):
    rows = np.random.default_rng(0).standard_normal((n_source + n_target, width))
    rows[n_source:] += 0.7
    return rows


def naive(name, rows, n, gamma, leave_out=True):
    """The formulas as the DME paper gives them, on whole matrices."""
    in_source = np.arange(len(rows)) < n
    gaps = np.where(in_source, 1 / n, -1 / (len(rows) - n))
    kernel = np.exp(-gamma * cdist(rows, rows, "sqeuclidean"))
    if name.startswith("mmd"):
        return gaps @ (kernel if name == "mmd" else (1 + gamma * rows @ rows.T) ** 2) @ gaps
    used = 1 - leave_out * np.eye(len(rows))
    s, t = ((kernel * used) @ side / (used @ side) for side in (in_source, ~in_source))
    T = s / (s + t)
    if name == "hellinger":
        return np.abs(gaps) @ (np.sqrt(T) - np.sqrt(1 - T)) ** 2
    if name == "kl":
        return np.abs(gaps) @ ((2 * T - 1) * np.log(s / t))
    return -np.log(np.abs(gaps) @ np.sqrt(T * (1 - T)))


@pytest.fixture(params=DISTANCES)
def name(request):
    return request.param


@pytest.mark.parametrize("leave_out", [True, False])
@pytest.mark.parametrize("sizes", [(13, 9), (600, 430)], ids=["one block", "several"])
def test_value_is_the_naive_formula_summed_over_bandwidths(name, sizes, leave_out, asarray):
    rows = samples(*sizes)
    value, _ = Distance(name, (0.3, 1.1), leave_out).marginal(asarray(rows), sizes[0])
    assert float(value) == pytest.approx(sum(naive(name, rows, sizes[0], g, leave_out) for g in (0.3, 1.1)))


@pytest.mark.parametrize("mu", [0, 0.4, 1])
@pytest.mark.parametrize("sizes", [(13, 9), (600, 430)], ids=["one block", "several"])
def test_gradient_matches_finite_differences(name, sizes, mu, asarray):
    rows, rng = samples(*sizes), np.random.default_rng(1)
    labels, distance = rng.integers(-1, 2, len(rows)), Distance(name, (0.3, 1.1))
    gradient = np.asarray(distance.dynamic(asarray(rows), sizes[0], labels, mu)[1])
    for step in 1e-6 * rng.standard_normal((2, *rows.shape)):
        after, before = (distance.dynamic(rows + s, sizes[0], labels, mu)[0] for s in (step, -step))
        assert np.sum(gradient * step) == pytest.approx((after - before) / 2, rel=1e-4)


def test_conditional_averages_the_classes_that_both_sides_have(name):
    rows = samples(500, 400)
    labels = np.r_[np.arange(500) % 5 - 1, np.arange(399) % 4 - 1, 3]
    within = [naive(name, rows[labels == c], np.sum(labels[:500] == c), 0.5) for c in range(3)]
    value, gradient = Distance(name, (0.5,)).conditional(rows, 500, labels)
    assert value == pytest.approx(np.mean(within))
    assert not gradient[(labels == 3) | (labels == -1)].any()


def test_conditional_is_zero_without_a_shared_class(name, asarray):
    value, gradient = Distance(name).conditional(asarray(samples()), 13, np.repeat([0, 1], [13, 9]))
    assert value == 0
    assert not gradient.any()


@pytest.mark.parametrize(
    ("rows", "n_source"),
    [
        (np.tile(samples(), (2, 1)), 22),
        (np.ones((6, 2)), 3),
        (samples(), 1),
        (samples(), 21),
        (samples(1, 1), 1),
        (samples() + np.repeat([0, 300], [13, 9])[:, None], 13),
    ],
    ids=["identical", "constant", "one source row", "one target row", "one row each", "far apart"],
)
def test_degenerate_samples_stay_finite(name, rows, n_source, asarray):
    rows = asarray(rows.astype(np.float32))
    value, gradient = Distance(name).marginal(rows, n_source)
    assert np.isfinite(float(value))
    assert np.isfinite(np.asarray(gradient)).all()
    assert gradient.dtype == rows.dtype


def test_terrell_variance_is_the_published_constant_in_one_dimension():
    assert terrell_variance(1000, 1) ** 0.5 == pytest.approx(1.144 * 1000**-0.2, rel=1e-3)


def test_shares_weigh_the_source_as_repeating_its_rows_would_and_have_the_right_gradient():
    rows, labels, distance = samples(12, 9), np.arange(21) % 3, Distance()
    shares = np.array([0.5, 0.25, 0.25])
    repeated = np.r_[rows[:12:3], rows]
    assert distance.dynamic(rows, 12, labels, 0, shares)[0] == pytest.approx(
        distance.marginal(repeated, 16)[0]
    )
    within = [distance.marginal(rows[labels == code], 4)[0] for code in range(3)]
    assert distance.dynamic(rows, 12, labels, 1, shares)[0] == pytest.approx(shares @ within)
    numeric = approx_fprime(
        rows.ravel(), lambda z: distance.dynamic(z.reshape(21, 3), 12, labels, 0.4, shares)[0]
    )
    assert distance.dynamic(rows, 12, labels, 0.4, shares)[1].ravel() == pytest.approx(numeric, abs=1e-6)

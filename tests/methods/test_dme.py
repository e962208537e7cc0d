import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

from unshift import DME, distances
from unshift.core.distances import DISTANCES


def accuracy(model, X, y, X_target, y_target):
    embedded = model.fit_transform(X, y, X_target=X_target)
    return KNeighborsClassifier().fit(embedded, y).score(model.transform(X_target), y_target)


@pytest.fixture
def misleading():
    """Column 0 holds the class. So does column 1, but it is louder, and the target has moved along it."""
    rng, y = np.random.default_rng(0), np.arange(160) % 2
    X, X_target = rng.standard_normal((2, 160, 8)) + np.outer(y, [5, 8, 0, 0, 0, 0, 0, 0])
    X_target[:, 1] += 20
    return X, y, X_target, y


@pytest.mark.parametrize("mu", [0, "auto"])
@pytest.mark.parametrize("distance", DISTANCES)
def test_it_turns_away_from_what_moved(distance, mu, misleading):
    assert accuracy(DME(2, distance, mu=mu), *misleading) > 0.95


def test_the_start_is_pca_and_is_misled(misleading):
    X, _, X_target, _ = misleading
    model = DME(2, max_iter=0)
    assert accuracy(model, *misleading) < 0.8
    assert (model.n_iter_, model.mu_) == (0, 0)
    assert (
        linalg.subspace_angles(model.projection_, PCA(2).fit(np.r_[X, X_target]).components_.T).max() < 1e-4
    )


@pytest.mark.parametrize("kernel", [None, "rbf"])
@pytest.mark.parametrize("distance", DISTANCES)
def test_steps_lower_the_objective_and_the_distance(distance, kernel, shifted):
    X, _, X_target, _ = shifted(width=20, separation=1)
    start, model = (DME(4, distance, kernel, max_iter=n, tol=0).fit(X, X_target=X_target) for n in (0, 8))
    assert model.n_iter_ == 8
    assert np.all(np.diff(model.objective_history_) < 0)
    before, after = (distances.mmd(m.transform(X), m.transform(X_target)) for m in (start, model))
    assert after < before / 2


def test_the_projection_is_orthonormal_and_serves_both_domains(shifted):
    X, y, X_target, _ = shifted(width=30)
    model = DME(5).fit(X, y, X_target=X_target)
    assert_allclose(model.projection_.T @ model.projection_, np.eye(5), atol=1e-5)
    assert_allclose(model.transform(X, sample_domain=1), (X - model.mean_) @ model.projection_)
    assert len(model.mu_history_) == 4
    assert 0 <= model.mu_ <= 1
    assert len(model.objective_history_) == model.n_iter_ + 1


def test_the_nonlinear_projection_is_orthonormal_in_the_kernels_space(shifted):
    X, _, X_target, _ = shifted()
    model = DME(3, kernel="rbf").fit(X, X_target=X_target)
    K = rbf_kernel(model.kernel_.centres, gamma=1)
    assert_allclose(model.projection_.T @ K @ model.projection_, np.eye(3), atol=0.02)
    assert_allclose(model.transform(np.r_[X, X_target]).mean(axis=0), 0, atol=1e-4)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_literal_form_minimises_the_papers_equation_from_the_identity(kind, shifted):
    X, y, X_target, _ = shifted()
    model, gamma = DME(3, literal=True).fit(kind(X), y, X_target=kind(X_target)), 1 / np.median(pdist(X) ** 2)
    for W, value in zip((np.eye(10, 3), model.projection_), model.objective_history_[[0, -1]], strict=True):
        assert value == pytest.approx(distances.mmd(X @ W, X_target @ W, gamma=gamma))
    assert model.objective_history_[-1] < model.objective_history_[0] / 10


def test_only_classes_make_it_dynamic(shifted):
    X, y, X_target, _ = shifted()
    expected = DME(3, mu=0).fit(X, y, X_target=X_target).projection_
    for values in (None, X[:, 0], X[:, :2].round(), np.arange(len(X)), 0 * y):
        assert_array_equal(DME(3).fit(X, values, X_target=X_target).projection_, expected)
    assert DME(3, mu=0.25).fit(X, np.take(["a", "b", "c"], y), X_target=X_target).mu_ == 0.25
    with pytest.raises(ValueError, match="needs two or more classes"):
        DME(mu=0.5).fit(X, X_target=X_target)


def test_the_dimension_follows_the_data(shifted, misleading):
    X, y, X_target, _ = shifted(width=60)
    assert 30 <= DME(mu=0).fit(X, y, X_target=X_target).n_components_ < 60
    assert DME(500, mu=0).fit(X, y, X_target=X_target).n_components_ == 60
    X, y, X_target, _ = misleading
    assert [DME().fit(X, y, X_target=rows).n_components_ for rows in (X[:80], X_target)] == [8, 7]


def test_a_sample_keeps_a_rare_class(misleading):
    X, y, X_target, y_target = (np.concatenate([part] * 10) for part in misleading)
    X[:5, 2], y[:5] = 30, 2
    model = DME(3, approximate=True, n_landmarks=50, max_rows=150)
    assert accuracy(model, X, y, X_target, y_target) > 0.95
    assert np.linalg.norm(model.projection_[2]) > 0.9


@pytest.mark.parametrize(
    "setting", [{"distance": "euclid"}, {"kernel": "poly"}, {"mu": 2}, {"n_components": 0}, {"max_iter": -1}]
)
def test_a_bad_setting_is_named(setting, shifted):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        DME(**setting).fit(shifted()[0])

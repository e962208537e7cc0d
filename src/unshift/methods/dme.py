"""Distribution-Matching Embedding (Baktashmotlagh, Harandi and Salzmann 2016)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..core.a_distance import a_distance
from ..core.backend import Array, double, matmul, single
from ..core.distances import DISTANCES
from ..core.embedding import agreeing_dimension, to_unit_variance
from ..core.far_gap import across, far_gap
from ..core.kernel_rows import KernelRows, kernel_rows
from ..core.rows import moments, project
from ..core.subspaces import Subspace, principal_components
from ..steps import Linear, PerDomain, Scale, ScaledKernelProduct, Shift, Step, chain
from ..tables.task import can_be_classes
from .base import Transformer
from .dme_search import Found, Search
from .domains import Domains
from .labels import encode_classes
from .samples import FEWEST_TARGET_ROWS, in_like_units, pooled_sample
from .settings import approximates, check_choice, check_number

_EXACT_ROWS, _KERNEL_LANDMARKS = 4000, 1024
# The principal directions that W is sought in, without and with labels.
_DIRECTIONS, _DYNAMIC_DIRECTIONS = 400, 200
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 30, 100


class DME(Transformer):
    """A subspace in which the two domains have the same distribution. One map serves both.

    Conjugate gradient on the Grassmann manifold minimises a distance between the projected domains, while
    keeping their variance. Given classes, it then guesses the target's and matches class by class.

    Parameters
    ----------
    n_components : "auto" or int, default "auto"
        The dimension d, reduced to what the data supports. "auto" is where the domains' principal subspaces
        start to disagree, from 30 (or the number of classes) to 100.
    distance : {"mmd", "mmd-poly", "hellinger", "kl", "bhattacharyya"}, default "mmd"
    kernel : None or "rbf", default None
        "rbf" is the nonlinear DME, which projects from a Gaussian kernel's space.
    mu : "auto" or float from 0 to 1, default "auto"
        The share μ of the distance that is taken within classes. "auto" estimates it every round. 0 matches
        only the whole domains, as the paper does, and reads no labels; without classes, so does "auto".
    max_iter : int, default 20
        The most steps on the whole domains, and two fifths of that in each round. 0 leaves the start: PCA.
    tol : float, default 0.001
        The steps stop once one gains no more than this share of what all have gained.
    n_rounds : int, default 4
        The rounds of guessing and matching, unless μ is 0.
    distance_weight : float, default 1
        Multiplies the distance's usual weight against the variance kept.
    graph_weight : float, default 1.5
        The weight of keeping each row's neighbours near it.
    literal : bool, default False
        The published form: from the first d columns, minimise the distance alone, at the paper's bandwidths.
        It reads no labels and no weights, and mostly finds noise. It is there for comparison.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.
    approximate : "auto" or bool, default "auto"
        Whether to use `n_landmarks`, `max_rows` and a low-rank kernel, which make the cost linear in rows.
        "auto" does so above 4,000 rows.
    n_landmarks : int, default 1000
        The rows of each domain that the approximate form measures the distance on; more within classes.
    max_rows : int, default 5000
        The most rows of each domain that it takes everything else from.

    Attributes
    ----------
    n_components_ : int
    projection_ : (n_features, n_components_) array
        W, with orthonormal columns. With a kernel, the coefficients of its centres instead.
    mean_ : (n_features,) array
        Without a kernel, `transform(X)` is `(X - mean_) @ projection_`.
    kernel_ : KernelRows or None
    intercept_ : (n_components_,) array
        With a kernel, what is added to centre the output.
    column_factors_ : (n_features,) array or None
        What the columns are multiplied by first.
    n_iter_ : int
        The steps over all rounds.
    objective_history_ : (n_iter_ + 1,) array
        The objective at the start and after each step. Each round has an objective of its own.
    mu_ : float
        μ in the last round; 0 if there were none.
    mu_history_ : (n_rounds,) array

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from unshift import DME
    >>> X, y = load_digits(return_X_y=True)
    >>> DME(n_components=10).fit(X[:300], y[:300], X_target=X[300:600] + 2).transform(X[600:]).shape
    (1197, 10)
    """

    _output_scaling = "shared"

    def __init__(
        self,
        n_components: int | Literal["auto"] = "auto",
        distance: str = "mmd",
        kernel: str | None = None,
        mu: float | Literal["auto"] = "auto",
        *,
        max_iter: int = 20,
        tol: float = 1e-3,
        n_rounds: int = 4,
        distance_weight: float = 1.0,
        graph_weight: float = 1.5,
        literal: bool = False,
        rescale: bool | Literal["auto"] = "auto",
        approximate: bool | Literal["auto"] = "auto",
        n_landmarks: int = 1000,
        max_rows: int = 5000,
    ) -> None:
        self.n_components = n_components
        self.distance = distance
        self.kernel = kernel
        self.mu = mu
        self.max_iter = max_iter
        self.tol = tol
        self.n_rounds = n_rounds
        self.distance_weight = distance_weight
        self.graph_weight = graph_weight
        self.literal = literal
        self.rescale = rescale
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        self._check_settings()
        if domains.target.shape[0] < FEWEST_TARGET_ROWS and not self.literal:
            # To match so few rows, it would have to give up what tells the classes apart.
            domains = domains._replace(target=domains.source)
        approximate = approximates(self, domains, above=_EXACT_ROWS)
        domains, self.column_factors_ = in_like_units(self, domains)
        labels = self._classes(domains)
        rows, kept = pooled_sample(domains, self.max_rows if approximate else None, labels)
        labels = None if labels is None else labels[kept]
        features, to_projection = self._features(rows, len(kept), approximate)
        subspace = self._principal_subspace(features, _DIRECTIONS if labels is None else _DYNAMIC_DIRECTIONS)
        projection, history, mus = self._search(features, subspace, len(kept), labels, approximate)
        self.n_components_ = projection.shape[1]
        self.objective_history_, self.n_iter_ = np.array(history), len(history) - 1
        self.mu_history_, self.mu_ = np.array(mus, float), float(mus[-1]) if mus else 0.0
        self.projection_ = to_projection(projection)
        if self.kernel_ is None:
            self.mean_, self.intercept_ = moments(rows).mean, np.zeros(0)
            embed: Step = Linear(self.projection_, self.mean_)
        else:
            self.mean_, self.intercept_ = np.zeros(0), -matmul(projection.T, subspace.mean)
            embed = chain(ScaledKernelProduct(self.kernel_, self.projection_), Shift(self.intercept_))
        self.steps_ = PerDomain.shared(Scale.if_any(self.column_factors_), embed)

    def _search(
        self, features: Array, subspace: Subspace, n_source: int, labels: np.ndarray | None, approximate: bool
    ) -> Found:
        """W on the `features`. Except in the literal form, it is sought within their principal `subspace`."""
        rows = single(project(features, subspace.mean, subspace.directions / subspace.variances.sum() ** 0.5))
        width = self._dimension(rows, n_source, labels)
        n_landmarks = self.n_landmarks if approximate else len(rows)
        search = Search(rows, n_source, width, self.distance, self.max_iter, self.tol, n_landmarks)
        if self.literal:
            return search._replace(rows=features).literal()
        search = search._replace(rows=to_unit_variance(rows, n_source, width))
        weights = self.distance_weight, self.graph_weight
        if labels is None:
            found = search.marginal(*weights)
        else:
            found = search.dynamic(*weights, labels, self.mu, self.n_rounds)
        return found._replace(point=matmul(subspace.directions, found.point))

    def _check_settings(self) -> None:
        check_number(self, "n_components", 1, whole=True, also=["auto"])
        check_choice(self, "distance", DISTANCES)
        check_choice(self, "kernel", (None, "rbf"))
        check_number(self, "mu", 0, 1, also=["auto"])
        check_number(self, "max_iter", whole=True)
        for name in ("n_rounds", "n_landmarks", "max_rows"):
            check_number(self, name, 1, whole=True)
        for name in ("tol", "distance_weight", "graph_weight"):
            check_number(self, name)
        check_choice(self, "literal", (True, False))

    def _classes(self, domains: Domains) -> np.ndarray | None:
        """The source's class codes, if the domains are to be matched class by class."""
        if self.mu == 0 or self.literal or not domains.adapting:
            return None
        is_asked = self.mu != "auto"
        if domains.y is not None and can_be_classes(domains.y) and (is_asked or domains.task != "regression"):
            classes, codes = encode_classes(domains.y.ravel())
            # A class is matched only if it has two rows, which labels that are names do not.
            if len(classes) > 1 and (is_asked or 2 * len(classes) <= len(codes)):
                return codes
        if is_asked:
            raise ValueError(f"mu={self.mu} needs two or more classes in y. Without them, use mu=0.")
        return None

    def _features(self, rows: Array, n_source: int, approximate: bool) -> tuple[Array, Callable]:
        """The rows in the space that W projects from, and the map from W to `projection_`."""
        self.kernel_: KernelRows | None = None
        if self.kernel is None:
            axis = None if self.literal else far_gap(rows, n_source)
            return across(rows if axis is None else double(rows), axis), lambda W: across(W.T, axis).T
        n_centres = _KERNEL_LANDMARKS if approximate else None
        self.kernel_ = kernel_rows("rbf", rows, "auto", n_centres, width=8, n_source=n_source)
        return self.kernel_.features(rows)

    def _principal_subspace(self, features: Array, count: int) -> Subspace:
        wanted = _MOST_COMPONENTS // 2 if self.n_components == "auto" else self.n_components
        subspace = principal_components(features, max(count, 2 * wanted))
        if subspace.directions.size:
            return subspace
        return Subspace(subspace.mean, np.eye(features.shape[1], 1), np.ones(1))  # the rows never vary

    def _dimension(self, rows: Array, n_source: int, labels: np.ndarray | None) -> int:
        rank = rows.shape[1]
        if self.n_components != "auto":
            return min(self.n_components, rank)
        source, target = rows[:n_source], rows[n_source:]
        least = max(_FEWEST_COMPONENTS, 0 if labels is None else min(labels.max() + 1, _MOST_COMPONENTS))
        if min(len(source), len(target)) < 2:
            return int(min(least, rank))
        if least < rank:
            return int(max(least, agreeing_dimension(rows, n_source, min(_MOST_COMPONENTS, rank - 1))))
        # With every direction kept there is nothing to choose, so one goes if the domains plainly differ.
        return rank - int(rank > 1 and a_distance(source, target) > 1)

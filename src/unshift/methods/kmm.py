"""Kernel mean matching (Huang, Smola, Gretton, Borgwardt and Schölkopf 2006)."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from ..core.backend import Array, double, gram, like, matmul, namespace, single, to_numpy
from ..core.blocks import map_rows
from ..core.kernel_rows import kernel_rows
from ..core.mean_matching import bounded_weights, match_means
from ..steps import PerDomain
from .base import Estimator
from .domains import Domains
from .samples import in_like_units, pooled_sample
from .settings import approximates, check_number

_EXACT_ROWS = 4000


class KMM(Estimator):
    """Weights for the source's rows that bring its mean, in a Gaussian kernel's space, to the target's.

    It suits a target that is a differently drawn sample of the same population, not one whose features moved.

    Parameters
    ----------
    gamma : "auto" or float, default "auto"
        γ in exp(−γ‖a − b‖²). "auto" is one over the mean squared distance between rows.
    max_weight : float, default 1000
        B, the most that a row may weigh.
    ridge : float, default 1
        Added to the diagonal of the source's kernel matrix. The larger it is, the more even the weights.
    max_iter : int, default 1000
    tol : float, default 0.01
        The steps stop once the weights are this close to the best ones, as a root mean square.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.
    approximate : "auto" or bool, default "auto"
        Whether to use `n_landmarks` and `max_rows`, which make the cost linear in rows. "auto" does so above
        4,000 rows.
    n_landmarks : int, default 512
        The rank of the approximate kernel.
    max_rows : int, default 5000
        The most rows of each domain that the approximate form fits on. It then weighs every source row.

    Attributes
    ----------
    weights_ : (n_source_rows,) array
        From 0 to `max_weight`, and one on average.
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from unshift import KMM
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 500, 1))
    >>> weights = KMM().fit(X, X_target=X_target + 1).weights_
    >>> bool(np.average(X[:, 0], weights=weights) > 0.8)
    True
    """

    def __init__(
        self,
        *,
        gamma: float | Literal["auto"] = "auto",
        max_weight: float = 1000.0,
        ridge: float = 1.0,
        max_iter: int = 1000,
        tol: float = 0.01,
        rescale: bool | Literal["auto"] = "auto",
        approximate: bool | Literal["auto"] = "auto",
        n_landmarks: int = 512,
        max_rows: int = 5000,
    ) -> None:
        self.gamma = gamma
        self.max_weight = max_weight
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.rescale = rescale
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        for name in ("max_iter", "n_landmarks", "max_rows"):
            check_number(self, name, 1, whole=True)
        check_number(self, "gamma", above=True, also=["auto"])
        check_number(self, "max_weight", 1, above=True)
        check_number(self, "ridge", above=True)
        check_number(self, "tol")
        approximate = approximates(self, domains, above=_EXACT_ROWS)
        domains, _ = in_like_units(self, domains)
        self.steps_ = PerDomain.shared()  # the rows stay as they are
        if not domains.adapting:
            self.weights_, self.n_iter_ = np.ones(domains.source.shape[0]), 1
        elif approximate:
            self._fit_landmarks(domains)
        else:
            self._fit_exactly(domains)

    def _solve(self, product: Callable[[Array], Array], norm: float, wanted: Array) -> np.ndarray:
        weights, self.n_iter_ = match_means(
            lambda vector: double(to_numpy(product(like(vector, wanted)))),
            norm,
            double(to_numpy(wanted)),
            ridge=self.ridge,
            bound=self.max_weight,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        return weights

    def _fit_exactly(self, domains: Domains) -> None:
        rows, kept = pooled_sample(domains, None)
        n_source = len(kept)
        matrix = single(kernel_rows("rbf", rows, self.gamma, n_source=n_source).matrix(rows[:n_source]))
        # The weights' sum is fixed, so centring changes no minimum. It does remove the largest eigenvalue.
        xp, means = namespace(matrix), matrix[:, :n_source].mean(1)
        wanted = n_source * (matrix[:, n_source:].mean(1) - means)
        own = matrix[:, :n_source] - means[:, None]
        own -= own.mean(0)
        self.weights_ = self._solve(partial(matmul, own), float(xp.sqrt(xp.sum(own**2))), wanted)

    def _fit_landmarks(self, domains: Domains) -> None:
        rows, kept = pooled_sample(domains, self.max_rows)
        n_source = len(kept)
        kernel = kernel_rows("rbf", rows, self.gamma, self.n_landmarks, n_source=n_source)
        features, dual = kernel.features(rows)
        features -= features[:n_source].mean(0)
        own, goal = features[:n_source], n_source * features[n_source:].mean(0)
        norm = float((gram(own) ** 2).sum()) ** 0.5
        weights = self._solve(lambda w: matmul(own, matmul(own.T, w)), norm, matmul(own, goal))
        if n_source < domains.source.shape[0]:
            # At the minimum, a row's weight is its inner product with what is left of the gap, up to a
            # shift and the bounds. That holds for any row.
            coefficients = dual(to_numpy(goal - matmul(own.T, like(weights, own)))[:, None] / self.ridge)
            scores = map_rows(partial(kernel.product, weights=coefficients), domains.source)
            weights = bounded_weights(double(np.asarray(to_numpy(scores))[:, 0]), self.max_weight)
        self.weights_ = weights

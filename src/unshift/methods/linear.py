"""Logistic and ridge regression on the source, with their scaling inside and plain arrays as their state."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ..core.backend import Array, double, single, to_numpy
from ..core.blocks import sample_indices, take_rows
from ..core.rows import moments, pool_moments, scale_columns
from ..core.scaling import Scaler, spreads
from ..steps import Flatten, Linear, PerDomain, Shift, Softmax, Step, UnitLength, chain
from .base import Classifier, Estimator, Regressor
from .domains import Domains, check_domains
from .settings import check_choice, check_number

SCALINGS = ("standard", "shared", "unit")
# A linear model has settled long before this many rows.
_MOST_ROWS = 50_000
# A gap between the domains counts as spread only up to this many deviations, or it would flatten the source.
_WIDEST_GAP = 3


class LinearModel(Estimator):
    """`scaling` is "standard" (a z-score per column), "shared" (one scale for all) or "unit" (unit rows).

    A target, if one is given, only takes part in the scaling.
    """

    scaling: str
    coef_: np.ndarray
    intercept_: np.ndarray

    def fit_weighted(self, X: Any, y: Any, X_target: Any, weights: np.ndarray | None) -> Self:
        """Fit with a weight for each row, if any are given."""
        return self._fit_checked(check_domains(X, y, X_target, None), weights=weights)

    def _fit(self, domains: Domains, weights: np.ndarray | None = None) -> None:
        check_choice(self, "scaling", SCALINGS)
        kept = sample_indices(len(domains.y), _MOST_ROWS, domains.y if isinstance(self, Classifier) else None)
        per_row = UnitLength() if self.scaling == "unit" else chain()
        rows = per_row(to_numpy(take_rows(domains.source, kept)))
        found = moments(rows)
        if domains.adapting:  # or a column that is all but constant in the source would swamp the target
            in_target = moments(to_numpy(domains.target), per_row)
            reach = _WIDEST_GAP * np.sqrt(found.variance + in_target.variance)
            near = np.clip(in_target.mean, found.mean - reach, found.mean + reach)
            found = pool_moments(found, in_target._replace(mean=near))
        shared = float(found.variance.mean()) ** 0.5 or 1.0
        spread = spreads(found) if self.scaling == "standard" else shared if self.scaling == "shared" else 1.0
        factors = np.broadcast_to(1 / spread, rows.shape[1])
        if sparse.issparse(rows):  # left uncentred; the intercept takes up the mean
            self.mean_, rows = np.zeros(rows.shape[1]), scale_columns(double(rows), factors)
        else:
            self.mean_, rows = found.mean, Scaler(found.mean, factors).standardise(rows)
        coef, self.intercept_ = self._regress(
            rows, domains.y[kept], None if weights is None else weights[kept]
        )
        self.coef_ = coef * factors[:, None]
        scores = Linear(self.coef_, self.mean_), Shift(self.intercept_)
        self.steps_ = PerDomain.shared(per_row, *scores, self._output(domains.y))

    def _regress(
        self, rows: Array, y: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, (n_features, n_outputs), and the intercepts."""
        raise NotImplementedError

    def _output(self, y: np.ndarray) -> Step | None:
        """What turns the scores into the model's result."""
        raise NotImplementedError


class LogisticClassifier(Classifier, LinearModel):
    """Multinomial logistic regression. A larger `C` regularises less."""

    def __init__(self, C: float = 1.0, scaling: str = "standard") -> None:
        self.C = C
        self.scaling = scaling

    def _regress(
        self, rows: Array, y: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.linear_model import LogisticRegression

        check_number(self, "C", above=True)
        # C multiplies the loss, as weights do, and scikit-learn 1.10 deprecates the parameter itself.
        weights = self.C * (np.ones(len(y)) if weights is None else weights)
        # The last digits of the coefficients change no label, and the user has no setting to mend.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(max_iter=200).fit(single(rows), y, sample_weight=weights)
        if len(self.classes_) == 2:
            return model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
        return model.coef_.T, model.intercept_

    def _output(self, y: np.ndarray) -> Step:
        return Softmax()


class RidgeRegressor(Regressor, LinearModel):
    """Ridge regression, with one output or several. A larger `alpha` regularises more."""

    def __init__(self, alpha: float = 1.0, scaling: str = "standard") -> None:
        self.alpha = alpha
        self.scaling = scaling

    def _regress(
        self, rows: Array, y: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.linear_model import Ridge

        check_number(self, "alpha")
        model = Ridge(alpha=self.alpha, tol=1e-6).fit(rows.astype(float), y, sample_weight=weights)
        return np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)

    def _output(self, y: np.ndarray) -> Step | None:
        return Flatten() if y.ndim == 1 else None

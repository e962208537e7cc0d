"""The default regressor."""

import numpy as np

from ..core.backend import Array, double, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.kernels import Kernel, Nystrom
from ..core.ridge import left_out_ridge
from ..core.rows import moments
from ..core.scaling import spreads
from ..core.subspaces import coordinates
from ..methods.base import Regressor
from ..methods.domains import Domains
from ..methods.source_only import SourceOnlyRegressor
from ..methods.views import choose_views
from ..steps import Clip, Double, Flatten, KernelProduct, PerDomain, Scale, Shift, Step, WeightedSum, chain
from . import constants
from .correction import Correction, widened_range
from .default import Default


class AutoRegressor(Regressor, Default):
    """The default for amounts: raw features in, one output or several, and nothing to tune.

    It takes off the part of the shift that a different sample of the source could not have caused, keeps
    features and predictions near the source's range, and blends a linear and a kernel ridge regression by
    their held-out errors on the source. It fits on at most 20,000 rows of each domain.

    Attributes
    ----------
    drift_ : float
        The root mean square of what was taken off the columns, in standard deviations. 0 if nothing was.
    kernel_weight_ : float
        The kernel regression's share of each prediction; the linear one has the rest.
    encoder_ : TableEncoder or None
        How a DataFrame's columns were read. It may hold words, text, dates and gaps.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from unshift import AutoRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> AutoRegressor().fit(X[:300], y[:300], X_target=X[300:] + 0.01).score(X[300:] + 0.01, y[300:]) > 0.4
    True
    """

    def _fit(self, domains: Domains) -> None:
        y = domains.y.reshape(len(domains.y), -1)
        mean, spread = y.mean(0), spreads(moments(y))
        in_own_units = chain(Scale(spread), Shift(mean), Clip(*widened_range(y, constants.OUTPUT_MARGIN)))
        y = (y - mean) / spread
        kept = sample_indices(len(y), constants.REGRESSION_ROWS)
        source = to_numpy(take_rows(domains.source, kept))
        target = to_numpy(sample_rows(domains.target, constants.REGRESSION_ROWS))

        correction = Correction.of(source, target)
        linear, linear_error = _fit_linear(domains.source, y, correction)
        kernel, kernel_error = _fit_kernel(source, y[kept], target)
        ratio = (kernel_error + constants.ERROR_FLOOR) / (linear_error + constants.ERROR_FLOOR)
        self.kernel_weight_ = 1 / (1 + ratio**constants.ERROR_POWER)
        self.drift_ = correction.size
        self.explanation_ = self._explanation()

        def blend(*members: Step) -> Step:
            weights = [1 - self.kernel_weight_, self.kernel_weight_]
            blended = WeightedSum([chain(member, in_own_units) for member in members], weights)
            return chain(Double(), blended, Flatten() if domains.y.ndim == 1 else None)

        self.steps_ = PerDomain(blend(linear.source, kernel.source), blend(linear.target, kernel.target))

    def _explanation(self) -> list[str]:
        if self.drift_:
            drift = (
                f"The columns drifted by {self.drift_:.2g} standard deviations more than sampling the source "
                "would explain, and that was taken off."
            )
        else:
            drift = "The target's mean lies within the source's own variation, so no drift was taken off."
        blend = (
            f"{self.kernel_weight_:.0%} a kernel regression and {1 - self.kernel_weight_:.0%} a linear one"
        )
        return [drift, f"By their held-out errors on the source, predictions are {blend}."]


def _fit_linear(source: Array, y: np.ndarray, correction: Correction) -> tuple[PerDomain, float]:
    """Ridge regression on the corrected columns, and its held-out squared error."""
    chosen = SourceOnlyRegressor().fit(source, y)
    ridge = chosen.model_
    scores = PerDomain.of(lambda source: correction.projection(ridge.mean_, ridge.coef_, source))
    return scores.then(PerDomain.shared(Shift(ridge.intercept_))), chosen.loss_ / y.shape[1]


def _fit_kernel(source: Array, y: np.ndarray, target: Array) -> tuple[PerDomain, float]:
    """Kernel ridge regression on principal components in the view of columns, and its left-out error."""
    _, view = choose_views(source, target)
    source = double(view.read(source))
    correction = Correction.of(source, view.read(target))
    mean, directions, variances = correction.subspace
    points = coordinates(source, correction.subspace)
    kernel = Kernel("rbf", constants.REGRESSION_GAMMA / max(float(variances.sum()), 1e-9))
    centres = sample_rows(points, constants.REGRESSION_LANDMARKS)
    nystrom = Nystrom(kernel, centres)
    coef, intercept, error = left_out_ridge(nystrom.features(points), y)

    embedding = PerDomain.of(lambda source: chain(view.read, correction.projection(mean, directions, source)))
    regression = PerDomain.shared(KernelProduct(kernel, centres, nystrom.dual(coef)), Shift(intercept))
    return embedding.then(regression), error

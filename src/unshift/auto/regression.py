"""The default regressor."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, double, gram, like, matmul, namespace, to_numpy, top_eigenpairs
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.kernels import Kernel, Nystrom
from ..core.rows import moments, pool_moments, project, spreads
from ..core.subspaces import Subspace, coordinates, principal_components
from ..methods.base import Regressor
from ..methods.inputs import Domains
from ..methods.source_only import SourceOnlyRegressor
from .views import View, choose_views

_MOST_ROWS, _COMPONENTS, _LANDMARKS = 20_000, 256, 400
# How many standard deviations the target's mean may lie from the source's and still be taken at its word.
_REACH = 2.5
# How far past the source's range a column, and a prediction, may go, in widths of that range.
_COLUMN_MARGIN, _OUTPUT_MARGIN = 0.1, 0.5


def drift(gap: np.ndarray, variances: np.ndarray, reach: float) -> np.ndarray:
    """The least that must be taken off `gap` to bring its Mahalanobis length down to `reach`.

    Both arrays are along principal directions. Sampling other rows moves a mean where the source varies
    most, and that is signal. What is left, mostly where the source hardly varies, is the instrument's doing.
    """
    for damping in np.append(0, np.geomspace(1e-4, 1e6, 100)):
        if np.sum(gap**2 * variances / (variances + damping) ** 2) <= reach**2:
            break
    return gap * damping / (variances + damping)


class Correction(NamedTuple):
    """Carries rows of one view into the source's range. Sparse rows stay sparse by owing `offset`."""

    view: View
    offset: np.ndarray  # the drift of each column
    low: np.ndarray
    high: np.ndarray

    def project(self, rows: Array, mean: np.ndarray, directions: np.ndarray, source: bool) -> Array:
        rows, offset = self.view.read(rows), 0 * self.offset if source else self.offset
        low, high = like(self.low + offset, rows), like(self.high + offset, rows)
        if not sparse.issparse(rows):
            xp = namespace(rows)
            return project(xp.minimum(xp.maximum(rows, low), high), mean + offset, directions)
        zeros = np.clip(0, low, high)  # what an entry that is not stored becomes
        values = np.clip(rows.data, low[rows.indices], high[rows.indices]) - zeros[rows.indices]
        rows = sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)
        return project(rows, mean + offset - zeros, directions)


def _widened(values: Array, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's range with a margin on both sides, which does not cross zero."""
    low, high = (
        double(np.ravel(v.toarray() if sparse.issparse(v) else v)) for v in (values.min(0), values.max(0))
    )
    room = margin * (high - low)
    return np.maximum(low - room, np.where(low < 0, -np.inf, 0)), high + room


def _correct(view: View, source: Array, target: Array) -> tuple[Correction, Subspace, float]:
    """A view's correction, the source's principal components in it, and the drift's length in z-scores."""
    source, target = double(view.read(source)), view.read(target)
    old, new = moments(source), moments(target)
    spread = spreads(pool_moments(old, new))
    scaled = source @ sparse.diags_array(1 / spread) if sparse.issparse(source) else source / spread
    _, directions, variances = principal_components(scaled, min(_COMPONENTS, old.n_rows // 2))
    chance = 2 * len(variances) * (1 / old.n_rows + 1 / new.n_rows)
    moved = drift((new.mean - old.mean) / spread @ directions, variances, (_REACH**2 + chance) ** 0.5)
    correction = Correction(view, directions @ moved * spread, *_widened(source, _COLUMN_MARGIN))
    size = float(np.linalg.norm(moved) / len(spread) ** 0.5)
    return correction, Subspace(old.mean, directions / spread[:, None], variances), size


def left_out_ridge(features: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Coefficients, intercepts and mean squared error of the ridge with the least leave-one-out error."""
    means, centred = (features.mean(0), y.mean(0)), y - y.mean(0)
    values, vectors = top_eigenpairs(gram(features - means[0]), features.shape[1])
    rotated = matmul(features - means[0], vectors)
    pulls, squares, fits = matmul(rotated.T, centred), rotated**2, []
    for ridge in max(values.sum(), 1e-9) * np.geomspace(1e-6, 1, 13):
        weights = pulls / (values + ridge)[:, None]
        leverage = matmul(squares, 1 / (values + ridge)) + 1 / len(y)
        errors = (centred - matmul(rotated, weights)) / np.maximum(1 - leverage, 1e-9)[:, None]
        fits.append((float(np.mean(errors**2)), vectors @ weights))
    error, coef = min(fits, key=lambda fit: fit[0])
    return coef, means[1] - means[0] @ coef, error


class AutoRegressor(Regressor):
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

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from unshift import AutoRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> AutoRegressor().fit(X[:300], y[:300], X_target=X[300:] + 0.01).score(X[300:] + 0.01, y[300:]) > 0.4
    True
    """

    def _fit(self, domains: Domains) -> None:
        self.output_shape_ = list(domains.y.shape[1:])
        y = domains.y.reshape(len(domains.y), -1)
        self.range_, self.y_mean_, self.y_spread_ = (
            _widened(y, _OUTPUT_MARGIN),
            y.mean(0),
            spreads(moments(y)),
        )
        y = (y - self.y_mean_) / self.y_spread_
        kept = sample_indices(len(y), _MOST_ROWS)
        source = to_numpy(take_rows(domains.source, kept))
        target = to_numpy(sample_rows(domains.target, _MOST_ROWS))

        raw = View("columns", None, np.zeros(source.shape[1], bool))
        self.linear_correction_, _, self.drift_ = _correct(raw, source, target)
        linear = SourceOnlyRegressor().fit(domains.source, y)
        self.linear_ = linear.model_.mean_, linear.model_.coef_, linear.model_.intercept_
        kernel_error = self._fit_kernel(choose_views(source, target)[1], source, y[kept], target)
        # The outputs have variance 1, and the 0.01 keeps two almost perfect fits from being told apart.
        self.kernel_weight_ = 1 / (1 + ((kernel_error + 0.01) / (linear.loss_ / y.shape[1] + 0.01)) ** 4)

    def _fit_kernel(self, view: View, source: Array, y: np.ndarray, target: Array) -> float:
        self.kernel_correction_, self.subspace_, _ = _correct(view, source, target)
        points = coordinates(double(view.read(source)), self.subspace_)
        self.kernel_ = Kernel("rbf", 0.25 / max(float(self.subspace_.variances.sum()), 1e-9))
        self.centres_ = sample_rows(points, _LANDMARKS)
        nystrom = Nystrom(self.kernel_, self.centres_)
        coef, self.intercept_, error = left_out_ridge(nystrom.features(points), y)
        self.dual_coef_ = nystrom.dual(coef)
        return error

    def _map(self, rows: Array, source: bool) -> Array:
        wide, (mean, coef, intercept) = double(rows), self.linear_  # the dual coefficients cancel digits
        linear = self.linear_correction_.project(wide, mean, coef, source) + like(intercept, wide)
        points = self.kernel_correction_.project(wide, self.subspace_.mean, self.subspace_.directions, source)
        curved = self.kernel_.product(points, like(self.centres_, wide), like(self.dual_coef_, wide))
        parts = [to_numpy(linear), to_numpy(curved) + self.intercept_]
        parts = [np.clip(self.y_mean_ + self.y_spread_ * part, *self.range_) for part in parts]
        blend = (1 - self.kernel_weight_) * parts[0] + self.kernel_weight_ * parts[1]
        return like(blend.reshape(-1, *self.output_shape_), rows)

    def explain(self) -> list[str]:
        """What was chosen and why, in plain sentences."""
        moved = (
            f"The columns drifted by {self.drift_:.2g} standard deviations more than sampling the source "
            "would explain, and that was taken off."
            if self.drift_
            else "The target's mean lies within the source's own variation, so no drift was taken off."
        )
        weight = (
            f"{self.kernel_weight_:.0%} a kernel regression and {1 - self.kernel_weight_:.0%} a linear one"
        )
        return [moved, f"By their held-out errors on the source, predictions are {weight}."]

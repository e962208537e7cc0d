"""Correlation alignment (Sun, Feng and Saenko 2016)."""

from typing import Literal

import numpy as np
from scipy import sparse

from ..core.backend import (
    Array,
    add_to_diagonal,
    double,
    matmul,
    single,
    to_numpy,
)
from ..core.blocks import map_rows
from ..core.matrix_roots import matrix_root
from ..core.rows import Moments, moments, project
from ..core.subspaces import covariance, principal_components
from ..steps import Linear, PerDomain, Scale, Shift, WeightedSum, chain
from .base import Transformer
from .domains import Domains
from .samples import in_like_units, padded_target, pooled_sample
from .settings import check_number

# More columns than this are aligned within the leading principal directions of a sample.
_MOST_COLUMNS, _DIRECTIONS, _SAMPLE_ROWS = 2048, 256, 5000


class CORAL(Transformer):
    """Whitens the source and gives it the target's covariance. Each domain is centred on its own mean.

    The output has the input's columns. Beyond 2,048 of them, the covariances are aligned within the 256
    leading principal directions, and by one scale outside them. Sparse rows that wide cannot be centred, so
    they come out as their coordinates on those directions.

    Parameters
    ----------
    shrinkage : "auto" or float above 0 and at most 1, default "auto"
        α: each covariance C becomes (1 − α) C + α I × (its mean variance). "auto" shrinks more the fewer rows
        there are for each column. The paper's C + I on z-scores is 0.5.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.

    Attributes
    ----------
    means_ : (2, n_features) array
        The target's in row 0 and the source's in row 1.
    alignment_ : (n_features, n_features) array
        Cs^(−½) Ct^(½), which centred source rows are multiplied by; on `directions_`, if there are any.
    directions_ : (n_features, n_directions) array or None
    outer_scale_ : float or None
        What the source is multiplied by outside `directions_`; None if that part is dropped.
    shrinkage_ : float
    column_factors_ : (n_features,) array or None
        What the columns are multiplied by first.

    Examples
    --------
    >>> import numpy as np
    >>> from unshift import CORAL
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 500, 3))
    >>> CORAL().fit_transform(X, X_target=5 * X_target).std().round()
    np.float64(5.0)
    """

    def __init__(
        self, shrinkage: float | Literal["auto"] = "auto", *, rescale: bool | Literal["auto"] = "auto"
    ) -> None:
        self.shrinkage = shrinkage
        self.rescale = rescale

    def _fit(self, domains: Domains) -> None:
        check_number(self, "shrinkage", 0, 1, above=True, also=["auto"])
        domains, self.column_factors_ = in_like_units(self, domains)
        sides, width = (padded_target(domains), domains.source), domains.source.shape[1]
        found = [moments(X) for X in sides]
        self.means_ = np.array([side.mean for side in found])
        fewest = min(side.n_rows for side in found)
        self.shrinkage_ = float(width / (width + fewest) if self.shrinkage == "auto" else self.shrinkage)
        self.directions_: np.ndarray | None = None
        if width > _MOST_COLUMNS:
            directions = principal_components(pooled_sample(domains, _SAMPLE_ROWS)[0], _DIRECTIONS).directions
            self.directions_ = directions if directions.size else np.eye(width, 1)
        spreads = [float(side.variance.mean()) ** 0.5 for side in found]
        if not all(spreads):  # a domain that never varies has no covariance to give or take
            spreads = [max(spreads) or 1.0] * 2
        (colour, target_rest), (whiten, source_rest) = map(self._power, sides, found, spreads, (0.5, -0.5))
        ratio = spreads[0] / spreads[1]
        self.alignment_ = ratio * double(matmul(whiten, colour))
        self.outer_scale_ = None if sparse.issparse(domains.source) else ratio * source_rest * target_rest
        self.steps_ = PerDomain.shared(Scale.if_any(self.column_factors_)).then(self._alignment_steps())

    def _power(self, X: Array, found: Moments, spread: float, power: float) -> tuple[Array, float]:
        """A power of the shrunk covariance of X / spread, and of its mean variance outside `directions_`."""
        mean, width, keep = found.mean, X.shape[1], 1 - self.shrinkage_
        if (directions := self.directions_) is not None:
            X = map_rows(lambda rows: project(rows, found.mean, directions), X, directions.shape[1])
            mean = np.zeros(directions.shape[1])
        # float32 is enough while shrinkage lifts the smallest eigenvalues well above its rounding.
        precision = single if self.shrinkage_ > 1e-4 * width else double
        matrix = precision(to_numpy(covariance(X, mean, spread, precision)))
        rest = max(width - float(matrix.trace()), 0) / max(width - len(matrix), 1)
        matrix *= keep
        root = matrix_root(add_to_diagonal(matrix, self.shrinkage_), self.shrinkage_, inverse=power < 0)
        return root, (keep * rest + self.shrinkage_) ** power

    def _alignment_steps(self) -> PerDomain:
        target_mean, source_mean = self.means_
        if self.directions_ is None:
            return PerDomain(Linear(self.alignment_, source_mean), Shift(-target_mean))
        if self.outer_scale_ is None:
            source = chain(Linear(self.directions_, source_mean), Linear(self.alignment_))
            return PerDomain(source, Linear(self.directions_, target_mean))
        change = self.alignment_ - self.outer_scale_ * np.eye(len(self.alignment_))
        within = chain(Linear(self.directions_), Linear(change), Linear(self.directions_.T))
        source = chain(Shift(-source_mean), WeightedSum([chain(), within], [self.outer_scale_, 1.0]))
        return PerDomain(source, Shift(-target_mean))

"""Subspace alignment (Fernando, Habrard, Sebban and Tuytelaars 2013)."""

from typing import Literal

import numpy as np

from ..core.backend import matmul
from ..core.subspaces import principal_components
from ..steps import Linear, PerDomain, Scale, Step, chain
from .base import Transformer
from .domains import Domains
from .samples import in_like_units, padded_target
from .settings import check_number


class SubspaceAlignment(Transformer):
    """Turns the source's principal subspace onto the target's.

    Source rows go to X Ps PsᵀPt and target rows to X Pt, each centred on its own domain's mean.

    Parameters
    ----------
    n_components : int, default 20
        The subspaces' dimension, reduced to what the data supports.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.

    Attributes
    ----------
    means_ : (2, n_features) array
        The target's in row 0 and the source's in row 1.
    projections_ : (2, n_features, n_components) array
        Pt, and Ps PsᵀPt.
    column_factors_ : (n_features,) array or None
        What the columns are multiplied by first.

    Examples
    --------
    >>> import numpy as np
    >>> from unshift import SubspaceAlignment
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 50, 12))
    >>> SubspaceAlignment(n_components=3).fit_transform(X, X_target=X_target).shape
    (50, 3)
    """

    _output_scaling = "shared"

    def __init__(self, n_components: int = 20, *, rescale: bool | Literal["auto"] = "auto") -> None:
        self.n_components = n_components
        self.rescale = rescale

    def _fit(self, domains: Domains) -> None:
        check_number(self, "n_components", 1, whole=True)
        domains, self.column_factors_ = in_like_units(self, domains)
        source = target = principal_components(domains.source, self.n_components)
        if domains.adapting:
            target = principal_components(padded_target(domains), self.n_components)
        axes = target.directions if target.directions.size else np.eye(len(target.mean), 1)  # it never varies
        self.means_ = np.array([target.mean, source.mean])
        self.projections_ = np.array([axes, matmul(source.directions, matmul(source.directions.T, axes))])
        self.steps_ = PerDomain.of(self._step)

    def _step(self, source: bool) -> Step:
        side = int(source)
        return chain(Scale.if_any(self.column_factors_), Linear(self.projections_[side], self.means_[side]))

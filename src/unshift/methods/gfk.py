"""The geodesic flow kernel (Gong, Shi, Sha and Grauman 2012)."""

from typing import Any, Literal

import numpy as np

from ..core.subspaces import geodesic_flow, principal_components
from ..steps import Linear, PerDomain
from .base import Transformer
from .domains import Domains
from .samples import in_like_units
from .settings import check_number


def flow_projection(estimator: Any, domains: Domains) -> np.ndarray:
    """F, whose product F Fᵀ is the flow kernel between the two domains' principal subspaces.

    The estimator's `n_components` and `rescale` apply; any rescaling is part of F.
    """
    domains, factors = in_like_units(estimator, domains)
    n_components = estimator.n_components
    source = principal_components(domains.source, n_components).directions
    target = principal_components(domains.target, n_components).directions if domains.adapting else source
    flow = geodesic_flow(source, target)
    flow = flow if flow.size else np.eye(len(flow), 1)  # rows that never vary span no subspace
    return flow if factors is None else factors[:, None] * flow


class GFK(Transformer):
    """Features whose inner products average over every subspace between the source's and the target's.

    One map serves both domains. Rows are not centred.

    Parameters
    ----------
    n_components : int, default 20
        The subspaces' dimension d, reduced to what the data supports. The output has up to 2d columns.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.

    Attributes
    ----------
    projection_ : (n_features, n_outputs) array
        `transform(X)` is `X @ projection_`, and the kernel G is `projection_ @ projection_.T`.

    Examples
    --------
    >>> import numpy as np
    >>> from unshift import GFK
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 50, 12))
    >>> GFK(n_components=3).fit(X, X_target=X_target).transform(X_target).shape
    (50, 6)
    """

    def __init__(self, n_components: int = 20, *, rescale: bool | Literal["auto"] = "auto") -> None:
        self.n_components = n_components
        self.rescale = rescale

    def _fit(self, domains: Domains) -> None:
        check_number(self, "n_components", 1, whole=True)
        self.projection_ = flow_projection(self, domains)
        self.steps_ = PerDomain.shared(Linear(self.projection_))

"""The scalings that turn raw features into what the named methods expect."""

from typing import Any

import numpy as np
from scipy import sparse

from ..core.backend import stack
from ..core.blocks import sample_rows
from ..core.rows import moments, scale_columns
from ..core.scaling import shrunk_towards, spreads
from ..core.subspaces import principal_components
from ..methods.base import Transformer
from ..methods.domains import Domains
from ..methods.settings import check_choice
from ..steps import AppendOne, Linear, PerDomain, Scale, Shift, SignedRoot, Step, UnitLength, UnitSum, chain
from .recipe import choose_recipe

PREPARATIONS = {
    "auto": "scaled as suits these data, and then rows of unit length",
    "standard": "a z-score per domain",
    "histogram": "rows summed to one, then a z-score per domain",
    "unit": "rows of unit length",
    "none": "features as given",
}
_SCORED = ("auto", "standard", "histogram")
_PER_ROW: dict[str, Step] = {"auto": SignedRoot(), "histogram": UnitSum(), "unit": UnitLength()}
_SPARSE_COMPONENTS, _SPARSE_ROWS = 256, 10_000


class Preparation(Transformer):
    """Scales raw features for a named method. Put it first: `AdaptedClassifier(Preparation(), MEDA())`.

    Given classes, "auto" follows the default's evidence. Any other z-score is taken of each domain by itself,
    which assumes that both have about the same mix of classes. Sparse rows cannot be centred and stay sparse,
    so their z-scores come out on the 256 leading principal directions.

    A DataFrame may hold words, text, dates and gaps: it is first encoded as the command encodes a file.

    Parameters
    ----------
    how : {"auto", "standard", "histogram", "unit", "none"}, default "auto"
        See `PREPARATIONS`.

    Attributes
    ----------
    choice_ : {"unit", "proportions", "columns"} or None
        What "auto" chose, if it had classes to choose by.
    means_, spreads_ : (2, n_features) arrays or None
        The target's in row 0 and the source's in row 1, where there is a z-score.
    directions_ : (n_features, n_components) array or None
        The directions for sparse input.
    encoder_ : TableEncoder or None
        How a DataFrame's columns were read.
    """

    def __init__(self, how: str = "auto") -> None:
        self.how = how

    def _reads_tables(self) -> bool:
        return True

    def _fit(self, domains: Domains) -> None:
        check_choice(self, "how", PREPARATIONS)
        self.directions_: np.ndarray | None = None
        self.means_: Any = None
        self.spreads_: Any = None
        self.choice_: str | None = None
        if self.how == "auto" and _has_classes(domains):
            per_row = self._choose(domains)
        else:
            per_row = _PER_ROW.get(self.how, chain())
            if self.how in _SCORED:
                self._fit_z_scores(domains, per_row)
        self.steps_ = PerDomain.shared(per_row)
        if self.means_ is None:
            return
        if sparse.issparse(domains.source):
            self._fit_directions(domains, per_row)
        self.steps_ = self.steps_.then(PerDomain.of(self._z_scores))
        if self.how == "auto":
            # The constant keeps a row's distance from the mean, which is much of what a few columns can tell.
            constant = None if self.choice_ == "unit" else AppendOne()
            self.steps_ = self.steps_.then(PerDomain.shared(constant, UnitLength()))

    def _choose(self, domains: Domains) -> Step:
        self.choice_, per_row, scalers = choose_recipe(domains)
        if scalers is not None:
            self.means_, factors = np.array(scalers)[::-1].swapaxes(0, 1)
            self.spreads_ = np.divide(1, factors, out=np.full_like(factors, np.inf), where=factors > 0)
        elif sparse.issparse(domains.source):  # these too come out dense
            width = domains.source.shape[1]
            self.means_, self.spreads_ = np.zeros((2, width)), np.ones((2, width))
        return per_row

    def _fit_z_scores(self, domains: Domains, per_row: Step) -> None:
        source, target = (moments(X, per_row) for X in (domains.source, domains.target))
        sides = [shrunk_towards(target, source), source]
        if self.how == "auto":
            # A column that hardly varies is mostly noise, so it is not blown up to full size.
            sides = [side._replace(variance=side.variance + 0.5 * np.median(side.variance)) for side in sides]
        self.means_, self.spreads_ = np.array([s.mean for s in sides]), np.array([spreads(s) for s in sides])

    def _fit_directions(self, domains: Domains, per_row: Step) -> None:
        samples = [per_row(sample_rows(X, _SPARSE_ROWS)) for X in (domains.target, domains.source)]
        scaled = [scale_columns(X, 1 / spread) for X, spread in zip(samples, self.spreads_, strict=True)]
        self.directions_ = principal_components(stack(scaled), _SPARSE_COMPONENTS).directions

    def _z_scores(self, source: bool) -> Step:
        mean, factors = self.means_[int(source)], 1 / self.spreads_[int(source)]
        if self.directions_ is None:
            return chain(Shift(-mean), Scale(factors))
        return chain(Scale(factors), Linear(self.directions_, mean * factors))


def _has_classes(domains: Domains) -> bool:
    return domains.y is not None and domains.task == "classification" and len(set(domains.y.ravel())) > 1

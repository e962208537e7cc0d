"""How to scale raw features for a named method, by the default's evidence."""

from typing import NamedTuple

import numpy as np

from ..core.backend import to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.rows import unit_rows
from ..core.scaled import scaled_rows
from ..core.scaling import Scaler
from ..methods.domains import Domains
from ..methods.labels import encode_classes
from ..methods.views import Viewed, choose_views
from ..steps import Step, UnitLength
from . import constants
from .adaptation import Adaptation
from .classifiers import Classifiers
from .groundwork import Groundwork
from .neighbours import purity
from .source import Source
from .target import Target


class Recipe(NamedTuple):
    """A step for each row, and then a scaler for each domain, or none."""

    name: str
    per_row: Step
    scalers: tuple[Scaler, Scaler] | None = None  # the source's and the target's


def choose_recipe(domains: Domains) -> Recipe:
    """Unit rows or one of the default's views, whichever gives source rows most neighbours of their class.

    A view scales each domain by itself only if the default would correct the target, and then allows for the
    target's mix of classes.
    """
    _, labels = encode_classes(domains.y)
    kept = sample_indices(len(labels), constants.RECIPE_ROWS, labels)
    source, labels = to_numpy(take_rows(domains.source, kept)), labels[kept]
    target = to_numpy(sample_rows(domains.target, constants.RECIPE_ROWS))
    views = [Viewed(view, source, labels, target) for view in choose_views(source, target)]
    usual = np.bincount(labels) / len(labels)
    candidates = [scaled_rows(viewed.source, viewed.own_scalers(usual)[0]) for viewed in views]
    best = int(np.argmax([purity(rows, labels, len(labels)) for rows in (*candidates, unit_rows(source))]))
    if best == len(views):
        return Recipe("unit", UnitLength())
    viewed = views[best]
    if domains.adapting:
        evidence = _evidence(Domains(source, labels, target))
        if evidence.finds_change:
            return Recipe(viewed.view.name, viewed.view.read, viewed.own_scalers(evidence.shares))
    return Recipe(viewed.view.name, viewed.view.read, (viewed.pooled_scaler(),) * 2)


def _evidence(domains: Domains) -> Adaptation:
    """The default's, from its linear members alone, which take a fraction of its time."""
    source = Source(domains, len(domains.y))
    classifiers = Classifiers(source, np.unique(domains.y), None, with_trees=False)
    target = Target(domains.target, source, constants.RECIPE_ROWS, may_correct=True, prior=None)
    groundwork = Groundwork(classifiers, domains, n_batches=1, expects_change=False)
    return Adaptation(groundwork, target.usual_part(source), "auto")

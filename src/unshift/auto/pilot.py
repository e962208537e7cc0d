"""A small sample of a large source, for classes so far apart that more rows would teach nothing."""

import numpy as np

from ..core.backend import gram, matmul, solver, to_numpy
from ..core.blocks import take_rows
from ..core.probabilities import balanced_accuracy
from ..methods.domains import Domains
from . import constants
from .members import apply
from .source import Source, draw


def smallest_source(domains: Domains, size: int) -> Source:
    """A pilot sample if it tells the classes of the full one apart, or else the full one of `size` rows."""
    n_rows = min(size, len(domains.y))
    pilot_rows = max(constants.PILOT_ROWS, constants.PILOT_ROWS_A_CLASS * (domains.y.max() + 1))
    if n_rows > 2 * pilot_rows and n_rows * domains.source.shape[1] >= constants.COSTLY_ENTRIES:
        pilot = Source(domains, pilot_rows)
        if _share_of_mistakes(pilot, domains, draw(domains, size)[0]) <= constants.PILOT_MISTAKES:
            return pilot
    return Source(domains, size)


def _share_of_mistakes(pilot: Source, domains: Domains, rows: np.ndarray) -> float:
    """Those of least squares on the pilot's components, with every class counting alike."""
    coef = solver(gram(pilot.points) + np.eye(pilot.points.shape[1]))(matmul(pilot.points.T, pilot.truth))
    step = pilot.projection(matmul(pilot.subspace.directions, coef), pilot.scaler)
    scores = apply(step, to_numpy(take_rows(domains.source, rows))) + pilot.truth.mean(0)
    return 1 - balanced_accuracy(scores, domains.y[rows])

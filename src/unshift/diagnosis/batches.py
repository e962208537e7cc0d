"""How far each of the target's batches lies from the source."""

import numpy as np

from ..core.backend import Array
from ..core.rows import Moments, moments

# A column is named if it has moved by this many standard errors, which chance seldom gives any of them.
_STANDARD_ERRORS = 4


def drift_of(source: Moments, rows: Array, names: list[str] | None) -> tuple[float, str | None]:
    """The root mean square move of the columns' means beyond chance, and the column that moved most."""
    batch = moments(rows)
    varies = np.flatnonzero(source.variance > 0)
    if not len(varies):
        return 0.0, None
    squares = (batch.mean - source.mean)[varies] ** 2 / source.variance[varies]
    chance = 1 / source.n_rows + 1 / batch.n_rows
    column = int(varies[squares.argmax()])
    name = f"column {column}" if names is None else names[column]
    distance = float(np.sqrt(max(squares.mean() - chance, 0)))
    return distance, name if squares.max() > _STANDARD_ERRORS**2 * chance else None

"""Where the bulk of each column lies, which shows wild cells and changes of unit."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, double, with_entries
from ..core.blocks import sample_rows
from ..core.rows import filled_shares
from . import constants


class Bulk(NamedTuple):
    """Order statistics of each column. All are 0 for one that is mostly zeros, whose entries are all rare."""

    low: np.ndarray  # the range, but for a few entries at each end
    high: np.ndarray
    spread: np.ndarray  # between the quartiles
    size: np.ndarray  # the larger quartile's distance from zero

    @classmethod
    def of(cls, rows: Array) -> "Bulk":
        rows = sample_rows(rows, constants.BULK_ROWS)
        n_rows = rows.shape[0]
        found = np.zeros((4, rows.shape[1]))
        if n_rows >= constants.FEWEST_BULK_ROWS:
            columns = np.flatnonzero(filled_shares(rows) >= constants.LEAST_FILLED)
            ordered = np.sort(np.ascontiguousarray(dense(rows[:, columns]).T))
            tail, quarter = max(int(constants.TAIL_SHARE * n_rows), 1), n_rows // 4
            found[:, columns] = double(ordered[:, [tail, -1 - tail, quarter, -1 - quarter]].T)
        low, high, lower, upper = found
        return cls(low, high, upper - lower, np.maximum(np.abs(lower), np.abs(upper)))

    def tame(self, rows: Array, reach: float = constants.WILD_REACH) -> Array:
        """The rows, with each cell that lies over `reach` widths from its column's bulk moved to its edge."""
        room = np.where(self.high > self.low, reach * (self.high - self.low), np.inf)
        cells, columns = (rows.data, rows.indices) if sparse.issparse(rows) else (rows, slice(None))
        is_wild = cells < (self.low - room)[columns]
        is_wild |= cells > (self.high + room)[columns]
        if not is_wild.any():
            return rows
        wild = np.nonzero(is_wild)
        of_wild = rows.indices[wild] if sparse.issparse(rows) else wild[-1]
        cells = cells.copy()
        cells[wild] = np.clip(cells[wild], self.low[of_wild], self.high[of_wild])
        return with_entries(rows, cells) if sparse.issparse(rows) else cells

    def scales(self) -> np.ndarray:
        """Three measures of each column that a change of unit multiplies alike."""
        return np.array([self.high - self.low, self.spread, self.size])


def unit_factors(source: Bulk, target: Bulk) -> np.ndarray:
    """What each of the target's columns must be multiplied by to undo a plain change of unit; else 1."""
    factors = np.ones(len(source.spread))
    varies = (source.spread > 0) & (target.spread > 0)
    if not varies.any():
        return factors
    changes = np.log(source.scales()[:, varies] / target.scales()[:, varies])
    common = _if_plain(np.median(changes, axis=1))
    factors[:] = np.exp(common)
    # Among many columns of one kind, such as genes or pixels, a few differ as much by chance.
    if len(factors) <= constants.WIDE_COLUMNS[0]:
        factors[varies] *= np.exp(_if_plain(changes - common))
    return factors


def _if_plain(changes: np.ndarray) -> np.ndarray:
    """The logarithm of the factor if every measure changed by about that much, and it is large; else 0."""
    middle = np.median(changes, axis=0)
    agree = np.ptp(changes, axis=0) < np.log(constants.UNIT_AGREEMENT)
    return np.where(agree & (np.abs(middle) > np.log(constants.PLAIN_FACTOR)), middle, 0)

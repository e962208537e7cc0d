"""Two views of raw features, and the frames that centre and scale a domain within a view."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from ..core.backend import Array, double, like, matmul, namespace, single, stack
from ..core.graph import neighbour_links
from ..core.rows import Moments, moments, pool_moments, scale_rows, signed_root, squared_lengths, unit_rows
from ..methods.preparation import shrunk_towards

# Of wider sparse input, only this many columns are read: those that are most often filled.
_MOST_COLUMNS = 20_000


class View(NamedTuple):
    """What is done to a row before any statistic is taken.

    The "proportions" view keeps the columns' relative sizes and drops the row's length, which suits counts,
    pixels and embeddings. The "columns" view gives every column its own unit, which suits tables.
    """

    name: str
    columns: np.ndarray | None  # those that are read; None for all
    rooted: np.ndarray  # which of them take a square root

    def read(self, rows: Array) -> Array:
        if self.columns is not None:
            rows = rows[:, self.columns]
        if self.rooted.all():
            rows = signed_root(rows)
        elif sparse.issparse(rows):
            values = np.where(self.rooted[rows.indices], signed_root(rows.data), rows.data)
            rows = sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)
        elif self.rooted.any():
            rows = namespace(rows).where(like(self.rooted, rows) > 0, signed_root(rows), rows)
        return unit_rows(rows) if self.name == "proportions" else rows


def choose_views(source: Array, target: Array) -> list[View]:
    """Both views. A square root tames amounts, but would tear apart a column that straddles zero."""
    above, below = ([np.asarray((sign * X > 0).mean(0)) for X in (source, target)] for sign in (1, -1))
    amounts = np.minimum(np.maximum(*above), np.maximum(*below)) < 0.05
    columns = None
    if sparse.issparse(source) and source.shape[1] > _MOST_COLUMNS:
        filled = sum(above) + sum(below)
        columns = np.sort(np.argsort(-filled, kind="stable")[:_MOST_COLUMNS])
        amounts = amounts[columns]
    all_or_none = np.full(len(amounts), amounts.mean() > 0.5)
    return [View("proportions", columns, all_or_none), View("columns", columns, amounts)]


class Scaled(NamedTuple):
    """Centred, scaled rows with a 1 appended, at unit length. The 1 keeps a row's distance from the centre.

    Sparse rows stay sparse by owing their centring: the true row is `stored − stored[-1] * owed`.
    """

    stored: Array
    owed: np.ndarray | None = None

    def times(self, weights: np.ndarray) -> Array:
        product = matmul(self.stored, like(weights, self.stored))
        if self.owed is not None:
            product -= matmul(self.stored[:, [-1]], matmul(self.owed[None, :], weights))
        return product

    def combined(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the rows for each column of `weights`: (width, n_sums)."""
        sums = matmul(self.stored.T, like(weights, self.stored))
        return sums if self.owed is None else sums - self.owed[:, None] * sums[-1]

    def compact(self) -> "Scaled":
        """In float32 if dense; late centring cancels digits, so sparse rows need float64."""
        return Scaled(single(self.stored)) if self.owed is None else self

    def links(self, n_neighbors: int, group_rows: int) -> sparse.csr_array:
        """Links from each row to its nearest by cosine, within random groups of `group_rows`."""
        if self.owed is None:
            return neighbour_links(self.stored, n_neighbors, group_rows)
        last, along = self.stored[:, [-1]].toarray(), self.stored @ self.owed[:, None]
        rows = stack([self.stored, along, last], axis=1)
        duals = stack([self.stored, -last, last * (self.owed @ self.owed) - along], axis=1)
        return neighbour_links(rows, n_neighbors, group_rows, duals=duals)


def stacked(source: Scaled, target: Scaled) -> Array:
    """The true rows of both domains, as an array or as something that multiplies like one."""
    stored = stack([source.stored, target.stored])
    if source.owed is None or target.owed is None:
        return stored
    debtors = sparse.block_diag([source.stored[:, [-1]], target.stored[:, [-1]]])
    debts = aslinearoperator(np.array([source.owed, target.owed]))
    return aslinearoperator(stored) - aslinearoperator(debtors) @ debts


class Frame(NamedTuple):
    """A centre and a unit for each column. A column with a factor of 0 is ignored."""

    mean: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, variance: np.ndarray) -> "Frame":
        spread = np.sqrt(variance)
        varies = spread > 1e-12 * np.abs(mean)
        return cls(mean, varies / np.where(varies, spread, 1))

    def scale(self, rows: Array) -> Scaled:
        if not sparse.issparse(rows):
            stored = stack([rows, namespace(rows).ones_like(rows[:, :1])], axis=1)
            stored -= like(np.append(self.mean, 0), rows)
            stored *= like(np.append(self.factors, 1), rows)
            return Scaled(unit_rows(stored))
        stored = stack([double(rows) @ sparse.diags_array(self.factors), np.ones((rows.shape[0], 1))], axis=1)
        owed = np.append(self.mean * self.factors, 0)
        squares = squared_lengths(stored) - 2 * (stored @ owed) + owed @ owed
        return Scaled(scale_rows(stored, np.maximum(squares, 1) ** -0.5), owed)

    def moved(self, source: "Frame", target: "Frame") -> "Frame":
        """This frame, for target rows that are first carried from `target` over to `source`."""
        stretch = target.factors / np.where(source.factors > 0, source.factors, np.inf)
        shift = (self.mean - source.mean) / np.where(stretch > 0, stretch, np.inf)
        return Frame(target.mean + shift, self.factors * stretch)


class Viewed:
    """Both domains in one view, with the moments that frames are made from."""

    def __init__(self, view: View, source: Array, labels: np.ndarray, target: Array) -> None:
        self.view, self.source, self.target = view, view.read(source), view.read(target)
        self.domains = self.source, self.target
        self._classes = [moments(self.source[labels == code]) for code in range(labels.max() + 1)]
        self._target = moments(self.target)

    def pooled_frame(self) -> Frame:
        """One frame for both domains, which moves neither towards the other."""
        _, mean, variance = reduce(pool_moments, self._classes, self._target)
        shared = self.view.name == "proportions"
        return Frame.of(mean, np.full_like(variance, variance.mean()) if shared else variance)

    def own_frames(self, shares: np.ndarray) -> tuple[Frame, Frame]:
        """A frame for the source, as it would be with these class shares, and one for the target."""
        weighted = [Moments(share, *of[1:]) for share, of in zip(shares, self._classes, strict=True)]
        source = reduce(pool_moments, weighted)
        target = shrunk_towards(self._target, source)
        # A column that hardly varies in one domain is noise there, so it is not blown up to full size.
        if self.view.name == "proportions":
            floors = [0.5 * source.variance.mean(), 0.5 * target.variance.mean()]
        else:
            floors = 2 * [0.05 * (source.variance + target.variance)]
        return (
            Frame.of(source.mean, source.variance + floors[0]),
            Frame.of(target.mean, target.variance + floors[1]),
        )

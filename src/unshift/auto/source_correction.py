"""Brings the source's batches to shared units, if they were measured differently.

The labels are known here, so a batch is compared with what the others would be with its own labels. One that
holds other classes, or larger amounts, keeps that difference.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.backend import Array, dense, double, matmul, stack
from ..core.blocks import sample_rows
from ..core.graph import nearest_distances
from ..core.rows import column_ranges, filled_shares, moments, scale_columns
from ..core.scaled import scaled_rows
from ..core.scaling import Scaler, spreads
from ..core.subspaces import coordinates, principal_components
from ..steps import Scale, Shift, Step, chain
from . import constants
from .bulk import Bulk, unit_factors
from .neighbours import purity
from .source import holds_only, most_filled

Positions = dict[float, np.ndarray]


class _Map(NamedTuple):
    """rows × gains + offsets. Without offsets, zeros stay zeros."""

    gains: np.ndarray
    offsets: np.ndarray | None = None

    def step(self) -> Step:
        return chain(Scale(self.gains), None if self.offsets is None else Shift(self.offsets))


def corrected_rows(rows: Array, batches: Positions, corrections: dict[float, Step]) -> Array:
    return _in_order([corrections[number](rows[at]) for number, at in batches.items()], batches)


def _in_order(parts: list[Array], batches: Positions) -> Array:
    return stack(parts)[np.argsort(np.concatenate(list(batches.values())))]


def correct_batches(rows: Array, y: np.ndarray, batches: Positions, is_told: bool) -> dict[float, Step]:
    """A step for each batch, or for none."""
    if len(batches) < 2:
        return {}
    bulks = {number: Bulk.of(rows[at]) for number, at in batches.items()}
    largest = max(batches, key=lambda number: len(batches[number]))
    units = {number: unit_factors(bulks[largest], bulk) for number, bulk in bulks.items()}
    rows = _in_order(
        [scale_columns(double(bulks[n].tame(rows[at])), units[n]) for n, at in batches.items()], batches
    )

    is_measured = ~holds_only(column_ranges(rows), moments(rows))
    is_wide = is_measured.sum() > constants.WIDE_COLUMNS[0]
    holds_counts = is_wide and rows.min() == 0 and filled_shares(rows).mean() < constants.FILLED_BY_COUNTS
    if sparse.issparse(rows) or holds_counts:
        candidates = [_fit_gains(rows, _design(y), batches, is_measured)]
    else:
        candidates = _fit_affine(rows, _design(y), batches, is_measured)

    if y.ndim == 1 and (is_told or is_wide):
        maps = candidates[-1]
    else:
        maps = _best_by_evidence(rows, y, batches, candidates, is_told)
    if not maps and all((factors == 1).all() for factors in units.values()):
        return {}
    unchanged = _Map(np.ones(rows.shape[1]))
    return {
        n: _Map(units[n] * maps.get(n, unchanged).gains, maps.get(n, unchanged).offsets).step()
        for n in batches
    }


def _design(y: np.ndarray) -> np.ndarray:
    """Orthogonal columns that span what the labels say of a row, with a constant among them."""
    if y.ndim == 1:
        return sparse.csr_array((np.bincount(y)[y] ** -0.5, (np.arange(len(y)), y)))
    return np.linalg.qr(np.c_[np.ones(len(y)), y])[0]


def _expected(design: Array, values: Array, batches: Positions) -> np.ndarray:
    """The mean that each batch would have with its own labels, were it measured as all are together."""
    coef = dense(design.T @ values)
    return matmul(np.array([design[at].mean(0) for at in batches.values()]), coef)


def _beyond_chance(gaps: np.ndarray, chance: float) -> float:
    """The share of the gaps to believe, where chance gives them this mean square (James and Stein 1961)."""
    return max(1 - chance / max(float(np.mean(gaps**2)), 1e-300), 0) if len(gaps) else 0.0


def _fit_gains(rows: Array, design: Array, batches: Positions, is_measured: np.ndarray) -> dict[float, _Map]:
    """Each column's mean size is made the expected one."""
    sizes = abs(rows)
    own = [moments(sizes[at]) for at in batches.values()]
    variance, maps = np.mean([each.variance for each in own], axis=0), {}
    for number, batch, expected in zip(batches, own, _expected(design, sizes, batches), strict=True):
        expected = np.maximum(expected, 0)
        # With the mean's standard error added to both, a column that is seldom filled keeps its size.
        floor = np.sqrt(variance / batch.n_rows) + 1e-300
        maps[number] = _Map(np.where(is_measured, (expected + floor) / (batch.mean + floor), 1))
    return maps


def _fit_affine(
    rows: np.ndarray, design: Array, batches: Positions, is_measured: np.ndarray
) -> list[dict[float, _Map]]:
    """Offsets alone, and gains with them."""
    own = [moments(rows[at]) for at in batches.values()]
    means, variances = (np.array([each[part] for each in own]) for part in (1, 2))
    counts = np.array([each.n_rows for each in own])
    places = np.zeros(len(rows), int)
    for place, at in enumerate(batches.values()):
        places[at] = place
    within = np.average(variances, axis=0, weights=counts) + 1e-300
    is_measured = is_measured & (within > 1e-300)

    # The labels explain all that they can first, so a class that only one batch has keeps its place.
    offsets = np.zeros(means.shape)
    for _ in range(constants.BACKFITTING_ROUNDS):
        offsets = _expected(design, rows + offsets[places], batches) - means
    for place, count in enumerate(counts):
        offsets[place] *= is_measured * _beyond_chance(
            (offsets[place] / np.sqrt(within))[is_measured], 1 / count
        )

    centre = rows.mean(0)
    squares = _expected(design, (rows + offsets[places] - centre) ** 2, batches)
    expected = np.maximum(squares - (means + offsets - centre) ** 2, 0)
    floor = constants.BATCH_VARIANCE_FLOOR * (expected + variances) + 1e-300
    changes = np.log((expected + floor) / (variances + floor)) / 2
    for place, count in enumerate(counts):
        changes[place] *= is_measured * _beyond_chance(changes[place, is_measured], 1 / max(count - 1, 1e-9))
    gains = np.exp(changes)
    return [
        dict(zip(batches, map(_Map, np.ones_like(gains), offsets), strict=True)),
        dict(zip(batches, map(_Map, gains, offsets + means * (1 - gains)), strict=True)),
    ]


def _best_by_evidence(
    rows: Array, y: np.ndarray, batches: Positions, candidates: list[dict[float, _Map]], is_told: bool
) -> dict[float, _Map]:
    """The maps that bring the batches clearly nearer to each other, if any do."""
    largest = sorted(batches, key=lambda number: -len(batches[number]))[: constants.COMPARED_BATCHES]
    drawn = {number: sample_rows(batches[number], constants.COMPARED_ROWS) for number in largest}
    has_classes = y.ndim == 1
    columns = most_filled(rows, constants.REGION_COLUMNS)

    def separation(maps: dict[float, _Map]) -> float:
        parts = [maps[number].step()(rows[at]) if maps else rows[at] for number, at in drawn.items()]
        return _separation([dense(part[:, columns]) for part in parts], whiten=not has_classes)

    separations = [separation(maps) for maps in candidates]
    best = -1 if has_classes or separations[-1] * constants.GAIN_MARGIN < separations[0] else 0
    clustered = np.mean([_purity(rows[at][:, columns], y[at]) for at in drawn.values()]) if has_classes else 0
    least = np.interp(clustered, constants.CLUSTERED_PURITY, constants.SOURCES_EVIDENCE)
    return candidates[best] if is_told or separation({}) > least * separations[best] else {}


def _purity(rows: Array, labels: np.ndarray) -> float:
    _, mean, variance = moments(rows)
    return purity(scaled_rows(rows, Scaler.of(mean, variance)), labels, len(labels))


def _separation(parts: list[np.ndarray], whiten: bool) -> float:
    """The rows' mean distance from each other batch, in units of the spread within batches."""
    within = np.concatenate([part - part.mean(0) for part in parts])
    factors = 1 / spreads(moments(within))
    points = np.concatenate(parts) * factors
    if (
        whiten
        and (subspace := principal_components(within * factors, constants.DRIFT_COMPONENTS)).variances.size
    ):
        points = coordinates(points, subspace) / np.sqrt(subspace.variances)
    parts = np.split(points - points.mean(0), np.cumsum([len(part) for part in parts[:-1]]))
    distances = [
        nearest_distances(a, b, constants.REGION_NEIGHBOURS)[0].mean() for a, b in permutations(parts, 2)
    ]
    return float(np.mean(distances)) + constants.LEAST_DISTANCE

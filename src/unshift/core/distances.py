"""Distances between two samples, each with its gradient by the rows, from one pass over blocks of pairs."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from .backend import (
    Array,
    add_to_diagonal,
    exp_in_place,
    like,
    matmul,
    namespace,
    on_gpu,
    stack,
)
from .blocks import row_slices
from .kernels import negated_distances
from .rows import squared_lengths

DENSITY_DISTANCES = ("hellinger", "kl", "bhattacharyya")
DISTANCES = ("mmd", "mmd-poly", *DENSITY_DISTANCES)
# The side of a square tile of the kernel: one that stays in a CPU's cache, or fills a GPU.
_CPU_TILE, _GPU_TILE = 320, 8192


class Distance(NamedTuple):
    """One of `DISTANCES`, summed over the kernels' `gammas`.

    "mmd" is the biased squared MMD with the kernel exp(−γ‖a − b‖²), and "mmd-poly" with (1 + γ aᵀb)². The
    others compare densities estimated with the first kernel; with `leave_out`, a row is no part of its own.

    Every method takes dense rows, the `n_source` source rows first, and gives the value, as a scalar of
    their library, and its gradient, in their shape.
    """

    name: str = "mmd"
    gammas: tuple[float, ...] = (1.0,)
    leave_out: bool = True

    def marginal(self, rows: Array, n_source: int) -> tuple[Array, Array]:
        """The distance between the two whole samples."""
        if self.name == "mmd":
            return _gaussian_mmd(rows, sample_gaps(n_source, len(rows) - n_source), self.gammas)
        if self.name == "mmd-poly":
            return _quadratic_mmd(rows, n_source, self.gammas)
        parts = [_density_distance(self.name, rows, n_source, g, self.leave_out) for g in self.gammas]
        values, gradients = zip(*parts, strict=True)
        return sum(values), sum(gradients)

    def conditional(
        self, rows: Array, n_source: int, labels: np.ndarray, shares: np.ndarray | None = None
    ) -> tuple[Array, Array]:
        """The mean of the distances within the classes that have two rows or more on each side.

        `labels` holds a code from 0 for each row, or −1 for a row that takes no part. For "mmd", the mean
        may be weighted by the classes' `shares`.
        """
        xp, gradient = namespace(rows), namespace(rows).zeros_like(rows)
        order, counts = _shared_classes(labels, n_source)
        if not len(counts):
            return xp.sum(gradient), gradient
        if self.name == "mmd":  # all classes in one pass, since there may be hundreds of small ones
            gaps = np.repeat((np.array([1, -1]) / counts).ravel(), counts.ravel())
            if shares is not None:
                of_rows = shares[labels[order]]
                gaps *= np.sqrt(of_rows / shares[np.unique(labels[order])].mean())
            value, gradient[order] = _gaussian_mmd(rows[order], gaps, self.gammas, labels[order])
        else:
            classes = zip(np.split(order, np.cumsum(counts.sum(axis=1))[:-1]), counts[:, 0], strict=True)
            values, gradients = zip(*(self.marginal(rows[own], int(n)) for own, n in classes), strict=True)
            value, gradient[order] = sum(values), stack(gradients)
        return value / len(counts), gradient / len(counts)

    def dynamic(
        self, rows: Array, n_source: int, labels: np.ndarray, mu: float, shares: np.ndarray | None = None
    ) -> tuple[Array, Array]:
        """(1 − μ) `marginal` + μ `conditional`. For "mmd", the source may be weighted to these `shares`."""
        within, within_gradient = self.conditional(rows, n_source, labels, shares) if mu > 0 else (0, 0)
        if mu == 1:
            return within, within_gradient
        if shares is None:
            whole, whole_gradient = self.marginal(rows, n_source)
        else:
            whole, whole_gradient = _gaussian_mmd(rows, _gaps_under(shares, labels, n_source), self.gammas)
        return (1 - mu) * whole + mu * within, (1 - mu) * whole_gradient + mu * within_gradient


def sample_gaps(n_source: int, n_target: int) -> np.ndarray:
    """e, the weights that take the source's mean less the target's."""
    return np.repeat([1 / n_source, -1 / n_target], [n_source, n_target])


def _gaps_under(shares: np.ndarray, labels: np.ndarray, n_source: int) -> np.ndarray:
    """`sample_gaps`, with the source's rows that have a class weighted to these shares, which are above 0."""
    gaps = sample_gaps(n_source, len(labels) - n_source)
    known = np.flatnonzero(labels[:n_source] >= 0)
    weights = shares[labels[known]] / np.bincount(labels[known])[labels[known]]
    gaps[known] = weights / weights.sum() * gaps[known].sum()
    return gaps


def _shared_classes(labels: np.ndarray, n_source: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the classes that count, class by class and source first, and each one's two sizes."""
    size = int(labels.max()) + 2
    counts = np.stack([np.bincount(side + 1, minlength=size) for side in np.split(labels, [n_source])], 1)
    shared = (counts.min(axis=1) >= 2) & (np.arange(size) > 0)
    order = np.argsort(labels, kind="stable")
    return order[shared[labels[order] + 1]], counts[shared]


def _gaussian_mmd(
    rows: Array, gaps: np.ndarray, gammas: tuple[float, ...], groups: np.ndarray | None = None
) -> tuple[Array, Array]:
    """eᵀKe over the tiles on and above K's diagonal. With sorted `groups`, only pairs within one count."""
    xp, size = namespace(rows), _GPU_TILE if on_gpu(rows) else _CPU_TILE
    rows, e = rows - xp.mean(rows, axis=0), like(gaps[:, None], rows)
    lengths, ones = -gammas[0] * squared_lengths(rows)[:, None], xp.ones_like(e)
    left, right = stack([rows, lengths, ones], axis=1), stack([2 * gammas[0] * rows, ones, lengths], axis=1)
    weighted = stack([e * rows, e], axis=1)
    value, pull = 0, xp.zeros_like(weighted)  # Σ γ K @ weighted, in units of the first γ
    codes = None if groups is None else like(groups, rows)
    for top in range(0, len(rows), size):
        a = slice(top, top + size)
        end = len(rows) if groups is None else int(np.searchsorted(groups, groups[a][-1], "right"))
        for start in range(top, end, size):
            b = slice(start, min(start + size, end))
            exponent = matmul(left[a], right[b].T)
            ratios = [gamma / gammas[0] for gamma in gammas[1:]]
            others = [exp_in_place(exponent * ratio) for ratio in ratios]
            kernel = exp_in_place(exponent)
            if codes is not None:  # afterwards, since exp is slow on −∞
                same = like(codes[a, None] == codes[b], rows)
                for part in (kernel, *others):
                    part *= same
            for ratio, other in zip(ratios, others, strict=True):  # all the kernels share the large products
                value += (1 - ratio) * (1 + (start != top)) * xp.sum(e[a] * matmul(other, e[b]))
                other *= ratio
                kernel += other
            pull[a] += matmul(kernel, weighted[b])
            if start != top:
                pull[b] += matmul(kernel.T, weighted[a])
    return value + xp.sum(e * pull[:, -1:]), 4 * gammas[0] * e * (pull[:, :-1] - pull[:, -1:] * rows)


def _quadratic_mmd(rows: Array, n_source: int, gammas: tuple[float, ...]) -> tuple[Array, Array]:
    """This kernel compares only the first two moments, so the cost is linear in rows."""
    xp, e = namespace(rows), like(sample_gaps(n_source, len(rows) - n_source)[:, None], rows)
    linear, square = 2 * sum(gammas), sum(gamma**2 for gamma in gammas)
    weighted = e * rows
    if rows.shape[1] > len(rows):  # rows @ the gap in second moments, by the smaller square matrix
        pull = matmul(matmul(rows, rows.T), weighted)
    else:
        pull = matmul(rows, matmul(rows.T, weighted))
    first = xp.sum(weighted, axis=0)
    value = linear * xp.sum(first**2) + square * xp.sum(weighted * pull)
    return value, e * (2 * linear * first + 4 * square * pull)


def _side_kernels(
    rows: Array, n_source: int, gamma: float, leave_out: bool, twins: np.ndarray | None = None
) -> Iterator[tuple[slice, list[Array], list[Array], Array]]:
    """For each block of rows: its kernel against each side, those rows' sums, and r = log s − log t.

    Each row of a kernel is divided by its largest entry, so that a far-off row still has a density. A row is
    left out of the other side too where `twins` gives the place of a copy there, and not −1.
    """
    xp, sides = namespace(rows), (slice(0, n_source), slice(n_source, len(rows)))
    exponents = [negated_distances(rows[side], gamma) for side in sides]
    for own in sides:
        for part in row_slices(rows[own], 4 * len(rows)):
            block = slice(own.start + part.start, own.start + part.stop)
            kernels, sums, logs = [], [], []
            for side, against in zip(sides, exponents, strict=True):
                exponent = against(rows[block])
                count: Array = side.stop - side.start
                if leave_out and side == own and count > 1:
                    add_to_diagonal(exponent[:, part], -inf)
                    count -= 1
                elif twins is not None and count > 1:
                    copied = twins[block] >= 0
                    exponent[copied, twins[block][copied]] = -inf
                    count -= copied[:, None]
                top = xp.max(exponent, axis=1, keepdims=True)
                exponent -= top
                kernels.append(exp_in_place(exponent))
                sums.append(xp.sum(exponent, axis=1, keepdims=True))
                logs.append(top + xp.log(sums[-1] / count))
            yield block, kernels, sums, logs[0] - logs[1]


def _ratio_terms(name: str, r: Array) -> tuple[Array, Array]:
    """What a density distance averages over each sample, and its slope by r = log s − log t."""
    xp = namespace(r)
    tanh = xp.tanh(r / 2)
    if name == "kl":
        return r * tanh, tanh + r * (1 - tanh**2) / 2
    decay = xp.exp(-xp.clip(xp.abs(r), None, 120) / 2)  # never 0, so that the overlap has a logarithm
    sech = 2 * decay / (1 + decay**2)
    return (1 - sech, sech * tanh / 2) if name == "hellinger" else (sech / 2, -sech * tanh / 4)


def _density_distance(
    name: str, rows: Array, n_source: int, gamma: float, leave_out: bool
) -> tuple[Array, Array]:
    xp, sides = namespace(rows), (slice(0, n_source), slice(n_source, None))
    rows = rows - xp.mean(rows, axis=0)
    shares = like(np.abs(sample_gaps(n_source, len(rows) - n_source))[:, None], rows)
    extended = stack([rows, xp.ones_like(shares)], axis=1)
    value, pull = 0, xp.zeros_like(extended)
    for block, kernels, sums, r in _side_kernels(rows, n_source, gamma, leave_out):
        terms, slopes = _ratio_terms(name, r)
        value += xp.sum(shares[block] * terms)
        for sign, side, kernel, total in zip((1, -1), sides, kernels, sums, strict=True):
            weights = sign * shares[block] * slopes / total
            pull[block] += weights * matmul(kernel, extended[side])
            pull[side] += matmul(kernel.T, weights * extended[block])
    gradient = 2 * gamma * (pull[:, :-1] - pull[:, -1:] * rows)
    return (-xp.log(value), -gradient / value) if name == "bhattacharyya" else (value, gradient)


def density_estimate(name: str, rows: np.ndarray, n_source: int, gamma: float) -> float:
    """A density distance without its gradient.

    A row that both samples have is left out of both densities, so that equal samples are at distance 0.
    """
    codes = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    places = np.full((2, codes.max() + 1), -1)
    for side, own in zip(places, np.split(codes, [n_source]), strict=True):
        side[own] = np.arange(len(own))
    twins = np.r_[places[1, codes[:n_source]], places[0, codes[n_source:]]]
    r = np.concatenate([r for *_, r in _side_kernels(rows - rows.mean(axis=0), n_source, gamma, True, twins)])
    value = np.sum(np.abs(sample_gaps(n_source, len(rows) - n_source)) * _ratio_terms(name, r[:, 0])[0])
    return max(float(-np.log(value) if name == "bhattacharyya" else value), 0.0) + 0.0

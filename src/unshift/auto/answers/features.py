"""What describes a target row for the Gaussian process: arrays for the pool, and a step for later rows."""

import numpy as np

from ...core.backend import single
from ...core.blocks import sample_indices
from ...core.graph import mutual_graph, nearest_distances, neighbour_links, propagate, symmetric_walk
from ...core.kernels import Kernel
from ...core.probabilities import normalised
from ...core.rows import unit_rows
from ...core.subspaces import orthonormal
from ...steps import (
    Branches,
    Concatenate,
    Interpolate,
    KernelProduct,
    Pick,
    Power,
    Scale,
    Shift,
    Step,
    UnitLength,
    chain,
)
from .. import constants as shared
from ..neighbours import purity
from . import constants
from .constants import Similarity
from .pool import Pool, to_unit_rows
from .pooled import PooledRidge

# For unit rows, this kernel is exp(cosine − 1).
_GAMMA = 0.5


class Features:
    """A row's parts: its `place` in the embeddings, its `prediction`, and for classes `scores` and `cluster`.

    Attributes
    ----------
    step : from whole rows to their parts, beside their `outputs`
    parts : those of the pool's rows
    strangeness : from 0 to 1, how unlike the source each of those rows is
    ridge : for classes, the source's own model of places
    similarities, weights, noise : the Gaussian process's kernels, and its usual settings
    """

    def __init__(self, pool: Pool, has_classes: bool) -> None:
        self.has_classes = has_classes
        purities = _purities(pool) if has_classes else np.zeros(len(pool.embeddings))
        factors = np.sqrt(normalised(np.exp((purities - purities.max()) / constants.PURITY_DECAY))).tolist()
        weighted = list(zip(factors, pool.embeddings, strict=True))
        source = np.hstack([factor * each.source for factor, each in weighted])
        places = np.hstack([factor * each.target for factor, each in weighted])
        place = chain(
            pool.conversion, Concatenate([chain(each.step, Scale(factor)) for factor, each in weighted])
        )

        self.strangeness = _strangeness(places, source)
        self.parts = {"place": places, "outputs": pool.outputs}
        self._steps: dict[str, Step] = {name: Pick([name]) for name in self.parts}
        if has_classes:
            self._describe_classes(pool, source, float(purities.max()))
        else:
            self._describe_amounts(pool)
        self.step = chain(Branches.of({"place": place, "outputs": pool.predictor}), Branches.of(self._steps))
        self.weights = np.array([each.weight for each in self.similarities])

    def _add(self, name: str, of: str, step: Step) -> None:
        self._steps[name] = chain(Pick([of]), step)
        self.parts[name] = single(step(self.parts[of]))

    def _describe_classes(self, pool: Pool, source: np.ndarray, purity: float) -> None:
        self._add("prediction", "outputs", Power(0.5))
        self.ridge = PooledRidge(source, pool.truth, self.parts["place"])
        scores = self.ridge.of_source()
        self._add("scores", "place", chain(scores, to_unit_rows(scores(self.parts["place"]))))
        similarities = dict(constants.CLASS_SIMILARITIES)
        by_cluster = similarities.pop("cluster")
        self.similarities = list(similarities.values())
        if purity >= constants.LEAST_PURITY:
            places, clusters = self.parts["place"], _diffusion_map(self.parts["place"])
            between = Interpolate(places, clusters, shared.N_NEIGHBOURS, shared.NEIGHBOUR_SOFTENING)
            self._steps["cluster"] = chain(Pick(["place"]), between, UnitLength())
            self.parts["cluster"] = clusters
            self.similarities.append(by_cluster._replace(weight=purity * by_cluster.weight))
        self.noise = constants.LEAST_NOISE + constants.NOISE_PER_IMPURITY * (1 - purity)
        if pool.is_table:
            self.noise *= constants.TABLE_NOISE_FACTOR

    def _describe_amounts(self, pool: Pool) -> None:
        size = float(np.sqrt(pool.outputs.var(0).sum())) or 1.0
        self._add("prediction", "outputs", chain(Shift(-pool.outputs.mean(0)), Scale(1 / size)))
        self.similarities = list(constants.AMOUNT_SIMILARITIES.values())
        self.noise = 1.0

    def kernels(self, rows: np.ndarray | slice) -> list[np.ndarray]:
        """Each similarity among these rows of the pool."""
        points = [self._points(each, rows) for each in self.similarities]
        return [
            Kernel(each.kernel, _GAMMA).matrix(p, p)
            for each, p in zip(self.similarities, points, strict=True)
        ]

    def products(self, rows: slice, coef: np.ndarray) -> list[Step]:
        """For parts: each similarity to these rows of the pool, times `coef`."""
        return [
            chain(
                _joined(each),
                KernelProduct(Kernel(each.kernel, _GAMMA), self._points(each, rows), single(coef)),
            )
            for each in self.similarities
        ]

    def _points(self, similarity: Similarity, rows: np.ndarray | slice) -> np.ndarray:
        return _joined(similarity)({name: part[rows] for name, part in self.parts.items()})


def _joined(similarity: Similarity) -> Step:
    return Concatenate([chain(Pick([name]), Scale(factor**0.5)) for name, factor in similarity.parts.items()])


def _strangeness(places: np.ndarray, source: np.ndarray) -> np.ndarray:
    """A strange row lies unusually far from the source, but not from the target, as a lone outlier does."""
    count = shared.REGION_NEIGHBOURS
    to_source = nearest_distances(places, source, count)[0].max(1)
    to_target = nearest_distances(places, places, count + 1)[0].max(1)
    ratios = (to_source + shared.LEAST_DISTANCE) / (to_target + shared.LEAST_DISTANCE)
    usual = np.median(to_source) + shared.LEAST_DISTANCE
    return np.interp(
        np.minimum(ratios / np.median(ratios), to_source / usual), constants.STRANGE_DISTANCE, [0, 1]
    )


def _purities(pool: Pool) -> np.ndarray:
    kept = sample_indices(len(pool.truth), shared.PURITY_ROWS)
    labels, n_rows = pool.truth[kept].argmax(1), len(pool.rows)
    return np.array([purity(each.source[kept], labels, n_rows) for each in pool.embeddings])


def _diffusion_map(places: np.ndarray) -> np.ndarray:
    """Unit rows whose cosines say how much of a label would spread from one row to another over the graph."""
    walk = symmetric_walk(mutual_graph(neighbour_links(places, constants.N_NEIGHBOURS)))

    def spread(columns: np.ndarray) -> np.ndarray:
        return propagate(columns, walk, constants.DIFFUSION_SHARE, constants.DIFFUSION_ROUNDS)

    rank = min(constants.CLUSTER_RANK, len(places))
    probes = np.random.default_rng(0).standard_normal((len(places), rank), np.float32)
    return unit_rows(spread(orthonormal(spread(spread(probes)))))

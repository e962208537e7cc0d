"""How far to believe each of the source's batches: by how well the others predict its labels."""

import numpy as np

from ..core.backend import Array, double, gram, stack
from ..core.blocks import sample_rows
from ..core.class_shares import PRIOR_ROWS
from ..core.probabilities import normalised
from ..core.ridge import left_out_ridge
from ..core.rows import moments, project, scale_columns
from ..core.scaling import spreads
from ..core.subspaces import principal_components
from ..methods.views import choose_views
from . import constants
from .bulk import Bulk
from .evidence import ramp


def weigh_batches(
    rows: Array, y: np.ndarray, batches: dict[float, np.ndarray], target: Array | None
) -> tuple[dict[float, float], bool]:
    """A weight from 0 to 1 for each batch that can be judged, and whether they are left at odds.

    The batch that disagrees most goes first, since it spoils what the others are judged by. If no majority is
    left that agrees, only those stay out that fail by themselves.
    """
    judged = {number: sample_rows(at, constants.JUDGED_ROWS) for number, at in batches.items()}
    judged = {
        n: at
        for n, at in judged.items()
        if len(at) >= constants.FEWEST_JUDGED_ROWS and np.ptp(y[at], axis=0).any()
    }
    if len(judged) < 2:
        return {}, False
    panel = _Panel([rows[at] for at in judged.values()], [y[at] for at in judged.values()], target)
    trusted = np.flatnonzero(~panel.is_unrelated).tolist()
    outvoted: list[int] = []
    while len(trusted) > 1:
        agreements = panel.agreements(trusted)
        suspects = [n for n in trusted if agreements[n] < constants.AGREEMENT[0]]
        if not suspects:
            break
        unfit = [n for n in suspects if panel.merits[n] < constants.LEAST_MERIT * panel.merits[trusted].max()]
        if not unfit and (len(trusted) == 2 or 2 * (len(outvoted) + 1) >= len(judged)):
            kept = trusted + outvoted
            return {number: float(n in kept) for n, number in enumerate(judged)}, True
        if not unfit:
            are_few = 3 * len(suspects) <= len(trusted)
            outvoted += (
                suspects
                if are_few
                else sorted(suspects, key=agreements.__getitem__)[: max(len(trusted) // 10, 1)]
            )
        trusted = [n for n in trusted if n not in unfit + outvoted]
    agreements = agreements if len(trusted) > 1 else {trusted[0]: 1.0}
    return {
        number: ramp(agreements[n], constants.AGREEMENT) if n in trusted else 0.0
        for n, number in enumerate(judged)
    }, False


class _Panel:
    """Ridge regressions within and between batches, each standardised by itself.

    Attributes
    ----------
    merits : each batch's skill on its own rows, times how far its columns go together as the target's do
    is_unrelated : which batches' columns do not at all, though another's do
    """

    def __init__(self, parts: list[Array], labels: list[np.ndarray], target: Array | None) -> None:
        self._has_classes = labels[0].ndim == 1
        n_classes = max(y.max() for y in labels) + 1
        self._truths = [np.eye(n_classes)[y] if self._has_classes else y for y in labels]
        points = _shared_points(parts if target is None else [*parts, target])
        self._points = points[: len(parts)]
        self._own = np.array([self._skill([n], n) for n in range(len(parts))])
        self.merits = np.maximum(self._own, 0)
        self.is_unrelated = np.zeros(len(parts), bool)
        if target is not None and len(points[-1]) >= constants.FEWEST_JUDGED_ROWS:
            likenesses = np.array([_likeness(each, points[-1]) for each in self._points])
            self.merits = self.merits * likenesses
            least, best = constants.UNRELATED_LIKENESS
            self.is_unrelated = (likenesses < least) & (likenesses.max() > best)

    def agreements(self, trusted: list[int]) -> dict[int, float]:
        """The others' skill on each batch, at the most that chance allows, over what is usual among them."""
        skills = {n: self._skill(_judges(trusted, n), n) for n in trusted}
        found = {}
        for n in trusted:
            others = [other for other in trusted if other != n]
            between = np.median(np.nan_to_num([skills[other] for other in others]))
            usual = max(between, constants.SKILL_THAT_CARRIES * np.median(self._own[others]))
            most = skills[n] + constants.SKILL_ERRORS / np.sqrt(
                _effective_rows(self._weights(self._truths[n]))
            )
            found[n] = float(most / usual) if usual >= constants.LEAST_SKILL and not np.isnan(most) else 1.0
        return found

    def _skill(self, teachers: list[int], pupil: int) -> float:
        """The correlation of the pupil's labels with what the teachers say; NaN without shared classes."""
        points, truth = (np.concatenate([side[n] for n in teachers]) for side in (self._points, self._truths))
        everyone = np.arange(len(points))
        ridge = left_out_ridge(points, truth, np.ones(len(points)), everyone, everyone)
        wanted = self._truths[pupil]
        said = ridge.left_out if teachers == [pupil] else self._points[pupil] @ ridge.coef
        if self._has_classes:
            is_taught = wanted[:, truth.any(0)].any(1)
            if is_taught.sum() < constants.FEWEST_JUDGED_ROWS or not np.ptp(wanted[is_taught], axis=0).any():
                return np.nan
            wanted, said = wanted[is_taught], said[is_taught]
        weights = self._weights(wanted)
        return _cosine(*(np.sqrt(weights)[:, None] * (each - weights @ each) for each in (wanted, said)))

    def _weights(self, truth: np.ndarray) -> np.ndarray:
        """Classes count about alike, or a batch that is nearly all of one would seem to have no skill."""
        return normalised(
            truth @ (1 / (truth.sum(0) + PRIOR_ROWS)) if self._has_classes else np.ones(len(truth))
        )


def _judges(trusted: list[int], batch: int) -> list[int]:
    return sample_rows(np.setdiff1d(trusted, batch), constants.JUDGES, seed=batch).tolist()


def _effective_rows(weights: np.ndarray) -> float:
    return float(1 / (weights @ weights))


def _shared_points(parts: list[Array]) -> list[np.ndarray]:
    """Each part standardised by itself, on the principal directions of all."""
    read = choose_views(stack(parts), parts[0])[-1].read
    parts = [double(read(Bulk.of(part).tame(part))) for part in parts]
    parts = [scale_columns(part, 1 / spreads(moments(part))) for part in parts]
    # Sparse rows cannot be centred first, so the batches' means may take a direction each.
    count, limit = constants.CLASS_COMPONENTS
    directions = principal_components(
        stack(parts), count + min(len(parts), count), exact_size=limit
    ).directions
    return [project(part, moments(part).mean, directions) for part in parts]


def _likeness(points: np.ndarray, others: np.ndarray) -> float:
    """From 0 to 1, how alike two covariances are beyond those of unrelated columns."""
    excesses = [gram(each) / len(each) - np.eye(each.shape[1]) for each in (points, others)]
    return max(_cosine(*excesses), 0)


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.sum(a * b) / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-300))

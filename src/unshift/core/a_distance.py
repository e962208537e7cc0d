"""The A-distance, 2 (1 − 2 error) of a linear classifier that tells two samples apart, and MEDA's μ."""

import numpy as np

from .backend import Array, add_to_diagonal, dense, double, gram, matmul, solver, stack, to_numpy
from .blocks import sample_rows
from .rows import moments, scale_columns
from .scaling import spreads
from .subspaces import coordinates, principal_components

_MOST_ROWS, _MOST_COLUMNS, _FOLDS = 5000, 128, 5


def _discriminant(rows: np.ndarray, sides: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows' mean, and the least-squares weights that predict `sides` from the centred rows."""
    mean = rows.mean(axis=0)
    centred = rows - mean
    scatter = gram(centred)
    add_to_diagonal(scatter, ridge * scatter.trace() / max(len(scatter), 1) or 1.0)
    return mean, solver(scatter)(matmul(centred.T, sides))


def _training_distance(source: np.ndarray, target: np.ndarray) -> float:
    rows, sides = np.concatenate([source, target]), np.repeat([1.0, -1.0], [len(source), len(target)])
    mean, weights = _discriminant(rows, sides, ridge=1e-6)
    error = np.mean((matmul(rows, weights) > mean @ weights - sides.mean()) != (sides > 0))
    return max(2 * (1 - 2 * float(error)), 0.0)


class AdaptiveFactor:
    """Estimates μ = d_c / (d_c + d_M) for any guess at the target's labels.

    d_M is the A-distance between the domains and d_c its mean within the classes that both have. As in the
    code behind MEDA's published figures, both come from the classifier's training error.
    """

    def __init__(self, source: Array, labels: np.ndarray, target: Array) -> None:
        self._source, self._target = double(to_numpy(source)), double(to_numpy(target))
        self._labels = labels
        self._marginal = _training_distance(self._source, self._target)

    def __call__(self, guess: np.ndarray) -> float:
        within = [
            _training_distance(self._source[self._labels == c], self._target[guess == c])
            for c in np.intersect1d(self._labels, guess)
        ]
        conditional = float(np.mean(within)) if within else 0.0
        return conditional / (conditional + self._marginal) if conditional + self._marginal else 0.5


def held_out_scores(source: Array, target: Array, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Scores for (a sample of) each side's rows from classifiers that did not see them.

    A positive score says "source". Each side needs two rows or more.
    """
    source, target = (to_numpy(sample_rows(X, _MOST_ROWS, seed)) for X in (source, target))
    sizes = source.shape[0], target.shape[0]
    if min(sizes) < 2:
        raise ValueError(f"The A-distance needs at least 2 rows in each sample, but got {sizes}.")
    rows = double(stack([source, target]))
    rows = scale_columns(rows, 1 / spreads(moments(rows)))
    wide = rows.shape[1] > _MOST_COLUMNS
    rows = coordinates(rows, principal_components(rows, _MOST_COLUMNS)) if wide else dense(rows)
    sides, rng = np.repeat([1.0, -1.0], sizes), np.random.default_rng(seed)
    folds = np.concatenate([rng.permutation(size) % _FOLDS for size in sizes])
    scores = np.empty(len(rows))
    for fold in np.unique(folds):
        seen, side = rows[folds != fold], sides[folds != fold]
        _, weights = _discriminant(seen, side, ridge=rows.shape[1] / len(seen))
        # The boundary lies midway between the two means, however unequal the samples' sizes.
        middle = (seen[side > 0].mean(axis=0) + seen[side < 0].mean(axis=0)) / 2
        scores[folds == fold] = matmul(rows[folds == fold] - middle, weights)
    return scores[: sizes[0]], scores[sizes[0] :]


def a_distance(source: Array, target: Array, seed: int = 0) -> float:
    """From 0, when held-out rows of the two samples cannot be told apart, to 2, when they always can."""
    source_scores, target_scores = held_out_scores(source, target, seed)
    error = (np.mean(source_scores <= 0) + np.mean(target_scores > 0)) / 2
    return max(2 * (1 - 2 * float(error)), 0.0)

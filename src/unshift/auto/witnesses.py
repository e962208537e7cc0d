"""Estimates a model's accuracy on the target from how far other, differently built classifiers back it."""

from typing import NamedTuple

import numpy as np

from ..core.backend import add_to_diagonal, gram, matmul, solver
from ..core.blocks import sample_rows
from ..core.kernels import Kernel, Nystrom
from ..methods.base import softmax
from .anchors import balanced_accuracy, balancing_weights
from .class_mix import normalised
from .findings import Accuracy
from .viewpoints import Viewpoint, circularity

_LANDMARKS, _RIDGE = (256, 2048), 0.1
_NEARNESS_POWER = 4
# Fitted so that the range holds the true accuracy nine times in ten; `unshift bench trust` checks that.
_LEAST_MARGIN, _MARGIN_PER_DOUBT = 0.04, 1.4


class Testimony(NamedTuple):
    """Class probabilities for each source row, from a fit that left it out, and for each target row.

    The distances are those from the nearest source rows: each source row's, and the target's mean.
    """

    source: np.ndarray
    target: np.ndarray
    source_distance: np.ndarray
    target_distance: float


def testimony(view: Viewpoint, labels: np.ndarray) -> Testimony:
    """The mean of a kernel classifier and a vote of neighbours, from one viewpoint."""
    truth = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    source, target = (
        (probabilities + truth[side.neighbours].mean(axis=1)) / 2
        for probabilities, side in zip(_kernel_ridge(view, truth), (view.source, view.target), strict=True)
    )
    return Testimony(source, target, view.source.distance, float(view.target.distance.mean()))


def _kernel_ridge(view: Viewpoint, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    source, target = view.source.points, view.target.points
    landmarks = sample_rows(np.concatenate([source, target]), int(np.clip(4 * truth.shape[1], *_LANDMARKS)))
    nystrom = Nystrom(Kernel("rbf", 0.5), landmarks)
    weights = balancing_weights(truth.argmax(axis=1)).astype(np.float32)[:, None]
    features = nystrom.features(source)
    influence = solver(add_to_diagonal(gram(features * weights**0.5), _RIDGE))((features * weights).T)
    coefficients = matmul(influence, truth)
    # Ridge regression gives each row's leave-one-out score in closed form.
    leverage = np.einsum("ij,ji->i", features, influence)[:, None].clip(max=0.999)
    held_out = (matmul(features, coefficients) - leverage * truth) / (1 - leverage)

    def log_loss(sharpness: float) -> float:
        return -float(weights[:, 0] @ np.log(np.sum(softmax(sharpness * held_out) * truth, axis=1) + 1e-4))

    sharpness = min(np.geomspace(1, 60, 14).tolist(), key=log_loss)
    scores = matmul(nystrom.features(target), coefficients)
    return softmax(sharpness * held_out), softmax(sharpness * scores)


def estimate_accuracy(said: list[Testimony], labels: np.ndarray, predicted: np.ndarray) -> Accuracy:
    """The witnesses' held-out accuracy, scaled by the share of their usual support that `predicted` gets.

    Support is the probability that the witnesses give a label. On the source, their own labels get so much
    support and are right so often. Labels on the target that get the same support should be right as often,
    and those that get less, proportionally less often.

    `said` comes from the two viewpoints on the domains as given, and then from the two aligned ones.
    """
    counts = np.bincount(labels)
    usual, shares = normalised(counts), normalised(np.bincount(predicted, minlength=len(counts)))
    as_predicted = (shares / counts)[labels]
    # A viewpoint counts as far as it brings the target as near to the source as the source is to itself.
    nearness = np.minimum([as_predicted @ each.source_distance / each.target_distance for each in said], 1)
    credence = nearness**_NEARNESS_POWER + 1e-30
    source = np.average([each.source for each in said], axis=0, weights=credence)
    target = np.average([each.target for each in said], axis=0, weights=credence)

    # Features that say little about the classes say as little about their mix.
    chance = 1 / len(counts)
    skill = (balanced_accuracy(source, labels) - chance) / (1 - chance)
    belief = np.clip(2 * skill, 0, 1)
    # Equal shares make up half of the prior, or labelling every row alike would confirm itself.
    prior = belief * shares + (1 - belief) * usual + chance
    source, target = (normalised((prior * side) ** 2) for side in (source, target))  # an average is timid
    weights = ((belief * target.mean(axis=0) + (1 - belief) * usual) / counts)[labels]
    # Without any signal, leaving a row out turns the rest against it, and scores worse than guessing.
    guessing = float((1 - belief) * usual @ shares)
    held_out = float(np.clip(weights @ (source.argmax(axis=1) == labels), guessing, 1))
    support = target[np.arange(len(predicted)), predicted].mean() / (weights @ source.max(axis=1))
    estimate = float(np.clip(held_out * support, guessing, 1))

    on_source = np.mean([as_predicted @ (each.source.argmax(1) == source.argmax(1)) for each in said])
    on_target = np.mean([each.target.argmax(1) == target.argmax(1) for each in said])
    doubt = max(on_source - on_target, 0) + circularity(usual, shares) * (1 - nearness[:2].max())
    rate = np.clip(estimate, 0.05, 0.95)
    noise = 1.645 * (rate * (1 - rate) * (weights @ weights + 1 / len(predicted))) ** 0.5
    margin = float(np.hypot(noise, _LEAST_MARGIN + _MARGIN_PER_DOUBT * doubt))
    return Accuracy(estimate, max(estimate - margin, 0.0), min(estimate + margin, 1.0), held_out)

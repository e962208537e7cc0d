"""Estimates a model's accuracy on the target from how far other, differently built classifiers back it."""

from typing import NamedTuple

import numpy as np

from ..core.backend import add_to_diagonal, gram, matmul, solver
from ..core.blocks import sample_rows
from ..core.kernels import Kernel, Nystrom
from ..methods.base import softmax
from .findings import Accuracy
from .viewpoints import Viewpoint, on_sphere

_LANDMARKS, _RIDGE = 256, 0.1
# The range reaches this far to each side, plus this much of the support that the target has lost.
_LEAST_MARGIN, _MARGIN_PER_DOUBT = 0.03, 0.5


class Testimony(NamedTuple):
    """Class probabilities for each source row, from a fit that left it out, and for each target row."""

    source: np.ndarray
    target: np.ndarray


def testimony(view: Viewpoint, labels: np.ndarray) -> Testimony:
    """The mean of a kernel classifier and a vote of neighbours, from one viewpoint."""
    truth = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    votes = [
        truth[near.indices].mean(axis=1) for near in (view.source_neighbours, view.neighbours(view.target))
    ]
    return together([_kernel_ridge(view, truth), Testimony(*votes)])


def together(testimonies: list[Testimony]) -> Testimony:
    return Testimony(*(np.mean(side, axis=0) for side in zip(*testimonies, strict=True)))


def _kernel_ridge(view: Viewpoint, truth: np.ndarray) -> Testimony:
    source, target = on_sphere(view.source), on_sphere(view.target)
    nystrom = Nystrom(Kernel("rbf", 0.5), sample_rows(np.concatenate([source, target]), _LANDMARKS))
    weights = (
        truth @ (len(truth) / truth.shape[1] / truth.sum(axis=0))[:, None]
    )  # every class weighs the same
    features = nystrom.features(source)
    influence = solver(add_to_diagonal(gram(features * weights**0.5), _RIDGE))((features * weights).T)
    coefficients = matmul(influence, truth)
    # Ridge regression gives each row's leave-one-out score in closed form.
    leverage = np.einsum("ij,ji->i", features, influence)[:, None].clip(max=0.999)
    held_out = (matmul(features, coefficients) - leverage * truth) / (1 - leverage)

    def log_loss(sharpness: float) -> float:
        return -float(weights[:, 0] @ np.log(np.sum(softmax(sharpness * held_out) * truth, axis=1) + 1e-4))

    sharpness = min(np.geomspace(1, 60, 14).tolist(), key=log_loss)
    return Testimony(
        softmax(sharpness * held_out), softmax(sharpness * matmul(nystrom.features(target), coefficients))
    )


def estimate_accuracy(said: Testimony, labels: np.ndarray, predicted: np.ndarray) -> Accuracy:
    """The witnesses' held-out accuracy, scaled by the share of their usual support that `predicted` gets.

    Support is the probability that the witnesses give a label. On the source, weighted to the predicted
    class mix, their own labels get so much support and are right so often. Labels on the target that get
    the same support should be right as often, and those that get less, proportionally less often.
    """
    counts = np.bincount(labels)
    weights = (np.bincount(predicted, minlength=len(counts)) / len(predicted) / counts)[labels]
    held_out = float(weights @ (said.source.argmax(axis=1) == labels))
    support = said.target[np.arange(len(predicted)), predicted].mean() / (weights @ said.source.max(axis=1))
    estimate = min(held_out * float(support), 1.0)
    chance = np.clip(estimate, 0.1, 0.9)
    noise = 1.645 * (chance * (1 - chance) * (weights @ weights + 1 / len(predicted))) ** 0.5
    margin = float(np.hypot(noise, _LEAST_MARGIN + _MARGIN_PER_DOUBT * abs(1 - support)))
    return Accuracy(estimate, max(estimate - margin, 0.0), min(estimate + margin, 1.0), held_out)

"""Estimates a model's accuracy on the target from how far the reference classifiers back its labels."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..core.probabilities import balanced_accuracy, normalised
from .embeddings import Embeddings, circularity
from .findings import Accuracy
from .references import Reference, settled_labels

# An embedding in which the target lies a fifth farther off than the source does counts half.
_NEARNESS_POWER = 4
# Fitted on public data and checked by leaving each family of it out; `unshift bench trust` measures them.
_BLAME_PER_DISSENT = 3
_LEAST_MARGIN, _MARGIN_PER_DOUBT = 0.05, 1.1


class Evidence(NamedTuple):
    """What can be known about a model's labels without the true ones."""

    held_out: float  # the reference classifiers' accuracy on the source, in the target's class mix
    guessing: float  # the accuracy of a guess, as far as the features have no signal
    support: float  # the probability that they give the labels, over what they give their own on the source
    dissent: float  # how often they differ from the labels after settling into the target's clusters
    mutual_dissent: float  # how often they then differ from each other
    discord: float  # how much more often they differ from each other unsettled than on the source
    circularity: float
    distance: float  # from 0, if the target as given is as near to the source as the source itself, to 1
    n_rows: float  # the size of a single sample that is as noisy as these two


def gather(
    embeddings: Embeddings, references: list[Reference], labels: np.ndarray, predicted: np.ndarray
) -> Evidence:
    """`references` are from the two embeddings as given, and then from the two aligned ones."""
    counts = np.bincount(labels)
    usual, shares = normalised(counts), normalised(np.bincount(predicted, minlength=len(counts)))
    as_predicted = (shares / counts)[labels]
    # An embedding counts as far as it brings the target as near to the source as the source is to itself.
    ratios = [as_predicted @ each.source_distance / each.target_distance for each in references]
    nearness = np.minimum(ratios, 1)
    trust = nearness**_NEARNESS_POWER + 1e-30
    source = np.average([each.source for each in references], axis=0, weights=trust)
    target = np.average([each.target for each in references], axis=0, weights=trust)

    # Features that say little about the classes say as little about their mix.
    chance = 1 / len(counts)
    belief = np.clip(2 * (balanced_accuracy(source, labels) - chance) / (1 - chance), 0, 1)
    # Equal shares make up half of the prior, or labelling every row alike would confirm itself.
    prior = belief * shares + (1 - belief) * usual + chance
    source, target = (normalised((prior * side) ** 2) for side in (source, target))  # an average is timid
    weights = ((belief * target.mean(axis=0) + (1 - belief) * usual) / counts)[labels]

    settled = settled_labels(embeddings.aligned, references, prior)
    on_source = np.mean([as_predicted @ (each.source.argmax(1) == source.argmax(1)) for each in references])
    on_target = np.mean([each.target.argmax(1) == target.argmax(1) for each in references])
    return Evidence(
        held_out=float(weights @ (source.argmax(axis=1) == labels)),
        guessing=float((1 - belief) * usual @ shares),
        support=float(target[np.arange(len(predicted)), predicted].mean() / (weights @ source.max(axis=1))),
        dissent=float(np.mean([each != predicted for each in settled])),
        mutual_dissent=float(np.mean([a != b for a, b in combinations(settled, 2)])),
        discord=float(max(on_source - on_target, 0)),
        circularity=circularity(usual, shares),
        distance=float(1 - nearness[:2].max()),
        n_rows=float(1 / (weights @ weights + 1 / len(predicted))),
    )


def estimate_accuracy(evidence: Evidence) -> Accuracy:
    """The references' held-out accuracy, less the part of their lost support that is the model's fault.

    Labels that get as much support as the references' own do on the source should be right as often. Support
    is lost both where the model is wrong and where it has adapted better than they could; their dissent
    after settling into the target's clusters tells which.
    """
    # Without any signal, leaving a row out turns the rest against it, and scores worse than guessing.
    held_out = float(np.clip(evidence.held_out, evidence.guessing, 1))
    lost, dissent = 1 - evidence.support, evidence.dissent
    # Where the references agree with each other and not with the model, the fault is the model's.
    least = min(lost, max(dissent - evidence.mutual_dissent, 0))
    wrong = np.clip(_BLAME_PER_DISSENT * dissent * lost, least, max(lost, dissent))
    estimate = float(np.clip(held_out * (1 - wrong), evidence.guessing, 1))

    rate = np.clip(estimate, 0.05, 0.95)
    noise = 1.645 * (rate * (1 - rate) / evidence.n_rows) ** 0.5
    doubt = evidence.discord + evidence.circularity * evidence.distance
    margin = float(np.hypot(noise, _LEAST_MARGIN + _MARGIN_PER_DOUBT * doubt))
    return Accuracy(estimate, max(estimate - margin, 0.0), min(estimate + margin, 1.0), held_out)

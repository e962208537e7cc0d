"""The training loop, and the short trials that choose its settings."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import entr
from torch import Tensor, nn

from ..core.progress import reporting, track
from ..methods.domains import Domains
from .network import Network
from .rows import Rows, shuffled_batches

# The rate for layers that start from nothing, like the head.
NEW_RATE = 2e-3
# A discriminator must keep ahead of the encoder, or else the two chase each other.
_LOSS_RATE = 1e-2
# Enough for a few answers to be learnt, and too few for them to drown the source.
_ANSWERS_PER_SOURCE_ROW = 0.25
_TRIAL_STEPS, _HELD_OUT_ROWS = 30, 256


class Plan(NamedTuple):
    n_steps: int
    batch_size: int
    learning_rate: float
    seed: int


def ramp(progress: float) -> float:
    """A weight for an alignment loss that rises from 0 to nearly 1 as `progress` does (Ganin et al. 2016).

    Early features, and the guesses made from them, are not yet worth aligning.

    >>> [round(ramp(progress), 2) for progress in (0, 0.1, 0.5)]
    [0.0, 0.46, 0.99]
    """
    return math.tanh(5 * progress)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Start torch's generators for the CPU and `device` from `seed`, and put them back afterwards."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if others:
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield


def train(
    network: Network,
    domains: Domains,
    plan: Plan,
    loss: nn.Module | None = None,
    weight: float = 1.0,
    guide: np.ndarray | None = None,
) -> np.ndarray:
    """Train with Adam. Returns the cross-entropy and the alignment loss at each step.

    The loss gets each batch's part of the `guide`, which has an entry for every target row.
    """
    parts = [network.encoder, network.head, nn.Identity() if loss is None else loss]
    rates = [plan.learning_rate, NEW_RATE, _LOSS_RATE]
    real = not any(weights.is_complex() for weights in network.parameters())
    optimiser = torch.optim.Adam([{"params": part.parameters()} for part in parts], fused=real)
    sources, targets = (
        shuffled_batches(len(side), plan.batch_size, np.random.default_rng([plan.seed, number]))
        for number, side in enumerate([domains.source, domains.target])
    )
    labelled = _labelled_batches(domains, sources, plan)
    history = torch.zeros(plan.n_steps, 2, device=network.head.weight.device)
    # The cross-entropy of guessing from the classes' shares alone.
    guessing = max(float(entr(np.bincount(domains.y) / len(domains.y)).sum()), 1e-9)
    network.train()
    for step in track(range(plan.n_steps), "Training"):
        progress = step / plan.n_steps
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(1, 2 * (1 - progress))
        rows, codes, n = next(labelled)
        labels = torch.as_tensor(codes, device=history.device)
        if loss is not None:  # in one batch, so that batch normalisation learns what it will use to predict
            picked = next(targets)
            rows = torch.cat([rows, domains.target.read(picked).to(rows.device)])
        features = network.features(rows)
        logits = network.head(features)
        error = nn.functional.cross_entropy(logits[: len(labels)], labels)
        gap = error.new_zeros(())
        if loss is not None:
            guidance = {} if guide is None else {"guide": guide[picked]}
            gap = loss(features[:n], features[len(labels) :], labels[:n], logits[len(labels) :], **guidance)
        # Features without class information are the easiest to align, so the weight must be earned.
        skill = (1 - error.detach() / guessing).clamp(min=0)
        optimiser.zero_grad()
        (error + weight * ramp(progress) * skill * gap).backward()
        optimiser.step()
        history[step] = torch.stack([error, gap]).detach()
        if step % 50 == 0 and not history[step].isfinite().all():
            return history[: step + 1].cpu().numpy()
    optimiser.zero_grad()
    return history.cpu().numpy()


def _labelled_batches(
    domains: Domains, sources: Iterator[np.ndarray], plan: Plan
) -> Iterator[tuple[Tensor, np.ndarray, int]]:
    """Source rows and then some answered target rows, their labels, and how many are the source's."""
    if domains.answers is None:
        yield from ((domains.source.read(picked), domains.y[picked], len(picked)) for picked in sources)
        return
    positions, codes = domains.answers
    size = max(int(_ANSWERS_PER_SOURCE_ROW * plan.batch_size), 1)
    answers = shuffled_batches(len(codes), size, np.random.default_rng([plan.seed, 2]))
    for picked, answered in zip(sources, answers, strict=True):
        rows = domains.source.read(picked)
        rows = torch.cat([rows, domains.target.read(positions[answered]).to(rows.device)])
        yield rows, np.concatenate([domains.y[picked], codes[answered]]), len(picked)


@torch.no_grad()
def logits_of(network: Network, rows: Rows, batch_size: int) -> Tensor:
    network.eval()
    batches = np.split(np.arange(len(rows)), range(batch_size, len(rows), batch_size))
    return torch.cat([network(rows.read(batch)).cpu() for batch in track(batches, "Predicting")])


def trial_error(network: Network, domains: Domains, plan: Plan) -> float:
    """The cross-entropy on held-out source rows, after a few steps with a copy of the network."""
    order = np.random.default_rng(plan.seed).permutation(len(domains.y))
    held, kept = np.split(order, [min(len(order) // 4, _HELD_OUT_ROWS)])
    held = held if len(held) else kept
    network, source = deepcopy(network), domains.source.subset(kept)
    with reporting(None), seeded(plan.seed, network.head.weight.device):
        train(network, Domains(source, domains.y[kept], source), plan._replace(n_steps=_TRIAL_STEPS))
        logits = logits_of(network, domains.source.subset(held), plan.batch_size)
    error = float(nn.functional.cross_entropy(logits, torch.as_tensor(domains.y[held])))
    return error if math.isfinite(error) else math.inf

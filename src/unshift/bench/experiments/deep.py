"""A small network from USPS to MNIST under each alignment loss, beside skada's (needs torch)."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from ... import datasets
from ...core.progress import track
from ...errors import InputError
from ..choices import chosen
from ..results import Results, Row, Table
from ..scenarios import FAMILIES, SCENARIOS, family

_TARGET_ROWS = 20_000
# Rows a side and features, for the timings.
_BATCHES = ((32, 256), (128, 64), (128, 2048), (512, 256))
_FEATURES, _CLASSES = 64, 10


def _skada_losses() -> dict[str, Callable[[int], Any]]:
    """How to make each of skada's losses for so many features, in the form that `DeepAdapter` calls."""
    from torch import nn

    try:
        from skada.deep import DANNLoss, losses, modules
    except ImportError:
        return {}

    class Plain(nn.Module):
        def __init__(self, function: Callable) -> None:
            super().__init__()
            self.function = function

        def forward(self, source: Any, target: Any, *unused: Any) -> Any:
            return self.function(source, target)

    class Adversarial(nn.Module):
        def __init__(self, width: int) -> None:
            super().__init__()
            self.judge, self.loss = modules.DomainClassifier(width), DANNLoss()
            self.judge.classifier[-1] = nn.Sigmoid()  # its softmax over one output is always 1

        def forward(self, source: Any, target: Any, *unused: Any) -> Any:
            return self.loss(domain_pred_s=self.judge(source), domain_pred_t=self.judge(target))

    return {
        "mmd": lambda width: Plain(losses.dan_loss),
        "coral": lambda width: Plain(losses.deepcoral_loss),
        "adversarial": Adversarial,
    }


def _trial(task: datasets.Task, loss: str | Callable | None, seed: int) -> tuple[float, float]:
    """The error on the target in percent, and the seconds that training took."""
    import torch
    from torch import nn

    from ...deep import DeepAdapter
    from ...deep.training import seeded

    def stage(before: int, after: int) -> list[nn.Module]:
        return [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]

    with seeded(seed, torch.device("cpu")):
        layers = [*stage(1, 16), *stage(16, 32), nn.Flatten(), nn.Linear(512, _FEATURES), nn.ReLU()]
        made = loss(_FEATURES) if callable(loss) else loss
    start = perf_counter()
    model = DeepAdapter(nn.Sequential(*layers), made, random_state=seed)
    model.fit(task.X, task.y, X_target=task.X_target)
    seconds = perf_counter() - start
    return 100 - 100 * model.score(task.X_target, task.y_target), seconds


def _milliseconds(make: Callable[[int], Any], n_rows: int, width: int) -> float:
    """The best time for a loss's value and gradient."""
    import torch

    from ...deep.training import seeded

    with seeded(0, torch.device("cpu")):
        source, target = ((torch.randn(n_rows, width) + shift).relu().requires_grad_() for shift in (0, 0.2))
        loss, (labels, guess) = make(width), torch.randint(_CLASSES, (2, n_rows))
    times: list[float] = []
    while len(times) < 5 or sum(times) < 0.2:
        start = perf_counter()
        loss(source, target, labels, guess).backward()
        times.append(perf_counter() - start)
    return 1000 * min(times)


def _timings(names: list[str], ours: dict, peers: dict) -> Results:
    yield Table("Milliseconds for a loss's value and gradient", digits=2, formats={"Times faster": ".1f"})
    for name in track([name for name in names if name in ours], "Timing the losses"):
        for batch in _BATCHES:
            own = _milliseconds(ours[name][0], *batch)
            peer = _milliseconds(peers[name], *batch) if name in peers else None
            yield {
                "Loss": name,
                "Rows a side × features": "{} × {}".format(*batch),
                "unshift": own,
                "skada": peer,
                "Times faster": peer and peer / own,
            }


def _errors(names: list[str], peers: dict, draws: int) -> Results:
    task = datasets.tasks("digits_full")[0]
    task = task.with_target_rows(np.arange(len(task.y_target))[:_TARGET_ROWS])
    task = task.prepared(lambda X: X.reshape(-1, 1, 16, 16).astype(np.float32) / 255)
    yield Table(f"USPS to {len(task.y_target):,} MNIST digits: target error (%), seeds 0 to {draws - 1}")
    for name in names:
        makers = {
            "unshift": None if name == "none" else name,
            **({"skada": peers[name]} if name in peers else {}),
        }
        for maker, loss in makers.items():
            errors, seconds = np.array([_trial(task, loss, seed) for seed in track(range(draws), name)]).T
            yield {
                "Loss": name,
                "From": maker,
                "Mean": errors.mean(),
                "Best": errors.min(),
                "Worst": errors.max(),
                "Seconds to fit": seconds.min(),
            }
    yield (
        "Every row is DeepAdapter's training loop, with each loss at its library's default weight. skada's "
        "domain classifier ends in a sigmoid here, since its own softmax over one output gives no gradient."
        if peers
        else "For skada's losses in the same loop, run: pip install skada skorch"
    )
    yield f"Data: {datasets.CREDITS['digits_full']}"


def _beyond_images() -> Results:
    import torch
    from torch import nn

    from ...deep import DeepAdapter
    from ...deep.training import seeded

    yield Table("A two-layer network on raw features: target error (%), without a loss and with the default")
    credits = []
    for name in track(FAMILIES, "Other data"):
        try:
            task = family(name)[-1]
        except datasets.DatasetUnavailable as error:
            yield f"{name} was left out: {error}."
            continue
        with seeded(0, torch.device("cpu")):
            encoder = nn.Sequential(nn.Linear(task.X.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())
        plain = DeepAdapter(encoder, None).fit(task.X, task.y)
        row: Row = {"Data set": name, "Task": task.name}
        for scenario, vary in SCENARIOS.items():
            (varied,) = vary([task], 1)
            aligned = DeepAdapter(encoder).fit(task.X, task.y, X_target=varied.X_target)
            for loss, model in (("none", plain), ("dynamic", aligned)):
                row[f"{scenario.capitalize()}: {loss}"] = 100 - 100 * model.score(
                    varied.X_target, varied.y_target
                )
        yield row
        credits.append(f"{name}: {datasets.CREDITS[name]}.")
    yield "One seed, on each data set's last task. Data: " + " ".join(credits)


def run(*, draws: int = 3, method: Sequence[str] = ()) -> Results:
    try:
        from ...deep.adapter import LOSSES
    except ModuleNotFoundError as error:  # it says how to install torch
        raise InputError(str(error)) from error
    names, peers = chosen(method, ["none", *LOSSES], "method"), _skada_losses()
    if names != ["none"]:
        yield from _timings(names, LOSSES, peers)
    yield from _errors(names, peers, draws)
    if not method:
        yield from _beyond_images()

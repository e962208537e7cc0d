"""Distances between two batches of features, as torch losses. The formulas are those of `core.distances`.

Every loss is called as `loss(source, target, source_labels, target_logits)`. Only `DynamicMMDLoss` reads the
last two, and the others do without them.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ..core.a_distance import AdaptiveFactor
from ..core.backend import to_numpy
from ..core.distances import Distance
from ..core.progress import reporting
from ..core.subspaces import coordinates, principal_components
from ..methods.settings import check_number
from .guesses import class_codes, read_guesses
from .mix import RunningMix

# μ is estimated from this many recent rows of each side, on this many directions, once in so many calls.
_MU_ROWS, _MU_DIRECTIONS, _MU_PERIOD = 512, 20, 50
# A small network's guesses take this many steps to show the mix of classes. Aligning earlier would fix them.
_WARM_UP = 100
_BANDWIDTHS = (0.5, 1.0, 2.0)


def _full_precision(device: torch.device) -> AbstractContextManager:
    casting = torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type)
    return torch.autocast(device.type, enabled=False) if casting else nullcontext()


def _pooled(source: Tensor, target: Tensor) -> Tensor:
    """Both batches as one matrix, in float32 at least."""
    if min(source.ndim, target.ndim) < 2 or source.shape[1:] != target.shape[1:]:
        raise ValueError(
            "A loss needs two batches with the same features for each row, but got shapes "
            f"{tuple(source.shape)} and {tuple(target.shape)}."
        )
    rows = torch.cat([source, target]).flatten(1)
    return rows if rows.dtype == torch.float64 else rows.float()


class _ScaleFree(torch.autograd.Function):
    """`measure`, which gives a value and its gradient, on the rows scaled to a total variance of 1.

    The parts between `cuts` are first centred, each on its own mean, and the gradient must sum to 0
    over each. The scaling is differentiated too, so a network gains nothing by shrinking its features.
    """

    @staticmethod
    def forward(ctx: Any, rows: Tensor, measure: Callable, cuts: list[int]) -> Tensor:
        with _full_precision(rows.device):
            rows = rows - rows[0]  # equal rows become exact zeros
            for part in rows.tensor_split(cuts):
                part -= part.mean(0)
            spread = torch.linalg.vector_norm(rows) / len(rows) ** 0.5
            factor = torch.where(spread > 0, 1 / spread, 0)
            rows *= factor
            value, gradient = measure(rows)
            outward = torch.dot(gradient.flatten(), rows.flatten()) / len(rows)
            ctx.save_for_backward(gradient.addcmul_(rows, outward, value=-1), factor)
        return value

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        gradient, factor = ctx.saved_tensors
        return gradient * (upstream * factor), None, None


class _DistanceLoss(nn.Module):
    _centre_each = False

    def __init__(self, name: str, bandwidths: Sequence[float]) -> None:
        super().__init__()
        widths = np.asarray(bandwidths, float).ravel()
        if not (len(widths) and np.all(np.isfinite(widths) & (widths > 0))):
            raise ValueError(f"bandwidths must be one or more numbers above 0, but is {bandwidths!r}.")
        self._distance = Distance(name, tuple((1 / widths**2).tolist()))

    def forward(
        self, source: Tensor, target: Tensor, source_labels: Any = None, target_logits: Any = None
    ) -> Tensor:
        rows = _pooled(source, target)
        if min(len(source), len(target)) < 2:  # one row has no distribution to match
            return rows[:0].sum()
        measure = partial(self._distance.marginal, n_source=len(source))
        return _ScaleFree.apply(rows, measure, [len(source)] if self._centre_each else [])


class MMDLoss(_DistanceLoss):
    """The squared MMD, summed over the kernels exp(−‖a − b‖² / h²) for each h in `bandwidths`.

    The unit of h is the root of the pooled batch's total variance, so the features' scale does not matter.

    >>> batch = torch.arange(12.0).reshape(6, 2)
    >>> bool(MMDLoss()(batch, batch + 1) < MMDLoss()(batch, batch + 5))
    True
    """

    def __init__(self, bandwidths: Sequence[float] = _BANDWIDTHS) -> None:
        super().__init__("mmd", bandwidths)


class HellingerLoss(_DistanceLoss):
    """DME's Hellinger distance, from 0 to 2, between leave-one-out Gaussian density estimates.

    `bandwidth` is h, as in `MMDLoss`.
    """

    def __init__(self, bandwidth: float = 0.5) -> None:
        super().__init__("hellinger", [bandwidth])


class CORALLoss(_DistanceLoss):
    """The squared Frobenius norm of the gap between the covariances, at a mean total variance of 1."""

    # The quadratic kernel compares means and second moments; once centred, only the covariances differ.
    # Centring comes before scaling, or else moving the domains apart would lower the loss.
    _centre_each = True

    def __init__(self) -> None:
        super().__init__("mmd-poly", [1.0])


class DynamicMMDLoss(_DistanceLoss):
    """(1 − μ) MMD between the batches + μ × the mean MMD within classes, the target's being guessed.

    Call it with the source's class codes, and the target's logits (or probabilities, or guessed codes). No
    gradient flows through the guess. A class with fewer than two rows on either side is left out.

    With `mu="auto"`, it adapts in training mode. MEDA's μ, in `mu_`, is renewed from recent batches every 50
    calls. The source is weighted to the target's mix of classes, as the network guesses that over `warm_up`
    batches before it is aligned. Until then, and for as long as most guesses go to one class, every batch but
    the first has a gradient of 0. A fixed `mu` gives the plain formula, which assumes an unchanged mix.

    A `guide` is another model's probabilities for the same target rows, to be averaged with the logits'.
    """

    def __init__(
        self,
        mu: float | Literal["auto"] = "auto",
        bandwidths: Sequence[float] = _BANDWIDTHS,
        warm_up: int = _WARM_UP,
    ) -> None:
        super().__init__("mmd", bandwidths)
        self.mu, self.warm_up = mu, warm_up
        check_number(self, "mu", 0, 1, also=["auto"])
        check_number(self, "warm_up", 0, whole=True)
        self.mu_ = 0.5 if mu == "auto" else float(mu)
        self._mix = RunningMix()
        self._last_logits = np.zeros(0)
        self._calls = 0
        self._recent: list[tuple[Tensor, np.ndarray, np.ndarray]] = []

    def forward(
        self,
        source: Tensor,
        target: Tensor,
        source_labels: Any = None,
        target_logits: Any = None,
        guide: Any = None,
    ) -> Tensor:
        rows, n_source = _pooled(source, target), len(source)
        of_source = class_codes(source_labels, n_source, "source_labels")
        guesses, votes = read_guesses(target_logits, guide, len(target))
        labels = np.concatenate([of_source, guesses])
        if min(n_source, len(target)) < 2:
            return rows[:0].sum()
        adapts = self.mu == "auto" and self.training
        if adapts:
            self._watch(rows.detach(), labels, n_source)
        if adapts and self._is_new(target_logits):
            self._mix.add(of_source, guesses, votes, self.warm_up)
        shares = self._mix.shares(labels.max() + 1) if self._mix.is_aligning else None
        measure = partial(
            self._distance.dynamic, n_source=n_source, labels=labels, mu=self.mu_, shares=shares
        )
        value = _ScaleFree.apply(rows, measure, [])
        waits = adapts and not self._mix.is_aligning and self._mix.n_batches > 1
        return value.detach() + rows[:0].sum() if waits else value

    def _is_new(self, logits: Any) -> bool:
        """A second call on one batch, as for another layer, tells nothing more about the mix."""
        last, self._last_logits = self._last_logits, to_numpy(torch.as_tensor(logits).float()).copy()
        return self._last_logits.ndim == 1 or not np.array_equal(last, self._last_logits)

    def _watch(self, rows: Tensor, labels: np.ndarray, n_source: int) -> None:
        self._calls += 1
        calls_left = -self._calls % _MU_PERIOD
        if calls_left * len(rows) < 2 * _MU_ROWS:
            self._recent.append((rows, labels, np.arange(len(rows)) < n_source))
        if calls_left:
            return
        (batches, codes, sides), self._recent = zip(*self._recent, strict=True), []
        rows, labels, is_source = torch.cat(batches), np.concatenate(codes), np.concatenate(sides)
        if not rows.isfinite().all():  # an overflow, whose step a gradient scaler will skip
            return
        # A classifier's training error says nothing if it has as many features as a class has rows.
        with reporting(None), _full_precision(rows.device):
            flat = to_numpy(coordinates(rows, principal_components(rows, _MU_DIRECTIONS)))
        if flat.shape[1]:
            self.mu_ = AdaptiveFactor(flat[is_source], labels[is_source], flat[~is_source])(
                labels[~is_source]
            )

    def get_extra_state(self) -> dict[str, Any]:
        return {"mu": self.mu_, **vars(self._mix), "sums": self._mix.sums.tolist()}

    def set_extra_state(self, state: dict[str, Any] | float) -> None:
        if self.mu != "auto":
            return
        if not isinstance(state, dict):  # a checkpoint from release 0.1 has μ alone
            self.mu_ = state
            return
        self.mu_ = state["mu"]
        self._mix = RunningMix(state["n_batches"], state["is_aligning"], np.array(state["sums"]))


class AdversarialLoss(nn.Module):
    """The cross-entropy of a small network that tells source from target, with the gradient reversed.

    Give its parameters to the optimiser: one step then improves the discriminator, and teaches the encoder to
    defeat it (Ganin et al. 2016). The features' gradient is −`reversal` times the true one.
    """

    def __init__(self, n_features: int, hidden: int = 128, reversal: float = 1.0) -> None:
        super().__init__()
        self.reversal = reversal
        self.discriminator = nn.Sequential(nn.Linear(n_features, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(
        self, source: Tensor, target: Tensor, source_labels: Any = None, target_logits: Any = None
    ) -> Tensor:
        rows = _pooled(source, target)
        if min(len(source), len(target)) < 2:
            return rows[:0].sum()
        if rows.requires_grad:  # `rows` is a new tensor, so no other loss meets this hook
            rows.register_hook(lambda gradient: None if gradient is None else gradient * -self.reversal)
        # Unit rows, or else the encoder could win by inflating its features without bound.
        rows = nn.functional.layer_norm(rows, rows.shape[1:])
        logits = self.discriminator(rows.to(next(self.parameters()).dtype))[:, 0].to(rows.dtype)
        ours, theirs = logits.tensor_split([len(source)])
        return (nn.functional.softplus(-ours).mean() + nn.functional.softplus(theirs).mean()) / 2

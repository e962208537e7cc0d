"""An estimator that trains any torch encoder with an alignment loss."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Literal, Self

import numpy as np
import torch
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import nn

from ..core.backend import Array, to_device
from ..core.progress import track
from ..methods.base import Classifier, TakesAnswers
from ..methods.domains import Domains
from ..methods.fitted import decisions
from ..methods.inputs import source_mask
from ..methods.settings import check_choice, check_number
from .guide import guide_for
from .losses import AdversarialLoss, CORALLoss, DynamicMMDLoss, HellingerLoss, MMDLoss
from .network import Network, input_moments
from .rows import as_rows, labels_of, split_domains
from .training import NEW_RATE, Plan, logits_of, seeded, train, trial_error

# How to make each loss for so many features, and its usual weight.
LOSSES: dict[str, tuple[Callable[[int], nn.Module], float]] = {
    "dynamic": (lambda width: DynamicMMDLoss(), 0.5),
    "mmd": (lambda width: MMDLoss(), 0.5),
    "hellinger": (lambda width: HellingerLoss(), 0.5),
    "coral": (lambda width: CORALLoss(), 0.5),
    "adversarial": (AdversarialLoss, 0.1),
}
_RATES = (NEW_RATE, NEW_RATE / 10, NEW_RATE / 100)
_ENOUGH_ROWS = 64
# The default loss only watches for this share of the steps, up to so many.
_WARM_UP_SHARE, _LONGEST_WARM_UP = 1 / 3, 200


class DeepAdapter(TakesAnswers, Classifier):
    """Trains a copy of `encoder` and a linear head on the source, while a loss aligns the target's features.

    `X` and `X_target` are arrays with two or more axes, tables, tensors or torch data sets. A data set's
    items are rows, or pairs (row, label), in which case `y` may be left out.

    The default loss follows the target's mix of classes, and leaves a target of one class alone. The others
    assume that the mix is unchanged, and can do harm if it is not.

    Parameters
    ----------
    encoder : torch.nn.Module
        Maps a batch of rows to their features. It is never changed.
    loss : {"dynamic", "mmd", "hellinger", "coral", "adversarial"}, torch.nn.Module or None, default "dynamic"
        A module is copied, and called like those in `unshift.deep`. None ignores the target.
    alignment_weight : float or "auto", default "auto"
        The weight that the loss rises to, against 1 for the cross-entropy. "auto" is 0.5, but 0.1 for
        "adversarial" and 1 for a module, and fades for a target of fewer than 64 rows.
    learning_rate : float or "auto", default "auto"
        Adam's rate for the encoder. "auto" tries 2e-3, 2e-4 and 2e-5 briefly on the source, so that a new
        encoder learns quickly and a pretrained one keeps what it knows.
    standardise : bool or "auto", default "auto"
        Whether to z-score the input, alike for both domains. "auto" includes that in the same trials if the
        input is far from unit scale.
    n_steps : int or "auto", default "auto"
        "auto" is 100 passes over the source but from 300 to 1,200 steps, or 10 passes if that is more.
    batch_size : int, default 128
        The rows from each domain in a step.
    device : str or torch.device, optional
        Where to train and predict; by default, where the encoder is.
    random_state : int, RandomState or None, default 0
        Seeds the head, the batches and dropout.

    Attributes
    ----------
    classes_ : (n_classes,) array
    network_ : torch.nn.Module
        Rows in, logits out. Its parts are `scaling`, `encoder` and `head`; `features(rows)` skips the last.
    loss_ : torch.nn.Module or None
    learning_rate_ : float
    history_ : (n_steps, 2) array
        The cross-entropy and the unweighted alignment loss at each step.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> encoder = nn.Sequential(nn.Linear(64, 32), nn.ReLU())
    >>> model = DeepAdapter(encoder, n_steps=200).fit(X[:900], y[:900], X_target=X[900:] + 2)
    >>> model.score(X[900:] + 2, y[900:]) > 0.8
    True
    """

    def __init__(
        self,
        encoder: nn.Module,
        loss: str | nn.Module | None = "dynamic",
        *,
        alignment_weight: float | Literal["auto"] = "auto",
        learning_rate: float | Literal["auto"] = "auto",
        standardise: bool | Literal["auto"] = "auto",
        n_steps: int | Literal["auto"] = "auto",
        batch_size: int = 128,
        device: str | torch.device | None = None,
        random_state: Any = 0,
    ) -> None:
        self.encoder = encoder
        self.loss = loss
        self.alignment_weight = alignment_weight
        self.learning_rate = learning_rate
        self.standardise = standardise
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, X_target: Any = None, sample_domain: Any = None, y_target: Any = None
    ) -> Self:
        """Train on a source and a target, given as for every unshift estimator.

        `y_target` has each target row's label, or None or NaN. Some labelled rows then join every batch.
        """
        self._check_settings()
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        # Reading a data set may draw random numbers too, and the caller may have turned gradients off.
        with seeded(self._seed, self._device()), torch.inference_mode(False), torch.enable_grad():
            return self._fit_checked(split_domains(X, y, X_target, sample_domain, y_target))

    def _check_settings(self) -> None:
        if not isinstance(self.encoder, nn.Module):
            raise ValueError(f"encoder must be an instance of torch.nn.Module, but is {self.encoder!r}.")
        if not isinstance(self.loss, nn.Module):
            check_choice(self, "loss", [*LOSSES, None])
        check_number(self, "alignment_weight", also=["auto"])
        check_number(self, "learning_rate", above=True, also=["auto"])
        check_choice(self, "standardise", ["auto", True, False])
        check_number(self, "n_steps", 1, whole=True, also=["auto"])
        check_number(self, "batch_size", 2, whole=True)

    def _device(self) -> torch.device:
        if self.device is not None:
            return torch.device(self.device)
        return next(self.encoder.parameters(), torch.empty(0)).device

    def _fit(self, domains: Domains) -> None:
        if self.loss is None and domains.answers is None:
            domains = domains._replace(target=domains.source)
        network = Network(self.encoder, domains.source.read(np.arange(2)), len(self.classes_), self._device())
        plan = self._choose_plan(network, domains)
        aligns = domains.adapting and self.loss is not None
        loss, weight = self._make_loss(network, domains) if aligns else (None, 0.0)
        guide = None
        if self.loss == "dynamic" and isinstance(loss, DynamicMMDLoss):
            loss.warm_up = min(int(_WARM_UP_SHARE * plan.n_steps), _LONGEST_WARM_UP)
            guide = None if network.looks_up else guide_for(domains, len(self.classes_))
        history = train(network, domains, plan, loss, weight, guide)
        if not np.isfinite(history).all():
            raise ValueError(
                "Training gave NaN or infinity. Check the encoder's output, or lower learning_rate from "
                f"{plan.learning_rate:g}."
            )
        self.network_, self.loss_, self.history_ = network.eval(), loss, history
        self.learning_rate_, self._row_shape = plan.learning_rate, domains.source.shape[1:]

    def _choose_plan(self, network: Network, domains: Domains) -> Plan:
        """Settle what is "auto", and set the network's scaling."""
        a_pass = len(domains.y) / self.batch_size
        usual = int(max(np.clip(100 * a_pass, 300, 1200), 10 * a_pass))
        n_steps = usual if self.n_steps == "auto" else self.n_steps
        rates = _RATES if self.learning_rate == "auto" else [float(self.learning_rate)]
        options = [
            (scaling, Plan(n_steps, self.batch_size, rate, self._seed))
            for scaling in self._scalings(network, domains)
            for rate in rates
        ]
        errors = []
        for scaling, plan in track(options if len(options) > 1 else [], "Choosing settings"):
            network.standardise(*scaling)
            errors.append(trial_error(network, domains, plan))
        scaling, plan = options[np.argmin(errors) if errors else 0]
        network.standardise(*scaling)
        return plan

    def _scalings(self, network: Network, domains: Domains) -> list[tuple[np.ndarray, np.ndarray]]:
        """The pairs of mean and spread that are worth a trial."""
        mean, spread = input_moments([domains.source, domains.target][: 1 + domains.adapting])
        given = np.zeros_like(mean), np.ones_like(spread)
        if self.standardise != "auto":
            return [(mean, spread) if self.standardise else given]
        usual = np.all((spread > 0.2) & (spread < 5) & (np.abs(mean) < 3 * spread))
        return [given] if usual or network.looks_up else [given, (mean, spread)]

    def _make_loss(self, network: Network, domains: Domains) -> tuple[nn.Module, float]:
        if isinstance(self.loss, nn.Module):
            loss, weight = deepcopy(self.loss), 1.0
        else:
            make, weight = LOSSES[str(self.loss)]
            loss = make(network.head.in_features)
        # A handful of rows is not a distribution: matching them to the source scatters them over its classes.
        weight *= min(len(domains.target) / _ENOUGH_ROWS, 1) ** 2
        weight = weight if self.alignment_weight == "auto" else self.alignment_weight
        return loss.to(network.head.weight).train(), weight

    def _apply(self, X: Any, sample_domain: Any, method: str) -> Array:
        check_is_fitted(self)
        with seeded(self._seed, self.network_.head.weight.device):
            rows = as_rows(X, columns=getattr(self, "feature_names_in_", None))
            if (shape := rows.shape[1:]) != self._row_shape:
                given, known = ("×".join(map(str, sizes)) for sizes in (shape, self._row_shape))
                raise ValueError(
                    f"X has {given} features, but DeepAdapter is expecting {known} features as input."
                )
            source_mask(sample_domain, len(rows))  # one network serves both
            logits = logits_of(self.network_, rows, 2 * self.batch_size)
        if isinstance(X, torch.Tensor):
            probabilities: Array = to_device(logits.softmax(1), X.device)
        else:
            probabilities = logits.double().softmax(1).numpy()
        return (
            decisions(probabilities, probabilities) if method == "predict_with_confidence" else probabilities
        )

    def score(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """Accuracy. A data set of pairs (row, label) needs no `y`."""
        return super().score(X, labels_of(X, y), sample_weight, sample_domain=sample_domain)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

"""From --method, --prepare, --set, --shift and --device to an estimator and its input."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..errors import InputError, listed, quoted, require
from ..tables import Task

# Each name's estimator for classes and for regression. An adapter serves both, before a linear model.
METHODS: dict[str, tuple[str, str | None]] = {
    "auto": ("auto.adapter.AutoAdapter", "auto.regression.AutoRegressor"),
    "meda": ("methods.meda.MEDA", None),
    "dme": ("methods.dme.DME",) * 2,
    "gfk": ("methods.gfk.GFK",) * 2,
    "tca": ("methods.tca.TCA",) * 2,
    "sa": ("methods.subspace_alignment.SubspaceAlignment",) * 2,
    "coral": ("methods.coral.CORAL",) * 2,
    "kmm": ("methods.kmm.KMM",) * 2,
    "none": ("auto.adapter.AutoAdapter", "auto.regression.AutoRegressor"),
}
_ALIASES = {"subspacealignment": "sa", "autoadapter": "auto", "sourceonly": "none"}
_TAKE_RAW_FEATURES = ("auto", "none")


def method_name(name: str) -> str:
    """A method's name in `METHODS`, from any usual spelling of it."""
    key = name.lower().replace("-", "").replace("_", "")
    if (key := _ALIASES.get(key, key)) not in METHODS:
        raise InputError(f"--method: there is no {quoted(name)}; choose from {', '.join(METHODS)}")
    return key


@dataclass(frozen=True)
class Recipe:
    """What the user asked to have fitted."""

    method: str = "auto"
    prepare: str | None = None
    settings: Sequence[str] = ()
    shift: str | None = None
    unknown: str | None = None

    @property
    def is_default(self) -> bool:
        """Whether the default is fitted, with or without adaptation, on the features as they are."""
        return self.method in _TAKE_RAW_FEATURES and self.prepare in (None, "none")

    def check_default(self, option: str, value: Any) -> None:
        """Refuse an option that only the default has."""
        if value is not None and not self.is_default:
            other = f"--method {self.method}" if self.method not in _TAKE_RAW_FEATURES else "--prepare"
            raise InputError(f"{option} needs the default method on raw features; leave out {other}")

    def __post_init__(self) -> None:
        if self.shift is not None and self.method != "auto":
            raise InputError(f"--shift guides the default method; leave out --method {self.method}")
        self.check_default("--unknown", self.unknown)


def build(recipe: Recipe, task: Task) -> tuple[Any, str | None]:
    """The unfitted estimator, and the name of the preparation inside it if it has one."""
    from ..auto.preparation import PREPARATIONS, Preparation
    from ..methods.adapted import AdaptedClassifier, AdaptedRegressor
    from ..methods.base import Predictor

    method, prepare = recipe.method, recipe.prepare
    if (path := METHODS[method][task == "regression"]) is None:
        raise InputError(
            f"--method {method} labels classes only; for regression choose another, or leave it out"
        )
    if prepare is not None and prepare not in PREPARATIONS:
        raise InputError(f"--prepare: there is no {quoted(prepare)}; choose from {', '.join(PREPARATIONS)}")
    module, _, name = path.rpartition(".")
    estimator = getattr(import_module(f"unshift.{module}"), name)()
    estimator.set_params(**_parameters(recipe.settings, method, list(estimator.get_params())))
    if shift := "none" if method == "none" else recipe.shift:
        estimator.set_params(shift=shift)
    if recipe.unknown is not None:
        allow_unknown(estimator, recipe.unknown)
    adapted = AdaptedRegressor if task == "regression" else AdaptedClassifier
    estimator = estimator if isinstance(estimator, Predictor) else adapted(estimator)
    if prepare is None and method not in _TAKE_RAW_FEATURES:
        prepare = "auto"
    return estimator if prepare in (None, "none") else adapted(Preparation(prepare), estimator), prepare


def allow_unknown(estimator: Any, label: str) -> None:
    if not hasattr(estimator, "unknown"):
        raise InputError("--unknown is an answer for classes, from the default method; leave the option out")
    if not label.strip():
        raise InputError("--unknown needs the label to give, such as --unknown other")
    estimator.unknown = label


def _parameters(settings: Sequence[str], method: str, known: list[str]) -> dict[str, Any]:
    parameters = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set: write name=value, not {quoted(setting)}")
        if (name := name.replace("-", "_")) not in known:
            raise InputError(
                f"--set: method {method} has no parameter {quoted(name)}; "
                f"it has {listed(known, 30) or 'none'}"
            )
        try:
            parameters[name] = ast.literal_eval(
                text.capitalize() if text.lower() in ("none", "true", "false") else text
            )
        except (ValueError, SyntaxError):
            parameters[name] = text
    return parameters


def check_device(device: str | None, scheduler: str | None) -> None:
    if device is None:
        return
    if scheduler is not None:
        raise InputError("--device and --scheduler do not combine; choose one")
    require("deep", "--device", "torch")
    import torch

    try:
        torch.zeros(1, device=device).cpu()
    except (
        RuntimeError,
        AssertionError,
        ImportError,
    ) as error:  # torch raises each of these for an absent device
        raise InputError(
            f"--device {device} is not available ({str(error).splitlines()[0]}); leave it out"
        ) from error


def on_device(X: Any, device: str | None) -> Any:
    """A dense matrix as a torch tensor on `device`. Sparse rows stay where they are."""
    from scipy import sparse

    if device is None or sparse.issparse(X):
        return X
    import torch

    from ..core.backend import to_device

    rows = X.astype("float32" if X.dtype.kind == "f" and X.itemsize <= 4 else "float64", copy=False)
    return to_device(torch.tensor(rows), torch.device(device))

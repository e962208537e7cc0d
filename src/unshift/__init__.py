"""Unsupervised domain adaptation: label a new batch from an old one, and know how far to trust it."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that `unshift --help` does not wait for scikit-learn.
_HOMES = {
    "AutoAdapter": "auto.adapter",
    "diagnose": "auto.diagnosis",
    "MEDA": "methods.meda",
    "DME": "methods.dme",
    "GFK": "methods.gfk",
    "TCA": "methods.tca",
    "SubspaceAlignment": "methods.subspace_alignment",
    "CORAL": "methods.coral",
    "KMM": "methods.kmm",
    "AdaptedClassifier": "methods.adapted",
    "AdaptedRegressor": "methods.adapted",
    "save": "io.models",
    "load": "io.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("datasets", "deep", "distances"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

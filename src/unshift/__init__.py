"""Unsupervised domain adaptation: label a new batch from an old one, and know how far to trust it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from .auto.adapter import AutoAdapter as AutoAdapter
    from .auto.preparation import Preparation as Preparation
    from .auto.regression import AutoRegressor as AutoRegressor
    from .diagnosis.diagnose import diagnose as diagnose
    from .methods.adapted import AdaptedClassifier as AdaptedClassifier
    from .methods.adapted import AdaptedRegressor as AdaptedRegressor
    from .methods.coral import CORAL as CORAL
    from .methods.dme import DME as DME
    from .methods.gfk import GFK as GFK
    from .methods.kmm import KMM as KMM
    from .methods.meda import MEDA as MEDA
    from .methods.scoring import SourceScorer as SourceScorer
    from .methods.subspace_alignment import SubspaceAlignment as SubspaceAlignment
    from .methods.tca import TCA as TCA
    from .saving.models import load as load
    from .saving.models import save as save

# Each name is imported on first use, so that `unshift --help` does not wait for scikit-learn.
_HOMES = {
    "AutoAdapter": "auto.adapter",
    "AutoRegressor": "auto.regression",
    "diagnose": "diagnosis.diagnose",
    "MEDA": "methods.meda",
    "DME": "methods.dme",
    "GFK": "methods.gfk",
    "TCA": "methods.tca",
    "SubspaceAlignment": "methods.subspace_alignment",
    "CORAL": "methods.coral",
    "KMM": "methods.kmm",
    "Preparation": "auto.preparation",
    "AdaptedClassifier": "methods.adapted",
    "AdaptedRegressor": "methods.adapted",
    "SourceScorer": "methods.scoring",
    "save": "saving.models",
    "load": "saving.models",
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

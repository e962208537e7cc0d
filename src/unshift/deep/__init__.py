"""Alignment inside a neural network: losses for your own training loop, and an estimator that trains."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        'unshift.deep needs torch. In a clone of unshift, run: pip install ".[deep]"', name="torch"
    )

from .adapter import DeepAdapter
from .losses import AdversarialLoss, CORALLoss, DynamicMMDLoss, HellingerLoss, MMDLoss
from .network import Network
from .training import ramp

__all__ = [
    "AdversarialLoss",
    "CORALLoss",
    "DeepAdapter",
    "DynamicMMDLoss",
    "HellingerLoss",
    "MMDLoss",
    "Network",
    "ramp",
]

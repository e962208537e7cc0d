"""What a fitted model is made of: a tree of steps, each a function of rows that holds all its numbers.

Saved models hold steps, so what a step computes never changes. Other behaviour needs a new step.
"""

from .entries import AppendOne, AsColumns, Clip, Columns, Double, Flatten, Power, Scale, Shift, SignedRoot
from .foreign import Foreign
from .forest import Forest
from .kernels import KernelProduct, NeighbourAverage, NeighbourDistance, ScaledKernelProduct
from .linear import ClippedLinear, Linear, UnitLinear
from .lookup import Interpolate, Lookup
from .normalise import Softmax, UnitLength, UnitSum
from .tree import Branches, Chain, Concatenate, Largest, Later, PerDomain, Pick, Step, WeightedSum, chain, run

__all__ = [
    "AppendOne",
    "AsColumns",
    "Branches",
    "Chain",
    "Clip",
    "ClippedLinear",
    "Columns",
    "Concatenate",
    "Double",
    "Flatten",
    "Foreign",
    "Forest",
    "Interpolate",
    "KernelProduct",
    "Largest",
    "Later",
    "Linear",
    "Lookup",
    "NeighbourAverage",
    "NeighbourDistance",
    "PerDomain",
    "Pick",
    "Power",
    "Scale",
    "ScaledKernelProduct",
    "Shift",
    "SignedRoot",
    "Softmax",
    "Step",
    "UnitLength",
    "UnitLinear",
    "UnitSum",
    "WeightedSum",
    "chain",
    "run",
]

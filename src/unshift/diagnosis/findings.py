"""What a diagnosis finds, as plain records."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal["marginal", "class-conditional", "class mix"]
Trust: TypeAlias = Literal["use", "check", "unreliable", "unknown"]
Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True)
class Accuracy:
    """The estimated share of target rows that the model labels rightly, and a range for it.

    `source` is the held-out accuracy of plain classifiers on the source, in the target's class mix.
    """

    estimate: float
    low: float
    high: float
    source: float


@dataclass(frozen=True)
class MovedColumn:
    """A column that differs by more than chance. The quantiles are the 5, 25, 50, 75 and 95% points.

    `distance` is Kolmogorov and Smirnov's: 0 for the same distribution, and 1 for no overlap.
    """

    position: int
    name: str
    change: Literal["higher", "lower", "wider", "narrower"]
    distance: float
    source_mean: float
    target_mean: float
    source_quantiles: list[float]
    target_quantiles: list[float]


@dataclass(frozen=True)
class ClassShare:
    """A class's share of the source's labels, and of the model's labels for the target."""

    label: Label
    source: float
    target: float


@dataclass(frozen=True)
class Row:
    """A target row, by its position from 0. Above a `novelty` of 1, it is unlike any part of the source."""

    position: int
    prediction: Label | None
    confidence: float | None
    novelty: float


@dataclass(frozen=True)
class Picture:
    """Some rows of each domain in two dimensions, and the class codes of the source's."""

    source: np.ndarray
    target: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, repr=False)
class Findings:
    """The figures of a `Diagnosis`, which describes them."""

    source_rows: int
    target_rows: int
    n_features: int
    shifted: bool
    p_value: float
    a_distance: float | None
    kinds: list[Kind]
    n_moved_columns: int
    moved_columns: list[MovedColumn]
    classes: list[ClassShare]
    accuracy: Accuracy | None
    mean_confidence: float | None
    unfamiliar_share: float
    least_certain: list[Row]
    most_unfamiliar: list[Row]
    before: Picture | None = field(compare=False)
    after: Picture | None = field(compare=False)


def plain(label: Any) -> Label:
    """A class label in a type that JSON has."""
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label
    return value if isinstance(value, str | int | float) else str(value)

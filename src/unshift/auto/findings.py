"""What `diagnose` returns."""

from dataclasses import asdict, dataclass, field, replace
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
class Diagnosis:
    """What shifted, by how much, and what to expect. `print` it, or read `verdict`.

    Attributes
    ----------
    shifted : bool
        Whether `p_value`, that of the two-sample test, is at most 0.05.
    a_distance : float or None
        From 0, if a linear classifier cannot tell the domains apart, to 2. None for a target of one row.
    kinds : list of "marginal", "class-conditional" and "class mix"
        Empty without a shift. For regression, only "marginal" can be seen.
    n_moved_columns, moved_columns : int, list of MovedColumn
        How many columns moved, and the ten that moved most.
    classes : list of ClassShare
        Empty for regression, as is `least_certain`; `accuracy` and `mean_confidence` are then None.
    unfamiliar_share : float
        The share of target rows whose novelty is above 1. Without a shift it is about 0.01.
    least_certain, most_unfamiliar : list of Row
        The twenty rows of each sort to check first.
    before, after : Picture
        The features as given, and as the model sees them. `after` is None if there is no model.
    """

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

    @property
    def trust(self) -> Trust:
        """The verdict in a word for scripts: "use", "check", "unreliable", or "unknown" for regression."""
        from .verdict import trust

        return trust(self)

    @property
    def verdict(self) -> str:
        """A few plain sentences: what changed, what to expect, and what to do."""
        from .verdict import sentences

        return " ".join(sentences(self))

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pictures, in types that `json.dumps` takes."""
        found = asdict(replace(self, before=None, after=None))
        del found["before"], found["after"]
        return {"verdict": self.verdict, "trust": self.trust, **found}

    def __repr__(self) -> str:
        from .verdict import summary

        return summary(self)


def plain(label: Any) -> Label:
    """A class label in a type that JSON has."""
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label
    return value if isinstance(value, str | int | float) else str(value)

"""What a diagnosis finds, as plain records."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal["marginal", "class-conditional", "class mix"]
Trust: TypeAlias = Literal["use", "check", "unreliable", "unknown"]
Change: TypeAlias = Literal[
    "higher",
    "lower",
    "wider",
    "narrower",
    "more often empty",
    "less often empty",
    "new category",
    "other shares",
]
Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True)
class Accuracy:
    """The estimated share of target rows that the model labels rightly, and a 90% range for it.

    `source` is the default's accuracy on held-out source rows. `balanced` is the mean recall to expect.
    """

    estimate: float
    low: float
    high: float
    source: float
    balanced: float


@dataclass(frozen=True)
class Error:
    """The estimated mean absolute error on the target, and a 90% range for it, averaged over the outputs.

    `of_mean` is the error of always giving the mean, and `relative` is `high` over that, for any output.
    """

    estimate: float
    low: float
    high: float
    of_mean: float
    relative: float


@dataclass(frozen=True)
class ClassScore:
    """`precision` is None for a class that was never predicted."""

    label: Label
    rows: int
    recall: float
    precision: float | None


@dataclass(frozen=True)
class Measured:
    """Scores on the labelled target rows that the model did not learn from. `roc_area` is for two classes."""

    rows: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    roc_area: float | None = None
    classes: list[ClassScore] = field(default_factory=list)
    mean_absolute_error: float | None = None


@dataclass(frozen=True)
class Level:
    """One value of a category, with its share of the source's rows and of the target's."""

    value: str
    source: float
    target: float


@dataclass(frozen=True)
class MovedColumn:
    """A column that differs by more than chance. `distance` is 0 for no difference, and 1 for no overlap.

    One whose numbers moved has means, and quantiles at 5, 25, 50, 75 and 95%. Any other has `levels`.
    """

    position: int
    name: str
    change: Change
    distance: float
    source_mean: float | None
    target_mean: float | None
    source_quantiles: list[float]
    target_quantiles: list[float]
    levels: list[Level]


@dataclass(frozen=True)
class BatchFindings:
    """One of the target's batches. `distance` is how far its columns' means moved, in standard deviations.

    That is a root mean square, less what chance gives. `shift` is the kind that the default found.
    """

    name: str
    rows: int
    distance: float
    most_moved: str | None
    shift: str | None
    unfamiliar_share: float
    accuracy: Accuracy | None
    error: Error | None
    measured: Measured | None
    trust: Trust


@dataclass(frozen=True)
class ClassShare:
    """A class's share of the source's labels, and of the target's as far as they can be told."""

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
    error: Error | None = None
    measured: Measured | None = None
    answers: int = 0
    commonest: ClassShare | None = None
    missed_classes: list[Label] = field(default_factory=list)
    batches: list[BatchFindings] = field(default_factory=list)
    ask_command: str = "unshift ask SOURCE TARGET --random -n 30 -o ask.xlsx"


def plain(label: Any) -> Label:
    """A class label in a type that JSON has."""
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label
    return value if isinstance(value, str | int | float) else str(value)

"""Corrections to how inputs are read. This module imports nothing heavy, because `--help` loads it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..tables import Task

DecimalMark = Literal[".", ","]


class Needs(NamedTuple):
    """What a command wants of its inputs: that batches stay apart, and that the source has labels."""

    batches: bool = True
    labels: bool = True


ALL_NEEDS = Needs()


@dataclass(kw_only=True)
class ReadOptions:
    """How to read a source and a target, where the files do not make it plain.

    Parameters
    ----------
    label
        The column to predict; by default, the one that the target lacks. Repeat it for several numeric
        outputs. It may also be a file of labels, or for arrays a variable or a column number.
    task
        Whether the label is a class or a number; by default, inferred from its values.
    id
        A column to copy to the output and keep out of the features.
    drop
        A column to ignore.
    shared
        Use only the columns that both files have.
    number
        A column to read as numbers.
    category
        A column to read as categories.
    text
        A column to read as free text.
    missing
        A word or number that stands for an empty cell.
    decimal
        The decimal mark, where a file's numbers leave it open.
    sheet
        The Excel sheet to read.
    domain
        For one file that holds both domains: the column that tells them apart.
    target
        The value of --domain that marks a target row. Repeat it for several batches.
    batch
        The column that names the batches within either file, such as the month, the site or the plate.
    encoder
        The pretrained model that embeds images: a Hugging Face name or a local folder.
    """

    label: list[str] = field(default_factory=list)
    task: Task | None = None
    id: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    shared: bool = False
    number: list[str] = field(default_factory=list)
    category: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    decimal: DecimalMark | None = None
    sheet: str | None = None
    domain: str | None = None
    target: list[str] = field(default_factory=list)
    batch: str | None = None
    encoder: str = "facebook/dinov2-small"

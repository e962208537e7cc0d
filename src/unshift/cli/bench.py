"""`unshift bench`: a paper's table beside our figures, or a table of timings."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from .console import progress_bars

_POSITIVE = Parameter(validator=validators.Number(gt=0))
_SEVERAL = Parameter(consume_multiple=True)
Names = Annotated[list[str] | None, _SEVERAL]
Sizes = Annotated[list[int] | None, _SEVERAL, _POSITIVE]


@Parameter(name="*", group="For some experiments", show_default=False)
@dataclass(kw_only=True)
class Choices:
    """What to run, in place of an experiment's defaults.

    Parameters
    ----------
    dataset
        Only these data sets.
    method
        Only these methods.
    draws
        How many random draws to average; by default, as many as the paper has.
    folder
        Your own domains: a folder with one file of features and labels for each.
    prepare
        How the folder's features are scaled: histogram (the default), auto, standard, unit or none.
    label
        The column or variable that holds the labels in the folder's files, if that is not plain.
    plot
        Draw the result in this .png, .svg or .pdf file.
    rows
        The sizes to time, in rows of both domains together.
    columns
        The widths to time.
    classes
        The numbers of classes to time.
    sparse
        Time sparse input.
    peer_seconds
        How long a peer may run before it is stopped; 0 leaves the peers out.
    """

    dataset: Names = None
    method: Names = None
    draws: Annotated[int | None, _POSITIVE] = None
    folder: Path | None = None
    prepare: str | None = None
    label: str | None = None
    plot: Path | None = None
    rows: Sizes = None
    columns: Sizes = None
    classes: Sizes = None
    sparse: bool | None = None
    peer_seconds: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None


def bench(
    name: str | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    markdown: bool = False,
    choices: Choices | None = None,
) -> None:
    """Rerun a paper's experiment beside its published figures, or time every method.

    Parameters
    ----------
    name
        The experiment. Leave it out to list them, with the options that each takes.
    output
        Also write the rows here as they come: .csv, .tsv, .xlsx or .parquet.
    markdown
        Print the tables as Markdown.
    """
    from ..bench import registry
    from ..bench.output import show
    from ..io.files import check_outputs
    from ..io.results import check_result_path

    choices = choices or Choices()
    inputs = list(choices.folder.iterdir()) if choices.folder and choices.folder.is_dir() else []
    check_outputs([output, choices.plot], inputs)
    check_result_path(output)
    given = {option: value for option, value in vars(choices).items() if value is not None}
    with progress_bars():
        results = registry.run(name, **given) if name else registry.catalogue()
        show(results, sys.stdout, markdown=markdown, path=output)

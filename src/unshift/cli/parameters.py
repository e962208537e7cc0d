"""Parameters that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..io.options import ReadOptions

Reading = Annotated[ReadOptions | None, Parameter(name="*", group="Reading the input", show_default=False)]
Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"],
        help="Where the predictions go: .csv, .tsv, .xlsx or .parquet. By default, CSV on standard output.",
    ),
]
Json = Annotated[bool, Parameter(name="--json", help="Print the summary as JSON.", show_default=False)]
Device = Annotated[str | None, Parameter(help="A torch device to compute on, such as cuda.")]
Scheduler = Annotated[
    str | None,
    Parameter(
        help="Read Parquet on a Dask cluster: its scheduler's address, or 'local' to start workers here."
    ),
]
Shift = Annotated[
    Literal["auto", "measurement", "population", "none"] | None,
    Parameter(
        help="What changed, if you know: the measurement (the same things are read differently, so correct "
        "them) or the population (other things are read the same way, so leave them)."
    ),
]
Probabilities = Annotated[
    bool,
    Parameter(
        help="Add each class's probability, or for amounts the ends of a 90% range.", show_default=False
    ),
]
Unknown = Annotated[
    str | None,
    Parameter(help="The label for rows that are unlike all of the source's classes. Adds a novelty column."),
]
AnswerFiles = Annotated[
    list[str] | None,
    Parameter(
        help="Labels of target rows to learn from: a filled sheet from `unshift ask`, or the target itself. "
        "Repeat it for several."
    ),
]

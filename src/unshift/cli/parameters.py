"""Parameters that several commands share."""

from pathlib import Path
from typing import Annotated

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

"""`unshift predict`: label later rows with a saved model."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..io.options import DecimalMark, ReadOptions
from .console import conclude, note, progress_bars
from .estimators import allow_unknown, check_device
from .parameters import Device, Json, Output, Probabilities, Scheduler, Unknown


def predict(
    model: Path,
    data: str,
    /,
    *,
    output: Output = None,
    probabilities: Probabilities = False,
    unknown: Unknown = None,
    batch: str | None = None,
    like: str | None = None,
    as_json: Json = False,
    device: Device = None,
    scheduler: Scheduler = None,
    identifiers: Annotated[list[str] | None, Parameter(name="--id")] = None,
    drop: list[str] | None = None,
    missing: list[str] | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoder: str | None = None,
) -> None:
    """Label the rows of DATA with a saved model, and say if they have drifted from its target.

    Parameters
    ----------
    model
        A file from `unshift adapt --save` or `unshift.save`.
    data
        Rows like the model's target, in any format that `adapt` reads. Large files are read in chunks.
    batch
        The column that names each row's batch, if not the one that the model was fitted with.
    like
        The model's batch to use for rows that name none of its own.
    identifiers
        A column to copy to the output.
    drop
        A column to ignore, for a model that takes columns by position.
    missing
        A word or number that stands for an empty cell.
    decimal
        The decimal mark, where the file's numbers leave it open.
    sheet
        The Excel sheet to read.
    encoder
        Where the model's image encoder is now, if it has moved.
    """
    check_device(device, scheduler)

    import pandas as pd

    from ..io.files import check_outputs, whole_file
    from ..io.images import ImageReading, embedding_on, encoder_name
    from ..io.inputs import Input
    from ..io.outputs import check_output, write_output
    from ..io.partitions import cluster
    from ..io.results import with_blanks
    from ..saving.models import read_model
    from ..saving.naming import Naming
    from .chunks import as_file_model
    from .labelling import Tally, label_file

    fitted, rows = as_file_model(read_model(model, only_to_predict=True)), Input.at(data)
    check_outputs([output], [model, rows.path])
    check_output(output, rows)
    if encoder and isinstance(fitted.reading, ImageReading):
        fitted.reading.encoder = encoder_name(encoder)
    if unknown is not None:
        allow_unknown(fitted.estimator, unknown)
    naming = Naming.of(fitted, batch, like)
    options = ReadOptions(
        id=identifiers or [], drop=drop or [], missing=missing or [], decimal=decimal, sheet=sheet
    )
    tally, extra = Tally(), {"output": output} if output else {}
    with ExitStack() as drafts, cluster(scheduler) as client, progress_bars(), embedding_on(device):
        chunks = map(tally.add, label_file(rows, fitted, options, naming, probabilities, device, client))
        if output or not as_json:
            write_output(chunks, output and drafts.enter_context(whole_file(output)), rows, options)
        else:
            extra = {"predictions": with_blanks(pd.concat(chunks)).to_dict("records")}

    summary, lines = tally.summary(fitted, str(rows.path))
    note(summary["notes"])
    if output:
        lines.append(f"Wrote {output}")
    conclude(summary | extra, lines, as_json=as_json, rows_were_printed=output is None)

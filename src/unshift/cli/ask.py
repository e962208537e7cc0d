"""`unshift ask`: a sheet of the target rows whose labels would help most."""

from contextlib import nullcontext
from pathlib import Path
from shlex import quote
from typing import Annotated

from cyclopts import Parameter, validators

from ..errors import InputError, counted
from ..io.options import ReadOptions
from .console import conclude, progress_bars
from .estimators import Recipe, build
from .parameters import AnswerFiles, Json, Reading, Shift


def ask(
    source: str,
    target_file: Annotated[str | None, Parameter(name="TARGET")] = None,
    /,
    *,
    count: Annotated[int, Parameter(name=["--count", "-n"], validator=validators.Number(gt=0))] = 20,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    answers: AnswerFiles = None,
    random: Annotated[bool, Parameter(show_default=False)] = False,
    shift: Shift = None,
    as_json: Json = False,
    options: Reading = None,
) -> None:
    """Write a sheet of the rows of TARGET to label by hand, for `unshift adapt --answers`.

    Parameters
    ----------
    source
        The labelled data, in any form that `unshift adapt` reads.
    target_file
        The data to ask about.
    count
        How many rows.
    output
        The sheet: .xlsx, with a list of the classes and thumbnails of images, or .csv, .tsv or .parquet. By
        default, CSV on standard output.
    random
        Draw the rows at random, which teaches less but measures the accuracy.
    """
    from ..io.answers import check_holds_no_answers
    from ..io.files import check_outputs, whole_file
    from ..io.questions import answer_columns, questions, write_questions
    from ..io.results import check_result_path, with_blanks
    from .asking import choose_questions
    from .reading import input_paths, read

    options = options or ReadOptions()
    check_outputs([output], input_paths(source, target_file, answers or [], options))
    check_result_path(output, count)
    with progress_bars():
        domains = read(source, target_file, answers or [], options)
        check_holds_no_answers(output, domains.label_names)
        if domains.answers is not None and domains.answers.rows.all():
            raise InputError(f"every row of {domains.target_name} has an answer, so there is nothing to ask")
        model, _ = build(Recipe(shift=shift), domains.task)
        model.fit(domains.X, domains.y, X_target=domains.X_target, **domains.for_fit())
        rows, predicted = choose_questions(model, domains, count, random)
        sheet = questions(domains, rows, predicted)
        summary = {"rows": (rows + 1).tolist(), "random": random, "output": output, "notes": domains.notes}
        if output or not as_json:
            images = [domains.images[row] for row in rows] if domains.images else []
            check_holds_no_answers(output, domains.label_names)  # it may have been saved during the fit
            with whole_file(output) if output else nullcontext() as draft:
                write_questions(
                    sheet, draft, answer_columns(domains.label_names), getattr(model, "classes_", []), images
                )
        else:
            summary["questions"] = with_blanks(sheet).to_dict("records")

    how = "at random" if random else "whose labels would help most, the best first"
    files = " ".join(f"--answers {quote(name)}" for name in [*(answers or []), str(output or "FILE")])
    lines = [
        f"Chose {counted(len(rows), 'row')} {how}.",
        *([f"Wrote {output}"] if output else []),
        f"Fill in as many answers as you can, and then run `unshift adapt` on the same data with {files}",
    ]
    conclude(summary, lines, as_json=as_json, rows_were_printed=output is None)

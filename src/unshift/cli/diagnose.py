"""`unshift diagnose`: describe the shift between a source and a target, without writing labels."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..io.options import Needs, ReadOptions
from .console import conclude, progress_bars
from .estimators import Recipe, build
from .parameters import AnswerFiles, Json, Reading, Scheduler, Shift


def diagnose(
    source: str,
    target_file: Annotated[str | None, Parameter(name="TARGET")] = None,
    /,
    *,
    answers: AnswerFiles = None,
    shift: Shift = None,
    report: Path | None = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
    options: Reading = None,
) -> None:
    """Say whether and how TARGET differs from SOURCE, and what accuracy to expect on it.

    Parameters
    ----------
    source
        The earlier data, in any form that `unshift adapt` reads. Without labels, only the shift is described.
    target_file
        The new data. Its labels, if any, check the predictions, and teach nothing unless --answers names it.
    report
        Also write an HTML page, with pictures and the rows to check first.
    """
    from ..diagnosis.examination import examine
    from ..diagnosis.inputs import predictions_of
    from ..io.files import check_outputs, whole_file
    from ..io.partitions import cluster
    from .reading import input_paths, read
    from .verdict import ask_command, case_of, report_page

    options = options or ReadOptions()
    check_outputs([report], input_paths(source, target_file, answers or [], options))
    with cluster(scheduler), progress_bars():
        domains = read(source, target_file, answers or [], options, scheduler, Needs(labels=bool(answers)))
        case = case_of(domains)
        if domains.label_names:
            model, _ = build(Recipe(shift=shift), domains.task)
            model.fit(domains.X, domains.y, X_target=domains.X_target, **domains.for_fit())
            case = replace(case, has_classes=domains.task == "classification", model=model)
            case.predicted = predictions_of(model, case)
        found = replace(examine(case), ask_command=ask_command(source, target_file, answers or [], options))
        if report:
            with whole_file(report) as draft:
                draft.write_text(report_page(found, domains, "auto" if domains.label_names else ""), "utf-8")
    summary = found.to_dict() | ({"report": report} if report else {}) | {"notes": domains.notes}
    conclude(summary, [str(found), *([f"Wrote {report}"] if report else [])], as_json=as_json)

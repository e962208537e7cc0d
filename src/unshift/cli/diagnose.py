"""`unshift diagnose`: describe the shift between a source and a target, without writing labels."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..io.options import ReadOptions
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
        The labelled data, in any form that `unshift adapt` reads.
    target_file
        The new data. Any labels that it has are not used, unless --answers names it.
    report
        Also write an HTML page, with pictures and the rows to check first.
    """
    from ..diagnosis.diagnose import diagnose as find_shift
    from ..io.files import check_outputs, whole_file
    from ..io.partitions import cluster
    from .reading import input_paths, read
    from .verdict import report_page

    options = options or ReadOptions()
    check_outputs([report], input_paths(source, target_file, answers or [], options))
    with cluster(scheduler), progress_bars():
        domains = read(source, target_file, answers or [], options, scheduler)
        model = None
        if domains.task == "classification":
            model, _ = build(Recipe(shift=shift), domains.task)
            model.fit(domains.X, domains.y, X_target=domains.X_target, **domains.for_fit())
        names = domains.feature_names
        found = find_shift(
            domains.X, domains.y, domains.X_target, model=model, feature_names=names, task=domains.task
        )
        if report:
            with whole_file(report) as draft:
                draft.write_text(report_page(found, domains, "auto" if found.classes else ""), "utf-8")
    summary = found.to_dict() | ({"report": report} if report else {}) | {"notes": domains.notes}
    conclude(summary, [str(found), *([f"Wrote {report}"] if report else [])], as_json=as_json)

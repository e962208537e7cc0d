"""`unshift adapt`: label a target from a source."""

from contextlib import ExitStack
from pathlib import Path
from shlex import quote
from typing import Annotated

from cyclopts import Parameter

from ..io.options import Needs, ReadOptions
from .console import conclude, progress_bars
from .estimators import Recipe, check_device, method_name
from .parameters import AnswerFiles, Device, Json, Output, Probabilities, Reading, Scheduler, Shift, Unknown


def adapt(
    source: str,
    target_file: Annotated[str | None, Parameter(name="TARGET")] = None,
    /,
    *,
    output: Output = None,
    answers: AnswerFiles = None,
    method: str = "auto",
    shift: Shift = None,
    probabilities: Probabilities = False,
    unknown: Unknown = None,
    features: Path | None = None,
    prepare: str | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    save: Path | None = None,
    report: Path | None = None,
    as_json: Json = False,
    device: Device = None,
    scheduler: Scheduler = None,
    options: Reading = None,
) -> None:
    """Label the rows of TARGET from the labelled rows of SOURCE.

    Parameters
    ----------
    source
        The labelled data: a table (CSV, Excel, Parquet, JSON lines), arrays (.mat, .npy, .npz, svmlight),
        cells (.h5ad, 10x) or a folder of images. FILE:NAME picks a sheet, a variable or a layer.
    target_file
        The data to label. Any labels that it has serve only to score, unless --answers names it.
    method
        One of auto, meda, dme, gfk, tca, sa, coral, kmm, or none for no adaptation.
    features
        Write both domains' corrected features to this table, for clustering, plots or another model.
    prepare
        How a named method's features are scaled: auto (the default), standard, histogram, unit or none.
    settings
        One of the method's parameters, as name=value.
    save
        Keep the model in this file, for `unshift predict`.
    report
        Write an HTML page on what shifted and how far to trust the result.
    """
    method, options = method_name(method), options or ReadOptions()
    recipe = Recipe(method, prepare, settings or (), shift, unknown)
    recipe.check_default("--features", features)
    recipe.check_default("--batch", options.batch)
    check_device(device, scheduler)

    from ..io.files import check_outputs, whole_file
    from ..io.images import embedding_on
    from ..io.inputs import Input
    from ..io.outputs import check_output, write_output
    from ..io.partitions import cluster
    from ..io.results import check_result_path, with_blanks, write_results
    from ..saving.models import write_model
    from .features import feature_rows
    from .job import keep_target_cells, label_target
    from .predictions import with_identifiers
    from .reading import input_paths, read
    from .verdict import add_verdict, ask_command, diagnosis_of, report_page

    check_outputs([output, save, report, features], input_paths(source, target_file, answers or [], options))
    target = Input.at(target_file or source)
    check_output(output, target)
    check_result_path(features)
    # Every output stays a draft until all of them are complete.
    with ExitStack() as drafts, cluster(scheduler), progress_bars(), embedding_on(device):
        domains = read(
            source, target_file, answers or [], options, scheduler, Needs(batches=recipe.is_default)
        )
        if not report:
            domains.read_rows = None  # frees the target's cells for the fit
        check_output(output, target, domains.X_target.shape[0])
        check_result_path(features, domains.X.shape[0] + domains.X_target.shape[0])
        outcome = label_target(domains, recipe, device, probabilities)
        if len(options.target) > 1 and not recipe.is_default:
            outcome.lines.append("The target's batches were pooled. The default method keeps them apart.")
        if domains.truth is not None and not answers:
            outcome.lines.append(
                f"These labels only scored. To learn from them, add --answers {quote(target_file or source)}"
            )
        rows = with_identifiers(domains.identifiers, outcome.predicted)
        if report or method == "auto" or domains.batches is not None:
            command = ask_command(source, target_file, answers or [], options)
            diagnosis = diagnosis_of(outcome, domains, command, in_full=report is not None)
            add_verdict(outcome, diagnosis)
        else:
            outcome.lines.append("To see how far to trust the result, add --report report.html.")
        if report:
            page = report_page(diagnosis, domains, method)
            drafts.enter_context(whole_file(report)).write_text(page, encoding="utf-8")
        if features:
            write_results(feature_rows(outcome, domains), drafts.enter_context(whole_file(features)))
        if save:
            keep_target_cells(outcome.model, domains)
            write_model(outcome.model, drafts.enter_context(whole_file(save)))
        if output is None or output.is_fifo():
            drafts.close()  # a reader such as `head` may leave early, which must not cost the files
        if output or not as_json:
            write_output([rows], output and drafts.enter_context(whole_file(output)), target, options)
        else:
            outcome.summary["predictions"] = with_blanks(rows).to_dict("records")

    asked = {"output": output, "model": save, "report": report, "features_file": features}
    written = {name: path for name, path in asked.items() if path}
    lines = outcome.lines + [f"Wrote {path}" for path in written.values()]
    summary = outcome.summary | written | {"notes": domains.notes}
    conclude(summary, lines, as_json=as_json, rows_were_printed=output is None)

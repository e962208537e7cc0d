"""The diagnosis of a job's result, as a verdict and as a page."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from shlex import join
from typing import Any

import numpy as np

from ..diagnosis.case import Case, Predicted
from ..diagnosis.examination import examine
from ..diagnosis.result import Diagnosis
from ..diagnosis.summary import batch_lines
from ..io.domains import Domains
from ..io.options import ReadOptions
from ..methods.answers import Answers
from ..methods.domains import check_domains
from .summary import Outcome

_QUESTIONS = 30


def case_of(domains: Domains, model: Any = None, predicted: Predicted | None = None) -> Case:
    batches, known = domains.batches, domains.known_labels()
    checked = check_domains(domains.X, domains.y, domains.X_target, domains.for_fit().get("sample_domain"))
    if known is not None:
        checked = checked._replace(answers=Answers(np.flatnonzero(known.rows), known.values))
    has_classes = domains.task == "classification" and predicted is not None
    names = {} if batches is None else batches.names
    return Case(
        checked,
        domains.cells(),
        has_classes,
        model,
        predicted,
        feature_names=domains.feature_names,
        batch_names=names,
    )


def diagnosis_of(outcome: Outcome, domains: Domains, ask_command: str, in_full: bool) -> Diagnosis:
    rows = outcome.predicted
    if domains.task == "classification":
        predicted = Predicted(rows["prediction"].to_numpy(), rows["confidence"].to_numpy())
    else:
        predicted = Predicted(rows.filter(regex="^prediction").to_numpy())
    found = examine(case_of(domains, outcome.model.estimator, predicted), in_full=in_full)
    return replace(found, ask_command=ask_command)


def add_verdict(outcome: Outcome, found: Diagnosis) -> None:
    facts = found.to_dict()
    outcome.summary |= {"verdict": found.verdict, "trust": found.trust}
    outcome.summary["expected"] = facts["accuracy"] or facts["error"]
    if found.batches:
        outcome.summary["batches"] = facts["batches"]
    has_labels = found.measured is not None or found.answers
    outcome.lines += batch_lines(found.batches)
    outcome.lines.append(f"Verdict{'' if has_labels else ', without target labels'}: {found.verdict}")


def ask_command(source: str, target: str | None, answers: Sequence[str], options: ReadOptions) -> str:
    """The one that asks about random rows of the same data, for a sheet that does not exist yet."""
    words, usual = ["unshift", "ask", source, *filter(None, [target])], asdict(ReadOptions())
    for name, value in (asdict(options) | {"answers": list(answers)}).items():
        for each in [] if value == usual.get(name) else value if isinstance(value, list) else [value]:
            if each is True:
                words.append(f"--{name}")
            else:
                words += [f"--{name}={each}"] if each.startswith("-") else [f"--{name}", each]
    sheets = ("ask.xlsx" if n == 1 else f"ask-{n}.xlsx" for n in count(1))
    return join(
        [*words, "--random", "-n", str(_QUESTIONS), "-o", next(s for s in sheets if not Path(s).exists())]
    )


def report_page(found: Diagnosis, domains: Domains, method: str) -> str:
    from ..report import render_report

    names, cells = domains.identifiers, None
    rows = np.unique([row.position for row in found.least_certain + found.most_unfamiliar])
    if domains.read_rows is not None:
        cells = domains.read_rows(rows).frame.drop(columns=names.columns, errors="ignore").set_axis(rows)
    return render_report(
        found,
        source_name=Path(domains.source_name).name,
        target_name=Path(domains.target_name).name,
        method=method,
        row_names=names[names.nunique().idxmax()].fillna("") if names.shape[1] else None,
        cells=None if cells is None else cells.to_dict("index"),
        images=domains.images or None,
    )

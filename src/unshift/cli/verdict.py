"""The diagnosis of a job's result, as a verdict and as a page."""

from pathlib import Path
from typing import Any

from ..io.domains import Domains
from .summary import Outcome

_QUICK_ROWS, _QUICK_COLUMNS = 20_000, 1024


def is_quick_to_diagnose(domains: Domains) -> bool:
    """Whether the diagnosis adds no more than a second or two, so that it need not be asked for."""
    rows, columns = domains.X_target.shape
    return domains.task == "classification" and rows <= _QUICK_ROWS and columns <= _QUICK_COLUMNS


def add_verdict(outcome: Outcome, domains: Domains) -> Any:
    """Diagnose the shift for the fitted model, add the verdict to the summary, and return the diagnosis."""
    from ..diagnosis.diagnose import diagnose

    diagnosis = diagnose(
        domains.X,
        domains.y,
        domains.X_target,
        model=outcome.model.estimator,
        feature_names=domains.feature_names,
    )
    outcome.summary |= {"verdict": diagnosis.verdict, "trust": diagnosis.trust}
    basis = "without the target's labels" if domains.answers is None else "without the answers as evidence"
    outcome.lines.append(f"Verdict, {basis}: {diagnosis.verdict}")
    return diagnosis


def report_page(diagnosis: Any, domains: Domains, method: str) -> str:
    from ..report import render_report

    names = domains.identifiers
    return render_report(
        diagnosis,
        source_name=Path(domains.source_name).name,
        target_name=Path(domains.target_name).name,
        method=method,
        row_names=names[names.nunique().idxmax()].fillna("") if names.shape[1] else None,
    )

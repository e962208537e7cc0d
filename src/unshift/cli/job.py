"""The main job on domains that are already read: fit, label, and compare with not adapting."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..auto.default import Default
from ..errors import InputError, counted
from ..io.domains import Domains
from ..methods.preparation import PREPARATIONS
from ..saving.file_model import FileModel
from .asking import describe_answers, keep_answers
from .estimators import Recipe, build, on_device
from .predictions import predictions
from .scores import Score

_QUICK_ROWS, _QUICK_COLUMNS = 20_000, 1024
_UNADAPTED = "_without_adaptation", " without adaptation"


@dataclass
class Outcome:
    """A fitted model, its predictions for the target, and their summary for scripts and for people."""

    model: FileModel
    predicted: pd.DataFrame
    summary: dict[str, Any]
    lines: list[str]


def label_target(
    domains: Domains, recipe: Recipe, device: str | None = None, probabilities: bool = False
) -> Outcome:
    method, is_regression = recipe.method, domains.task == "regression"
    if probabilities and is_regression:
        raise InputError("--probabilities: the label holds amounts, which have none; leave the option out")
    estimator, prepare = build(recipe, domains.task)
    X, X_target = on_device(domains.X, device), on_device(domains.X_target, device)
    estimator.fit(X, domains.y, X_target=X_target, **domains.for_fit())
    predicted = predictions(estimator, X_target, domains.label_names, probabilities)
    summary: dict[str, Any] = {
        "task": domains.task,
        "method": method,
        "preparation": prepare,
        "label": domains.label_names,
        "source_rows": X.shape[0],
        "target_rows": X_target.shape[0],
        "features": X.shape[1],
    }
    kind = "regression" if is_regression else counted(len(estimator.classes_), "class")
    lines = [
        f"Labelled {counted(X_target.shape[0], 'target row')} from {counted(X.shape[0], 'source row')} "
        f"({counted(X.shape[1], 'feature')}, {kind}).",
        f"Method: {method}" + (f"; preparation: {prepare} ({PREPARATIONS[prepare]})" if prepare else ""),
    ]
    if isinstance(estimator, Default):
        summary |= {"shift": estimator.shift_, "explanation": estimator.explain()}
        lines[-1] += f". {summary['explanation'][0]}"
        if method == "auto" and not is_regression:
            lines.append(summary["explanation"][1])
    # What each score is called in the summary and for people, and the predictions that it is of.
    stages = [("", " with adaptation" if (method, prepare) != ("none", None) else _UNADAPTED[1], predicted)]
    if domains.answers is not None:
        keep_answers(predicted, domains.answers, is_regression)
        before = _unanswered(estimator, recipe, domains)
        of_answers, line = describe_answers(before, predicted, domains.answers, is_regression)
        summary |= of_answers
        lines.append(line)
        stages = [("", " with the answers", predicted), ("_without_answers", stages[0][1], before)]
    if not is_regression:
        counts = predicted["prediction"].value_counts().reindex(estimator.classes_, fill_value=0)
        summary["predicted_classes"] = {str(name): count for name, count in counts.items()}
    outcome = Outcome(
        FileModel(estimator, domains.reading, domains.label_names, None, method, prepare),
        predicted,
        summary,
        lines,
    )
    if Score.of(predicted, domains.truth, is_regression).rows:
        _add_scores(outcome, domains, [*stages, (*_UNADAPTED, _unadapted(estimator, domains))])
    return outcome


def _add_scores(outcome: Outcome, domains: Domains, stages: list[tuple[str, str, pd.DataFrame]]) -> None:
    is_regression, lines = domains.task == "regression", {}
    for suffix, qualifier, predicted in stages:
        score = Score.of(predicted, domains.truth, is_regression)
        outcome.summary |= {name + suffix: value for name, value in score.figures(is_regression).items()}
        lines[qualifier] = score.line(is_regression, qualifier)
    outcome.summary["scored_rows"] = score.rows
    outcome.lines += lines.values()
    if score.rows < len(outcome.predicted):
        no_answer = "" if domains.answers is None else " and no answer"
        outcome.lines.append(f"Scored on the {counted(score.rows, 'target row')} with a label{no_answer}.")


def _unanswered(fitted: Any, recipe: Recipe, domains: Domains) -> pd.DataFrame:
    """What the same method says without the answers."""
    if isinstance(fitted, Default):
        model = fitted.unanswered_
    else:
        model = build(recipe, domains.task)[0].fit(domains.X, domains.y, X_target=domains.X_target)
    return predictions(model, domains.X_target, domains.label_names)


def _unadapted(fitted: Any, domains: Domains) -> pd.DataFrame:
    """What the default's members say of the target as given, which is how it labels source rows."""
    if not isinstance(fitted, Default):
        fitted = build(Recipe("none"), domains.task)[0].fit(domains.X, domains.y)
    return predictions(fitted, domains.X_target, domains.label_names, sample_domain=0)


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

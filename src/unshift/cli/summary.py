"""What is said of a job, for scripts and for people."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ..auto.default import Default
from ..errors import counted
from ..io.domains import Domains
from ..methods.preparation import PREPARATIONS
from ..saving.file_model import FileModel
from .scores import Score


class Stage(NamedTuple):
    """Predictions to score, with what the score's key ends in and what its line says of them."""

    suffix: str
    qualifier: str
    predicted: pd.DataFrame


@dataclass
class Outcome:
    """A fitted model, its predictions for the target, and their summary."""

    model: FileModel
    predicted: pd.DataFrame
    summary: dict[str, Any]
    lines: list[str]

    @classmethod
    def of(cls, model: FileModel, predicted: pd.DataFrame, domains: Domains) -> "Outcome":
        estimator, prepare, is_regression = model.estimator, model.preparation, domains.task == "regression"
        n_source_rows, width = domains.X.shape
        summary: dict[str, Any] = {
            "task": domains.task,
            "method": model.method,
            "preparation": prepare,
            "label": domains.label_names,
            "source_rows": n_source_rows,
            "target_rows": len(predicted),
            "features": width,
        }
        kind = "regression" if is_regression else counted(len(estimator.classes_), "class")
        lines = [
            f"Labelled {counted(len(predicted), 'target row')} from {counted(n_source_rows, 'source row')} "
            f"({counted(width, 'feature')}, {kind}).",
            f"Method: {model.method}"
            + (f"; preparation: {prepare} ({PREPARATIONS[prepare]})" if prepare else ""),
        ]
        if isinstance(estimator, Default):
            finding, detail, *_ = explanation = estimator.explain()
            summary |= {"shift": estimator.shift_, "explanation": explanation}
            lines[-1] += f". {finding}"
            if estimator.shift != "none" and not is_regression:
                lines.append(detail)
        if not is_regression:
            counts = predicted["prediction"].value_counts().reindex(estimator.classes_, fill_value=0)
            summary["predicted_classes"] = {str(name): count for name, count in counts.items()}
        return cls(model, predicted, summary, lines)

    def add_scores(self, domains: Domains, stages: list[Stage]) -> None:
        is_regression, lines = domains.task == "regression", {}
        for suffix, qualifier, predicted in stages:
            score = Score.of(predicted, domains.truth, is_regression)
            self.summary |= {name + suffix: value for name, value in score.figures(is_regression).items()}
            lines[qualifier] = score.line(is_regression, qualifier)
        self.summary["scored_rows"] = score.rows
        self.lines += lines.values()
        if score.rows < len(self.predicted):
            no_answer = "" if domains.answers is None else " and no answer"
            self.lines.append(f"Scored on the {counted(score.rows, 'target row')} with a label{no_answer}.")

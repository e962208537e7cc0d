"""What is said of a job, for scripts and for people."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..auto.default import Default
from ..auto.preparation import PREPARATIONS
from ..diagnosis.accuracy import class_codes
from ..diagnosis.measured import measure_classes
from ..diagnosis.summary import class_lines
from ..errors import counted, quoted
from ..io.domains import Domains
from ..io.labels import Labels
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
            finding, detail, *_ = explanation = estimator.explain(model.batch_names)
            summary |= {"shift": estimator.shift_, "explanation": explanation}
            lines[-1] += f". {finding}"
            if estimator.shift != "none" and not is_regression:
                lines.append(detail)
            if len(estimator.source_weights_) > 1:
                weights = estimator.source_weights_.items()
                summary["source_batches"] = [
                    {"name": model.batch_names[int(n)], "weight": w} for n, w in weights
                ]
                lines += estimator.explain_sources(model.batch_names)
        if not is_regression:
            counts = predicted["prediction"].value_counts().reindex(estimator.classes_, fill_value=0)
            summary["predicted_classes"] = {str(name): count for name, count in counts.items()}
        if "novelty" in predicted:
            summary["unknown_rows"] = count = int(np.sum(predicted["novelty"] > 1))
            summary["predicted_classes"].setdefault(estimator.unknown, count)
            called = f"{counted(count, 'row')} ({count / len(predicted):.0%})"
            lines.append(
                f"Called {called} {quoted(estimator.unknown)}, as unlike all of the source's classes."
            )
        return cls(model, predicted, summary, lines)

    def score(self, predicted: pd.DataFrame, truth: Labels | None) -> Score:
        return Score.of(predicted, truth, getattr(self.model, "classes_", None))

    def add_scores(self, domains: Domains, stages: list[Stage]) -> None:
        is_regression, lines = domains.task == "regression", {}
        for suffix, qualifier, predicted in stages:
            score = self.score(predicted, domains.truth)
            self.summary |= {name + suffix: value for name, value in score.figures(is_regression).items()}
            lines[qualifier] = score.line(is_regression, qualifier)
        self.summary["scored_rows"] = score.rows
        self.lines += lines.values()
        if not is_regression:
            self._add_class_scores(domains.truth)
        if score.rows < len(self.predicted):
            no_answer = "" if domains.answers is None else " and no answer"
            self.lines.append(f"Scored on the {counted(score.rows, 'target row')} with a label{no_answer}.")

    def _add_class_scores(self, truth: Labels | None) -> None:
        assert truth is not None
        classes, predicted = self.model.classes_, self.predicted[truth.rows]
        codes = class_codes(predicted["prediction"].to_numpy(), classes)
        measured = measure_classes(codes, predicted["confidence"].to_numpy(), truth.values, classes)
        facts = asdict(measured)
        self.summary |= {
            name: facts[name] for name in ("balanced_accuracy", "roc_area") if facts[name] is not None
        }
        self.summary["class_scores"] = facts["classes"]
        self.lines += class_lines(measured)

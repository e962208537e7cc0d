"""What to expect of a model's predictions, for each batch and for the whole target."""

from typing import Any, NamedTuple

import numpy as np

from ..methods.answers import Answers
from . import accuracy, error
from .case import Case, Predicted
from .findings import Accuracy, ClassShare, Error, Label, Measured, plain
from .judge import Known, Shown
from .measured import measure_amounts, measure_classes

# A class with a lower recall is mostly missed.
_LEAST_RECALL = 0.25
# However well a model fits the source, its error is not taken for less than this part of the judge's.
_LEAST_ERROR = 1e-3
# With this many labelled rows, a class's recall is measured and not guessed; with this many, the amounts'
# spread.
_ROWS_FOR_RECALL, _ROWS_FOR_SPREAD = 8, 30


class Assessment(NamedTuple):
    """Fields of `Findings`."""

    unfamiliar_share: float
    measured: Measured | None = None
    accuracy: Accuracy | None = None
    error: Error | None = None
    commonest: ClassShare | None = None
    missed_classes: tuple[Label, ...] = ()


class Assessor:
    def __init__(
        self, case: Case, judge: Any, predicted: Predicted, known: Known, shown: dict[float, Shown]
    ) -> None:
        self._case, self._judge, self._known, self._shown = case, judge, known, shown
        self._confidence = predicted.confidence
        self._estimates: dict[float, Any]
        if case.has_classes:
            self._values = values = accuracy.class_codes(predicted.values, judge.classes_)
            self._estimates = {
                n: accuracy.estimate_accuracy(s, values[s.positions], known) for n, s in shown.items()
            }
        else:
            self._values = values = predicted.values.reshape(case.n_rows, -1)
            self._estimates = {
                n: error.estimate_error(s, values[s.positions], known) for n, s in shown.items()
            }

    def of(self, batches: list[float]) -> Assessment:
        """For these batches together. The rows that the model learnt from do not count."""
        shown = [self._shown[number] for number in batches]
        sizes = [each.n_rows for each in shown]
        unfamiliar = float(
            np.average([np.mean(each.novelty[each.is_drawn] > 1) for each in shown], weights=sizes)
        )
        learnt, scoring = (self._among(answers, batches) for answers in self._known)
        n_rows = max(sum(sizes) - len(learnt.rows), 1)
        estimates = [self._estimates[number] for number in batches]
        if self._case.has_classes:
            return self._of_classes(accuracy.pooled(estimates, sizes), scoring, n_rows, unfamiliar)
        return self._of_amounts(error.pooled(estimates, sizes), scoring, n_rows, unfamiliar)

    def _among(self, answers: Answers, batches: list[float]) -> Answers:
        numbers = self._case.numbers(answers.rows)
        kept = slice(None) if numbers is None else np.isin(numbers, batches)
        return Answers(answers.rows[kept], answers.y[kept])

    def _of_classes(
        self, found: accuracy.Estimate, scoring: Answers, n_rows: int, unfamiliar: float
    ) -> Assessment:
        classes, usual, rows = self._judge.classes_, self._judge.source_shares_, scoring.rows
        recalls = {
            plain(classes[code]): recall for code, recall in accuracy.expected_recalls(found, usual).items()
        }
        measured, shares = None, found.shares
        if len(rows):
            confidence = None if self._confidence is None else self._confidence[rows]
            measured = measure_classes(self._values[rows], confidence, scoring.y, classes)
            codes = accuracy.class_codes(scoring.y, classes)
            counted = np.bincount(codes[codes >= 0], minlength=len(classes))
            shares = (counted + (n_rows - len(rows)) * shares) / n_rows
            if len(rows) == n_rows:
                recalls = {}
            for score in measured.classes:
                code = accuracy.class_codes(np.array([score.label], object), classes)[0]
                if score.rows >= _ROWS_FOR_RECALL or len(rows) == n_rows:
                    recalls[score.label if code < 0 else plain(classes[code])] = score.recall
        span = accuracy.with_scores(
            self._if_better_classes(found), (measured and measured.accuracy) or 0, len(rows), n_rows
        )
        balanced = float(np.mean(list(recalls.values()))) if recalls else span.estimate
        first = int(shares.argmax())
        return Assessment(
            unfamiliar,
            measured,
            Accuracy(*span, self._judge.evidence_["held_out_accuracy"], balanced),
            commonest=ClassShare(plain(classes[first]), float(usual[first]), float(shares[first])),
            missed_classes=tuple(label for label, recall in recalls.items() if recall < _LEAST_RECALL),
        )

    def _if_better_classes(self, found: accuracy.Estimate) -> accuracy.Estimate:
        """A model that fits the source better than its judge may really know more."""
        if self._case.on_source is None:
            return found
        given, truth = (
            accuracy.class_codes(y, self._judge.classes_)
            for y in (self._case.on_source.values, self._case.domains.y)
        )
        lead = max(np.mean(given == truth) - self._judge.evidence_["held_out_accuracy"], 0)
        return found._replace(accuracy=found.accuracy._replace(high=min(found.accuracy.high + lead, 1)))

    def _if_better_amounts(self, found: error.Estimate) -> error.Estimate:
        if self._case.on_source is None:
            return found
        own = measure_amounts(self._case.on_source.values, self._case.domains.y).mean_absolute_error or 0
        down = np.log(found.errors.mean() / max(own, _LEAST_ERROR * found.errors.mean()))
        return found._replace(doubts=np.maximum(found.doubts, [down, 0]))

    def _of_amounts(
        self, found: error.Estimate, scoring: Answers, n_rows: int, unfamiliar: float
    ) -> Assessment:
        measured = measure_amounts(self._values[scoring.rows], scoring.y) if len(scoring.rows) else None
        span = error.with_scores(
            self._if_better_amounts(found),
            (measured and measured.mean_absolute_error) or 0,
            len(scoring.rows),
            n_rows,
        )
        y = np.asarray(self._case.domains.y, float).reshape(-1, len(found.errors))
        truth = (
            scoring.y.astype(float).reshape(-1, len(found.errors))
            if len(scoring.rows) >= _ROWS_FOR_SPREAD
            else y
        )
        of_mean = np.abs(truth - y.mean(0)).mean(0)
        highs = span.high * found.errors / found.errors.mean()
        relative = float(np.max(highs / np.maximum(of_mean, 1e-300), initial=0, where=of_mean > 0))
        return Assessment(unfamiliar, measured, error=Error(*span, float(of_mean.mean()), relative))

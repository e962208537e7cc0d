"""From a case to its diagnosis."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.a_distance import a_distance
from ..core.backend import Array, stack, to_numpy
from ..core.blocks import sample_indices, take_rows
from ..core.class_shares import shares_of
from ..core.rows import moments
from ..methods.novelty import TARGET_ROWS, fit_novelty, source_size
from ..methods.space import Batch
from ..steps import run
from ..tables.sample import sample_positions, tested_columns
from .accuracy import class_codes
from .assessment import Assessment, Assessor
from .batches import drift_of
from .case import Case
from .columns import Compared
from .findings import BatchFindings, ClassShare, Kind, plain
from .judge import Known, choose_judge, show
from .pictures import pictures
from .result import Diagnosis
from .rows import first_rows
from .shift_kinds import kinds_of_shift
from .trust import MANY_UNFAMILIAR, trust
from .two_sample import shift_test

# The kinds of shift are told from this many rows a side, and at least this many source rows for each class.
_KIND_ROWS, _ROWS_A_CLASS = 1000, 25


def examine(case: Case, *, in_full: bool = True) -> Diagnosis:
    """Only `in_full` does it have the rows to check, the A-distance and the pictures."""
    return _Examination(case).diagnosis(in_full)


class _Examination:
    def __init__(self, case: Case) -> None:
        self._case, domains = case, case.domains
        self._compared = Compared(*case.cells)
        self._test = shift_test(*self._compared.matrices)
        self._judge: Any = None
        self._assessor, self._n_answers = None, 0
        self._codes = np.zeros(domains.source.shape[0], int)  # for amounts, every row is of one kind
        if case.predicted is not None:
            known = Known.of(case)
            self._judge, self._n_answers = choose_judge(case, known.learnt), len(known.learnt.rows)
            self._assessor = Assessor(
                case, self._judge, case.predicted, known, show(case, self._judge, known, self._test.shifted)
            )
            if case.has_classes:
                self._codes = class_codes(domains.y, self._judge.classes_)
        present, labels = np.unique(self._codes, return_inverse=True)
        kept = sample_indices(len(labels), max(_KIND_ROWS, _ROWS_A_CLASS * len(present)), labels)
        drawn = sample_indices(case.n_rows, _KIND_ROWS, seed=1)
        self._present, self._labels = present, labels[kept]
        self._rows = to_numpy(take_rows(domains.source, kept)), case.target_rows(drawn)
        of_source = 0 if domains.source_batches is None else domains.source_batches[kept]
        self._batches = of_source, -1 if domains.target_batches is None else case.numbers(drawn)

    def diagnosis(self, in_full: bool) -> Diagnosis:
        case, compared, test = self._case, self._compared, self._test
        n_moved, moved = compared.describe(test) if test.shifted else (0, [])
        novelty = self._novelty() if in_full or self._assessor is None else None
        whole = self._assessment(list(case.batches()), novelty)
        confidence = case.predicted and case.predicted.confidence
        found = Diagnosis(
            source_rows=case.domains.source.shape[0],
            target_rows=case.n_rows,
            n_features=len(compared.names),
            shifted=test.shifted,
            p_value=test.p_value,
            a_distance=None,
            kinds=self._kinds(whole, [column.change for column in moved]) if test.shifted else [],
            n_moved_columns=n_moved,
            moved_columns=moved,
            classes=self._class_shares(),
            mean_confidence=None if confidence is None else float(np.mean(confidence)),
            least_certain=[],
            most_unfamiliar=[],
            before=None,
            after=None,
            answers=self._n_answers,
            batches=self._batch_findings(novelty),
            unfamiliar_share=whole.unfamiliar_share,
            accuracy=whole.accuracy,
            error=whole.error,
            measured=whole.measured,
            commonest=whole.commonest,
            missed_classes=list(whole.missed_classes),
        )
        return found if novelty is None or not in_full else self._in_full(found, novelty)

    def _in_full(self, found: Diagnosis, novelty: np.ndarray) -> Diagnosis:
        case, predicted = self._case, self._case.predicted
        before, after = pictures(
            self._rows, self._batches, self._present[self._labels], self._judge, case.model
        )
        doubts = None if predicted is None or predicted.confidence is None else -predicted.confidence
        if doubts is not None and getattr(case.model, "unknown", None) is not None:
            doubts = np.where(novelty > 1, -np.inf, doubts)  # those have a list of their own
        return replace(
            found,
            a_distance=self._a_distance() if case.n_rows > 1 else None,
            unfamiliar_share=float(np.mean(novelty > 1)),
            least_certain=[] if doubts is None else first_rows(doubts, predicted, novelty),
            most_unfamiliar=first_rows(novelty, predicted, novelty),
            before=before,
            after=after,
        )

    def _a_distance(self) -> float:
        source, target = self._fair_samples()
        columns = tested_columns(stack([source, target]))
        return a_distance(source[:, columns], target[:, columns])

    def _fair_samples(self) -> list[Array]:
        sides = self._case.domains.source, self._case.domains.target
        return [
            to_numpy(take_rows(X, sample_positions(X.shape, is_target=bool(n)))) for n, X in enumerate(sides)
        ]

    def _novelty(self) -> np.ndarray:
        """Of every target row. Without labels there is no default, so its measure is taken directly."""
        case = self._case
        if self._judge is not None:
            return np.asarray(to_numpy(self._judge.novelty(case.domains.target, case.numbers())))
        source = to_numpy(take_rows(case.domains.source, sample_indices(len(self._codes), source_size(1))))
        target = case.target_rows(sample_indices(case.n_rows, TARGET_ROWS))
        step = fit_novelty(
            source, np.zeros(source.shape[0], int), Batch(target, np.ones(target.shape[0], bool))
        )
        return np.asarray(to_numpy(run(step, case.domains.target)))

    def _assessment(self, batches: list[float], novelty: np.ndarray | None) -> Assessment:
        if self._assessor is not None:
            return self._assessor.of(batches)
        assert novelty is not None
        numbers = self._case.numbers()
        return Assessment(
            float(np.mean((novelty if numbers is None else novelty[np.isin(numbers, batches)]) > 1))
        )

    def _class_shares(self) -> list[ClassShare]:
        if self._judge is None or self._case.predicted is None or not self._case.has_classes:
            return []
        classes = self._judge.classes_
        codes = class_codes(self._case.predicted.values, classes)
        shares = shares_of(self._codes, len(classes)), shares_of(codes + 1, len(classes) + 1)[1:]
        return [ClassShare(plain(c), float(a), float(b)) for c, a, b in zip(classes, *shares, strict=True)]

    def _kinds(self, whole: Assessment, changes: list[str]) -> list[Kind]:
        if whole.accuracy is None or any("empty" in change or change == "new category" for change in changes):
            return ["marginal"]
        judge, present = self._judge, self._present
        (source, target), (of_source, of_target) = self._rows, self._batches
        is_familiar = judge.novelty(target, of_target) <= 1
        # Rows of a new class would pass for every kind of shift at once.
        if (
            MANY_UNFAMILIAR <= 1 - is_familiar.mean() <= 0.5
            and not shift_test(source, target[is_familiar]).shifted
        ):
            return ["class mix"]
        old, new = judge.transform(source, of_source), judge.transform(target, of_target)
        shares = (each[present] / each[present].sum() for each in (judge.source_shares_, judge.class_shares_))
        return kinds_of_shift(
            self._rows, (old, new), self._labels, (next(shares), next(shares)), 1 - whole.accuracy.estimate
        )

    def _batch_findings(self, novelty: np.ndarray | None) -> list[BatchFindings]:
        case, batches = self._case, self._case.batches()
        if len(batches) < 2:
            return []
        source, found = moments(self._fair_samples()[0]), []
        for number, rows in batches.items():
            distance, column = drift_of(
                source, case.target_rows(rows[sample_indices(len(rows), _KIND_ROWS)]), case.feature_names
            )
            shift = None if self._judge is None else self._judge.for_batch(number).shift_
            own = self._assessment([number], novelty)
            name = case.batch_names.get(number, f"{number:g}")
            expected = own.accuracy, own.error, own.measured, trust(own)
            found.append(
                BatchFindings(name, len(rows), distance, column, shift, own.unfamiliar_share, *expected)
            )
        return found

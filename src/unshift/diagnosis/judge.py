"""The default as the judge of any model's predictions, and what it is shown."""

from typing import Any, NamedTuple

import numpy as np

from ..auto.adapter import AutoAdapter
from ..auto.regression import AutoRegressor
from ..core.backend import Array
from ..core.blocks import on_rows, sample_indices
from ..methods.answers import Answers
from .case import Case

# A judge that is fitted only to judge adapts to this many rows of a batch.
_FITTED_ROWS = 3000
# The rows that it gives its opinion of: in all, at least of each batch, and at most of those with a label.
_ROWS, _ROWS_A_BATCH, _LABELLED_ROWS = 5000, 100, 5000


class Known(NamedTuple):
    """The target's known labels: those that the model `learnt` from, and those that can `score` it."""

    learnt: Answers
    scoring: Answers

    @classmethod
    def of(cls, case: Case) -> "Known":
        rows, y = case.domains.answers or Answers(np.zeros(0, int), np.asarray(case.domains.y)[:0])
        was_learnt = np.zeros(len(rows), bool)
        if len(rows) and hasattr(case.model, "has_learnt"):
            was_learnt = case.model.has_learnt(case.target_rows(rows))
        return cls(*(Answers(rows[mask], y[mask]) for mask in (was_learnt, ~was_learnt)))


def choose_judge(case: Case, learnt: Answers) -> Any:
    """The model itself if it is the default for this very target; or else a default with the same answers."""
    domains, model = case.domains, case.model
    kind = AutoAdapter if case.has_classes else AutoRegressor
    is_default = isinstance(model, kind) and model.shift != "none"
    if is_default and model.was_fitted_to(domains.target):
        return model
    judge = AutoAdapter(max_rows=_FITTED_ROWS) if case.has_classes else AutoRegressor()
    return fit_default(judge, case, learnt)


def fit_default(model: Any, case: Case, answers: Answers | None) -> Any:
    domains, given = case.domains, {}
    if answers is not None and len(answers.rows):
        given["y_target"] = on_rows(answers.y, answers.rows, case.n_rows)
    if domains.source_batches is not None:
        of_target = np.full(case.n_rows, -1) if domains.target_batches is None else domains.target_batches
        given["sample_domain"] = np.concatenate([domains.source_batches, of_target])
    return model.fit(domains.source, domains.y, X_target=domains.target, **given)


class Shown(NamedTuple):
    """One batch's rows for the judge: a fair sample, and some of those with labels."""

    judge: Any  # for this batch
    differs: bool  # by the judge's evidence, or by the shift test
    n_rows: int  # of the whole batch
    positions: np.ndarray
    rows: Array
    novelty: np.ndarray
    is_drawn: np.ndarray
    is_learnt: np.ndarray
    is_scored: np.ndarray

    @property
    def is_open(self) -> np.ndarray:
        """The fair sample without the answers, unless that is all of it."""
        is_open = self.is_drawn & ~self.is_learnt
        return is_open if is_open.any() else self.is_drawn

    def labels(self, known: Answers, mask: np.ndarray) -> np.ndarray:
        return known.y[np.searchsorted(known.rows, self.positions[mask])]


def show(case: Case, judge: Any, known: Known, shifted: bool) -> dict[float, Shown]:
    """For each of the target's batches."""
    found = {}
    for number, rows in case.batches().items():
        share = len(rows) / case.n_rows
        drawn = rows[sample_indices(len(rows), max(int(share * _ROWS), _ROWS_A_BATCH), seed=1)]
        labelled = [np.intersect1d(each.rows, rows) for each in known]
        size = max(int(share * _LABELLED_ROWS), _ROWS_A_BATCH)
        positions = np.unique(
            np.concatenate([drawn, *(at[sample_indices(len(at), size)] for at in labelled)])
        )
        own, X = judge.for_batch(number), case.target_rows(positions)
        masks = (np.isin(positions, at) for at in (drawn, *labelled))
        differs = own.evidence_["differs"] or shifted
        found[number] = Shown(own, differs, len(rows), positions, X, own.novelty(X), *masks)
    return found

"""The main job on domains that are already read: fit, label, and compare with doing less."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from ..auto.default import Default
from ..errors import InputError
from ..io.domains import Domains, classes_of
from ..saving.file_model import FileModel
from ..tables.sample import ColumnValues
from .asking import describe_answers, keep_answers
from .estimators import Recipe, build, on_device
from .predictions import predictions
from .summary import Outcome, Stage

_UNADAPTED = " without adaptation"


def label_target(
    domains: Domains, recipe: Recipe, device: str | None = None, probabilities: bool = False
) -> Outcome:
    answers, is_regression = domains.answers, domains.task == "regression"
    if probabilities and is_regression and not recipe.is_default:
        raise InputError(
            "--probabilities: only the default method gives ranges of amounts; leave the option out"
        )
    estimator, prepare = build(recipe, domains.task)
    X, X_target = on_device(domains.X, device), on_device(domains.X_target, device)
    estimator.fit(X, domains.y, X_target=X_target, **domains.for_fit())
    predicted = predictions(estimator, X_target, domains.label_names, probabilities, **domains.of_target())
    if answers is not None:
        keep_answers(predicted, answers, is_regression)
    model = FileModel(estimator, domains.reading, domains.label_names, None, recipe.method, prepare)
    if domains.batches is not None:
        model.batch_columns, model.batch_names = domains.batches.columns, domains.batches.names
    outcome = Outcome.of(model, predicted, domains)

    adapted = _UNADAPTED if (recipe.method, prepare) == ("none", None) else " with adaptation"
    adapted += "" if recipe.unknown is None else " and --unknown"
    stages = [Stage("", adapted, predicted)]
    if answers is not None:
        before = _unanswered(estimator, recipe, domains)
        summary, line = describe_answers(before, predicted, answers, classes_of(domains.y, domains.task))
        outcome.summary |= summary
        outcome.lines.append(line)
        stages = [Stage("", " with the answers", predicted), Stage("_without_answers", adapted, before)]
    if outcome.score(predicted, domains.truth).rows:
        stages.append(Stage("_without_adaptation", _UNADAPTED, _unadapted(estimator, domains)))
        outcome.add_scores(domains, stages)
    return outcome


def keep_target_cells(model: FileModel, domains: Domains) -> None:
    """Have a table's model check later rows against the target's own cells, and not against its matrix."""
    if domains.samples is None:
        return
    _, cells = domains.cells()
    kept = model.estimator.target_values_
    for number in kept:
        numbers = domains.sampled_batches
        rows = (
            np.arange(len(cells)) if len(kept) == 1 or numbers is None else np.flatnonzero(numbers == number)
        )
        is_whole = len(kept) == 1 or (numbers is not None and len(rows))
        if is_whole:
            kept[number] = ColumnValues.of(cells.rows(rows), is_table=True)


def _unanswered(fitted: Any, recipe: Recipe, domains: Domains) -> pd.DataFrame:
    """What the same method says without the answers."""
    if isinstance(fitted, Default):
        model = fitted.unanswered_
    else:
        model = build(recipe, domains.task)[0].fit(domains.X, domains.y, X_target=domains.X_target)
    return predictions(model, domains.X_target, domains.label_names, **domains.of_target())


def _unadapted(fitted: Any, domains: Domains) -> pd.DataFrame:
    """What the default's members say of the target as given, which is how it labels source rows."""
    if not isinstance(fitted, Default) or len(fitted.source_weights_) > 1:
        fitted = build(Recipe("none"), domains.task)[0].fit(domains.X, domains.y)
    elif getattr(fitted, "unknown", None) is not None:
        fitted = copy(fitted).set_params(unknown=None)
    return predictions(fitted, domains.X_target, domains.label_names, sample_domain=0)

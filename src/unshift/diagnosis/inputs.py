"""What `diagnose` is given, as a case."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from ..auto.adapter import AutoAdapter
from ..auto.regression import AutoRegressor
from ..core.backend import to_numpy
from ..core.blocks import take_rows
from ..methods.domains import Domains, check_domains
from ..methods.frames import cells_of, is_table
from ..methods.inputs import as_pandas, column_names
from ..tables.frames import is_numbered
from ..tables.sample import Cells, sample_positions
from ..tables.task import unclear_task
from .accuracy import class_codes
from .case import Case, Predicted
from .judge import fit_default


def read_case(
    X: Any,
    y: Any,
    X_target: Any,
    model: Any,
    given: dict[str, Any],
    feature_names: Sequence[Any] | None,
    task: str,
) -> Case:
    """`given` holds `sample_domain` and `y_target`."""
    if X_target is None:
        raise ValueError("diagnose needs a target: diagnose(X, y, X_target), where y may be None.")
    if y is None and (model is not None or given["y_target"] is not None):
        raise ValueError("To judge a model or use y_target, diagnose needs the source's labels as y.")
    raw_source, raw_target, X, X_target = X, X_target, as_pandas(X), as_pandas(X_target)
    is_ours = hasattr(model, "with_encoder")
    if model is not None:
        _check_model(model)
    if is_ours:
        domains = _as_the_model_reads(X, y, X_target, model, given)
    else:
        domains = check_domains(X, y, X_target, tables=True, **given)
    if domains.source.shape[0] < 2:
        raise ValueError("The source has only one row, but two or more are needed.")

    names = _feature_names(domains, X, X_target, feature_names)
    has_classes = y is not None and _choose_task(domains, model, task) == "classification"
    case = Case(domains, _cells(domains, X, X_target, names, feature_names), has_classes, feature_names=names)
    if y is None:
        return case
    if has_classes and model is not None and class_codes(domains.y, np.asarray(model.classes_)).min() < 0:
        raise ValueError("y has other classes than the model; pass the source that it was fitted on.")
    if model is not None and not is_ours:
        of_source, of_target = (
            _foreign_predictions(model, to_numpy(rows)) for rows in (raw_source, raw_target)
        )
        return replace(case, predicted=of_target, on_source=of_source)
    model = (
        model.with_encoder(None)
        if is_ours
        else fit_default((AutoAdapter if has_classes else AutoRegressor)(), case, None)
    )
    return replace(case, model=model, predicted=predictions_of(model, case))


def predictions_of(model: Any, case: Case) -> Predicted:
    """Those of one of unshift's models."""
    if case.has_classes:
        return Predicted(*model.predict_with_confidence(case.domains.target, case.numbers()))
    return Predicted(np.asarray(to_numpy(model.predict(case.domains.target, case.numbers()))))


def _check_model(model: Any) -> None:
    if not (
        hasattr(model, "__sklearn_tags__")
        and hasattr(model, "predict")
        and (is_classifier(model) or is_regressor(model))
    ):
        raise ValueError(
            f"model must be a fitted classifier or regressor, of unshift or scikit-learn, not {model!r}."
        )
    check_is_fitted(model)


def _foreign_predictions(model: Any, X_target: Any) -> Predicted:
    values = np.asarray(model.predict(X_target))
    if not (is_classifier(model) and hasattr(model, "predict_proba")):
        return Predicted(values)
    codes = class_codes(values, np.asarray(model.classes_))
    return Predicted(values, np.asarray(model.predict_proba(X_target))[np.arange(len(codes)), codes])


def _cells(
    domains: Domains, X: Any, X_target: Any, names: list | None, given: Sequence[Any] | None
) -> tuple[Cells, Cells]:
    sides = domains.source, domains.target
    drawn = [sample_positions(rows.shape, is_target=bool(n)) for n, rows in enumerate(sides)]
    if domains.encoder is None or not (is_table(X) and is_table(X_target)):
        old, new = (
            Cells(to_numpy(take_rows(rows, at)), names) for rows, at in zip(sides, drawn, strict=True)
        )
        return old, new
    old, new = (cells_of(domains.encoder, frame, at) for frame, at in zip((X, X_target), drawn, strict=True))
    if given is not None:
        renamed = dict(zip(map(str, X.columns), given, strict=True))
        return replace(old, names=[renamed.get(name, name) for name in old.names or []]), new
    return (replace(old, names=None) if names is None else old), new


def _as_the_model_reads(X: Any, y: Any, X_target: Any, model: Any, given: dict[str, Any]) -> Domains:
    numbers = given["sample_domain"]
    of_target = np.asarray(numbers)[np.shape(X)[0] :] if np.ndim(numbers) else np.zeros(0)
    if len(getattr(model, "target_batches_", ())) > 1 and not len(of_target):
        raise ValueError(
            "The model keeps several target batches apart. Pass sample_domain, with a number for each row "
            "of X and then of X_target, or pass model.for_batch(number) for the rows of one."
        )
    names = getattr(model, "feature_names_in_", None)
    if names is not None:
        of_source = 1 if numbers is None else np.asarray(numbers)[: len(y)] if np.ndim(numbers) else numbers
        source, target = (
            model.encode(X, of_source),
            model.encode(X_target, of_target if len(of_target) else None),
        )
        return check_domains(source, y, target, **given)._replace(column_names=names, encoder=model.encoder_)
    domains = check_domains(
        X, y, X_target, **given
    )  # the model goes by position, so only X can order the target
    if (width := domains.source.shape[1]) != model.n_features_in_:
        raise ValueError(f"X has {width} columns, but the model was fitted on {model.n_features_in_}.")
    return domains


def _feature_names(domains: Domains, X: Any, X_target: Any, given: Sequence[Any] | None) -> list | None:
    """A name for each column of the matrix. Those `given` stand for the columns of `X`, in order."""
    if domains.encoder is not None:
        names: Any = domains.encoder.feature_names
    else:
        names = column_names(X_target) if domains.column_names is None else domains.column_names
    if given is None:
        return None if names is None or is_numbered(names) else list(names)
    own = column_names(X) if column_names(X) is not None else domains.column_names
    width = domains.source.shape[1] if own is None else len(own)
    if len(given) != width:
        raise ValueError(f"X has {width} columns, but feature_names has {len(given)} names.")
    if own is None or len(set(own)) < len(own):
        return list(given)
    renamed = dict(zip(own, given, strict=True))
    return [renamed.get(name, name) for name in names]


def _choose_task(domains: Domains, model: Any, asked: str) -> str:
    if asked not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {asked!r}.")
    if model is not None:
        task = "classification" if is_classifier(model) else "regression"
        if asked not in ("auto", task):
            raise ValueError(f"task is {asked!r}, but the model is a {type(model).__name__}.")
        return task
    if found := domains.task if asked == "auto" else asked:
        return found
    raise unclear_task("y", domains.y)

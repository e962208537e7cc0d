"""What `diagnose` is given, as matrices and a model that takes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ..methods.domains import Domains, check_domains
from ..methods.inputs import as_pandas, column_names
from ..methods.labels import encode_classes
from ..tables.cells import as_text
from ..tables.frames import is_numbered
from ..tables.task import unclear_task


def read_input(
    X: Any, y: Any, X_target: Any, model: Any, feature_names: Sequence[Any] | None
) -> tuple[Domains, list | None, Any]:
    """Both domains as the model reads them, a name for each column, and the model for those matrices."""
    if y is None or X_target is None:
        raise ValueError("diagnose needs the source's labels and a target: diagnose(X, y, X_target).")
    X, X_target = as_pandas(X), as_pandas(X_target)
    if model is None:
        domains = check_domains(X, y, X_target, None, tables=True)
    else:
        domains = _as_the_model_reads(X, y, X_target, model)
        model = model.with_encoder(None)
        if getattr(model, "unknown", None) is not None:  # its best guesses are judged
            model.unknown = None
    if len(domains.y) < 2:
        raise ValueError("The source has only one row, but two or more are needed.")
    return domains, _feature_names(domains, X, X_target, feature_names), model


def _as_the_model_reads(X: Any, y: Any, X_target: Any, model: Any) -> Domains:
    if not (hasattr(model, "with_encoder") and hasattr(model, "predict")):
        raise ValueError(f"model must be one of unshift's classifiers or regressors, not {model!r}.")
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", None)
    if names is not None:
        domains = check_domains(model.encode(X, sample_domain=1), y, model.encode(X_target), None)
        return domains._replace(column_names=names, encoder=model.encoder_)
    domains = check_domains(
        X, y, X_target, None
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


def choose_task(domains: Domains, model: Any, asked: str) -> str:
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


def class_codes(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's place among a model's classes. Those that the command read are text, so True is "True".

    The model may have more, which it learnt from answers.
    """
    own, codes = encode_classes(y)
    if own.tolist() == classes.tolist():
        return codes
    places = {as_text(name): place for place, name in enumerate(classes.tolist())}
    names = [as_text(name) for name in own.tolist()]
    if not set(names) <= set(places):
        raise ValueError("y has other classes than the model; pass the source that it was fitted on.")
    return np.array([places[name] for name in names])[codes]

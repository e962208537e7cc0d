"""What shifted between a source and a target, by how much, and what to expect."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..auto.adapter import AutoAdapter
from ..core.a_distance import a_distance
from ..core.backend import to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.class_shares import shares_of
from ..methods.base import Classifier, Predictor
from ..methods.inputs import Domains, are_classes, check_domains, check_rows, column_names, encode_classes
from .accuracy import estimate_accuracy, gather
from .columns import moved_columns
from .embeddings import Embeddings, circularity
from .findings import ClassShare, Kind, plain
from .pictures import pictures
from .references import fit_reference
from .result import Diagnosis
from .rows import Novelty, Survey
from .shift_kinds import kinds_of_shift
from .two_sample import LEVEL, shift_test

# Enough rows of each domain to see a column move by a tenth of its spread.
_SAMPLE_ROWS, _SAMPLE_ROWS_A_CLASS = 2500, 25
# Whole numbers are amounts, not classes, if they take more values than this and seldom recur.
_FEW_CLASSES, _ROWS_A_CLASS = 20, 5


def diagnose(
    X: Any,
    y: Any,
    X_target: Any,
    *,
    model: Predictor | None = None,
    feature_names: Sequence[Any] | None = None,
    task: Literal["auto", "classification", "regression"] = "auto",
) -> Diagnosis:
    """Test for a shift, say of what kind it is, and estimate the accuracy on the target, without its labels.

    Class shares and the rows to check come from every target row, and the rest from 2,500 of each domain.

    Parameters
    ----------
    X : (n_rows, n_features) array, sparse array, DataFrame, torch tensor or Dask array
        The source.
    y : (n_rows,) or, for regression, (n_rows, n_outputs)
        Its labels.
    X_target : (n_target_rows, n_features)
        The target.
    model : a fitted unshift classifier or regressor, optional
        The model to judge; it must take the same rows. For classes, the default is to fit `AutoAdapter`.
    feature_names : (n_features,), optional
        By default, a DataFrame's own.
    task : {"auto", "classification", "regression"}
        "auto" goes by `model`, or else by the values of `y`. Regression gets no estimate of its error.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from unshift import diagnose
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> found = diagnose(X[::2], y[::2], X[1::2].assign(ash=X.ash + 1))
    >>> found.kinds, found.moved_columns[0].name
    (['marginal'], 'ash')
    """
    domains, names = _checked(X, y, X_target, model, feature_names)
    classes, labels, model = _classes(domains, model, task)
    old_shares = new_shares = shares_of(labels)
    codes = confidence = None
    if isinstance(model, Classifier):
        predicted, confidence = model.predict_with_confidence(domains.target)
        codes = pd.Index(model.classes_).get_indexer(predicted)
        new_shares = shares_of(codes, len(old_shares))

    # Two files may list their rows in the same order, so the target is drawn with another seed.
    drawn = sample_indices(domains.target.shape[0], _SAMPLE_ROWS, seed=1)
    size = int(np.clip(_SAMPLE_ROWS_A_CLASS * len(old_shares), _SAMPLE_ROWS, 4 * _SAMPLE_ROWS))
    kept = sample_indices(len(labels), size, labels)
    source, target = to_numpy(take_rows(domains.source, kept)), to_numpy(take_rows(domains.target, drawn))
    labels = labels[kept]

    # That sample of the source favours rare classes, which the test would take for a shift.
    fair_source = to_numpy(sample_rows(domains.source, _SAMPLE_ROWS))
    test = shift_test(fair_source, target)
    shifted = test.p_value <= LEVEL
    n_moved, moved = moved_columns(fair_source, target, test, names) if shifted else (0, [])

    embeddings = Embeddings.of(source, labels, target, new_shares)
    survey = Survey(
        Novelty(embeddings, circularity(old_shares, new_shares))(domains.target), codes, confidence
    )
    kinds: list[Kind] = ["marginal"] if shifted else []
    accuracy, shares = None, []
    if classes is not None and codes is not None:
        references = [fit_reference(each, labels) for each in embeddings.as_given + embeddings.aligned]
        accuracy = estimate_accuracy(gather(embeddings, references, labels, codes[drawn]))
        mixes = old_shares, new_shares
        kinds = (
            kinds_of_shift(source, labels, target, mixes, references, 1 - accuracy.estimate)
            if shifted
            else []
        )
        shares = [ClassShare(plain(c), float(a), float(b)) for c, a, b in zip(classes, *mixes, strict=True)]

    before, after = pictures(source, labels, target, embeddings, model)
    return Diagnosis(
        source_rows=len(domains.y),
        target_rows=domains.target.shape[0],
        n_features=source.shape[1],
        shifted=shifted,
        p_value=test.p_value,
        a_distance=a_distance(fair_source, target) if len(drawn) > 1 else None,
        kinds=kinds,
        n_moved_columns=n_moved,
        moved_columns=moved,
        classes=shares,
        accuracy=accuracy,
        mean_confidence=None if confidence is None else float(confidence.mean()),
        unfamiliar_share=float(np.mean(survey.novelty > 1)),
        least_certain=[] if confidence is None else survey.rows(-confidence, classes),
        most_unfamiliar=survey.rows(survey.novelty, classes),
        before=before,
        after=after,
    )


def _checked(
    X: Any, y: Any, X_target: Any, model: Any, names: Sequence[Any] | None
) -> tuple[Domains, list | None]:
    """Both domains with their columns in the model's order, and the columns' names."""
    if y is None or X_target is None:
        raise ValueError("diagnose needs the source's labels and a target: diagnose(X, y, X_target).")
    domains, own = check_domains(X, y, X_target, None), column_names(X)
    width = domains.source.shape[1]
    if len(domains.y) < 2:
        raise ValueError("The source has only one row, but two or more are needed.")
    if names is not None and len(names) != width:
        raise ValueError(f"X has {width} columns, but feature_names has {len(names)} names.")
    listed = next((list(found) for found in (names, own, column_names(X_target)) if found is not None), None)
    if model is None:
        return domains, listed
    if not isinstance(model, Predictor):
        raise ValueError(f"model must be one of unshift's classifiers or regressors, not {model!r}.")
    check_is_fitted(model)
    if model.n_features_in_ != width:
        raise ValueError(f"X has {width} columns, but the model was fitted on {model.n_features_in_}.")
    fitted = getattr(model, "feature_names_in_", None)
    if fitted is None or own is None or listed is None or np.array_equal(own, fitted):
        return domains, listed
    source, target = check_rows(X, "X", fitted), check_rows(X_target, "X_target", fitted)
    return check_domains(source, y, target, None), [listed[list(own).index(name)] for name in fitted]


def _classes(domains: Domains, model: Any, task: str) -> tuple[np.ndarray | None, np.ndarray, Any]:
    """The classes, the source's codes and the model. Regression has no classes, and every code is 0."""
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}.")
    if model is None:
        classifies = _looks_like_classes(domains.y) if task == "auto" else task == "classification"
    else:
        classifies = isinstance(model, Classifier)
        if task not in ("auto", "classification" if classifies else "regression"):
            raise ValueError(f"task is {task!r}, but the model is a {type(model).__name__}.")
    if not classifies:
        return None, np.zeros(len(domains.y), int), model
    if model is None:
        model = AutoAdapter().fit(domains.source, domains.y, X_target=domains.target)
    classes, labels = encode_classes(domains.y)
    if classes.tolist() != model.classes_.tolist():
        raise ValueError("y has other classes than the model; pass the source that it was fitted on.")
    return classes, labels, model


def _looks_like_classes(y: np.ndarray) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    known = y[np.isfinite(y)] if y.size == len(y) else y  # a gap does not turn classes into amounts
    return are_classes(known) and len(np.unique(known)) <= max(_FEW_CLASSES, len(y) / _ROWS_A_CLASS)

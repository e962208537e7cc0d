"""What shifted between a source and a target, by how much, and what to expect."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..auto.adapter import AutoAdapter
from ..core.a_distance import a_distance
from ..core.backend import to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.class_shares import shares_of
from ..steps import run
from .accuracy import estimate_accuracy, gather
from .columns import moved_columns
from .embeddings import Embeddings, circularity
from .findings import ClassShare, Kind, plain
from .inputs import choose_task, class_codes, read_input
from .pictures import pictures, results_of
from .references import fit_reference
from .result import Diagnosis
from .rows import Survey, own_novelty
from .shift_kinds import kinds_of_shift
from .two_sample import shift_test

# Enough rows of each domain to see a column move by a tenth of its spread.
_SAMPLE_ROWS, _SAMPLE_ROWS_A_CLASS = 2500, 25


def diagnose(
    X: Any,
    y: Any,
    X_target: Any,
    *,
    model: Any = None,
    feature_names: Sequence[Any] | None = None,
    task: Literal["auto", "classification", "regression"] = "auto",
) -> Diagnosis:
    """Test for a shift, say of what kind it is, and estimate the accuracy on the target, without its labels.

    Class shares and the rows to check come from every target row, and the rest from 2,500 of each domain.

    Parameters
    ----------
    X : (n_rows, n_features) array, sparse array, DataFrame, torch tensor or Dask array
        The source. A DataFrame may hold words, text, dates and gaps.
    y : (n_rows,) or, for regression, (n_rows, n_outputs)
        Its labels.
    X_target : (n_target_rows, n_features)
        The target.
    model : a fitted or loaded unshift classifier or regressor, optional
        The model to judge; it must take the same rows. For classes, the default is to fit `AutoAdapter`.
    feature_names : (n_features,), optional
        By default, a DataFrame's own.
    task : {"auto", "classification", "regression"}
        "auto" goes by `model`, or else by the values and the name of `y`, as the command does. Regression
        gets no estimate of its error.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from unshift import diagnose
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> found = diagnose(X[::2], y[::2], X[1::2].assign(ash=X.ash + 1))
    >>> found.kinds, found.moved_columns[0].name
    (['marginal'], 'ash')
    """
    domains, names, model = read_input(X, y, X_target, model, feature_names)
    classes, labels = None, np.zeros(len(domains.y), int)  # for amounts, every row is of one kind
    if choose_task(domains, model, task) == "classification":
        if model is None:
            model = AutoAdapter().fit(domains.source, domains.y, X_target=domains.target)
        classes = model.classes_
        in_source, labels = np.unique(class_codes(domains.y, classes), return_inverse=True)
    old_shares = new_shares = shares_of(labels)
    codes = known_codes = confidence = None
    if classes is not None:
        predicted, confidence = model.predict_with_confidence(domains.target)
        codes = pd.Index(classes).get_indexer(predicted)
        known_codes = _among_source_classes(model, domains.target, codes, in_source)
        new_shares = shares_of(known_codes, len(old_shares))

    # Two files may list their rows in the same order, so the target is drawn with another seed.
    drawn = sample_indices(domains.target.shape[0], _SAMPLE_ROWS, seed=1)
    size = int(np.clip(_SAMPLE_ROWS_A_CLASS * len(old_shares), _SAMPLE_ROWS, 4 * _SAMPLE_ROWS))
    kept = sample_indices(len(labels), size, labels)
    source = to_numpy(take_rows(domains.source, kept))
    target = to_numpy(take_rows(domains.target, drawn))
    labels = labels[kept]

    # That sample of the source favours rare classes, which the test would take for a shift.
    fair_source = to_numpy(sample_rows(domains.source, _SAMPLE_ROWS))
    test = shift_test(fair_source, target)
    shifted = test.shifted
    n_moved, moved = moved_columns(fair_source, target, test, names) if shifted else (0, [])

    embeddings = Embeddings.of(source, labels, target, new_shares)
    if getattr(model, "has_novelty", False):
        novelty = model.novelty(domains.target)
    else:
        may_correct = shifted and circularity(old_shares, new_shares) < 0.5
        novelty = run(
            own_novelty(source, labels, target, new_shares if may_correct else None), domains.target
        )
    survey = Survey(np.asarray(to_numpy(novelty)), codes, confidence)
    kinds: list[Kind] = ["marginal"] if shifted else []
    accuracy, shares = None, []
    if classes is not None and codes is not None and known_codes is not None:
        references = [fit_reference(each, labels) for each in embeddings.as_given + embeddings.aligned]
        accuracy = estimate_accuracy(gather(embeddings, references, labels, known_codes[drawn]))
        mixes = old_shares, new_shares
        if shifted:
            kinds = kinds_of_shift(source, labels, target, mixes, references, 1 - accuracy.estimate)
        of_all = np.bincount(in_source, old_shares, len(classes)), shares_of(codes, len(classes))
        shares = [ClassShare(plain(c), float(a), float(b)) for c, a, b in zip(classes, *of_all, strict=True)]

    before, after = pictures(
        source, labels if classes is None else in_source[labels], target, embeddings, model
    )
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


def _among_source_classes(model: Any, target: Any, codes: np.ndarray, in_source: np.ndarray) -> np.ndarray:
    """The codes as places in `in_source`. A row of a class that only answers named gets its next best."""
    known = pd.Index(in_source).get_indexer(codes)
    if len(new := np.flatnonzero(known < 0)):
        known[new] = results_of(model, to_numpy(take_rows(target, new)), -1)[:, in_source].argmax(1)
    return known

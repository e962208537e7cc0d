"""A fitted estimator together with how its input was read: what `unshift adapt --save` stores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from typing import Any, NoReturn

import numpy as np

from ..io.domains import Reading, feature_names
from ..methods.annotated import is_annotated
from ..tables.encoder import TableEncoder
from ..tables.frames import as_frame, table_of
from .naming import Naming

_BY_BATCH = (
    "predict",
    "predict_proba",
    "predict_with_confidence",
    "predict_interval",
    "score",
    "novelty",
    "transform",
)


@dataclass(eq=False, repr=False)
class FileModel:
    """Labels new rows as they come: a DataFrame with the original columns, or an array.

    It has the estimator's methods and fitted attributes. A clone of it is the unfitted estimator.

    Attributes
    ----------
    estimator
        The fitted estimator, with its preparation inside. It takes the encoded matrix.
    reading
        How a file becomes that matrix.
    label_names
        The source's label columns.
    reference
        A summary of the fitted target, from a release whose estimators kept none.
    method, preparation
        The names that the command used.
    batch_columns, batch_names
        The columns that named the batches, and each one's name by its number in `sample_domain`.
    """

    estimator: Any
    reading: Reading
    label_names: list[str] = field(default_factory=list)
    reference: Any = None
    method: str | None = None
    preparation: str | None = None
    batch_columns: list[str] = field(default_factory=list)
    batch_names: dict[int, str] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "set_")) or "estimator" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if isinstance(self.reading, TableEncoder):
            model = self.estimator.with_encoder(self.reading)
        elif (genes := feature_names(self.reading)) is not None:
            model = self.estimator.with_encoder(None)
            model.feature_names_in_ = np.array(genes, dtype=object)
        else:
            return getattr(self.estimator, name)
        found = getattr(model, name)
        return partial(self._by_named_batches, found) if name in _BY_BATCH and self.batch_columns else found

    def _by_named_batches(self, method: Callable, *given: Any, **named: Any) -> Any:
        """Call it with the batches that a frame's own column names, unless it has a `sample_domain`."""
        call = signature(method).bind(*given, **named)
        if call.arguments.get("sample_domain") is None:
            X = call.arguments["X"]
            frame = X.obs if is_annotated(X) else as_frame(X)
            table = None if frame is None else table_of(frame, "X", first_row=0)
            call.arguments["sample_domain"] = Naming.of(self, None, None).numbers(table, "X")
        return method(*call.args, **call.kwargs)

    def references(self) -> dict[float, Any]:
        """What is kept of the fitted target to notice drift, for each of its batches."""
        return {-1: self.reference} if self.reference else getattr(self.estimator, "target_values_", {})

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            "A model that the command saved stays as it is. Fit sklearn.base.clone(model) instead."
        )

    def __repr__(self) -> str:
        return f"FileModel({self.estimator!r}, reading={self.reading!r}, label_names={self.label_names!r})"

    def __sklearn_clone__(self) -> Any:
        from sklearn.base import clone

        return clone(self.estimator)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()

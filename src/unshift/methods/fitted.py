"""What a fitted model does with rows. None of it needs scikit-learn, which is slow to import."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from array_api_compat import is_dask_array

from ..core.backend import Array, like, namespace, stack, to_numpy
from ..steps import PerDomain, Step, run
from ..tables.encoder import TableEncoder
from . import record
from .frames import encode
from .inputs import as_pandas, check_rows, domain_numbers


class Fitted:
    """Maps any row as one of the source or of the target."""

    steps_: PerDomain
    encoder_: TableEncoder | None

    def _check_fitted(self) -> None:
        """Only an estimator can be unfitted."""

    def _set_input(self, width: int, names: np.ndarray | None, encoder: TableEncoder | None) -> None:
        self.encoder_ = encoder
        self.n_features_in_ = width if names is None else len(names)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names

    def with_encoder(self, encoder: TableEncoder | None) -> Self:
        """A copy of the fitted model that reads tables through `encoder`, or with None takes the matrix."""
        model = copy(self)
        names = None if encoder is None else np.array(encoder.source_columns, dtype=object)
        model._set_input(matrix_width(self), names, encoder)
        return model

    def encode(self, X: Any, sample_domain: Any = None) -> Array:
        """The matrix of numbers that the model sees for these rows, before any adaptation."""
        self._check_fitted()
        X = as_pandas(X)
        if self.encoder_ is None:
            rows = check_rows(X, columns=getattr(self, "feature_names_in_", None))
        else:
            rows = check_rows(encode(self.encoder_, X, sample_domain))
        if rows.shape[1] != matrix_width(self):
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{matrix_width(self)} features as input."
            )
        return rows

    def _steps_for(self, method: str) -> PerDomain:
        """The steps behind a public method. One tree serves all, unless a wrapped estimator has its own."""
        return self.steps_

    def _apply(self, X: Any, sample_domain: Any, method: str) -> Array:
        rows = self.encode(X, sample_domain)
        numbers = self._told_apart(domain_numbers(sample_domain, rows.shape[0]))
        batches = np.unique(numbers).tolist()
        steps = [self._step_of(batch, method) for batch in batches]
        if len(steps) == 1:
            return run(steps[0], rows)
        parts = [run(step, rows[numbers == batch]) for step, batch in zip(steps, batches, strict=True)]
        places = np.argsort(np.argsort(numbers, kind="stable"))
        return (np.concatenate(parts) if is_dask_array(rows) else stack(parts))[places]

    def _told_apart(self, numbers: np.ndarray) -> np.ndarray:
        """The rows' batches, as far as the model treats them differently."""
        return np.where(numbers >= 0, 0, -1)

    def _step_of(self, batch: float, method: str) -> Step:
        steps = self._steps_for(method)
        return steps.source if batch >= 0 else steps.target


def matrix_width(model: Fitted) -> int:
    """How many columns a fitted model's steps take."""
    return model.n_features_in_ if model.encoder_ is None else model.encoder_.width


class KnowsTarget(Fitted):
    """Recognises the target and the answered rows of its fit."""

    def was_fitted_to(self, X_target: Array) -> bool:
        """Whether this matrix, as `encode` gives it, was the target in `fit`."""
        return getattr(self, "_target_key", None) == record.target_key(X_target)

    def has_learnt(self, rows: Array) -> np.ndarray:
        """Which rows of such a matrix had an answer in `fit`."""
        return np.isin(record.keys_of(rows), getattr(self, "_answered_keys", np.zeros(0, np.uint64)))


class FittedPredictor(Fitted):
    """The steps give what is predicted."""

    def predict(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """Label rows as target rows, or as `sample_domain` says: one number for all, or one for each.

        Source rows are always allowed; `allow_source` is accepted because skada's scorers pass it.
        """
        return self._decide(self._apply(X, sample_domain, "predict"))

    def _decide(self, mapped: Array) -> Array:
        return mapped


class FittedClassifier(FittedPredictor):
    """The steps give probabilities."""

    classes_: np.ndarray

    def predict_proba(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """Each row's probability for each of `classes_`. The arguments are those of `predict`."""
        return self._apply(X, sample_domain, "predict_proba")

    def predict_with_confidence(self, X: Any, sample_domain: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's label, and that label's probability, as NumPy arrays.

        It never holds every row's probabilities at once. Without probabilities, the confidence is 1.
        """
        codes, confidence = np.asarray(to_numpy(self._apply(X, sample_domain, "predict_with_confidence"))).T
        return self._labels()[codes.astype(int)], np.where(codes < len(self.classes_), confidence, 0)

    def _labels(self) -> np.ndarray:
        """What `predict` can give: the classes, and then any answer that is none of them."""
        return self.classes_

    def _steps_for(self, method: str) -> PerDomain:
        if method != "predict_with_confidence":
            return super()._steps_for(method)
        probabilities, labels = self._steps_to_decide()
        return PerDomain(
            _Decision(probabilities.source, labels.source), _Decision(probabilities.target, labels.target)
        )

    def _steps_to_decide(self) -> tuple[PerDomain, PerDomain]:
        """Those that give each label's probability, and those that rank the labels."""
        return self.steps_, self._steps_for("predict")

    def _decide(self, mapped: Array) -> Array:
        codes, labels = to_numpy(mapped.argmax(1)), self._labels()
        return codes.map_blocks(labels.take, meta=labels[:0]) if is_dask_array(codes) else labels[codes]


@dataclass(frozen=True, eq=False)
class _Decision(Step):
    """Two columns: the class that `labels` ranks first, and its entry in `probabilities`."""

    probabilities: Step
    labels: Step

    @property
    def width(self) -> int:
        return self.probabilities.width

    def __call__(self, rows: Array) -> Array:
        probabilities = self.probabilities(rows)
        ranking = probabilities if self.labels is self.probabilities else self.labels(rows)
        return decisions(probabilities, ranking)


def decisions(probabilities: Array, ranking: Array) -> Array:
    """Each row's first class by `ranking`, beside that class's probability."""
    xp = namespace(probabilities)
    codes = xp.argmax(ranking, axis=1, keepdims=True)
    return stack([like(codes, probabilities), xp.take_along_axis(probabilities, codes, axis=1)], axis=1)

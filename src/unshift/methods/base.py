"""The interface that every estimator shares. A method supplies `_fit`."""

from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from array_api_compat import is_dask_array
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from ..core.backend import Array, like, namespace, stack, to_numpy
from ..steps import PerDomain, Step, run
from ..tables.encoder import TableEncoder
from . import record
from .answers import joined_classes
from .domains import Domains, check_domains
from .frames import encode
from .inputs import as_pandas, check_rows, domain_numbers, source_mask
from .labels import encode_classes, labelled_rows

BY_DOMAIN = {"sample_domain": True, "allow_source": True}


class Estimator(BaseEstimator):
    """Fits on a source and a target, and then maps any row as one or the other."""

    steps_: PerDomain
    encoder_: TableEncoder | None

    # With metadata routing on, these arrive without a call to `set_fit_request`.
    __metadata_request__fit: ClassVar = {"sample_domain": True, "X_target": True}

    def fit(self, X: Any, y: Any = None, X_target: Any = None, sample_domain: Any = None) -> Self:
        """Fit on a labelled source and an unlabelled target; without a target, on the source alone.

        Parameters
        ----------
        X : (n_rows, n_features) array, sparse array, DataFrame, torch tensor or Dask array
            The source, or with `sample_domain` the rows of both domains.
        y : (n_rows,) or, for regression, (n_rows, n_outputs)
            The labels of `X`. Those on target rows are never read.
        X_target : (n_target_rows, n_features), optional
            The target.
        sample_domain : (n_rows,), optional
            Zero or more on the source rows of `X`, and negative on its target rows.
        """
        return self._fit_checked(check_domains(X, y, X_target, sample_domain, tables=self._reads_tables()))

    def _reads_tables(self) -> bool:
        """Whether DataFrames are encoded as the command encodes a file, or must hold numbers alone."""
        return False

    def _fit_checked(self, domains: Domains, **options: Any) -> Self:
        if domains.y is None and self.__sklearn_tags__().target_tags.required:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        self._fit(self._with_checked_labels(domains), **options)
        self._set_input(domains.source.shape[1], domains.column_names, domains.encoder)
        return self

    def _with_checked_labels(self, domains: Domains) -> Domains:
        """The source's labels and the answers are checked as one, so that they share their class codes."""
        if domains.answers is None:
            return domains._replace(y=self._check_labels(domains.y))
        y = self._check_labels(self._join_labels(domains.y, domains.answers.y))
        return domains._replace(
            y=y[: len(domains.y)], answers=domains.answers._replace(y=y[len(domains.y) :])
        )

    def _join_labels(self, y: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return np.concatenate([y, answers])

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
        check_is_fitted(self)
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

    def _check_labels(self, y: Any) -> Any:
        return y

    def _fit(self, domains: Domains) -> None:
        """Set `steps_` and the other fitted attributes, as NumPy, so that they serve rows of any kind."""
        raise NotImplementedError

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TakesAnswers(Estimator):
    """Also learns from `Domains.answers`."""

    __metadata_request__fit: ClassVar = {"sample_domain": True, "X_target": True, "y_target": True}

    def fit(
        self, X: Any, y: Any = None, X_target: Any = None, sample_domain: Any = None, y_target: Any = None
    ) -> Self:
        """As for every estimator, and `y_target` has each target row's label, or None or NaN if unknown."""
        tables = self._reads_tables()
        return self._fit_and_record(
            check_domains(X, y, X_target, sample_domain, tables=tables, y_target=y_target)
        )

    def _fit_and_record(self, domains: Domains) -> Self:
        self._fit_checked(domains)
        self.target_values_ = record.target_values(
            domains, by_batch=len(getattr(self, "target_batches_", ())) > 1
        )
        self._target_key = record.target_key(domains.target)
        self._answered_keys = record.answered_keys(domains)
        return self

    def was_fitted_to(self, X_target: Array) -> bool:
        """Whether this matrix, as `encode` gives it, was the target in `fit`."""
        return getattr(self, "_target_key", None) == record.target_key(X_target)

    def has_learnt(self, rows: Array) -> np.ndarray:
        """Which rows of such a matrix had an answer in `fit`."""
        return np.isin(record.keys_of(rows), getattr(self, "_answered_keys", np.zeros(0, np.uint64)))


def matrix_width(model: Estimator) -> int:
    """How many columns a fitted model's steps take."""
    return model.n_features_in_ if model.encoder_ is None else model.encoder_.width


class Transformer(TransformerMixin, Estimator):
    """The steps give new features."""

    __metadata_request__transform: ClassVar = BY_DOMAIN
    # How a default estimator scales the output. "shared" keeps faint components faint.
    _output_scaling: ClassVar = "standard"

    def transform(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """Map rows as target rows, or as `sample_domain` says: one number for all, or one for each.

        Source rows are always allowed; `allow_source` is accepted because skada's scorers pass it.
        """
        return self._apply(X, sample_domain, "transform")

    def fit_transform(
        self, X: Any, y: Any = None, X_target: Any = None, sample_domain: Any = None, **given: Any
    ) -> Array:
        """Fit, and map each row of `X` as what it is."""
        self.fit(X, y, X_target, sample_domain, **given)
        if X_target is not None and np.ndim(sample_domain):
            sample_domain = np.asarray(to_numpy(sample_domain))[: np.shape(as_pandas(X))[0]]
        return self._apply(X, 1 if sample_domain is None else sample_domain, "transform")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        width = self._steps_for("transform").apply(np.zeros((1, matrix_width(self))), False).shape[1]
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(width)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Predictor(Estimator):
    """What classifiers and regressors share."""

    __metadata_request__predict: ClassVar = BY_DOMAIN
    __metadata_request__score: ClassVar = BY_DOMAIN

    def predict(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """Label rows as target rows, or as `sample_domain` says: one number for all, or one for each.

        Source rows are always allowed; `allow_source` is accepted because skada's scorers pass it.
        """
        return self._decide(self._apply(X, sample_domain, "predict"))

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """Accuracy for a classifier, and R² for a regressor.

        If `sample_domain` marks rows of both domains, as in a fold of stacked rows, only the source rows are
        scored: as in `fit`, the labels on the others are never read.
        """
        scored = source_mask(sample_domain, len(y))
        is_mixed = scored.any() and not scored.all()
        if is_mixed:  # a fold may hold a target batch that the model has not seen
            sample_domain = np.maximum(domain_numbers(sample_domain, len(y)), 0)
        scored = labelled_rows(y) & (scored if is_mixed else True)
        predicted, y = (np.asarray(to_numpy(values)) for values in (self.predict(X, sample_domain), y))
        sample_weight = to_numpy(sample_weight)
        if not scored.all():
            y, predicted = y[scored], predicted[scored]
            sample_weight = None if sample_weight is None else np.asarray(sample_weight)[scored]
        return float(self._metric(y, predicted, sample_weight))

    def _metric(self, y: np.ndarray, predicted: np.ndarray, weights: Any) -> float:
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if isinstance(self, Classifier) else r2_score
        return metric(y.tolist(), predicted.tolist(), sample_weight=weights)

    def _decide(self, mapped: Array) -> Array:
        return mapped


class Classifier(ClassifierMixin, Predictor):
    """`_fit` gets class codes from 0 as `y`, and the steps give probabilities."""

    __metadata_request__predict_proba: ClassVar = BY_DOMAIN
    score = Predictor.score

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

    def _join_labels(self, y: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return joined_classes(y, answers)

    def _check_labels(self, y: np.ndarray) -> np.ndarray:
        classes, codes = encode_classes(y)
        if len(classes) < 2:
            raise ValueError(f"The source has only one class ({classes[0]}), but two or more are needed.")
        self.classes_ = classes
        return codes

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


class Regressor(RegressorMixin, Predictor):
    """`_fit` gets float64 values as `y`, and the steps give values of the same shape."""

    score = Predictor.score

    def _check_labels(self, y: np.ndarray) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

"""The interface that every estimator shares. A method supplies `_fit`."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from ..core.backend import Array, to_numpy
from . import record
from .answers import joined_classes
from .domains import Domains, check_domains
from .fitted import Fitted, FittedClassifier, FittedPredictor, KnowsTarget, matrix_width
from .inputs import as_pandas, domain_numbers, source_mask
from .labels import encode_classes, labelled_rows

BY_DOMAIN = {"sample_domain": True, "allow_source": True}


class Estimator(Fitted, BaseEstimator):
    """Fits on a source and a target, and then maps any row as one or the other."""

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

    def _check_labels(self, y: Any) -> Any:
        return y

    def _fit(self, domains: Domains) -> None:
        """Set `steps_` and the other fitted attributes, as NumPy, so that they serve rows of any kind."""
        raise NotImplementedError

    def _check_fitted(self) -> None:
        check_is_fitted(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TakesAnswers(KnowsTarget, Estimator):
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


class Predictor(FittedPredictor, Estimator):
    """What classifiers and regressors share."""

    __metadata_request__predict: ClassVar = BY_DOMAIN
    __metadata_request__score: ClassVar = BY_DOMAIN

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


class Classifier(FittedClassifier, ClassifierMixin, Predictor):
    """`_fit` gets class codes from 0 as `y`, and the steps give probabilities."""

    __metadata_request__predict_proba: ClassVar = BY_DOMAIN
    score = Predictor.score

    def _join_labels(self, y: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return joined_classes(y, answers)

    def _check_labels(self, y: np.ndarray) -> np.ndarray:
        classes, codes = encode_classes(y)
        if len(classes) < 2:
            raise ValueError(f"The source has only one class ({classes[0]}), but two or more are needed.")
        self.classes_ = classes
        return codes


class Regressor(RegressorMixin, Predictor):
    """`_fit` gets float64 values as `y`, and the steps give values of the same shape."""

    score = Predictor.score

    def _check_labels(self, y: np.ndarray) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

"""Any adapter before any estimator."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from array_api_compat import is_dask_array
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from ..core.backend import Array, stack, to_numpy
from ..core.blocks import on_rows, sample_indices, sample_rows, take_rows
from ..steps import Foreign, PerDomain
from .answers import Answers, answer_weight
from .base import BY_DOMAIN, Classifier, Estimator, Predictor, Regressor, TakesAnswers, Transformer
from .domains import Domains
from .linear import LinearModel, LogisticClassifier, RidgeRegressor

# Other libraries' estimators need their rows in memory, so they get this many entries of a Dask array.
_MOST_ENTRIES = 2**26
# Target rows that are plenty to standardise by.
_SCALING_ROWS = 5000


class _Adapted(TakesAnswers):
    def __init__(self, adapter: Any, estimator: Any = None) -> None:
        self.adapter = adapter
        self.estimator = estimator

    def _reads_tables(self) -> bool:
        return isinstance(self.adapter, Estimator) and self.adapter._reads_tables()

    def _fit_both(self, domains: Domains, y: np.ndarray, answers: Answers | None, default: Callable) -> None:
        """Fit the adapter on `domains`, with class codes or no labels, then the estimator on `y`."""
        if not isinstance(self.adapter, Estimator) or isinstance(self.adapter, Predictor):
            raise ValueError(
                f"adapter must be a transformer or reweighter, like GFK(), not {self.adapter!r}."
            )
        self.adapter_ = clone(self.adapter)._fit_checked(domains._replace(answers=None))
        scaling = getattr(self.adapter, "_output_scaling", "standard")
        self.estimator_ = default(scaling=scaling) if self.estimator is None else clone(self.estimator)
        self._fit_estimator(domains, y, answers)

    def _fit_estimator(self, domains: Domains, y: np.ndarray, answers: Answers | None) -> None:
        model, classes = self.estimator_, domains.y
        source, weights = self._adapt(domains.source, True), getattr(self.adapter_, "weights_", None)
        options = {}
        if answers is not None and isinstance(model, TakesAnswers):
            options["y_target"] = on_rows(answers.y, answers.rows, domains.target.shape[0])
        elif answers is not None:
            answered = self._adapt(take_rows(domains.target, answers.rows), False)
            source = (
                np.concatenate([source, answered]) if is_dask_array(source) else stack([source, answered])
            )
            of_answers = np.full(len(answers.y), answer_weight(len(y), len(answers.y)))
            weights = np.concatenate([np.ones(len(y)) if weights is None else weights, of_answers])
            y = np.concatenate([y, answers.y])
            classes = None if classes is None else np.unique(y, return_inverse=True)[1]
        if isinstance(model, LinearModel):
            target = (
                self._adapt(sample_rows(domains.target, _SCALING_ROWS), False) if domains.adapting else None
            )
            model.fit_weighted(source, y, target, weights)
            return
        kept = np.arange(len(y))
        if is_dask_array(source) and not isinstance(model, Estimator):
            kept = sample_indices(len(y), _MOST_ENTRIES // source.shape[1], classes)
            source = take_rows(source, kept)
        if weights is not None and has_fit_parameter(model, "sample_weight"):
            options["sample_weight"] = weights[kept]
        elif weights is not None:
            drawn = draw_by_weight(weights[kept], None if classes is None else classes[kept])
            source, kept = source[drawn], kept[drawn]
        if not isinstance(model, Estimator):
            source = to_numpy(source)
        elif domains.adapting:
            options["X_target"] = self._adapt(domains.target, False)
        model.fit(source, y[kept], **options)
        vars(model).pop("target_values_", None)  # the wrapper keeps its own

    def _adapt(self, rows: Array, source: bool) -> Array:
        return self.adapter_.steps_.apply(rows, source) if isinstance(self.adapter_, Transformer) else rows

    def _through(self, method: str, classes: np.ndarray | None = None) -> PerDomain:
        """The adapter's steps, and then that method of the estimator. `classes` are those that it gives."""
        if isinstance(self.estimator_, Estimator):
            return self.adapter_.steps_.then(self.estimator_._steps_for(method))
        return self.adapter_.steps_.then(PerDomain.shared(Foreign(self.estimator_, method, classes)))


def draw_by_weight(weights: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Row numbers, each about as often as its weight, for estimators without weights. No class is lost."""
    counts = np.diff(np.rint(np.cumsum(weights / weights.mean())), prepend=0).astype(int)
    if classes is not None:
        for lost in np.flatnonzero(np.bincount(classes, counts) == 0):
            counts[np.where(classes == lost, weights, -1).argmax()] = 1
    return np.repeat(np.arange(len(weights)), counts)


class AdaptedClassifier(_Adapted, Classifier):
    """Fits an adapter on both domains, and then a classifier on the adapted source.

    Target rows with a label in `y_target` are adapted as such, and the classifier learns from them too.

    Parameters
    ----------
    adapter : an unshift transformer or reweighter
    estimator : classifier, optional
        Any scikit-learn classifier; by default, standardised logistic regression (with one scale for all
        columns after TCA, DME and subspace alignment). One of unshift's also gets the adapted target, so
        `AdaptedClassifier(CORAL(), MEDA())` adapts twice. After a reweighter, one that takes no
        `sample_weight` gets rows drawn by weight. `predict`, `predict_proba` and `decision_function` are the
        estimator's own, so a tuned threshold holds.

    Attributes
    ----------
    adapter_, estimator_ : the fitted copies
    classes_ : (n_classes,) array

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> from unshift import GFK, AdaptedClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = AdaptedClassifier(GFK(), SVC()).fit(X[:900], y[:900], X_target=X[900:])
    >>> model.score(X[900:], y[900:]) > 0.9
    True
    """

    __metadata_request__decision_function: ClassVar = BY_DOMAIN

    def _fit(self, domains: Domains) -> None:
        answers = domains.answers and domains.answers._replace(y=self.classes_[domains.answers.y])
        codes = np.unique(domains.y, return_inverse=True)[1]  # without the gaps that new classes leave
        for_adapter = domains._replace(y=codes, known_task="classification")
        self._fit_both(for_adapter, self.classes_[domains.y], answers, LogisticClassifier)
        if hasattr(self.estimator_, "predict_proba"):
            self.steps_ = self._through("predict_proba")
        else:
            self.steps_ = self._through("predict", self.classes_)

    def _has_own_rule(self) -> bool:
        """Whether another library's `predict` decides, which need not pick the most probable class."""
        if isinstance(self.estimator_, AdaptedClassifier):
            return self.estimator_._has_own_rule()
        return not isinstance(self.estimator_, Estimator) and hasattr(self.estimator_, "predict_proba")

    def _steps_for(self, method: str) -> PerDomain:
        if method == "decision_function":
            return self._through(method)
        if method == "predict" and self._has_own_rule():
            return self._through(method, self.classes_)
        return super()._steps_for(method)

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """Each row's probability for each of `classes_`, if the estimator gives probabilities."""
        return super().predict_proba(X, sample_domain)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """The estimator's scores for the adapted rows, if it gives any."""
        return self._apply(X, sample_domain, "decision_function")


class AdaptedRegressor(_Adapted, Regressor):
    """Fits an adapter on both domains, and then a regressor on the adapted source.

    As `AdaptedClassifier`, with standardised ridge regression by default. `y` may have several columns. The
    adapter does not see `y`, so whole numbers are never taken for classes.

    Examples
    --------
    >>> from sklearn.datasets import load_linnerud
    >>> from unshift import GFK, AdaptedRegressor
    >>> X, y = load_linnerud(return_X_y=True)
    >>> AdaptedRegressor(GFK()).fit(X[:15], y[:15], X_target=X[15:]).predict(X[15:]).shape
    (5, 3)
    """

    def _fit(self, domains: Domains) -> None:
        self._fit_both(domains._replace(y=None), domains.y, domains.answers, RidgeRegressor)
        self.steps_ = self._through("predict")

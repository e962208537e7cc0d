"""What the fitted defaults do with rows. `unshift predict` loads these in place of the estimators."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from array_api_compat import is_dask_array

from ..core.backend import Array, like, stack, to_numpy
from ..errors import listed, quoted
from ..methods.fitted import FittedClassifier, FittedPredictor, KnowsTarget
from ..methods.inputs import as_pandas, domain_numbers
from ..steps import PerDomain, Step, chain
from .error_sizes import Errors, allowance


class FittedDefault(KnowsTarget, FittedPredictor):
    """Takes each row to the copy that was fitted to its batch."""

    evidence_: dict[str, Any]

    # What a model that was saved before these existed has.
    target_batches_: Sequence[float] = ()
    source_weights_: Mapping[float, float] = MappingProxyType({})
    _source_corrections: Mapping[float, Step] = MappingProxyType({})
    _copies: Sequence[Self] = ()
    _fitted_batches: np.ndarray | None = None
    _novelty_steps: PerDomain | None = None
    _feature_steps: PerDomain | None = None

    def _copy_for(self, number: float) -> Self:
        if len(self.target_batches_) > 1 and number not in self.target_batches_:
            raise ValueError(
                f"sample_domain has the target batch {number}, but the model knows only "
                f"{listed(self.target_batches_)}. Fit it again with rows of that batch, or give these rows "
                "the number of a known batch that was measured in the same way."
            )
        return next((each for each in self._copies if number in each.target_batches_), self)

    def _apply(self, X: Any, sample_domain: Any, method: str) -> Array:
        return super()._apply(X, self._batches_of(X, sample_domain), method)

    def _batches_of(self, X: Any, sample_domain: Any) -> Any:
        """Unless they are given: the fitted ones for the very target of the fit, and otherwise the first."""
        if sample_domain is not None or not self.target_batches_:
            return sample_domain
        fitted, X = self._fitted_batches, as_pandas(X)
        if (
            fitted is not None
            and np.shape(X)[:1] == fitted.shape
            and self.was_fitted_to(self.encode(X, fitted))
        ):
            return fitted
        return self.target_batches_[0]

    def _told_apart(self, numbers: np.ndarray) -> np.ndarray:
        is_apart = np.where(numbers >= 0, bool(self._source_corrections), len(self.target_batches_) > 1)
        return np.where(is_apart, numbers, super()._told_apart(numbers))

    def _step_of(self, batch: float, method: str) -> Step:
        if batch >= 0:
            return chain(self._source_corrections.get(batch), super()._step_of(batch, method))
        return self._as_set_now(self._copy_for(batch))._steps_for(method).target

    def _as_set_now(self, model: Self) -> Self:
        """One of the copies, with those parameters that may change after a fit."""
        return model

    def _steps_for(self, method: str) -> PerDomain:
        if method not in ("novelty", "transform"):
            return super()._steps_for(method)
        if (steps := self._novelty_steps if method == "novelty" else self._feature_steps) is None:
            raise ValueError(f"This model was saved before unshift had `{method}`; fit it again.")
        return steps

    def novelty(self, X: Any, sample_domain: Any = None, *, allow_source: bool = True) -> Array:
        """One number a row, from 0; above 1, it is unlike the source's classes. Used as `predict` is."""
        return self._apply(X, sample_domain, "novelty")


class FittedAdapter(FittedClassifier, FittedDefault):
    """Can also answer that a row is of no known class."""

    unknown: Any = None

    def _as_set_now(self, model: Self) -> Self:
        model = copy(model)
        model.unknown = self.unknown
        return model

    def _labels(self) -> np.ndarray:
        if self.unknown is None:
            return self.classes_
        is_alike = self.classes_.dtype.kind in ("U" if isinstance(self.unknown, str) else "iuf")
        return np.append(
            self.classes_ if is_alike else self.classes_.astype(object),
            np.array([self.unknown], None if is_alike else object),
        )

    def _steps_for(self, method: str) -> PerDomain:
        if method != "predict" or self.unknown is None:
            return super()._steps_for(method)
        novelty = self._steps_for("novelty")
        return PerDomain(
            _OrUnknown(self.steps_.source, novelty.source), _OrUnknown(self.steps_.target, novelty.target)
        )

    def _steps_to_decide(self) -> tuple[PerDomain, PerDomain]:
        steps = self._steps_for("predict")
        return steps, steps


@dataclass(frozen=True, eq=False)
class _OrUnknown(Step):
    """The probabilities and one more column, which wins where the novelty is above 1."""

    probabilities: Step
    novelty: Step

    @property
    def width(self) -> int:
        return max(self.probabilities.width, self.novelty.width)

    def __call__(self, rows: Array) -> Array:
        probabilities = self.probabilities(rows)
        return stack([probabilities, 2 * like(self.novelty(rows)[:, None] > 1, probabilities)], axis=1)


class FittedRegressor(FittedDefault):
    """Can also give each amount's range."""

    _errors: tuple

    def predict_interval(self, X: Any, level: float = 0.9, sample_domain: Any = None) -> tuple[Array, Array]:
        """`(low, high)` in the shape of `predict`, between which about this share of the true amounts lie."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"level must be between 0 and 1, such as 0.9, but is {quoted(level)}.")
        sample_domain = self._batches_of(X, sample_domain)
        predicted = self.predict(X, sample_domain)
        sizes = self._scales(predicted, sample_domain, float(level)) * self._error_record().size_at(
            float(level)
        )
        columns = to_numpy(predicted).reshape(sizes.shape)
        ends = np.maximum(columns - sizes, np.minimum(self._error_record().least, columns)), columns + sizes
        low, high = (end.reshape(predicted.shape) for end in ends)
        return (low, high) if is_dask_array(predicted) else (like(low, predicted), like(high, predicted))

    def likely_errors(self, X: Any, count: int = 20) -> np.ndarray:
        """(count, n_rows, n_outputs): sizes of error on these target rows, which are all equally likely."""
        sizes = np.quantile(self._error_record().sizes, (np.arange(count) + 0.5) / count, axis=0)
        return sizes[:, None] * np.asarray(self._scales(self.predict(X), self._batches_of(X, None), None))

    def _error_record(self) -> Errors:
        if not hasattr(self, "_errors"):
            raise ValueError("This model was saved before unshift had `predict_interval`; fit it again.")
        return Errors(*self._errors)

    def _scales(self, predicted: Array, sample_domain: Any, level: float | None) -> Array:
        """Each row's scale of error. With a `level`, it allows for how few answers that rests on."""
        n_rows, errors = predicted.shape[0], self._error_record()
        numbers, places = np.unique(domain_numbers(sample_domain, n_rows), return_inverse=True)
        factors = np.ones(len(numbers))
        for place in np.flatnonzero(numbers < 0):
            evidence = self._copy_for(numbers[place]).evidence_
            factors[place] = evidence["growth"] * (allowance(evidence["answers"], level) if level else 1)
        return errors.scales(to_numpy(predicted).reshape(n_rows, -1)) * factors[places].reshape(-1, 1)

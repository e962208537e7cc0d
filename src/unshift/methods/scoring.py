"""Any of scikit-learn's scores, for a search on stacked rows."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import MetadataRequest

from ..core.backend import to_numpy
from .inputs import domain_numbers


class SourceScorer:
    """Scores a fold's source rows, as source rows. Pass it as `scoring`, with metadata routing on.

    A plain `scoring="accuracy"` is never told the rows' domains, so it takes the mask on target rows for
    their labels.

    Parameters
    ----------
    scoring : str or callable
        The name of one of scikit-learn's scorers, or a scorer from `make_scorer`.

    Examples
    --------
    >>> from unshift import MEDA
    >>> X, y, domain = np.tile(np.eye(2), (6, 1)), [0, 1] * 3 + [-1] * 6, [0] * 6 + [-1] * 6
    >>> SourceScorer("accuracy")(MEDA().fit(X, y, sample_domain=domain), X, y, sample_domain=domain)
    1.0
    """

    def __init__(self, scoring: str | Callable[..., float]) -> None:
        self.scoring = scoring

    def __repr__(self) -> str:
        return f"SourceScorer({self.scoring!r})"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_domain: Any = None) -> float:
        if sample_domain is None:
            raise ValueError(
                "SourceScorer got no sample_domain. Pass it to the search's fit, with scikit-learn's "
                "enable_metadata_routing=True."
            )
        numbers = np.broadcast_to(domain_numbers(sample_domain, len(y)), len(y))
        is_source = numbers >= 0
        if not is_source.any():
            raise ValueError("This fold has no source rows to score. Shuffle the rows before splitting them.")
        # By way of a list, labels regain the type that a mask such as None took from them.
        labels = np.array(np.asarray(y)[is_source].tolist())
        return get_scorer(self.scoring)(_OnSource(estimator, numbers), X, labels)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=self)
        request.score.add_request(param="sample_domain", alias=True)
        return request


class _OnSource:
    """A fitted estimator that answers only for source rows, since a scorer hands it nothing but `X`."""

    def __init__(self, estimator: Any, sample_domain: np.ndarray) -> None:
        self._estimator, self._sample_domain = estimator, sample_domain

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._estimator, name)
        if name in ("predict", "predict_proba", "decision_function"):
            return update_wrapper(partial(self._respond, found), found)
        return found

    def _respond(self, method: Callable[..., Any], X: Any) -> np.ndarray:
        # A fold may hold a target batch that the model has not seen.
        responses = method(X, sample_domain=np.maximum(self._sample_domain, 0))
        return np.asarray(to_numpy(responses))[self._sample_domain >= 0]

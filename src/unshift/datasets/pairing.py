"""Pairs a data set's domains into the tasks that the literature reports."""

from collections.abc import Callable, Mapping
from itertools import permutations
from typing import Any, NamedTuple, Self

import numpy as np

from .field import FIELD_SETS, usual_pairs
from .sets import NEWSGROUPS, Domain, load

_VOCABULARY = 2000


class Task(NamedTuple):
    """A labelled source and a target. `y_target` is there for scoring only."""

    name: str
    X: Any
    y: np.ndarray
    X_target: Any
    y_target: np.ndarray

    def prepared(self, prepare: Callable[[Any], Any]) -> Self:
        """The task with `prepare` applied to each domain's rows separately."""
        return self._replace(X=prepare(self.X), X_target=prepare(self.X_target))

    def with_source_rows(self, rows: np.ndarray) -> Self:
        X, y = Domain(self.X, self.y).take(rows)
        return self._replace(X=X, y=y)

    def with_target_rows(self, rows: np.ndarray) -> Self:
        X, y = Domain(self.X_target, self.y_target).take(rows)
        return self._replace(X_target=X, y_target=y)


def pairs(domains: Mapping[str, Domain]) -> list[Task]:
    """Every ordered pair of domains, named as "A>W"."""
    return [Task(f"{a}>{b}", *domains[a], *domains[b]) for a, b in permutations(domains, 2)]


def tasks(name: str) -> list[Task]:
    """A data set's usual tasks: every ordered pair of domains, with these exceptions.

    Sets that run in time (gas_drift, wifi_icdm2007) go from the first domain to each later one. The
    newsgroups are comp against rec, sci and talk, as sparse counts of the 2,000 commonest words. Tables
    and instruments have the pairs that their folder's index lists.
    """
    domains = load(name)
    if name in FIELD_SETS:
        sides = (pair.split(">") for pair in usual_pairs(name))
        return [Task(f"{a}>{b}", *domains[a], *domains[b]) for a, b in sides]
    if name == "newsgroups":
        return [_against_comp(topic, domains) for topic in NEWSGROUPS if topic != "comp"]
    return pairs(domains)[: len(domains) - 1 if name in ("gas_drift", "wifi_icdm2007") else None]


def _against_comp(topic: str, groups: Mapping[str, Domain]) -> Task:
    from sklearn.feature_extraction.text import CountVectorizer

    parts = [groups[NEWSGROUPS[name][side]] for side in (0, 1) for name in ("comp", topic)]
    texts, y = (np.concatenate(column) for column in zip(*parts, strict=True))
    X = CountVectorizer(max_features=_VOCABULARY, stop_words="english", dtype=float).fit_transform(texts)
    n = len(parts[0].y) + len(parts[1].y)
    return Task(topic, X[:n], y[:n], X[n:], y[n:])

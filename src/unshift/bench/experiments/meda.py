"""The MEDA paper's protocol, on Office-Caltech, USPS and MNIST, or your folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import unshift

from ...core.progress import track
from ...methods.source_only import SourceOnlyClassifier
from ..adapters import ADAPTERS
from ..choices import chosen
from ..published import published_rows
from ..results import Results, Table
from ..suites import OFFICE_CALTECH, Suite, each_suite

_DIMENSION = 20  # the paper's, for Office-Caltech and the digits
_METHODS = ("none", "prepared", "GFK", "TCA", "SA", "CORAL", "KMM", "dynamic-DME", "MEDA")


def _model(method: str) -> Any:
    if method in ("none", "prepared"):
        return SourceOnlyClassifier()
    if method == "MEDA":
        return unshift.MEDA(_DIMENSION)
    return unshift.AdaptedClassifier(ADAPTERS[method](_DIMENSION))


def _compare(suite: Suite, methods: Sequence[str]) -> Results:
    yield Table(f"{suite.title}: target accuracy (%) with every source row")
    prepared = [suite.prepare(task) for task in suite.tasks]
    for method in track(methods, suite.title):
        scores = {
            t.name: 100 * _model(method).fit(t.X, t.y, X_target=t.X_target).score(t.X_target, t.y_target)
            for t in track(suite.tasks if method == "none" else prepared, method)
        }
        yield {"Method": method, "From": "ours", **scores, "Mean": np.mean(list(scores.values()))}
        yield from published_rows("meda", suite.name, method, list(scores))
    yield (
        "Target labels only score. none is logistic regression on the raw source, and prepared is the same "
        f"on the prepared features. Every other method keeps its defaults, at {_DIMENSION} dimensions; all "
        "but MEDA come before logistic regression."
    )
    yield suite.note


def run(
    *,
    dataset: Sequence[str] = (),
    method: Sequence[str] = (),
    folder: Path | None = None,
    prepare: str | None = None,
    label: str | None = None,
) -> Results:
    compare = partial(_compare, methods=chosen(method, _METHODS, "method"))
    return each_suite(compare, (*OFFICE_CALTECH, "usps_mnist"), dataset, folder, prepare, label)

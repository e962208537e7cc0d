"""The corrected features of both domains, as a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..core.backend import to_numpy
from ..core.blocks import CPU_BLOCK
from ..io.domains import Domains
from .summary import Outcome


def feature_rows(outcome: Outcome, domains: Domains) -> Iterator[pd.DataFrame]:
    """The source's rows and then the target's, a chunk at a time, each after the columns that describe it."""
    described = _described(outcome, domains)
    model, n_source_rows = outcome.model.estimator, len(domains.y)
    names = outcome.model.get_feature_names_out()
    numbers = domains.for_fit().get(
        "sample_domain", np.repeat([0, -1], [n_source_rows, len(outcome.predicted)])
    )
    size = max(4 * CPU_BLOCK // len(names), 1)
    for X, first in ((domains.X, 0), (domains.X_target, n_source_rows)):
        for start in range(0, X.shape[0], size):
            rows = slice(first + start, first + min(start + size, X.shape[0]))
            values = np.asarray(to_numpy(model.transform(X[start : start + size], numbers[rows])), float)
            features = pd.DataFrame(values, columns=names)
            yield described.iloc[rows].reset_index(drop=True).join(features, rsuffix=" (feature)")


def _described(outcome: Outcome, domains: Domains) -> pd.DataFrame:
    """Each row's domain, batch, place in its file, identifiers, and label or prediction."""
    assert domains.source_identifiers is not None
    identifiers = [domains.source_identifiers, domains.identifiers]
    described: dict[str, Any] = {"domain": np.repeat(["source", "target"], list(map(len, identifiers)))}
    if domains.batches is not None:
        described["batch"] = pd.Series(domains.for_fit()["sample_domain"]).map(domains.batches.names)
    described["row"] = np.concatenate([each.index + 1 for each in identifiers])
    predicted = outcome.predicted.filter(regex="^prediction")
    labels = np.concatenate([domains.y.reshape(len(domains.y), -1), predicted.to_numpy()])
    labels = labels.astype(str) if "novelty" in outcome.predicted else labels
    names = predicted.columns.str.replace("prediction", "label", n=1)
    as_text = pd.concat([each.astype("string[pyarrow]") for each in identifiers], ignore_index=True)
    return (
        pd.DataFrame(described)
        .join(as_text, rsuffix=" (input)")
        .join(pd.DataFrame(labels, columns=names), lsuffix=" (input)")
    )

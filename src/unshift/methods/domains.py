"""The record of one fit's data, and how it is made from whatever `fit` is given."""

from typing import Any, NamedTuple

import numpy as np
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse

from ..core.backend import Array, like, to_numpy
from ..tables import Task
from ..tables.encoder import TableEncoder
from ..tables.task import task_of_array
from .answers import Answers, check_answers, check_same_order
from .frames import fit_frames, is_only_numbers, is_table
from .inputs import as_pandas, check_rows, column_names, source_mask
from .labels import check_labels


class Domains(NamedTuple):
    """Checked input: float32 or float64 rows (NumPy, CSR, torch or Dask), the same kind on both sides."""

    source: Array
    y: Any  # the source's class codes or values, as NumPy; None if there are none
    target: Array  # the source again, if no target was given
    column_names: np.ndarray | None = None  # of the source as it was given
    encoder: TableEncoder | None = None  # what made the rows, if they came as tables
    label_name: str = ""
    known_task: Task | None = None  # set by a classifier, for the adapter inside it
    weights: np.ndarray | None = None  # of the source's rows, all above zero
    answers: Answers | None = None

    @property
    def adapting(self) -> bool:
        return self.target is not self.source

    @property
    def task(self) -> Task | None:
        """Whether `y` holds classes or amounts; None if it could be either."""
        return self.known_task or task_of_array(self.y, self.label_name)


def check_domains(
    X: Any,
    y: Any,
    X_target: Any,
    sample_domain: Any,
    *,
    tables: bool = False,
    sample_weight: Any = None,
    y_target: Any = None,
) -> Domains:
    """The source with its labels, and the target, whichever way they were given.

    With `tables`, DataFrames are encoded. Without, they must hold numbers alone.
    """
    X, X_target = as_pandas(X), as_pandas(X_target)
    names = column_names(X)
    encodes = tables and is_table(X) and not is_only_numbers(X_target)
    X = X if encodes else check_rows(X)
    is_source = _source_rows(sample_domain, X.shape[0], X_target)
    label_name = str(getattr(y, "name", None) or "")
    if y is not None:
        y = check_labels(y, X.shape[0])[is_source]

    encoder = None
    if encodes:
        encoder, matrices = fit_frames(X, X_target, is_source)
        source, target = matrices[0], matrices[-1]
    elif not is_source.all():
        source, target = X[is_source], X[~is_source]
    elif X_target is None:
        source = target = X
    else:
        source, target = pair_up(X, check_rows(X_target, "X_target", names))
    domains = Domains(source, y, target, names, encoder, label_name)
    if y_target is not None:
        if not domains.adapting:
            raise ValueError("y_target labels the target's rows, but there are none; pass X_target too.")
        check_same_order(y_target, X_target)
        domains = domains._replace(answers=check_answers(y_target, y, is_source, target.shape[0]))
    return domains if sample_weight is None else _weighted(domains, sample_weight, is_source)


def _weighted(domains: Domains, sample_weight: Any, is_source: np.ndarray) -> Domains:
    """With the source's weights, and without its rows that have none."""
    weights = np.asarray(to_numpy(sample_weight), dtype=np.float64)
    if weights.shape != is_source.shape:
        raise ValueError(f"X has {len(is_source)} rows, but sample_weight has shape {weights.shape}.")
    weights = weights[is_source]
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError("sample_weight must be finite, and zero or more, on every source row.")
    if not weights.any():
        raise ValueError("sample_weight is zero on every source row; at least one weight must be above zero.")
    if weights.all():
        return domains._replace(weights=weights)
    kept = np.flatnonzero(weights)
    source = domains.source[kept]
    return domains._replace(
        source=source,
        y=None if domains.y is None else domains.y[kept],
        target=domains.target if domains.adapting else source,
        weights=weights[kept],
    )


def _source_rows(sample_domain: Any, n_rows: int, X_target: Any) -> np.ndarray:
    is_source = source_mask(0 if sample_domain is None else sample_domain, n_rows)
    if n_rows and not is_source.any():
        raise ValueError("sample_domain marks no source rows; give those a value of zero or more.")
    if X_target is not None and not is_source.all():
        raise ValueError("Give the target either as X_target or through sample_domain, not both.")
    return is_source


def pair_up(source: Array, target: Array) -> tuple[Array, Array]:
    """Two sets of checked rows as one kind of array, and as two objects even if they were one."""
    if target.shape[1] != source.shape[1]:
        raise ValueError(f"X has {source.shape[1]} columns and X_target {target.shape[1]}; they must match.")
    source, target = _same_kind(source, target)
    return source, target[:] if target is source else target


def _same_kind(source: Array, target: Array) -> tuple[Array, Array]:
    if sparse.issparse(source) != sparse.issparse(target):
        source, target = (X if is_dask_array(X) else sparse.csr_array(to_numpy(X)) for X in (source, target))
        return source, target
    if is_dask_array(source) or is_dask_array(target):
        return to_numpy(source), to_numpy(target)
    if is_torch_array(source) or is_torch_array(target):
        tensor = target if is_torch_array(target) else source
        return like(source, tensor), like(target, tensor)
    return source, target

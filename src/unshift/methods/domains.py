"""The record of one fit's data, and how it is made from whatever `fit` is given."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from array_api_compat import is_dask_array, is_torch_array
from scipy import sparse

from ..core.backend import Array, like, to_numpy
from ..tables import Task
from ..tables.encoder import TableEncoder
from ..tables.task import task_of_array
from .annotated import annotated_pair, is_annotated
from .answers import Answers, check_answers, check_same_order
from .frames import fit_frames, is_only_numbers, is_table
from .inputs import as_pandas, check_rows, column_names, domain_numbers, unmasked
from .labels import check_labels, labelled_rows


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
    source_batches: np.ndarray | None = None  # each row's `sample_domain`, if that was given
    target_batches: np.ndarray | None = None
    target_frame: pd.DataFrame | None = None  # what the encoder made the target from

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
    if tables and np.ma.is_masked(X_target) and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(unmasked(X))  # only a table's encoder can fill the target's gaps
    X, X_target = as_pandas(X), as_pandas(X_target)
    names = column_names(X)
    if is_annotated(X) or is_annotated(X_target):
        X, X_target, names = annotated_pair(X, X_target)
    encodes = tables and is_table(X) and not is_only_numbers(X_target)
    X = X if encodes else check_rows(X)
    numbers, target_batches = _batch_numbers(sample_domain, X.shape[0], X_target)
    is_source = numbers >= 0
    source_batches = None if sample_domain is None else numbers[is_source]
    label_name = str(getattr(y, "name", None) or "")
    is_labelled = labelled_rows(y) if np.ma.is_masked(y) else np.ones(X.shape[0], bool)
    if y is not None:
        y = check_labels(y, X.shape[0])[is_source]

    encoder = None
    if encodes:
        encoder, matrices = fit_frames(X, X_target, is_source, (source_batches, target_batches))
        source, target = matrices[0], matrices[-1]
    elif not is_source.all():
        source, target = X[is_source], X[~is_source]
    elif X_target is None:
        source = target = X
    else:
        source, target = pair_up(X, check_rows(X_target, "X_target", names))
    domains = Domains(source, y, target, names, encoder, label_name)
    domains = domains._replace(source_batches=source_batches, target_batches=target_batches)
    if encodes and (X_target is None or is_table(X_target)):
        frame = X_target if X_target is not None else X[~is_source] if domains.adapting else X
        domains = domains._replace(target_frame=frame)
    if y_target is not None:
        if not domains.adapting:
            raise ValueError("y_target labels the target's rows, but there are none; pass X_target too.")
        check_same_order(y_target, X_target)
        domains = domains._replace(answers=check_answers(y_target, y, is_source, target.shape[0]))
    is_kept = is_labelled[is_source]
    if sample_weight is not None:
        weights = _source_weights(sample_weight, is_source)
        domains, is_kept = domains._replace(weights=weights), is_kept & (weights > 0)
    if not is_kept.any():
        raise ValueError("Every source row's label is masked; the source needs some.")
    return with_source_rows(domains, np.flatnonzero(is_kept))


def _source_weights(sample_weight: Any, is_source: np.ndarray) -> np.ndarray:
    weights = np.asarray(unmasked(to_numpy(sample_weight)), dtype=np.float64)
    if weights.shape != is_source.shape:
        raise ValueError(f"X has {len(is_source)} rows, but sample_weight has shape {weights.shape}.")
    weights = weights[is_source]
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError("sample_weight must be finite, and zero or more, on every source row.")
    if not weights.any():
        raise ValueError("sample_weight is zero on every source row; at least one weight must be above zero.")
    return weights


def with_source_rows(domains: Domains, kept: np.ndarray) -> Domains:
    """With only these rows of the source, at rising positions."""
    if len(kept) == domains.source.shape[0]:
        return domains
    if not domains.adapting and domains.target_frame is not None:
        domains = domains._replace(target_frame=domains.target_frame.iloc[kept])
    source = domains.source[kept]
    by_row = {name: getattr(domains, name) for name in ("y", "weights", "source_batches")}
    return domains._replace(
        source=source,
        target=domains.target if domains.adapting else source,
        **{name: values[kept] for name, values in by_row.items() if values is not None},
    )


def _batch_numbers(sample_domain: Any, n_rows: int, X_target: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The number of each row of `X`; and of each target row, if they have any."""
    n_target_rows = 0 if X_target is None or sample_domain is None else np.shape(X_target)[0]
    if n_target_rows and np.shape(sample_domain) == (n_rows + n_target_rows,):
        numbers, of_target = np.split(domain_numbers(sample_domain, n_rows + n_target_rows), [n_rows])
        if (of_target >= 0).any():
            raise ValueError(
                "sample_domain must be negative on the rows of X_target, which follow those of X."
            )
    else:
        numbers = np.broadcast_to(
            domain_numbers(0 if sample_domain is None else sample_domain, n_rows), n_rows
        )
        of_target = numbers[numbers < 0]
    if n_rows and (numbers < 0).all():
        raise ValueError("sample_domain marks no source rows; give those a value of zero or more.")
    if X_target is not None and (numbers < 0).any():
        raise ValueError("Give the target either as X_target or through sample_domain, not both.")
    return numbers, of_target if len(of_target) else None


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

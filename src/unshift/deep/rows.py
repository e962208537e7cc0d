"""Arrays, tables and torch data sets, as rows that can be read a batch at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from array_api_compat import is_dask_array
from scipy import sparse
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset

from ..core.backend import dense
from ..core.progress import track
from ..methods.domains import Domains, check_domains
from ..methods.inputs import as_pandas, check_rows, column_names


class Rows:
    """Some rows of an array or data set. Only a batch is ever copied or converted."""

    def __init__(self, store: Any, name: str, places: np.ndarray) -> None:
        self._store, self._name, self._places = store, name, places
        self._row_shape = None if isinstance(store, Dataset) else tuple(store.shape[1:])
        self.shape = (len(places), *self.read(np.arange(1)).shape[1:])

    def __len__(self) -> int:
        return len(self._places)

    def subset(self, numbers: np.ndarray) -> "Rows":
        return Rows(self._store, self._name, self._places[numbers])

    def read(self, numbers: np.ndarray) -> Tensor:
        places = self._places[numbers]
        if isinstance(self._store, Dataset):
            return torch.stack([self._item(place) for place in places.tolist()])
        return _as_tensor(dense(self._store[places]))

    def _item(self, place: int) -> Tensor:
        item, where = self._store[place], f"Item {place} of {self._name}"
        item = item[0] if isinstance(item, tuple | list) else item
        try:
            row = _as_tensor(item)
        except TypeError:
            raise ValueError(
                f"{where} is a {type(item).__name__}, but must be an array or a pair (array, label)."
            ) from None
        self._row_shape = self._row_shape or tuple(row.shape)
        if row.shape != self._row_shape:
            raise ValueError(f"{where} has shape {tuple(row.shape)}, but others have {self._row_shape}.")
        if not row.isfinite().all():
            raise ValueError(f"{where} contains NaN or infinity. Fill in or drop those values.")
        return row


def _as_tensor(values: Any) -> Tensor:
    if isinstance(values, Tensor):
        return values.detach()
    values = np.asarray(values)
    return torch.from_numpy(values.astype(values.dtype.newbyteorder("="), order="C"))


def _checked_array(X: Any, name: str, columns: np.ndarray | None) -> Any:
    """`X`, with any number of axes, as finite numbers. Integers stay integers: they may be token numbers."""
    X = as_pandas(X)
    if hasattr(X, "columns") or sparse.issparse(X):
        whole = all(getattr(kind, "kind", "") in ("i", "u") for kind in getattr(X, "dtypes", [None]))
        return check_rows(X, name, columns).astype(np.int64) if whole else check_rows(X, name, columns)
    X = X if isinstance(X, Tensor) else np.asarray(X)
    if X.ndim < 2 or 0 in X.shape:
        return check_rows(X if X.ndim <= 2 else np.empty((len(X), int(np.prod(X.shape[1:])))), name)
    if not X.is_floating_point() if isinstance(X, Tensor) else X.dtype.kind in "biu":
        return X
    return check_rows(X.reshape(len(X), -1), name).reshape(X.shape)


def as_rows(X: Any, name: str = "X", columns: np.ndarray | None = None) -> Rows:
    if isinstance(X, DataLoader):
        raise ValueError(f"{name} is a DataLoader, but DeepAdapter makes its own batches. Pass its .dataset.")
    if is_dask_array(X):
        raise ValueError(f"{name} is a Dask array, which is too slow to shuffle. Pass {name}.compute().")
    if isinstance(X, IterableDataset) or (isinstance(X, Dataset) and not hasattr(X, "__len__")):
        raise ValueError(f"{name} must be an array, or a data set with a length and numbered items.")
    store: Any = X.tensors[0] if type(X) is TensorDataset else X
    if not isinstance(store, Dataset):
        store = _checked_array(store, name, columns)
        return Rows(store, name, np.arange(store.shape[0]))
    if len(X) == 0:
        raise ValueError(f"{name} has no rows (0 samples), but at least one is needed.")
    return Rows(store, name, np.arange(len(X)))


def labels_of(X: Any, y: Any) -> Any:
    """`y` if it is given, or else the labels of a data set of pairs (row, label)."""
    if y is not None or not isinstance(X, Dataset):
        return y
    data: Any = X
    labels = []
    for place in track(range(len(data)), "Reading labels"):
        item = data[place]
        if not isinstance(item, tuple | list) or len(item) < 2:
            raise ValueError(f"Item {place} of X has no label. Give y, or items that are pairs (row, label).")
        labels.append(item[1].tolist() if hasattr(item[1], "tolist") else item[1])
    return labels


def split_domains(X: Any, y: Any, X_target: Any, sample_domain: Any, y_target: Any) -> Domains:
    """As `check_domains`, with `Rows` for the source and the target."""
    X = as_pandas(X)
    rows = as_rows(X)
    others = None if X_target is None else as_rows(X_target, "X_target", column_names(X))
    if others is not None and others.shape[1:] != rows.shape[1:]:
        raise ValueError(
            f"The rows of X have shape {rows.shape[1:]} and those of X_target {others.shape[1:]}; "
            "they must match."
        )
    # Row numbers stand in for the rows, so that they are dealt out by the rules of every other estimator.
    numbers = [None if side is None else np.arange(len(side))[:, None] for side in (rows, others)]
    dealt = check_domains(numbers[0], labels_of(X, y), numbers[1], sample_domain, y_target=y_target)
    source, target = (side[:, 0].astype(int) for side in (dealt.source, dealt.target))
    kept = rows.subset(source)
    target = (others or rows).subset(target) if dealt.adapting else kept
    return Domains(kept, dealt.y, target, column_names(X), answers=dealt.answers)


def shuffled_batches(n_rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Row numbers without end. Every batch is full: rows left over wait for the next shuffle."""
    size = min(size, n_rows)
    while True:
        yield from rng.permutation(n_rows)[: n_rows - n_rows % size].reshape(-1, size)

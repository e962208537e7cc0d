"""AnnData's published layout on disk, through h5py.

anndata itself is not used: it would hold a plain install to an older pandas, and it loads every layer.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, listed, quoted, reading_as
from .files import check_fits_memory

_INDEX = "_index"


def read_h5ad(path: Path, part: str | None) -> tuple[Any, pd.DataFrame, pd.DataFrame | None]:
    """The matrix called `part`, `obs`, and the matrix's `var`, which an embedding lacks."""
    import h5py

    with reading_as("an AnnData file", path), h5py.File(path) as file:
        places = _matrices(file)
        place = part if part in places.values() else places.get(part or "X")
        if place is None:
            choice = f"write {path}:NAME with one of {listed(places, 12)}" if places else "it has none"
            raise InputError(f"{path} has no matrix {quoted(part or 'X')}; {choice}")
        of_genes = place.removesuffix("X") + "var" if place.startswith("raw") else "var"
        var = None if place.startswith("obsm") else _frame(file, of_genes)
        return _matrix(file[place], path), _frame(file, "obs"), var


def matrix_names(path: Path) -> list[str]:
    import h5py

    with reading_as("an AnnData file", path), h5py.File(path) as file:
        places = _matrices(file)
    return [*places, *places.values()]


def read_obs(path: Path) -> pd.DataFrame:
    import h5py

    with reading_as("an AnnData file", path), h5py.File(path) as file:
        if not _is_group(file["obs"]):
            raise InputError(f"{path} is from anndata 0.6 or older; save it again, or write a .csv file")
        return _frame(file, "obs")


def _is_group(node: Any) -> bool:
    return hasattr(node, "keys")


def _matrices(file: Any) -> dict[str, str]:
    """Where each matrix is, by the name that a user gives it."""
    places = {"X": "X", "raw": "raw/X" if "raw/X" in file else "raw.X"}
    places = {name: place for name, place in places.items() if place in file}
    for group in ("layers", "obsm"):
        for name in file[group] if _is_group(file.get(group)) else ():
            places[f"{group}/{name}" if name in places else name] = f"{group}/{name}"
    return {name: place for name, place in places.items() if file[place].attrs.get("encoding-type") != "null"}


def _matrix(node: Any, path: Path) -> Any:
    if not _is_group(node):
        check_fits_memory(path, node.nbytes)
        return node[()]
    kind = node.attrs.get("encoding-type") or node.attrs["h5sparse_format"]
    if kind == "dataframe":
        return _frame(node.file, node.name).to_numpy(float)
    shape = node.attrs["shape" if "shape" in node.attrs else "h5sparse_shape"]
    return compressed_matrix(node, shape, path, by_row=kind.startswith("csr"))


def compressed_matrix(node: Any, shape: Any, path: Path, by_row: bool) -> Any:
    """The sparse matrix in a group's `data`, `indices` and `indptr`."""
    parts = [node[name] for name in ("data", "indices", "indptr")]
    check_fits_memory(path, sum(part.nbytes for part in parts))
    X = (sparse.csr_array if by_row else sparse.csc_array)(tuple(part[()] for part in parts), tuple(shape))
    X.check_format(full_check=True)  # SciPy's compiled code trusts the indices
    return X


def _frame(file: Any, place: str) -> pd.DataFrame:
    node = file[place]
    if _is_group(node):
        index = node.attrs[_INDEX]
        columns = {name: _column(node[name]) for name in (index, *node.attrs["column-order"])}
    else:  # up to anndata 0.6 a frame was one array of records, with its categories in `uns`
        records, index = node[()], node.dtype.names[0]
        columns = {name: texts(records[name]) for name in node.dtype.names}
        for name in columns:
            if (categories := file.get(f"uns/{name}_categories")) is not None:
                columns[name] = pd.Categorical.from_codes(columns[name], texts(categories[()]))
    labels = pd.Index(columns.pop(index), dtype=object)
    return pd.DataFrame(columns, range(len(labels))).set_axis(labels)


def _column(node: Any) -> Any:
    if not _is_group(node):
        if "categories" in node.attrs:  # anndata 0.7
            return pd.Categorical.from_codes(node[()], _column(node.file[node.attrs["categories"]]))
        return texts(node[()])
    if "codes" in node:
        return pd.Categorical.from_codes(node["codes"][()], _column(node["categories"]))
    values = _column(node["values"])
    return np.where(node["mask"][()], np.array(None), values.astype(object)) if "mask" in node else values


def texts(values: np.ndarray) -> np.ndarray:
    """HDF5's bytes as text; numbers stay as they are."""
    if values.dtype.kind not in "OS":
        return values
    return np.array([value.decode(errors="replace") for value in values.tolist()], dtype=object)


def write_h5ad(path: Path, X: Any, obs: pd.DataFrame, var: pd.DataFrame) -> None:
    """A new file with a sparse matrix."""
    import h5py

    X = sparse.csr_array(X)
    with h5py.File(path, "w") as file:
        matrix = _tagged(_tagged(file, "anndata", "0.1.0").create_group("X"), "csr_matrix", "0.1.0")
        matrix.attrs["shape"] = X.shape
        for name in ("data", "indices", "indptr"):
            matrix[name] = getattr(X, name)
        for name, frame in (("obs", obs), ("var", var)):
            group = _tagged(file.create_group(name), "dataframe")
            group.attrs[_INDEX] = _INDEX
            _write_array(group, _INDEX, frame.index.to_numpy(object))
            _add_columns(group, frame)


def add_to_obs(path: Path, columns: pd.DataFrame) -> None:
    import h5py

    with h5py.File(path, "r+") as file:
        _add_columns(file["obs"], columns)


def _add_columns(group: Any, columns: pd.DataFrame) -> None:
    import h5py

    order = list(group.attrs.get("column-order", []))
    for label, values in columns.items():
        name = kept = str(label).replace("/", "_")  # a slash would start a subgroup
        while kept in group:
            kept += " (input)"
        if kept != name:
            group.move(name, kept)
            order[order.index(name)] = kept
        order.append(name)
        if values.dtype.kind == "f":
            _write_array(group, name, values.to_numpy())
            continue
        cells, column = pd.Categorical(values), _tagged(group.create_group(name), "categorical")
        column.attrs["ordered"] = False
        _write_array(column, "codes", cells.codes)
        _write_array(column, "categories", cells.categories.to_numpy())
    group.attrs["column-order"] = np.array(order, dtype=h5py.string_dtype())


def _write_array(group: Any, name: str, values: np.ndarray) -> None:
    import h5py

    if values.dtype.kind in "OU":
        words = np.array(list(map(str, values)), dtype=h5py.string_dtype())
        _tagged(group.create_dataset(name, data=words), "string-array")
    else:
        _tagged(group.create_dataset(name, data=values), "array")


def _tagged(node: Any, kind: str, version: str = "0.2.0") -> Any:
    node.attrs.update({"encoding-type": kind, "encoding-version": version})
    return node

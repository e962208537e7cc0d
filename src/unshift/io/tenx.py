"""What Cell Ranger writes: a folder with a matrix, barcodes and features, or the same in one HDF5 file."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed, reading_as
from .files import check_fits_memory, check_input, open_input
from .h5ad import compressed_matrix, texts

_GENES = "Gene Expression"


def is_tenx(path: Path) -> bool:
    if path.is_dir():
        return bool(_files(path, "matrix.mtx"))
    if path.suffix.lower() != ".h5":
        return False
    import h5py

    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return any(f"{name}/barcodes" in file for name in file)


def read_tenx(path: Path, notes: list[str]) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """The counts with a row for each cell, and the tables that name the cells and the genes."""
    with reading_as("10x output", path):
        X, barcodes, features = _read_folder(path) if path.is_dir() else _read_file(path)
    if X.shape != (len(barcodes), len(features)):
        raise InputError(
            f"{path}: the matrix has {X.shape[1]:,} genes and {X.shape[0]:,} cells, but {len(features):,} "
            f"features and {len(barcodes):,} barcodes are listed; take all three files from one run"
        )
    var = pd.DataFrame({"gene_ids": features[:, 0]}, features[:, :2][:, -1])
    if features.shape[1] > 2 and (is_gene := features[:, 2] == _GENES).any() and not is_gene.all():
        notes.append(f"{path}: left out the features of type {listed(pd.unique(features[~is_gene, 2]))}.")
        X, var = X[:, is_gene], var[is_gene]
    return X, pd.DataFrame(index=barcodes), var


def _files(folder: Path, *endings: str) -> list[Path]:
    """Archives such as GEO put the sample's name before each file's."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    found = {path.name.removesuffix(".gz"): path for path in sorted(visible)}
    return [path for name, path in found.items() if name.endswith(endings)]


def _only_file(folder: Path, *endings: str) -> Path:
    if len(found := _files(folder, *endings)) != 1:
        has = listed(path.name for path in found) or "none"
        raise InputError(f"{folder} needs one file called {' or '.join(endings)}, but has {has}")
    check_input(found[0])
    check_fits_memory(found[0])
    return found[0]


def _read_folder(folder: Path) -> tuple[Any, np.ndarray, np.ndarray]:
    from scipy import io, sparse

    def names(*endings: str) -> np.ndarray:
        with open_input(_only_file(folder, *endings), "utf-8") as stream:
            return np.array(list(filter(None, csv.reader(stream, delimiter="\t"))), dtype=object)

    barcodes, features = names("barcodes.tsv")[:, 0], names("features.tsv", "genes.tsv")
    X = sparse.csr_array(io.mmread(_only_file(folder, "matrix.mtx"), spmatrix=False).T)
    return X, barcodes, features


def _read_file(path: Path) -> tuple[Any, np.ndarray, np.ndarray]:
    import h5py

    with h5py.File(path) as file:
        if len(genomes := [name for name in file if f"{name}/barcodes" in file]) > 1:
            raise InputError(f"{path} holds the genomes {listed(genomes)}; give the folder of one")
        group = file[genomes[0]]
        is_old = "features" not in group  # before Cell Ranger 3
        names = (
            ("genes", "gene_names") if is_old else ("features/id", "features/name", "features/feature_type")
        )
        features = np.transpose([texts(group[name][()]) for name in names])
        X = compressed_matrix(group, group["shape"][()][::-1], path, by_row=True)
        return X, texts(group["barcodes"][()]), features

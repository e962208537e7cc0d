"""A file of cells as a matrix of genes and a table of annotations; and that file with predictions added."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed
from ..tables.frames import table_of
from ..tables.genes import GeneMatrix
from ..tables.numbers import take_numbers
from ..tables.table import Table
from .arrays import finite_matrix
from .h5ad import add_to_obs, read_h5ad, read_obs, write_h5ad
from .inputs import Input
from .label_files import with_label_file
from .options import ReadOptions
from .results import check_result_path, write_results
from .table_pair import domain_rows
from .tenx import read_tenx

CELL = "cell"


@dataclass
class CellFile:
    """`obs` has a row for each of the matrix's, and the cells' names in the column `CELL`."""

    genes: GeneMatrix
    obs: Table

    @classmethod
    def read(cls, file: Input) -> "CellFile":
        name, notes = f"{file.path}:{file.part}" if file.part else str(file.path), list[str]()
        X, obs, var = (
            read_h5ad(file.path, file.part) if file.format == "h5ad" else read_tenx(file.path, notes)
        )
        if X.dtype.kind not in "biuf" or X.ndim != 2 or 0 in X.shape:
            raise InputError(f"{name}: expected a matrix of numbers, not {X.dtype} of shape {X.shape}")
        if X.shape != (len(obs), X.shape[1] if var is None else len(var)):
            raise InputError(f"{name} is damaged: its obs and var do not fit a matrix of shape {X.shape}")
        # Counts are exact in single precision, at half the memory.
        genes = GeneMatrix.of(name, X if X.dtype.kind == "f" else X.astype(np.float32), var)
        finite_matrix(genes.X, name)
        return cls(genes, replace(_annotations(obs, name), notes=notes))

    @classmethod
    def of_table(cls, table: Table, like: GeneMatrix, options: ReadOptions) -> "CellFile":
        """A table's columns are genes if `like` has them, and annotations otherwise."""
        obs = replace(table)
        names = [table.columns[c] for c in np.flatnonzero(like.places(table.columns) >= 0)]
        if not names:
            raise InputError(f"no column of {table.name} is named like a gene of {like.name}")
        X = finite_matrix(take_numbers(obs, names, options.missing), table.name)
        others = [name for name, kind in obs.frame.dtypes.items() if kind.kind in "iuf"]
        if others:
            unused = f"{counted(len(others), 'column')} of numbers that {like.name} has no gene for"
            obs.notes = [*obs.notes, f"{table.name}: not used as features, {unused}: {listed(others, 4)}."]
        return cls(GeneMatrix(table.name, X, [names]), obs)

    def rows(self, mask: np.ndarray) -> "CellFile":
        return CellFile(replace(self.genes, X=self.genes.X[mask]), self.obs.rows(mask))


def _annotations(obs: pd.DataFrame, name: str) -> Table:
    frame = obs.rename(columns={CELL: f"{CELL} (obs)"})
    frame.insert(0, CELL, obs.index.to_numpy(object))
    return table_of(frame, name)


def cell_identifiers(obs: Table, options: ReadOptions) -> list[str]:
    """The columns that go to the output."""
    return list(dict.fromkeys([CELL, *(obs.find(name, "--id") for name in options.id)]))


def check_output(path: Path | None, target: Input, rows: int = 0) -> None:
    """Refuse a file that cannot take the predictions for this target."""
    if not _is_h5ad(path):
        check_result_path(path, rows)
    elif not target.holds_cells:
        raise InputError(
            f"{path} would be a copy of {target.path}, which is no file of cells; write a .csv file"
        )
    elif target.format == "h5ad":
        read_obs(target.path)


def write_output(
    chunks: Iterable[pd.DataFrame], path: Path | None, target: Input, options: ReadOptions
) -> None:
    """Write the predictions as a table, or into the `obs` of a copy of the target."""
    if path is None or not _is_h5ad(path):
        write_results(chunks, path)
        return
    rows = pd.concat(chunks, ignore_index=True)
    if target.format == "h5ad":
        shutil.copyfile(target.path, path)
    else:
        write_h5ad(path, *read_tenx(target.path, []))
    # Cells of the source, in a file with both domains, get no prediction.
    obs = _annotations(read_obs(path), str(target.path))
    rows = rows.iloc[:, len(cell_identifiers(obs, options)) :]
    if len(rows) < len(obs.frame):
        rows = rows.astype({name: "category" for name in rows if rows[name].dtype.kind != "f"})
        is_target = domain_rows(with_label_file(obs, None, options)[0], options)
        rows = rows.set_axis(np.flatnonzero(is_target)).reindex(range(len(is_target)))
    add_to_obs(path, rows)


def _is_h5ad(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".h5ad"

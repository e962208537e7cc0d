"""A file of cells as a matrix of genes and a table of annotations."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed
from ..tables.frames import table_of
from ..tables.genes import GeneMatrix
from ..tables.numbers import take_numbers
from ..tables.table import Table
from .arrays import finite_matrix
from .h5ad import read_h5ad
from .inputs import Input
from .options import ReadOptions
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
        return cls(genes, replace(annotations(obs, name), notes=notes))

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


def annotations(obs: pd.DataFrame, name: str) -> Table:
    frame = obs.rename(columns={CELL: f"{CELL} (obs)"})
    frame.insert(0, CELL, obs.index.to_numpy(object))
    return table_of(frame, name)


def cell_identifiers(obs: Table, options: ReadOptions) -> list[str]:
    """The columns that go to the output."""
    return list(dict.fromkeys([CELL, *(obs.find(name, "--id") for name in options.id)]))

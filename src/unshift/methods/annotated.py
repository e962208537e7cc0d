"""`AnnData`, known by its attributes so that anndata is never imported."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..tables.genes import GeneMatrix, shared_genes


def is_annotated(X: Any) -> bool:
    return not isinstance(X, pd.DataFrame) and all(hasattr(X, name) for name in ("obs", "var", "layers"))


def annotated_rows(X: Any, name: str, genes: Sequence[str] | np.ndarray | None) -> Any:
    """The matrix, with a fitted model's genes if it has any."""
    notes: list[str] = []
    rows = _gene_matrix(X, name).for_model(None if genes is None else list(genes), notes)
    _warn(notes)
    return rows


def annotated_pair(X: Any, X_target: Any) -> tuple[Any, Any, np.ndarray | None]:
    """The matrices of the genes that both have, and their names. One may be a frame or an array."""
    source, notes = _gene_matrix(X, "X"), list[str]()
    if X_target is None:
        rows, genes = source.X, next(iter(source.namings), None)
    else:
        rows, X_target, genes = shared_genes(source, _gene_matrix(X_target, "X_target"), notes)
    _warn(notes)
    return rows, X_target, None if genes is None else np.array(genes, dtype=object)


def _gene_matrix(X: Any, name: str) -> GeneMatrix:
    if isinstance(X, pd.DataFrame):
        numbers = X.select_dtypes(["number", "bool"])
        return GeneMatrix.of(
            name, numbers.to_numpy(float, na_value=np.nan), pd.DataFrame(index=numbers.columns)
        )
    if not is_annotated(X):
        return GeneMatrix.of(name, X if hasattr(X, "shape") else np.asarray(X), None)
    matrix = (X.to_memory() if getattr(X, "isbacked", False) else X).X
    if matrix is None:
        raise ValueError(f"{name}.X is empty; set it to one of the layers, or pass an entry of obsm.")
    return GeneMatrix.of(name, np.asarray(matrix) if isinstance(matrix, np.ndarray) else matrix, X.var)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=5)

"""Simulated domains of any shape, in memory and as the files that a user would have."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

from ...datasets import Task

_FACTORS = 16  # the hidden dimensions in which dense classes differ
WORDS_A_ROW = 40
_MOST_CSV_ENTRIES = 2 * 10**7


class Shape(NamedTuple):
    """`rows` counts both domains, which are of one size."""

    rows: int
    columns: int
    classes: int
    sparse: bool = False

    def __str__(self) -> str:
        kind = "sparse" if self.sparse else "dense"
        return f"{self.rows:,} rows, {self.columns:,} {kind} columns, {self.classes} classes"

    @property
    def suffix(self) -> str:
        return ".npz" if self.sparse or self.rows * self.columns > _MOST_CSV_ENTRIES else ".csv"

    @property
    def n_bytes(self) -> int:
        return self.rows * (8 * WORDS_A_ROW if self.sparse else 4 * self.columns)


def simulate(shape: Shape) -> Task:
    """Overlapping classes in float32, with a target whose features have drifted. Always the same."""
    rng = np.random.default_rng(0)
    y, y_target = (rng.permutation(shape.rows // 2) % shape.classes for _ in range(2))
    X, X_target = (_counts if shape.sparse else _measurements)(shape, y, y_target, rng)
    return Task(str(shape), X, y, X_target, y_target)


def _measurements(shape: Shape, y: np.ndarray, y_target: np.ndarray, rng: np.random.Generator) -> list[Any]:
    def normal(*size: int) -> np.ndarray:
        return rng.standard_normal(size, np.float32)

    centres, loadings = 0.7 * normal(shape.classes, _FACTORS), normal(_FACTORS, shape.columns) / 4
    domains = []
    for labels, drift in ((y, 0.0), (y_target, 0.1)):
        X = normal(len(labels), shape.columns)
        factors = centres[labels] + normal(len(labels), _FACTORS)
        drifted, offset = loadings + drift * normal(*loadings.shape), 5 * drift * normal(shape.columns)
        for start in range(0, len(X), 1024):  # so that making the rows is not the peak of memory
            X[start : start + 1024] += factors[start : start + 1024] @ drifted + offset
        domains.append(X)
    return domains


def _counts(shape: Shape, y: np.ndarray, y_target: np.ndarray, rng: np.random.Generator) -> list[Any]:
    """Word counts that follow Zipf's law. A word is general, or of the row's class or domain."""
    starts = rng.integers(shape.columns, size=shape.classes + 2, dtype=np.int32)
    domains = []
    for labels, own in ((y, -1), (y_target, -2)):
        words = (shape.columns ** rng.random((len(labels), WORDS_A_ROW), np.float32)).astype(np.int32) - 1
        words[:, : WORDS_A_ROW // 8] += starts[labels, None]
        words[:, -WORDS_A_ROW // 4 :] += starts[own]
        bounds = np.arange(0, words.size + 1, WORDS_A_ROW, dtype=np.int32)
        entries = np.ones(words.size, np.float32), words.ravel() % shape.columns, bounds
        domains.append(sparse.csr_array(entries, shape=(len(labels), shape.columns)))
        domains[-1].sum_duplicates()
    return domains


def write_files(shape: Shape, folder: Path) -> list[str]:
    """Write a labelled source and an unlabelled target. Returns the arguments that name them to `unshift`."""
    task, label = simulate(shape), "label"
    source, target = (folder / f"{name}{shape.suffix}" for name in ("source", "target"))
    for path, X, extra in ((source, task.X, {label: task.y}), (target, task.X_target, {})):
        if shape.sparse:
            sparse.save_npz(path, X, compressed=False)
        elif shape.suffix == ".npz":
            np.savez(path, allow_pickle=False, X=X, **extra)
        else:
            csv.write_csv(pa.table({f"x{c}": column for c, column in enumerate(X.T.round(4))} | extra), path)
    if shape.sparse:
        np.save(label := str(folder / "labels.npy"), task.y)
    return [str(source), str(target), "--label", label, "--task", "classification"]

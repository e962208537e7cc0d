"""The default's time and accuracy on simulated cells, beside Harmony's if harmonypy is installed."""

import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy import sparse

from ...auto.adapter import AutoAdapter
from ...core.probabilities import normalised
from ...core.progress import reporting, track
from ...datasets import Task
from ..results import Results, Row, Table
from ..timing.machine import machine_note

_GENES, _COUNTS, _PROGRAMMES, _BLOCK = 2000, 700, 15, 1000
# How many types there are, and the spread of the log rates of each one's marker genes.
_KINDS = {"3 distinct types": (3, 2.0), "12 close types": (12, 0.7)}
_MARKER_SHARE = 0.05
# The spreads of log rates: among genes, along a programme, between batches, and between a type's batches.
_GENE, _PROGRAMME, _BATCH, _TYPE_IN_BATCH = 1.3, 0.12, 0.6, 0.25


def simulate_cells(n_cells: int, n_types: int, separation: float) -> Task:
    """Poisson counts for so many cells in each of two batches. About a fifth of the entries are filled."""
    rng, shape = np.random.default_rng(0), (n_types, _GENES)
    markers = rng.normal(0, separation, shape) * (rng.random(shape) < _MARKER_SHARE)
    in_source = rng.normal(0, _GENE, _GENES) + markers
    in_target = in_source + rng.normal(0, _BATCH, _GENES) + rng.normal(0, _TYPE_IN_BATCH, shape)
    programmes = rng.normal(0, _PROGRAMME, (_PROGRAMMES, _GENES))

    def cells(log_rates: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        y, blocks = rng.integers(n_types, size=n_cells), []
        for types in np.split(y, range(_BLOCK, n_cells, _BLOCK)):
            rates = np.exp(log_rates[types] + rng.standard_normal((len(types), _PROGRAMMES)) @ programmes)
            blocks.append(sparse.csr_array(rng.poisson(_COUNTS * normalised(rates)).astype(np.float32)))
        return sparse.vstack(blocks, format="csr"), y

    return Task("cells", *cells(in_source), *cells(in_target))


def _by_default(task: Task) -> np.ndarray:
    return AutoAdapter().fit(task.X, task.y, X_target=task.X_target).predict(task.X_target)


def _by_harmony(task: Task) -> np.ndarray:
    from harmonypy import run_harmony
    from sklearn.decomposition import PCA
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import normalize

    sizes = len(task.y), len(task.y_target)
    logs = (1e4 * normalize(sparse.vstack([task.X, task.X_target]), "l1")).log1p()
    batches = pd.DataFrame({"batch": np.repeat(["old", "new"], sizes)})
    points = np.asarray(run_harmony(PCA(30).fit_transform(logs), batches, "batch", verbose=False).Z_corr)
    old, new = np.split(points if len(points) == sum(sizes) else points.T, sizes[:1])
    return KNeighborsClassifier().fit(old, task.y).predict(new)


def _measure(name: str, label: Callable[[Task], np.ndarray], task: Task) -> Row:
    with reporting(None):
        label(simulate_cells(100, 3, 1))  # imports are no part of the job
        start = time.perf_counter()
        labels = label(task)
    seconds = time.perf_counter() - start
    return {f"{name} (s)": seconds, f"{name} (%)": 100 * float(np.mean(labels == task.y_target))}


def run(*, rows: Sequence[int] = (10_000, 100_000)) -> Results:
    has_harmony = find_spec("harmonypy") is not None
    yield Table(f"Labelling simulated cells of {_GENES:,} genes: seconds and accuracy")
    for name, kind in track(list(_KINDS.items()), "Cells"):
        for n_rows in rows:
            task = simulate_cells(n_rows // 2, *kind)
            ours: Row = {
                "Cells": name,
                "In each batch": n_rows // 2,
                **_measure("unshift", _by_default, task),
            }
            yield ours | (_measure("Harmony", _by_harmony, task) if has_harmony else {})
    yield (
        "Harmony (Korsunsky et al. 2019) gets 30 components of log counts, and 5 neighbours then vote."
        if has_harmony
        else "For Harmony's figures, run: pip install harmonypy"
    )
    yield machine_note()

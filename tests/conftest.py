import os
import runpy
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public data sets; tests that ask for it are skipped where there is none."""
    folder = os.environ.get("UNSHIFT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("UNSHIFT_DATA does not name a folder")
    return Path(folder)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["numpy", "torch"])
def asarray(request):
    """Turns a NumPy array into one of each library that core runs on."""
    return pytest.importorskip(request.param).asarray


@pytest.fixture
def gpu(monkeypatch):
    """Gives torch a device "mps" that computes on the CPU, under the rules of Apple's GPUs."""
    pytest.importorskip("torch")
    rules = runpy.run_path(str(Path(__file__).with_name("gpu_rules.py")))["GpuRules"]()
    rules.lend_generator(monkeypatch)
    with rules:
        yield rules


@pytest.fixture(scope="session")
def shifted():
    """Makes (X, y, X_target, y_target): Gaussian classes, stretched and moved in the target."""

    def make(rows=120, width=10, classes=3, *, target_rows=None, separation=3.0, seed=0):
        rng = np.random.default_rng(seed)
        centres = separation * rng.standard_normal((classes, width))
        y, y_target = np.arange(rows) % classes, rng.permutation(target_rows or rows) % classes
        X, X_target = (centres[c] + rng.standard_normal((len(c), width)) for c in (y, y_target))
        return X, y, 1.1 * X_target + 0.6 * rng.standard_normal(width), y_target

    return make


@pytest.fixture(scope="session")
def blobs():
    """Makes (X, y): Gaussian classes in these shares, whose centres are the same for every seed."""

    def make(rows, seed, shares=(1 / 3,) * 3, spread=1.5, width=10):
        centres, rng = np.random.default_rng(0).normal(0, spread, (12, width)), np.random.default_rng(seed)
        y = rng.choice(len(shares), rows, p=shares)
        return centres[y] + rng.standard_normal((rows, width)), y

    return make

from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.io import savemat

from unshift.bench.experiments import deep as experiment
from unshift.bench.registry import tables

pytest.importorskip("torch")
deep = pytest.importorskip("unshift.deep")


def test_every_loss_is_timed_and_trained(tmp_path, monkeypatch, shifted):
    X, y, X_target, y_target = shifted(rows=30, width=256)
    (tmp_path / "digits_full").mkdir()
    for name, rows, labels in (("usps", X, y), ("mnist", X_target, y_target)):
        np.savez(
            tmp_path / f"digits_full/{name}16.npz", X=np.clip(40 * rows, 0, 255).astype(np.uint8), y=labels
        )
    (tmp_path / "usps_mnist").mkdir()
    digits = {"X_src": X.T, "Y_src": y, "X_tar": X_target.T, "Y_tar": y_target}
    savemat(tmp_path / "usps_mnist/USPS_vs_MNIST.mat", digits)
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path))
    monkeypatch.setattr(experiment, "_BATCHES", [(8, 4)])
    brief = partial(deep.DeepAdapter, n_steps=20, learning_rate=0.005, standardise=False)
    monkeypatch.setattr(deep, "DeepAdapter", brief)
    times, errors, others = tables("deep", draws=1)
    assert [(row["Task"], row["As published: dynamic"] < 20) for row in others.rows] == [("M>U", True)]
    assert [row["Loss"] for row in times.rows] == ["dynamic", "mmd", "hellinger", "coral", "adversarial"]
    assert len(errors.rows) == (9 if find_spec("skada") and find_spec("skorch") else 6)
    assert all(row["Mean"] < 20 for row in errors.rows)

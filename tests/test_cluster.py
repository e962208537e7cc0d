"""Dask arrays on a real cluster of worker processes, with more data than the workers may hold."""

import os
import signal

import numpy as np
import pytest

from unshift import CORAL, MEDA, AdaptedClassifier, AutoAdapter

dask = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

WIDTH, CHUNK_ROWS, WORKER_BYTES = 64, 30_000, 500_000_000
CENTRES = np.random.default_rng(0).normal(size=(3, WIDTH))
LABELS = np.arange(600) % 3
SOURCE = CENTRES[LABELS] + np.random.default_rng(1).uniform(-2, 2, (600, WIDTH))


def lazy_target(n_chunks, on_chunk=lambda number: None):
    def chunk(block_id):  # self-contained, since the workers cannot import this file
        on_chunk(block_id[0])
        noise = np.random.default_rng(block_id).uniform(-2, 2, (CHUNK_ROWS, WIDTH))
        return CENTRES[np.arange(CHUNK_ROWS) % 3] + noise + 0.3

    return dask.map_blocks(chunk, chunks=((CHUNK_ROWS,) * n_chunks, (WIDTH,)), meta=np.empty((0, 0)))


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": WORKER_BYTES}
    with (
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "model", [MEDA(n_landmarks=100, max_rows=2000), AutoAdapter(max_rows=500)], ids=["MEDA", "auto"]
)
def test_more_data_than_the_workers_can_hold(client, model):
    target = lazy_target(70)
    assert target.nbytes > 2 * WORKER_BYTES
    workers = client.run(os.getpid)
    predicted = model.fit(SOURCE, LABELS, X_target=target).predict(target).compute()
    assert np.mean(predicted == np.arange(len(target)) % 3) > 0.99
    assert client.run(os.getpid) == workers  # none was restarted for its use of memory


def test_a_worker_killed_during_the_fit_changes_nothing(client, tmp_path):
    marker = tmp_path / "killed"

    def die_once(number):
        if number == 3 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    in_memory = lazy_target(6).compute(scheduler="sync")
    survivor = AdaptedClassifier(CORAL()).fit(SOURCE, LABELS, X_target=lazy_target(6, die_once))
    expected = AdaptedClassifier(CORAL()).fit(SOURCE, LABELS, X_target=in_memory).predict_proba(in_memory)
    assert marker.exists()
    np.testing.assert_allclose(survivor.predict_proba(lazy_target(6)).compute(), expected, atol=1e-3)


def test_a_bad_value_in_one_chunk_is_reported(client):
    target = lazy_target(2)
    target[CHUNK_ROWS + 5, 2] = np.nan
    with pytest.raises(ValueError, match="chunk of X_target contains NaN"):
        MEDA().fit(SOURCE, LABELS, X_target=target)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from unshift.core import blocks
from unshift.core.progress import reporting, track

X = np.random.default_rng(0).standard_normal((1000, 5))


@pytest.fixture(params=["numpy", "torch", "dask"])
def rows(request, monkeypatch):
    monkeypatch.setattr(blocks, "CPU_BLOCK", 350)
    if request.param == "dask":
        return pytest.importorskip("dask.array").from_array(X, chunks=((300, 0, 1, 699), 5))
    return pytest.importorskip(request.param).asarray(X)


def test_blocks_give_what_the_whole_gives(rows):
    assert_allclose(blocks.map_rows(lambda block: block[:, :2] ** 2, rows), X[:, :2] ** 2)
    assert_allclose(blocks.map_rows(lambda block: block.sum(1), rows), X.sum(1))
    assert_allclose(blocks.reduce_rows(lambda block: block.T @ block, rows), X.T @ X)
    assert_array_equal(blocks.sample_rows(rows, 50), X[blocks.sample_indices(1000, 50)])


def test_no_function_is_given_an_empty_chunk(rows):
    assert_allclose(blocks.map_rows(lambda block: block.reshape(len(block), -1), rows), X)


def test_a_sample_keeps_shares_and_rare_classes():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [60_000, 39_897, 100, 3]))
    kept = blocks.sample_indices(len(labels), 1000, labels)
    assert (np.diff(kept) > 0).all()
    assert np.bincount(labels[kept]).tolist() == [600, 399, 63, 3]


def test_progress_ends_complete_when_a_loop_stops_early():
    heard = []
    with reporting(lambda *call: heard.append(call)):
        for step in track(range(5), "Working"):
            if step == 1:
                break
    list(track(range(5), "Unheard"))
    assert heard == [("Working", 0, 5), ("Working", 1, 5), ("Working", 5, 5)]

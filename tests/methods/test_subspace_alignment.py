import numpy as np
import pytest
from numpy.testing import assert_allclose

from unshift import SubspaceAlignment


def test_it_agrees_with_skada(shifted):
    peer = pytest.importorskip("skada").SubspaceAlignmentAdapter(n_components=4)
    X, _, X_target, _ = shifted()
    rows, domain = np.r_[X, X_target], np.repeat([1, -1], len(X))
    ours, theirs = (model.fit_transform(rows, sample_domain=domain) for model in (SubspaceAlignment(4), peer))
    assert_allclose(ours, theirs * np.sign(np.sum(ours * theirs, axis=0)), atol=1e-3)


def test_wide_rows_find_the_same_strong_directions(shifted):
    X, _, X_target, _ = shifted(rows=600, width=600, classes=5)
    axes = np.linalg.svd(X_target - X_target.mean(axis=0))[2][:4]
    found = SubspaceAlignment(4).fit(X, X_target=X_target).projections_[0]
    assert_allclose(found @ found.T, axes.T @ axes, atol=1e-4)

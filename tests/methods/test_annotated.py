from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from unshift import AutoAdapter, Preparation, diagnose
from unshift.methods.domains import check_domains


@dataclass
class Annotated:
    """As much of an AnnData as is used."""

    X: Any
    var: pd.DataFrame
    obs: Any = None
    layers: dict = field(default_factory=dict)

    @property
    def shape(self):
        return self.X.shape


@pytest.mark.parametrize("is_real", [False, True])
def test_genes_match_by_name(is_real):
    kind = pytest.importorskip("anndata").AnnData if is_real else Annotated
    y, genes = np.arange(60) % 3, np.array([f"g{n}" for n in range(30)])
    X = sparse.csr_array(np.random.default_rng(0).poisson(0.1 + 3 * (np.arange(30) % 3 == y[:, None])))
    old, new = (kind(X[:, c], var=pd.DataFrame(index=genes[c])) for c in (slice(None), slice(None, 4, -1)))
    with pytest.warns(UserWarning, match="left out 5 of X"):
        model = AutoAdapter().fit(old, y, X_target=new)
    assert list(model.feature_names_in_) == list(genes[5:])
    assert sparse.issparse(model.encode(new))
    np.testing.assert_array_equal(model.predict(new), y)
    np.testing.assert_allclose(model.transform(new), model.transform(old))
    assert diagnose(old, y, new, model=model).verdict


def test_a_masked_cell_is_a_gap():
    X = np.random.default_rng(0).normal(size=(30, 3))
    hidden = np.ma.masked_greater(np.where(X > 1, 1e9, X), 1)
    for source in (X, hidden):
        assert Preparation("none").fit(source, X_target=hidden).transform(hidden).max() <= 1
    with pytest.raises(ValueError, match="NaN"):
        Preparation("none").fit(X).transform(hidden)


@pytest.mark.parametrize("weights", [None, np.ones(30)])
def test_a_masked_label_is_no_label(weights):
    X, y = np.arange(60.0).reshape(30, 2), np.ma.masked_equal(np.arange(30) % 3, 0)
    domains = check_domains(X, y, X, None, sample_weight=weights)
    np.testing.assert_array_equal(domains.y, y.compressed())
    np.testing.assert_array_equal(domains.source, X[~y.mask])

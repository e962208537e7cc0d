"""Everything that takes tensors, under the rules of a GPU that has no float64."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import unshift
from unshift import CORAL, DME, GFK, KMM, MEDA, TCA, AdaptedClassifier, AdaptedRegressor, distances
from unshift.auto.preparation import Preparation
from unshift.cli import main
from unshift.core.backend import to_numpy
from unshift.core.rows import moments, unit_rows
from unshift.core.subspaces import principal_components

torch = pytest.importorskip("torch")
deep = pytest.importorskip("unshift.deep")
pytestmark = pytest.mark.usefixtures("gpu")

FEW = {"approximate": True, "n_landmarks": 20, "max_rows": 40}
ADAPTERS = [
    CORAL(),
    CORAL(shrinkage=1e-6),
    DME(max_iter=3),
    DME(max_iter=3, literal=True),
    DME(max_iter=3, kernel="rbf", distance="hellinger", **FEW),
    GFK(),
    KMM(),
    KMM(**FEW),
    TCA(),
    TCA(kernel="linear", **FEW),
    unshift.SubspaceAlignment(),
]
MODELS = [
    *map(AdaptedClassifier, ADAPTERS),
    AdaptedRegressor(GFK()),
    MEDA(),
    MEDA(kernel="linear"),
    MEDA(kernel="poly", **FEW),
    Preparation(),
    unshift.AutoAdapter(),
    unshift.AutoRegressor(),
]


def moved(values):
    return torch.asarray(np.asarray(values, np.float32 if values.dtype.kind == "f" else None), device="mps")


@pytest.fixture
def data(shifted):
    X, y, X_target, y_target = shifted(60, 5)
    return X.astype(np.float32), y, X_target.astype(np.float32), y_target


@pytest.mark.parametrize(
    "breach",
    [
        lambda rows: rows.double(),
        lambda rows: rows.numpy(),
        lambda rows: np.asarray(rows[1:]),
        lambda rows: rows + rows.cpu(),
        lambda rows: rows.cpu()[rows > 0],
        lambda rows: torch.linalg.eigh(rows),
        lambda rows: torch.tensor(np.ones(2), device=rows.device),
    ],
)
def test_the_rules_are_kept(breach):
    breach(torch.eye(2))
    with pytest.raises((TypeError, RuntimeError), match=r"(?i)mps|same device"):
        breach(torch.eye(2, device="mps"))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(repr(model).split()))
def test_estimators_agree_with_numpy(model, data):
    X, y, X_target, _ = data
    expected = clone(model).fit(X, y, X_target=X_target)
    fitted = clone(model).fit(moved(X), moved(y), X_target=moved(X_target))
    for method in ("predict", "predict_proba", "transform", "novelty", "predict_interval"):
        if hasattr(model, method):
            found = getattr(fitted, method)(moved(X_target))
            parts = found if isinstance(found, tuple) else [found]
            if method in ("predict_proba", "transform"):
                assert found.device.type == "mps"
            wanted = np.ravel(getattr(expected, method)(X_target))
            assert_allclose(np.ravel([to_numpy(part) for part in parts]), wanted, atol=0.05, rtol=0.05)


@pytest.mark.parametrize("model", [AdaptedClassifier(DME(max_iter=3)), MEDA()], ids=["DME", "MEDA"])
def test_domains_that_lie_far_apart(model, data):
    X, y, X_target, y_target = data
    target = moved(X_target + 100)
    expected = clone(model).fit(X, y, X_target=X_target + 100).score(X_target + 100, y_target)
    found = model.fit(moved(X), y, X_target=target).score(target, moved(y_target))
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("model", [unshift.AutoAdapter, unshift.AutoRegressor])
def test_batches_weights_and_answers(model, data):
    X, y, X_target, y_target = data
    answers, batches = np.where(np.arange(60) < 9, y_target, np.nan), np.repeat([0, 1, -1, -2], 30)
    fitted = model().fit(
        moved(X),
        moved(y),
        X_target=moved(X_target),
        sample_domain=moved(batches),
        sample_weight=moved(np.linspace(1, 2, 60)),
        y_target=moved(answers),
    )
    rows, labels, domain = moved(np.r_[X, X_target]), moved(np.r_[y, y_target]), moved(batches)
    assert fitted.score(rows, labels, moved(np.ones(120)), sample_domain=domain) > 0.7
    assert fitted.score(rows, labels, moved(np.ones(120))) > 0.7
    assert fitted.transform(rows, domain).device.type == "mps"
    assert len(fitted.suggest(3)) == 3


@pytest.mark.parametrize(("shape", "exact_size"), [((40, 6), 100), ((6, 40), 100), ((40, 30), 10)])
@pytest.mark.parametrize("faintest", [1, 1e-4])
def test_principal_components(shape, exact_size, faintest, rng):
    X = (rng.standard_normal((shape[0], 3)) * [3, 2, faintest]) @ rng.standard_normal((3, shape[1]))
    found, expected = (principal_components(rows, 3, exact_size) for rows in (moved(X), X))
    assert_allclose(found.variances, expected.variances, rtol=0.01)


def test_extreme_units_keep_their_digits(rng):
    X = (1e25 * (1000 + rng.standard_normal((50, 3)))).astype(np.float32)
    assert_allclose(moments(moved(X)).variance, X.astype(float).var(0), rtol=1e-9)
    assert_allclose(unit_rows(moved(X)).cpu(), unit_rows(X), rtol=1e-5)


@pytest.mark.parametrize("name", distances.__all__)
def test_distances(name, data):
    X, _, X_target, _ = data
    measure = getattr(distances, name)
    assert measure(moved(X), moved(X_target)) == pytest.approx(measure(X, X_target), rel=1e-3)


@pytest.mark.parametrize("is_foreign", [False, True])
def test_diagnose(data, is_foreign):
    X, y, X_target, y_target = data
    model = LogisticRegression().fit(X, y) if is_foreign else None
    found = unshift.diagnose(moved(X), moved(y), moved(X_target), model=model, y_target=moved(y_target))
    assert found.verdict == unshift.diagnose(X, y, X_target, model=model, y_target=y_target).verdict


def test_the_dynamic_loss_renews_mu(data):
    X, y, X_target, y_target = data
    losses = deep.DynamicMMDLoss(), deep.DynamicMMDLoss()
    for loss, place in zip(losses, (moved, torch.asarray), strict=True):
        batch = [place(values) for values in (X, X_target, y, y_target)]
        for _ in range(50):
            loss(*batch)
    assert losses[0].mu_ == pytest.approx(losses[1].mu_, abs=0.02)


@pytest.mark.parametrize("loss", ["dynamic", "mmd", "hellinger", "coral", "adversarial"])
@pytest.mark.parametrize("place", [moved, np.float64], ids=["tensors", "float64"])
def test_the_deep_adapter(loss, place, data):
    X, y, X_target, _ = data
    encoder = torch.nn.Linear(5, 4, dtype=torch.float64 if place is np.float64 else None)
    model = deep.DeepAdapter(encoder, loss, n_steps=2, learning_rate=0.01, standardise=True, device="mps")
    model.fit(place(X), y, X_target=place(X_target))
    assert model.network_.head.weight.device.type == "mps"
    assert_allclose(to_numpy(model.predict_proba(place(X_target))).sum(1), 1, rtol=1e-5)
    assert len(model.predict_with_confidence(place(X_target))[0]) == len(X_target)


def test_a_float64_network_on_the_cpu_takes_rows_from_the_device(data):
    X, y, X_target, _ = data
    model = deep.DeepAdapter(
        torch.nn.Linear(5, 4).double(), None, n_steps=2, learning_rate=0.01, standardise=True
    )
    found = model.fit(X.astype(float), y).predict_proba(moved(X_target))
    assert found.device.type == "mps"
    assert_allclose(found.cpu(), model.predict_proba(X_target), atol=1e-6)


def test_the_deep_adapters_trials_on_a_data_set(data):
    X, y, X_target, _ = data
    source, target = torch.utils.data.TensorDataset(moved(X), moved(y)), moved(X_target)
    model = deep.DeepAdapter(torch.nn.Linear(5, 4).to("mps"), n_steps=2, standardise=True)
    assert model.fit(source, X_target=target).history_.shape == (2, 2)


@pytest.fixture
def tables(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, X_target, _ = data
    old, new = (pd.DataFrame(rows).add_prefix("x") for rows in (X, X_target))
    old.assign(kind=np.take(["ant", "bee", "cat"], y)).to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    return old, y, new


def test_the_commands_device(tables, gpu):
    options = "--device mps --probabilities --unknown other"
    assert (
        main(f"adapt old.csv new.csv -o a.csv --save m --features f.csv --report r.html {options}".split())
        == 0
    )
    gpu.used.clear()
    assert main(f"predict m new.csv -o b.csv {options}".split()) == 0
    assert "matmul" in gpu.used
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"), atol=1e-3)


@pytest.mark.parametrize(
    ("model", "is_named"), [(MEDA(), True), (LogisticRegression(), True), (LogisticRegression(), False)]
)
def test_the_commands_device_for_a_model_from_python(model, is_named, tables, gpu):
    old, y, new = tables if is_named else map(np.asarray, tables)
    unshift.save(model.fit(old, y), "m")
    assert main(["predict", "m", "new.csv", "-o", "b.csv", "--device", "mps"]) == 0
    assert ("matmul" in gpu.used) == isinstance(model, MEDA)
    assert list(pd.read_csv("b.csv")["prediction"]) == list(model.predict(new))

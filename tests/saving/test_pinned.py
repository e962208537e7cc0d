"""Models that earlier releases saved give what they gave then. `pin.py` made them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from unshift import diagnose, load, save
from unshift.cli import main

VERSION_1 = Path(__file__).parent / "version1"
LATER = {"array": "later.npz", "sparse": "later.svm", "regression": "later.csv"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("version*")), ids=lambda folder: folder.name)
def folder(request):
    return request.param


def results(model, X, sample_domain):
    method = next(name for name in ("predict_proba", "predict", "transform") if hasattr(model, name))
    found = getattr(model, method)(X, sample_domain=sample_domain)
    return found.toarray() if sparse.issparse(found) else found


def predicted_by_command(model, data, tmp_path):
    assert main(["predict", str(model), str(data), "-o", str(tmp_path / "out.csv")]) == 0
    return pd.read_csv(tmp_path / "out.csv")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("side", "sample_domain"), [("target", -1), ("source", 1)])
def test_rows_that_fit_never_saw(folder, form, side, sample_domain):
    expected = np.load(folder / "forms.npz")
    for name, model in load(folder / "forms.unshift").items():
        found = results(model, form(expected[name]), sample_domain)
        if found.dtype.kind == "U":
            assert list(found) == list(expected[f"{name} as {side}"])
        else:
            assert_allclose(found, expected[f"{name} as {side}"], rtol=1e-5, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", LATER)
def test_the_commands_models(folder, name, tmp_path):
    found = predicted_by_command(folder / f"{name}.unshift", folder / LATER[name], tmp_path)
    pd.testing.assert_frame_equal(found, pd.read_csv(folder / f"{name}-predictions.csv"), atol=1.1e-4)


def test_the_commands_model_of_images(folder, tmp_path, monkeypatch):
    """The embeddings are pinned too, so neither the pictures nor their encoder are needed."""
    expected, asked = pd.read_csv(folder / "images-predictions.csv"), []
    for name in expected["file"]:
        (tmp_path / "later" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "later" / name).touch()
    monkeypatch.setattr(
        "unshift.cli.chunks.embed",
        lambda _, reading: asked.append(reading.encoder) or np.load(folder / "later-embeddings.npy"),
    )
    found = predicted_by_command(folder / "images.unshift", tmp_path / "later", tmp_path)
    pd.testing.assert_frame_equal(found, expected, atol=1.1e-4)
    assert asked == ["facebook/dinov2-small"]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("*/frames.unshift")), ids=lambda p: p.parent.name
)
def test_a_model_fitted_on_frames(path):
    rows = pd.read_csv(path.with_suffix(".csv"))
    for side, sample_domain in (("target", -1), ("source", 1)):
        assert_allclose(results(load(path), rows, sample_domain)[:, 0], rows[side], atol=1e-5)


def test_version_1_on_its_fitted_rows(tmp_path):
    X = pd.read_csv(VERSION_1 / "rows.csv").filter(like="x").to_numpy()[:6]
    models = load(VERSION_1 / "estimators.unshift")
    for name, expected in json.loads((VERSION_1 / "estimators.json").read_text()).items():
        assert_allclose(results(models[name], X, -1), expected, atol=1e-6, err_msg=name)
    found = predicted_by_command(VERSION_1 / "command.unshift", VERSION_1 / "rows.csv", tmp_path)
    pd.testing.assert_frame_equal(found, pd.read_csv(VERSION_1 / "command.csv"), atol=1.1e-4)


def test_loaded_models_print_clone_and_save_again(folder, tmp_path):
    models, rows = load(folder / "forms.unshift"), np.load(folder / "forms.npz")
    save(models, tmp_path / "again")
    for name, again in load(tmp_path / "again").items():
        assert repr(again) == repr(models[name]) == repr(clone(again))
        assert_array_equal(results(again, rows[name], -1), results(models[name], rows[name], -1))


def test_a_loaded_default_keeps_its_attributes_and_explains_itself(folder):
    models = load(folder / "forms.unshift")
    assert f"changed {models['auto'].changed_share_:.0%}" in models["auto"].explain()[0]
    assert "nothing was adapted" in models["auto alone"].explain()[0]
    assert f"drifted by {models['auto output far'].drift_:.2g}" in models["auto output far"].explain()[0]


def test_the_commands_models_print_clone_and_are_diagnosed(folder):
    rows = np.load(folder / "later.npz")
    table = pd.read_csv(folder / "later.csv")
    jobs = {
        "array": (rows["X"], rows["y"]),
        "regression": (table.drop(columns=["height", "depth"]), table[["height", "depth"]]),
    }
    for name, (X, y) in jobs.items():
        model = load(folder / f"{name}.unshift")
        assert repr(model.estimator) in repr(model)
        assert len(clone(model).fit(X, y).predict(X)) == len(X)
        assert not diagnose(X, y, X, model=model).shifted


def test_the_commands_models_check_for_drift(folder, tmp_path, capsys):
    X = np.load(folder / "later.npz")["X"]
    for offset in (0, 9):
        np.save(tmp_path / "rows.npy", X + offset)
        main(["predict", str(folder / "array.unshift"), str(tmp_path / "rows.npy"), "--json"])
        assert json.loads(capsys.readouterr().out)["drifted"] is bool(offset)


def test_version_1_cannot_place_numeric_codes_without_a_header():
    table = pd.read_csv(VERSION_1 / "later.csv").drop(columns=["id", "height", "depth"])
    with pytest.raises(ValueError, match="does not know their order"):
        load(VERSION_1 / "regression.unshift").predict(table.to_numpy())

import json
import zipfile
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from unshift import GFK, MEDA, TCA, AdaptedClassifier, AutoAdapter, AutoRegressor, load, save, steps
from unshift.auto import constants
from unshift.saving.tags import ESTIMATORS, KINDS, PATHS, STEPS


def test_plain_values_come_back_as_they_were(tmp_path):
    values = {
        "numbers": [1, 2.5, -np.inf, True, None, np.float32(0.1), np.int8(3), np.bool_(True)],
        (1, "key"): {"class": "os.system", "state": {}},
        "arrays": [np.array(["a", 1], object), np.array(["é"]), np.zeros((0, 2), np.float32)],
        "sparse": sparse.csr_array(np.eye(2)),
    }
    save(values, tmp_path / "m")
    assert repr(load(tmp_path / "m")) == repr(values)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), PCA(2), LogisticRegression()),
        LinearSVC(),
        RidgeClassifier(),
        GaussianNB(),
        LinearDiscriminantAnalysis(),
    ],
)
def test_common_scikit_learn_estimators(estimator, shifted, tmp_path):
    X, y, X_target, _ = shifted()
    model = AdaptedClassifier(GFK(), estimator).fit(X, y, X_target=X_target)
    save(model, tmp_path / "m")
    np.testing.assert_array_equal(load(tmp_path / "m").predict(X_target), model.predict(X_target))


def test_what_cannot_be_saved_is_named_and_nothing_is_written(shifted, tmp_path):
    X, y, _, _ = shifted()
    with pytest.raises(ValueError, match=r"AdaptedClassifier\.estimator: a RandomForestClassifier"):
        save(AdaptedClassifier(GFK(), RandomForestClassifier(2)).fit(X, y), tmp_path / "m")
    with pytest.raises(ValueError, match="not fitted"):
        save(MEDA(), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "newer unshift"),
        ({"format": "other"}, "damaged or something else"),
        ({"model": {"class": "subprocess.Popen", "state": {}}}, "does not know"),
        ({"model": {"class": "unshift.io.models.Path", "state": {}}}, "does not know"),
        ({"model": {"class": "unshift.io.models.save", "state": {}}}, "does not know"),
        ({"model": {"class": "unshift.methods.meda.MEDA", "state": {"predict": 1}}}, "replaces a method"),
    ],
)
def test_foreign_files_are_refused(change, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr(
            "model.json", json.dumps({"format": "unshift", "version": 1, "model": None} | change)
        )
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m")


def test_a_pickled_array_is_not_loaded(tmp_path):
    save(np.zeros(1), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m", "a") as archive, archive.open("arrays/1.npy", "w") as member:
        np.save(member, np.array([None]))
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "m")


def test_damage_is_noticed(tmp_path):
    save(np.zeros(1000), tmp_path / "m")
    whole = (tmp_path / "m").read_bytes()
    for damaged in (whole[:-30], whole[:4000] + b"\1" + whole[4001:], b"hello"):
        (tmp_path / "m").write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load(tmp_path / "m")


def records_in(node):
    """Every record of a manifest, outermost first."""
    if isinstance(node, dict) and "tag" in node:
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from records_in(child)


@pytest.fixture
def tampered(tmp_path):
    """Saves a model, and gives a record of each tag and a function that loads the file as they then stand."""

    def start(model):
        save(model, tmp_path / "whole")
        with zipfile.ZipFile(tmp_path / "whole") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(members["model.json"])

        def load_again():
            with zipfile.ZipFile(tmp_path / "changed", "w") as archive:
                for name, content in (members | {"model.json": json.dumps(manifest)}).items():
                    archive.writestr(name, content)
            return load(tmp_path / "changed")

        return list({record["tag"]: record for record in records_in(manifest)}.values()), load_again

    return start


@pytest.mark.parametrize("model", [AutoAdapter(), AutoRegressor(), AdaptedClassifier(TCA())], ids=repr)
def test_a_missing_field_or_a_wrong_tag_is_refused_at_loading(model, shifted, tampered):
    X, y, X_target, _ = shifted(30)
    records, load_again = tampered(model.fit(X, y, X_target=X_target))
    for record in records:
        whole = dict(record)
        kind = KINDS[whole["tag"]]
        for name in f"{kind.fields} {kind.fitted}".split():
            record["fields"] = {key: value for key, value in whole["fields"].items() if key != name}
            with pytest.raises(ValueError, match=f"lacks '{name}'"):
                load_again()
        for tag in ("no-such-step", "pick" if whole["tag"] == "clip" else "clip"):
            record.update(whole, tag=tag)
            with pytest.raises(ValueError, match="damaged"):
                load_again()
        record.update(whole)
    np.testing.assert_array_equal(load_again().predict(X), model.predict(X))


def test_steps_that_do_not_fit_together_are_refused_at_loading(shifted, tampered):
    records, load_again = tampered(MEDA().fit(*shifted()[:2]))
    next(record for record in records if record["tag"] == "chain")["fields"]["steps"].clear()
    with pytest.raises(ValueError, match="one probability for each class"):
        load_again()


def test_a_saved_default_keeps_its_answers_when_the_constants_change(shifted, tmp_path, monkeypatch):
    X, y, X_target, _ = shifted(separation=0.5)
    model = AutoAdapter().fit(X, y, X_target=X_target[:100])
    expected = model.predict_proba(X_target)
    save(model, tmp_path / "m")
    for name in filter(str.isupper, dir(constants)):
        monkeypatch.setattr(constants, name, None)
    np.testing.assert_array_equal(load(tmp_path / "m").predict_proba(X_target), expected)


def test_a_parameter_that_is_newer_than_the_file_gets_its_default(shifted, tampered, monkeypatch):
    records, load_again = tampered(GFK(3, rescale=False).fit(shifted()[0]))
    del records[0]["fields"]["rescale"]
    monkeypatch.setitem(ESTIMATORS, "GFK", ESTIMATORS["GFK"]._replace(fields="n_components"))
    assert repr(clone(load_again())) == "GFK(n_components=3)"


def test_every_step_has_a_tag_with_all_its_fields():
    tagged = {resolve_name(PATHS[tag]): kind.fields.split() for tag, kind in STEPS.items()}
    for kind in (getattr(steps, name) for name in steps.__all__):
        if is_dataclass(kind):
            assert sorted(tagged[kind]) == sorted(field.name for field in fields(kind))


def test_a_wrapped_estimator_that_lost_its_coefficients_is_refused_at_loading(shifted, tampered):
    records, load_again = tampered(AdaptedClassifier(GFK(), LogisticRegression()).fit(*shifted()[:3]))
    del records[0]["fields"]["estimator_"]["fields"]["coef_"]
    with pytest.raises(ValueError, match="coef_"):
        load_again()

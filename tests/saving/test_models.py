import json
import zipfile

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from unshift import GFK, MEDA, AdaptedClassifier, load, save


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

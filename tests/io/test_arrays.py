import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from unshift.errors import InputError


def save_version_73(path, variables):
    """MATLAB 7.3 is HDF5 behind a 512-byte header, with each array transposed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            file.create_dataset(name, data=np.atleast_2d(value).T * 1.0).attrs["MATLAB_class"] = np.bytes_(
                "double"
            )
    with open(path, "r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


FORMS = {
    "rows.mat": lambda p, X, y: savemat(p, {"fts": X, "labels": y[:, None]}),
    "columns.mat": lambda p, X, y: savemat(p, {"X": X.T, "Y": y}),
    "struct.mat": lambda p, X, y: savemat(p, {"set": {"fea": X, "gnd": y}}),
    "sparse.mat": lambda p, X, y: savemat(p, {"X": sparse.csc_array(X), "y": y}),
    "hdf5.mat": lambda p, X, y: save_version_73(p, {"X": X, "y": y}),
    "named.npz": lambda p, X, y: np.savez(p, X=X, y=y, ids=np.arange(len(y))),
    "unnamed.npz": lambda p, X, y: np.savez_compressed(p, X, y),
    "one-hot.npz": lambda p, X, y: np.savez(p, data=X.reshape(-1, 2, 3), target=np.eye(3)[y]),
    "lines.txt": lambda p, X, y: dump_svmlight_file(X, y, str(p)),
}


@pytest.mark.parametrize("form", FORMS)
def test_formats(form, shifted, read, tmp_path):
    X, y, X_target, y_target = shifted(20, 6, target_rows=9)
    FORMS[form](tmp_path / f"a-{form}", X, y)
    FORMS[form](tmp_path / f"b-{form}", X_target, y_target)
    domains = read(tmp_path / f"a-{form}", tmp_path / f"b-{form}")
    for found, expected in zip(
        (domains.X, domains.y, domains.X_target, domains.truth.values),
        (X, y, X_target, y_target),
        strict=True,
    ):
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("rows", [1, 6, 9])
def test_a_target_without_labels_follows_the_sources_layout(rows, shifted, read, tmp_path):
    X, y, X_target, _ = shifted(20, 6, target_rows=rows)
    savemat(tmp_path / "a.mat", {"X": X.T, "y": np.array(["cat", "dog", "hen"], object)[y]})
    savemat(tmp_path / "b.mat", {"X": X_target.T})
    domains = read(tmp_path / "a.mat", tmp_path / "b.mat")
    np.testing.assert_array_equal(domains.X_target, X_target)
    assert list(domains.y[:3]) == ["cat", "dog", "hen"]


@pytest.mark.parametrize("names", ["X_src Y_src X_tar Y_tar", "Xs Ys Xt Yt", "X y X_target y_target"])
def test_one_file_with_both_domains(names, shifted, read, tmp_path):
    arrays = shifted(20, 6)
    savemat(tmp_path / "both.mat", dict(zip(names.split(), arrays, strict=True)))
    domains = read(tmp_path / "both.mat", None)
    for found, expected in zip(
        (domains.X, domains.y, domains.X_target, domains.truth.values), arrays, strict=True
    ):
        np.testing.assert_array_equal(found, expected)
    swapped = read(*(tmp_path / f"both.mat:{name}" for name in names.split()[2::-2]))
    np.testing.assert_array_equal(swapped.y, arrays[3])
    np.testing.assert_array_equal(swapped.truth.values, arrays[1])


def test_labels_of_an_npy_file(shifted, read, tmp_path):
    X, y, X_target, _ = shifted(20, 6)
    for name, array in {"X": X, "y": y, "Xy": np.column_stack([X, y]), "new": X_target}.items():
        np.save(tmp_path / name, array)
    np.savetxt(tmp_path / "y.txt", y, "%d")
    for source, label in (("X", tmp_path / "y.npy"), ("X", tmp_path / "y.txt"), ("Xy", -1)):
        domains = read(tmp_path / f"{source}.npy", tmp_path / "new.npy", label=[str(label)])
        np.testing.assert_array_equal(domains.X, X)
        np.testing.assert_array_equal(domains.y, y)
    with pytest.raises(InputError, match="has no labels"):
        read(tmp_path / "X.npy", tmp_path / "new.npy")


def test_an_array_pairs_with_a_table(shifted, read, tmp_path):
    X, y, X_target, _ = shifted(20, 6)
    np.savez(tmp_path / "a.npz", X=X, y=y)
    np.testing.assert_allclose(
        read(tmp_path / "a.npz", pd.DataFrame(X_target).add_prefix("f")).X_target, X_target
    )
    np.testing.assert_allclose(read(pd.DataFrame(X_target).assign(label=y), tmp_path / "a.npz").X_target, X)


def test_sparse_stays_sparse_and_svmlight_widths_agree(read, tmp_path):
    (tmp_path / "a.svm").write_text("1 0:1 70000:2\n-1 3:1\n")
    (tmp_path / "b.svm").write_text("0 3:5 90000:1\n")
    domains = read(tmp_path / "a.svm", tmp_path / "b.svm")
    assert domains.X.nnz == 3
    assert domains.X.shape[1] == domains.X_target.shape[1] == 90_001
    assert domains.X_target[0, 3] == 5


@pytest.mark.parametrize("zero_based", [True, False])
def test_svmlight_pairs_with_an_array(zero_based, shifted, read, tmp_path):
    X, y, _, _ = shifted(20, 6)
    np.savez(tmp_path / "a.npz", X=X, y=y)
    dump_svmlight_file(X, y, str(tmp_path / "a.svm"), zero_based=zero_based)
    for names in (["a.npz", "a.svm"], ["a.svm", "a.npz"], ["a.svm", "a.svm"]):
        domains = read(*(tmp_path / name for name in names))
        np.testing.assert_allclose([domains.X, domains.X_target], [X, X])


def test_a_narrower_target_is_not_taken_for_a_transposed_one(shifted, read, tmp_path):
    X, y, _, _ = shifted(20, 6)
    np.savez(tmp_path / "a.npz", X=X, y=y)
    np.save(tmp_path / "b.npy", X[:6, :5])
    with pytest.raises(InputError, match="5 feature columns"):
        read(tmp_path / "a.npz", tmp_path / "b.npy")


def test_pickled_arrays_are_refused(read, tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(2), y=np.array(["a", "b"], object))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "a.npz", tmp_path / "a.npz")


def test_a_file_of_labels_may_have_an_index(shifted, read, tmp_path):
    X, y, _, _ = shifted(30, 4)
    np.save(tmp_path / "X.npy", X)
    labels = pd.DataFrame({"kind": np.array(["ant", "bee", "cat"])[y]})
    labels.to_csv(tmp_path / "y.csv")
    domains = read(tmp_path / "X.npy", tmp_path / "X.npy", label=[str(tmp_path / "y.csv")])
    assert list(domains.y) == list(labels["kind"])
    labels.assign(size=X[:, 0]).to_csv(tmp_path / "y.csv")
    with pytest.raises(InputError, match="keep only the labels"):
        read(tmp_path / "X.npy", tmp_path / "X.npy", label=[str(tmp_path / "y.csv")])


@pytest.mark.parametrize("shape", [(6, 5), (6, 6, 3)])
@pytest.mark.parametrize("n_target_rows", [1, 6, 9])
def test_matlab_stacks_have_their_samples_last(read, tmp_path, shape, n_target_rows):
    images, y = np.random.default_rng(0).normal(size=(*shape, 20)), np.arange(20) % 2
    savemat(tmp_path / "old.mat", {"X": images, "y": y})
    savemat(tmp_path / "new.mat", {"X": images[..., :n_target_rows]})
    found = read(tmp_path / "old.mat", tmp_path / "new.mat")
    np.testing.assert_array_equal(found.X, np.moveaxis(images, -1, 0).reshape(20, -1))
    np.testing.assert_array_equal(found.X_target, found.X[:n_target_rows])


@pytest.mark.parametrize("labels", [np.c_[np.arange(20) % 3], np.eye(3)[np.arange(20) % 3]])
def test_matlab_labels_may_be_sparse(read, tmp_path, labels):
    X = np.random.default_rng(0).normal(size=(20, 5))
    savemat(tmp_path / "old.mat", {"fea": X, "gnd": sparse.csc_array(labels * 1.0)})
    for label in ([], ["gnd"]):
        assert list(read(tmp_path / "old.mat", tmp_path / "old.mat", label=label).y) == list(
            np.arange(20) % 3
        )

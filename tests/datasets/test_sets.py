import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.utils import Bunch

from unshift import datasets
from unshift.datasets import DatasetUnavailable, Domain, files, load, pairs, tasks
from unshift.datasets.field import FIELD_SETS
from unshift.datasets.sets import NEWSGROUPS


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "count", "first", "shape", "target_rows", "classes"),
    [
        ("office_caltech_surf", 12, "C>A", (1123, 800), 958, 10),
        ("office_caltech_decaf6", 2, "W>D", (295, 4096), 157, 10),
        ("office_caltech_resnet50", 12, "C>A", (1123, 2048), 958, 10),
        ("usps_mnist", 2, "U>M", (1800, 256), 2000, 10),
        ("coil20", 2, "1>2", (720, 1024), 720, 20),
        ("digits_full", 2, "U>M", (9298, 256), 70_000, 10),
        ("amazon_review_400", 12, "books>dvd", (2000, 400), 1999, 2),
        ("gas_drift", 7, "1>2", (445, 128), 1244, 6),
        ("newsgroups", 3, "rec", (1987, 2000), 1978, 2),
    ],
)
def test_the_real_sets(data_folder, name, count, first, shape, target_rows, classes):
    found = tasks(name)
    task = found[0]
    assert (len(found), task.name, task.X.shape, task.y.shape) == (count, first, shape, shape[:1])
    assert (task.X_target.shape, task.y_target.shape) == ((target_rows, shape[1]), (target_rows,))
    assert len(set(task.y)) == classes
    assert set(task.y) == set(task.y_target)


def test_an_unheard_access_point_is_the_weakest(data_folder):
    (task,) = tasks("wifi_icdm2007")
    assert (task.X.shape, task.y.shape, task.y_target.shape) == ((621, 99), (621, 2), (3128, 2))
    assert task.X.min() == -100
    assert task.X.max() < 0


@pytest.mark.parametrize("name", datasets.CREDITS)
def test_a_missing_set_says_where_to_put_it(folder, name):
    with pytest.raises(DatasetUnavailable) as caught:
        load(name)
    assert str(folder) in str(caught.value)
    assert name in str(caught.value)


def test_an_unknown_name_lists_the_sets():
    with pytest.raises(ValueError, match=r"no data set 'office'.*coil20"):
        load("office")


def test_samples_in_columns_become_rows(folder):
    (folder / "coil20").mkdir()
    X = np.arange(6).reshape(2, 3)
    savemat(folder / "coil20/COIL_1.mat", {"X_src": X, "Y_src": [1, 2, 1], "X_tar": -X, "Y_tar": [2, 2, 1]})
    assert load("coil20")["2"].X.tolist() == [[0, -3], [-1, -4], [-2, -5]]


def test_a_damaged_file_is_named(folder):
    (folder / "coil20").mkdir()
    (folder / "coil20/COIL_1.mat").write_text("<html>Not found</html>")
    with pytest.raises(ValueError, match=r"COIL_1\.mat cannot be read"):
        load("coil20")


def test_gas_readings_leave_out_the_concentration(folder):
    (folder / "gas_drift").mkdir()
    for number in range(1, 10):
        (folder / f"gas_drift/batch{number}.dat").write_text("3;50.0 1:1.5 2:-2 \r\n4;10.0 1:7 2:8 \r\n")
    X, y = load("gas_drift")["9"]
    assert (X.tolist(), y.tolist()) == ([[1.5, -2], [7, 8]], [3, 4])


def test_the_newsgroups_come_from_scikit_learn_without_a_folder(tmp_path, monkeypatch):
    groups = sorted(group for pair in NEWSGROUPS.values() for group in pair)
    posts = Bunch(data=[f"about {group}" for group in groups], target=range(8), target_names=groups)
    monkeypatch.delenv("UNSHIFT_DATA", raising=False)
    monkeypatch.setattr(files.pooch, "os_cache", lambda _: tmp_path)
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", lambda **_: posts)
    assert load("newsgroups")["sci.med"].X.tolist() == ["about sci.med"]
    assert [task.y_target.tolist() for task in tasks("newsgroups")] == [
        ["comp", t] for t in ("rec", "sci", "talk")
    ]


def test_pairs_go_both_ways():
    there, back = pairs(
        {"a": Domain(np.zeros((2, 1)), np.arange(2)), "b": Domain(np.ones((3, 1)), np.arange(3))}
    )
    assert (there.name, len(there.X), len(there.X_target)) == ("a>b", 2, 3)
    assert (back.name, back.with_source_rows([2]).y, back.with_target_rows([1]).y_target) == ("b>a", [2], [1])


def test_a_table_keeps_its_words_and_gaps_and_has_the_pairs_of_its_index(folder):
    (folder / "tables").mkdir()
    rows = {"domain": ["01", "02", "01"], "site": ["NA", None, "EU"], "label": ["ill", "well", "well"]}
    pd.DataFrame(rows).to_csv(folder / "tables/heart.csv.gz", index=False)
    (folder / "tables/index.json").write_text('{"heart": {"pairs": ["01>02"]}}')
    (task,) = tasks("heart")
    assert (task.name, task.X.to_dict("list"), task.y.tolist()) == (
        "01>02",
        {"site": ["NA", "EU"]},
        ["ill", "well"],
    )
    assert task.X_target.site.isna().all()
    assert task.with_source_rows([1]).X.site.tolist() == ["EU"]


def test_every_table_and_instrument_can_be_read(data_folder):
    for name, kind in FIELD_SETS.items():
        task = tasks(name)[0]
        assert task.X.shape == (len(task.y), task.X_target.shape[1])
        assert (len(set(task.y)) <= 12) == kind.has_classes, name

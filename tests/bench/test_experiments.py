import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from unshift.bench.registry import tables
from unshift.bench.suites import folder_suite, public_suite
from unshift.datasets.sets import NEWSGROUPS


@pytest.fixture
def domains(shifted):
    X, y, X_target, y_target = shifted(rows=90, width=12)
    return {"amazon": (np.abs(X).round(3), y), "dslr": (np.abs(X_target).round(3), y_target)}


def save(domains, folder, kind):
    folder.mkdir()
    for name, (X, y) in domains.items():
        path = folder / f"{name}.{kind}"
        if kind == "mat":
            savemat(path, {"fts": X, "labels": y[:, None]})
        elif kind == "csv":
            pd.DataFrame(X).add_prefix("f").assign(label=y).to_csv(path, index=False)
        else:
            dump_svmlight_file(sparse.csr_array(X), y, str(path))
    return folder


@pytest.fixture
def stand_ins(tmp_path, monkeypatch, shifted):
    """Small simulated files in the places of the digits and the WiFi set. Every other set is missing."""
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path))
    X, y, X_target, y_target = shifted(rows=60)
    for name in ("usps_mnist", "wifi_icdm2007"):
        (tmp_path / name).mkdir()
    digits = {"X_src": X.T, "Y_src": y, "X_tar": X_target.T, "Y_tar": y_target}
    savemat(tmp_path / "usps_mnist/USPS_vs_MNIST.mat", digits)
    wifi = {"src_X": X.T, "src_labels": X[:, :2], "tar_test_X": X.T, "tar_test_labels": X[:, :2] + [3, 4]}
    savemat(tmp_path / "wifi_icdm2007/wifi_icdm2007_tr_99.mat", {"dataset": wifi})
    return tmp_path


def test_a_folder_gives_the_same_table_in_any_format(domains, tmp_path):
    folders = [save(domains, tmp_path / kind, kind) for kind in ("mat", "csv", "svm")]
    for clutter in ("README.txt", ".DS_Store", "load.m"):
        (folders[0] / clutter).write_text("not data")
    (first,), *others = (tables("meda", folder=folder, method=["meda", "none"]) for folder in folders)
    assert first.columns == ["Method", "From", "A>D", "D>A", "Mean"]
    assert first.rows[0]["Mean"] > 90
    assert [other.rows for (other,) in others] == [first.rows] * 2


def test_every_method_of_both_protocols_runs_on_a_folder(domains, tmp_path):
    folder = save(domains, tmp_path / "mine", "mat")
    full, quadratic, linear = tables("meda", folder=folder) + tables("dme", folder=folder, draws=1)
    for table in (full, quadratic, linear):
        assert all(row["Mean"] > 70 for row in table.rows if "literal" not in row["Method"])
        assert {row["From"] for row in table.rows} == {"ours"}
    assert "with the target's labels" in linear.notes[0]
    assert "8 from DSLR" in linear.notes[-1]


def test_domains_with_one_initial_keep_their_names(domains, tmp_path):
    folder = save(dict(zip(["day1", "day2"], domains.values(), strict=True)), tmp_path / "mine", "mat")
    assert [task.name for task in folder_suite(folder, "none", None).tasks] == ["day1>day2", "day2>day1"]


def test_a_folder_that_cannot_be_used(domains, tmp_path):
    with pytest.raises(ValueError, match="is not a folder"):
        tables("meda", folder=tmp_path / "absent")
    folder = save({"amazon": domains["amazon"]}, tmp_path / "mine", "mat")
    with pytest.raises(ValueError, match="two or more domains"):
        tables("meda", folder=folder)
    savemat(folder / "webcam.mat", {"fts": domains["dslr"][0]})
    with pytest.raises(ValueError, match=r"webcam\.mat has no labels"):
        tables("meda", folder=folder)


def test_a_missing_set_is_reported_and_the_others_run(stand_ins):
    digits, missing = tables("meda", method=["MEDA"])
    assert [(row["From"], row["U>M"]) for row in digits.rows] == [("ours", 100), ("paper", 72.1)]
    assert missing.title == "Not run"
    assert str(stand_ins / "office_caltech_surf") in missing.notes[0]
    with pytest.raises(ValueError, match="is missing"):
        tables("dme")


def test_mu_against_the_grid(stand_ins):
    (table,) = tables("mu", dataset=["usps_mnist"])
    assert [row["Task"] for row in table.rows] == ["U>M", "M>U", "Mean"]
    assert table.rows[1]["Paper: best"] == 89.4
    assert all(row["Worst"] <= row["Grid mean"] <= row["Best"] for row in table.rows)


def test_wifi_measures_distance_and_draws_it(stand_ins):
    (table,) = tables("wifi", method=["none", "DME-H"], draws=1, plot=stand_ins / "wifi.svg")
    assert [row["30"] for row in table.rows] == pytest.approx([5, 5])
    assert "DME-H" in (stand_ins / "wifi.svg").read_text()
    with pytest.raises(ValueError, match="cannot draw"):
        tables("wifi", plot=stand_ins / "wifi.docx")


def test_the_default_in_each_scenario(stand_ins):
    found = tables("default")
    assert [[row["Data set"] for row in table.rows] for table in found] == [["usps_mnist", "All"]] * 3
    for row in (table.rows[-1] for table in found):
        assert row["Gain"] == pytest.approx(row["AutoAdapter"] - row["No adaptation"])
        assert row["Worst task"] <= row["Gain"] + 1e-9
    assert any("coil20 was left out" in note for note in found[-1].notes)


def test_the_default_on_tables_and_spectra_against_the_better_plain_model(tmp_path, monkeypatch, rng):
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path))
    X, domain = rng.standard_normal((600, 2)), np.repeat(["a", "b"], 300)
    for folder, name in (("tables", "heart"), ("instruments", "nir_corn")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "index.json").write_text(json.dumps({name: {"pairs": ["a>b"]}}))
    table = pd.DataFrame({"x": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right"), "domain": domain})
    table.assign(label=X.prod(1) > 0).to_csv(tmp_path / "tables/heart.csv.gz", index=False)
    np.savez(
        tmp_path / "instruments/nir_corn.npz", X=X + 5 * (domain == "b")[:, None], y=X.sum(1), domain=domain
    )
    (heart, _), (corn, _) = (table.rows for table in tables("default", dataset=["heart", "nir_corn"]))
    assert heart["No adaptation"] > 90  # which a linear model cannot reach
    assert corn["Ratio"] == pytest.approx(corn["AutoRegressor"] / corn["No adaptation"])
    assert corn["Ratio"] < 0.2


def test_answers_are_scored_on_the_other_rows_and_drawn(stand_ins, shifted):
    X, y, X_target, y_target = shifted(150, classes=3)
    digits = {"X_src": X.T, "Y_src": y, "X_tar": X_target.T, "Y_tar": (y_target + 1) % 3}
    savemat(stand_ins / "usps_mnist/USPS_vs_MNIST.mat", digits)
    (table,) = tables("answers", dataset=["usps_mnist"], plot=stand_ins / "answers.svg")
    chosen, random, clue, whole = table.rows
    assert chosen["0"] == random["0"] == clue["0"] == 0
    assert min(chosen["30"], random["30"], whole["0"]) > 95
    assert "Chosen rows" in (stand_ins / "answers.svg").read_text()


def test_meda_reproduces_its_paper(data_folder):
    ((ours, paper),) = (
        table.rows for table in tables("meda", dataset=["office_caltech_surf"], method=["MEDA"])
    )
    assert ours["Mean"] == pytest.approx(paper["Mean"], abs=0.3)


def test_the_public_files_as_a_folder_are_the_same_tasks(data_folder):
    suites = (
        public_suite("office_caltech_surf"),
        folder_suite(data_folder / "office_caltech_surf", "histogram", None),
    )
    public, own = (suite.prepare(next(t for t in suite.tasks if t.name == "W>D")) for suite in suites)
    for expected, found in zip(public[1:], own[1:], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_newsgroups_beside_the_paper(stand_ins):
    groups = [group for pair in NEWSGROUPS.values() for group in pair]
    posts = pd.DataFrame([{"group": g, "text": f"{g} word{n}"} for g in groups for n in range(9)])
    (stand_ins / "newsgroups").mkdir()
    posts.to_json(stand_ins / "newsgroups/eight_groups.jsonl.gz", orient="records", lines=True)
    (table,) = tables("newsgroups", method=["none"], draws=2)
    assert [(row["From"], row["Mean"]) for row in table.rows] == [("ours", 100), ("paper", 76.9)]

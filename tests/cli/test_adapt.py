import io
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from unshift import load
from unshift.cli.console import progress_bars
from unshift.core.progress import track


def test_rows_go_to_standard_output_and_notes_to_standard_error(unshift, tables):
    status, out, err = unshift("adapt old.csv new.csv")
    rows = pd.read_csv(io.StringIO(out), dtype={"id": str})
    assert status == 0
    assert list(rows) == ["id", "prediction", "confidence"]
    assert list(rows["id"]) == list(tables[1]["id"])
    assert np.mean(rows["prediction"] == tables[1]["kind"]) > 0.9
    assert rows["confidence"].between(1 / 3, 1).all()
    assert "label 'kind'" in err


def test_target_labels_only_score(unshift, tables):
    unshift("adapt old.csv new.csv -o plain.csv --method meda")
    tables[1].assign(kind="ant").to_csv("wrong.csv", index=False)
    out = unshift("adapt old.csv wrong.csv --label kind -o out.csv --method meda").out
    assert Path("out.csv").read_text() == Path("plain.csv").read_text()
    assert f"with adaptation: {np.mean(pd.read_csv('out.csv')['prediction'] == 'ant'):.1%}" in out
    assert "without adaptation" in out
    assert "preparation: auto" in out


def test_an_output_without_a_suffix_is_csv(unshift, tables):
    assert unshift("adapt old.csv new.csv --method none -o labels").status == 0
    assert list(pd.read_csv("labels")) == ["id", "prediction", "confidence"]


def test_no_adaptation_is_scored_once(unshift, tables):
    out = unshift("adapt old.csv scored.csv --label kind --method none -o out.csv --save m").out
    score = load("m").score(tables[1], tables[1]["kind"])
    assert [line for line in out.splitlines() if "Accuracy" in line] == [
        f"Accuracy without adaptation: {score:.1%}"
    ]


def test_the_summary_agrees_with_itself_and_with_no_adaptation(unshift, tables):
    tables[1].assign(x0=tables[1].x0 + 9, x1=tables[1].x1 - 9).to_csv("far.csv", index=False)
    line = "adapt old.csv far.csv --label kind --json"
    ours, plain = (json.loads(unshift(f"{line} --method {method}").out) for method in ("auto", "none"))
    assert ours["accuracy_without_adaptation"] == plain["accuracy"] < ours["accuracy"]
    changed = np.mean(
        [
            a["prediction"] != b["prediction"]
            for a, b in zip(ours["predictions"], plain["predictions"], strict=True)
        ]
    )
    assert f"Adaptation changed {changed:.0%}" in unshift("adapt old.csv far.csv --label kind").err
    assert (ours["shift"], plain["shift"]) == ("measurement", "none")


def test_the_user_says_which_shift_it_is(unshift, tables):
    assert "You said that the population changed" in unshift("adapt old.csv new.csv --shift population").err
    assert unshift("diagnose old.csv new.csv --shift measurement").status == 0


def test_each_class_probability_now_and_for_later_rows(unshift, tables):
    unshift("adapt old.csv new.csv --probabilities -o now.csv --save m")
    unshift("predict m new.csv --probabilities -o later.csv")
    now = pd.read_csv("now.csv")
    chances = now[["probability_ant", "probability_bee", "probability_cat"]]
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=2e-4)
    assert list(chances.idxmax(axis=1)) == list("probability_" + now["prediction"])
    pd.testing.assert_frame_equal(pd.read_csv("later.csv"), now, atol=2e-4)


def test_a_warning_is_said_once(unshift, monkeypatch):
    def warn(*_, **__):
        warnings.simplefilter("always")
        for _ in range(3):
            warnings.warn("thin ice", stacklevel=1)

    monkeypatch.setattr("unshift.cli.app", warn)
    assert unshift("demo").err == "unshift: warning: thin ice\n"


def test_json_summary(unshift, tables):
    summary = json.loads(unshift("adapt old.csv scored.csv --label kind --method coral --json").out)
    assert min(summary["accuracy"], summary["accuracy_without_adaptation"]) > 0.9
    assert len(summary["predictions"]) == sum(summary["predicted_classes"].values()) == summary["target_rows"]


def test_settings_and_preparation_reach_the_saved_model(unshift, tables):
    unshift("adapt old.csv new.csv --method MEDA --set mu=0.25 --set kernel=linear --prepare unit --save m")
    chain = load("m").estimator
    assert (chain.adapter_.how, chain.estimator_.mu, chain.estimator_.kernel) == ("unit", 0.25, "linear")


@pytest.mark.parametrize("method", ["auto", "coral"])
def test_regression_with_several_outputs(method, unshift, tables):
    for name, table in zip(("a.csv", "b.csv"), tables, strict=True):
        table.assign(east=table.x0 + table.x1, north=table.x2).drop(columns="kind").to_csv(name, index=False)
    line = f"adapt a.csv b.csv --label east --label north --method {method} -o out.parquet --json"
    summary, rows = json.loads(unshift(line).out), pd.read_parquet("out.parquet")
    assert list(rows) == ["id", "prediction_east", "prediction_north"]
    errors = rows.iloc[:, 1:].to_numpy() - pd.read_csv("b.csv")[["east", "north"]].to_numpy()
    assert summary["mean_absolute_error"] == pytest.approx(np.abs(errors).mean())
    assert np.corrcoef(rows["prediction_north"], tables[1].x2)[0, 1] > 0.9


def test_a_torch_device_gives_the_same_labels(unshift, tables):
    pytest.importorskip("torch")
    unshift("adapt old.csv new.csv --method meda -o plain.csv")
    assert unshift("adapt old.csv new.csv --method meda -o torch.csv --device cpu").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("torch.csv"), pd.read_csv("plain.csv"), atol=0.01)
    assert "--device cuda:99 is not available" in unshift("adapt old.csv new.csv --device cuda:99").err


def test_report(unshift, tables):
    rows = tables[1].drop(columns="kind")
    rows.insert(0, "tray id", "T1")
    rows.assign(id="part-" + rows["id"]).to_csv("new.csv", index=False)
    assert unshift("adapt old.csv new.csv -o out.csv --report report.html").status == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert "new.csv" in page
    assert "part-0" in page  # rows go by the identifier that tells them apart


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("good.npz nan.npz", "nan.npz, row 3, column 2: the value is NaN"),
        ("inf.npz good.npz", "inf.npz, row 3, column 2: the value is infinity"),
        ("good.npz narrow.npz", "narrow.npz has 3 feature columns but good.npz has 4"),
        ("good.npz none.npz", "none.npz has no rows"),
        ("single.npz good.npz", "single class"),
        ("good.npz absent.npz", "absent.npz does not exist"),
        ("good.npz", "give a TARGET"),
        ("old.csv new.csv --label colour", "no column 'colour'"),
        ("old.csv new.csv --label knid", "did you mean 'kind'?"),
        ("new.csv old.csv", "give the labelled file first"),
        ("new.csv old.csv --label kind", "give the labelled file first"),
        ("good.npz good.npz --label y.npy", "neither a file nor a variable"),
        ("old.csv new.csv --method magic", "choose from auto, meda"),
        ("old.csv new.csv --method meda --set speed=9", "no parameter 'speed'"),
        ("old.csv new.csv --method meda --set mu=lots", "mu"),
        ("old.csv new.csv --method meda --label x0 --drop kind", "classes only"),
        ("old.csv new.csv --method meda --shift population", "leave out --method meda"),
        ("old.csv new.csv --shift sideways", "--shift"),
        ("old.csv new.csv --label x0 --drop kind --probabilities --method gfk", "only the default"),
        ("old.csv new.csv --prepare well", "--prepare"),
        ("old.csv new.csv --save new.csv", "is an input"),
        ("old.csv new.csv --save nowhere/m", "does not exist"),
        ("old.csv new.csv --save out.csv", "two outputs"),
        ("old.csv new.csv --no-such-option", "--no-such-option"),
    ],
)
def test_a_mistake_gets_one_line_and_touches_no_file(arguments, cause, unshift, tables, shifted, tmp_path):
    X, y, _, _ = shifted(12, 4)
    spot = np.arange(X.size).reshape(X.shape) == 9
    arrays = {
        "good": X,
        "nan": np.where(spot, np.nan, X),
        "inf": np.where(spot, np.inf, X),
        "narrow": X[:, :3],
    }
    for name, rows in (arrays | {"none": X[:0], "single": X}).items():
        np.savez(name, X=rows, y=y[: len(rows)] * (name != "single"))
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = unshift(f"adapt {arguments} -o out.csv")
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("unshift: error: ")
    assert cause in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interruption_leaves_none_of_the_outputs(unshift, tables, tmp_path, monkeypatch):
    def interrupt(chunks, path):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr("unshift.io.outputs.write_results", interrupt)
    before = set(tmp_path.iterdir())
    assert unshift("adapt old.csv new.csv --method none -o out.csv --save model.unshift").status == 130
    assert set(tmp_path.iterdir()) == before


def test_demo_names_its_shift_as_simulated_and_gains(unshift):
    summary = json.loads(unshift("demo --json").out)
    assert summary["simulated"]
    assert summary["accuracy"] > summary["accuracy_without_adaptation"] + 0.1


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "unshift", "adapt", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--label" in done.stdout
    assert " numpy\n" not in done.stderr


def test_long_loops_show_a_bar_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("unshift.cli.console._QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars():
        next(track(range(3), "Counting"))
    assert "Counting" in capsys.readouterr().err


def test_office_caltech_from_raw_counts(unshift, data_folder):
    files = " ".join(
        str(data_folder / f"office_caltech_surf/{name}_SURF_L10.mat") for name in ("Caltech10", "amazon")
    )
    assert json.loads(unshift(f"adapt {files} -o out.csv --json").out)["accuracy"] >= 0.52

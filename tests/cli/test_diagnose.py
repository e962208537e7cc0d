import json

import numpy as np


def test_it_ends_in_a_verdict_and_names_the_moved_column(unshift, tables):
    tables[0].drop(columns="kind").assign(x3=tables[0].x3 + 9).to_csv("moved.csv", index=False)
    run = unshift("diagnose old.csv moved.csv")
    found = json.loads(unshift("diagnose old.csv moved.csv --json").out)
    assert run.status == 0
    assert "'x3' (higher)" in run.out
    assert " ".join(run.out.split()).endswith(found["verdict"])
    assert [share["label"] for share in found["classes"]] == ["ant", "bee", "cat"]


def test_the_targets_labels_check_the_model_and_teach_it_nothing(unshift, tables):
    plain, scored = (
        json.loads(unshift(f"diagnose old.csv {name}.csv --label kind --json").out)
        for name in ("new", "scored")
    )
    assert (plain["measured"], scored["measured"]["rows"]) == (None, 60)
    assert scored["accuracy"]["low"] == scored["accuracy"]["high"] == scored["measured"]["accuracy"]
    assert scored["least_certain"] == plain["least_certain"]


def test_without_labels_only_the_shift_is_described(unshift, tables):
    old = tables[0].drop(columns="kind")
    old.to_csv("a.csv", index=False)
    old.assign(x3=old.x3 + 9).to_csv("b.csv", index=False)
    for name, rows in (("a", old), ("b", old.assign(x3=old.x3 + 9))):
        np.save(f"{name}.npy", rows.drop(columns="id").to_numpy())
    for suffix, column in (("csv", "x3"), ("npy", "column 3")):
        found = json.loads(unshift(f"diagnose a.{suffix} b.{suffix} --json --report page.html").out)
        assert (found["trust"], found["accuracy"], found["moved_columns"][0]["name"]) == (
            "unknown",
            None,
            column,
        )


def test_the_report(unshift, tables, tmp_path):
    found = json.loads(unshift("diagnose old.csv new.csv --report page.html --json").out)
    page = (tmp_path / found["report"]).read_text(encoding="utf-8")
    assert f"<bdi>{tables[1].id[found['least_certain'][0]['position']]}</bdi>" in page


def test_the_report_never_replaces_an_input(unshift, tables, tmp_path):
    before = (tmp_path / "new.csv").read_bytes()
    assert unshift("diagnose old.csv new.csv --report new.csv").status == 2
    assert (tmp_path / "new.csv").read_bytes() == before


def test_regression(unshift, tables):
    found = json.loads(unshift("diagnose old.csv scored.csv --label x0 --report page.html --json").out)
    assert found["accuracy"] is None
    assert found["error"]["estimate"] == found["measured"]["mean_absolute_error"] < found["error"]["of_mean"]

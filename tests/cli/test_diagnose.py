import json


def test_it_ends_in_a_verdict_and_names_the_moved_column(unshift, tables):
    tables[0].drop(columns="kind").assign(x3=tables[0].x3 + 9).to_csv("moved.csv", index=False)
    run = unshift("diagnose old.csv moved.csv")
    found = json.loads(unshift("diagnose old.csv moved.csv --json").out)
    assert run.status == 0
    assert "'x3' (higher)" in run.out
    assert " ".join(run.out.split()).endswith(found["verdict"])
    assert [share["label"] for share in found["classes"]] == ["ant", "bee", "cat"]


def test_the_targets_labels_change_nothing(unshift, tables):
    assert unshift("diagnose old.csv scored.csv --label kind") == unshift(
        "diagnose old.csv new.csv --label kind"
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
    assert (found["accuracy"], found["trust"]) == (None, "unknown")

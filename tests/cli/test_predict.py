import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from unshift import GFK, MEDA, AutoAdapter, diagnose, load, save


@pytest.fixture
def model(unshift, tables):
    assert unshift("adapt old.csv new.csv --method meda -o first.csv --save model.unshift").status == 0


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("rows_a_chunk", [7, 20])
def test_chunks_give_the_predictions_of_the_fit(suffix, rows_a_chunk, model, unshift, tables, monkeypatch):
    monkeypatch.setattr("unshift.cli.chunks._MOST_ROWS", rows_a_chunk)
    later = tables[1].iloc[:, ::-1].rename(columns={"x1": "X1"})
    later.to_csv("later.csv")
    later.to_parquet("later.parquet")
    later.to_json("later.jsonl", orient="records", lines=True)
    summary = json.loads(unshift(f"predict model.unshift later.{suffix} -o again.csv --json").out)
    assert Path("again.csv").read_text() == Path("first.csv").read_text()
    assert summary["accuracy"] == np.mean(pd.read_csv("again.csv")["prediction"] == later["kind"])
    assert summary["drifted"] is False


def test_drift_is_reported_with_its_column(model, unshift, tables):
    tables[1].assign(x3=tables[1].x3 + 9).to_csv("later.csv", index=False)
    err = unshift("predict model.unshift later.csv").err
    assert "has drifted" in err
    assert "most in 'x3'" in err
    assert "adapt again" in err


def test_a_late_mistake_leaves_no_output(model, unshift, tables, monkeypatch):
    monkeypatch.setattr("unshift.cli.chunks._MOST_ROWS", 10)
    tables[1].assign(x2=[*tables[1].x2[:-1], "oops"]).to_csv("later.csv", index=False)
    status, _, err = unshift("predict model.unshift later.csv -o again.csv")
    assert status == 2
    assert "row 61, column 'x2'" in err
    assert not any("again" in path.name or "draft" in path.name for path in Path().iterdir())


def test_a_missing_column_is_named(model, unshift, tables):
    tables[1].drop(columns="x4").to_csv("later.csv", index=False)
    assert "no column 'x4'" in unshift("predict model.unshift later.csv").err


def test_the_commands_model_serves_python(model, tables):
    assert list(load("model.unshift").predict(tables[1])) == list(pd.read_csv("first.csv")["prediction"])


@pytest.mark.parametrize("named", [True, False])
def test_pythons_model_serves_the_command(named, unshift, tables):
    X, X_target = (table.filter(like="x") if named else table.filter(like="x").to_numpy() for table in tables)
    fitted = MEDA().fit(X, tables[0]["kind"], X_target=X_target)
    save(fitted, "model.unshift")
    np.save("new.npy", X_target)
    for data in ("new.csv", "new.npy"):
        assert unshift(f"predict model.unshift {data} -o out.csv").status == 0
        assert list(pd.read_csv("out.csv")["prediction"]) == list(fitted.predict(X_target))


def test_a_transformer_cannot_predict(unshift, tables):
    save(GFK().fit(tables[0].filter(like="x")), "model.unshift")
    assert "cannot label rows" in unshift("predict model.unshift new.csv").err


def test_swapped_arguments_blame_the_model(unshift, tables):
    unshift("adapt old.csv new.csv --method none --save m.unshift")
    assert "new.csv cannot be read as an unshift model" in unshift("predict new.csv m.unshift").err


@pytest.fixture
def coded(tables, tmp_path):
    """The tables with a column of numeric codes before their numbers, which the model reads after them."""
    old, new = (table.assign(machine=np.arange(len(table)) % 3 + 1)[["machine", *table]] for table in tables)
    old.to_csv(tmp_path / "old.csv", index=False)
    return new


@pytest.mark.parametrize("fitted_header", [True, False])
@pytest.mark.parametrize("later_label", [True, False])
def test_a_file_without_a_header_is_read_as_adapt_read_it(unshift, coded, fitted_header, later_label):
    coded.drop(columns="kind").to_csv("new.csv", index=False, header=fitted_header)
    coded.drop(columns=[] if later_label else "kind").to_csv("later.csv", index=False, header=False)
    assert unshift("adapt old.csv new.csv --label kind -o first.csv --save m.unshift").status == 0
    assert unshift("predict m.unshift later.csv -o again.csv").status == 0
    first, again = (pd.read_csv(name)[["prediction", "confidence"]] for name in ("first.csv", "again.csv"))
    pd.testing.assert_frame_equal(again, first)


def test_a_file_without_a_header_is_refused_if_the_two_fitted_orders_differ(unshift, coded):
    backwards = coded.drop(columns="kind").iloc[:, ::-1]
    backwards.to_csv("new.csv", index=False)
    backwards.to_csv("later.csv", index=False, header=False)
    unshift("adapt old.csv new.csv --save m.unshift")
    status, _, err = unshift("predict m.unshift later.csv")
    assert (status, err.strip().endswith("add a header")) == (2, True)


def test_the_commands_model_matches_any_frame_by_name_and_an_array_by_the_sources_order(unshift, coded):
    coded.drop(columns="kind").to_csv("new.csv", index=False)
    unshift("adapt old.csv new.csv -o first.csv --save m.unshift")
    model, backwards, features = load("m.unshift"), coded.iloc[:, ::-1], coded.drop(columns=["id", "kind"])
    expected = pd.read_csv("first.csv")["confidence"]
    for rows in (
        pl.from_pandas(backwards),
        backwards.to_dict("list"),
        backwards.to_dict("records"),
        features.values,
    ):
        np.testing.assert_allclose(model.predict_proba(rows).max(axis=1), expected, atol=1e-4)


@pytest.mark.parametrize("header", [True, False])
def test_pythons_model_of_a_table_serves_the_command(unshift, coded, header):
    old, new = pd.read_csv("old.csv", dtype={"id": str}), coded.drop(columns="kind")
    fitted = AutoAdapter().fit(old.drop(columns="kind"), old["kind"], X_target=new)
    save(fitted, "m.unshift")
    new.to_csv("later.csv", index=False, header=header)
    assert unshift("predict m.unshift later.csv -o out.csv").status == 0
    np.testing.assert_allclose(
        pd.read_csv("out.csv")["confidence"], fitted.predict_proba(new).max(1), atol=1e-4
    )


@pytest.mark.parametrize("model", [AutoAdapter(), MEDA()], ids=repr)
@pytest.mark.parametrize(("fitted_names", "header"), [(False, True), (False, False), (True, False)])
def test_pythons_model_goes_by_position_where_one_side_has_no_names(
    unshift, tables, model, fitted_names, header
):
    old, new = (table.filter(like="x") for table in tables)
    fitted = model.fit(old if fitted_names else pd.DataFrame(old.values), tables[0]["kind"])
    save(fitted, "m.unshift")
    new.to_csv("later.csv", index=False, header=header)
    assert unshift("predict m.unshift later.csv -o out.csv").status == 0
    assert list(pd.read_csv("out.csv")["prediction"]) == list(fitted.predict(new.values))


def test_a_changed_spread_is_drift(model, unshift, tables):
    later = tables[1].assign(x3=3 * tables[1].x3 - 2 * tables[1].x3.mean())
    later.to_csv("later.csv", index=False)
    assert "most in 'x3'" in unshift("predict model.unshift later.csv").err


def test_diagnose_takes_the_commands_model_with_labels_as_pandas_reads_them(unshift, tables):
    old = tables[0].assign(kind=tables[0]["kind"] == "bee")
    old.to_csv("old.csv", index=False)
    verdict = json.loads(unshift("adapt old.csv new.csv --save m.unshift --json").out)["verdict"]
    found = diagnose(old.drop(columns="kind"), old["kind"], pd.read_csv("new.csv"), model=load("m.unshift"))
    assert found.verdict == verdict


@pytest.mark.parametrize("columns", [["id", "ok", "x0"], ["ok", "x0"]])
def test_an_array_serves_for_a_table_with_booleans(unshift, tables, columns):
    old = tables[0].assign(id=np.arange(90), ok=tables[0].x1 > 0)
    fitted = AutoAdapter().fit(old[["id", "ok", "x0"]], old["kind"])
    save(fitted, "m.unshift")
    np.save("later.npy", old[columns].to_numpy(float))
    assert unshift("predict m.unshift later.npy -o out.csv").status == 0
    assert list(pd.read_csv("out.csv")["prediction"]) == list(fitted.predict(old))


@pytest.mark.parametrize("gap", [0, 2])
def test_a_first_row_with_a_gap_is_not_taken_for_a_header(unshift, tables, model, gap):
    later = tables[1].filter(like="x").copy()
    later.iloc[0, gap] = np.nan
    later.to_csv("later.csv", index=False, header=False)
    assert unshift("predict model.unshift later.csv -o out.csv").status == 0
    assert list(pd.read_csv("out.csv")["prediction"]) == list(load("model.unshift").predict(later))


@pytest.mark.parametrize("new_words", [0, 300])
def test_texts_drift_only_if_their_words_change(unshift, new_words):
    rng, odds = np.random.default_rng(0), np.arange(1, 8001) ** -0.6
    for name, offset in [("old", 0), ("new", 0), ("later", new_words)]:
        words = rng.choice(8000, (400, 40), p=odds / odds.sum()) + offset
        texts = pd.DataFrame({"review": [" ".join(f"w{word}" for word in row) for row in words]})
        (texts.assign(label=["a", "b"] * 200) if name == "old" else texts).to_csv(f"{name}.csv", index=False)
    assert unshift("adapt old.csv new.csv --method coral -o first.csv --save model.unshift").status == 0
    summary = json.loads(unshift("predict model.unshift later.csv -o out.csv --json").out)
    assert summary["drifted"] is bool(new_words)


@pytest.mark.parametrize("options", ["--label kind --unknown other", "--label x0 --drop kind"])
def test_a_default_predicts_without_scikit_learn(options, unshift, tables):
    assert (
        unshift(f"adapt old.csv scored.csv {options} --probabilities -o first.csv --save m.unshift").status
        == 0
    )
    line = ["predict", "m.unshift", "scored.csv", "--probabilities", "-o", "again.csv"]
    script = (
        f"import sys; sys.modules['sklearn'] = None; from unshift.cli import main; sys.exit(main({line}))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("first.csv"))

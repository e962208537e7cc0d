import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from unshift import GFK, MEDA, load, save


@pytest.fixture
def model(unshift, tables):
    assert unshift("adapt old.csv new.csv --method meda -o first.csv --save model.unshift").status == 0


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("rows_a_chunk", [7, 20])
def test_chunks_give_the_predictions_of_the_fit(suffix, rows_a_chunk, model, unshift, tables, monkeypatch):
    monkeypatch.setattr("unshift.io.batches._MOST_ROWS", rows_a_chunk)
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
    monkeypatch.setattr("unshift.io.batches._MOST_ROWS", 10)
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

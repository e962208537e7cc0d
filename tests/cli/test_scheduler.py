"""Parquet folders on a real cluster, with a worker in another process."""

import json

import pandas as pd
import pytest

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield f"--scheduler {cluster.scheduler_address}"


@pytest.fixture
def folders(tables, tmp_path):
    """Writes old/ and new/, with a gap and a row without a label, and both/, partitioned by its domain."""
    old, new = (table.assign(shade=["dark", "pale"] * (len(table) // 2)) for table in tables)
    old.loc[4, "kind"] = new.loc[31, "x1"] = None
    for name, table in {"old": old, "new": new}.items():
        (tmp_path / name).mkdir()
        for start in range(0, len(table), 25):
            table[start : start + 25].to_parquet(tmp_path / name / f"part.{start}.parquet", index=False)
    pd.concat([old.assign(site="a"), new.assign(site="b")]).to_parquet(
        tmp_path / "both", partition_cols="site", index=False
    )


@pytest.mark.parametrize("inputs", ["old new", "old.csv new", "both --domain site --target b"])
def test_dask_agrees_with_memory(inputs, scheduler, folders, unshift):
    line = f"adapt {inputs} --label kind --method meda --json"
    here = json.loads(unshift(f"{line} -o here.csv").out)
    there = json.loads(unshift(f"{line} -o there.csv {scheduler}").out)
    pd.testing.assert_frame_equal(pd.read_csv("there.csv"), pd.read_csv("here.csv"), atol=0.01)
    assert (there["accuracy"], sorted(there["notes"])) == (here["accuracy"], sorted(here["notes"]))


def test_predict_on_the_cluster(scheduler, folders, unshift):
    unshift(f"adapt old new --label kind -o first.csv --save model.unshift {scheduler}")
    assert unshift(f"predict model.unshift new -o again.csv {scheduler}").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("first.csv"))


def test_other_formats_are_refused(scheduler, tables, unshift):
    assert "--scheduler reads Parquet" in unshift(f"adapt old.csv new.csv {scheduler}").err


def test_answers_on_the_cluster(scheduler, folders, unshift):
    unshift("ask old new --label kind -n 5 -o ask.csv")
    sheet = pd.read_csv("ask.csv").assign(answer="dog")
    sheet.to_csv("done.csv", index=False)
    assert unshift(f"adapt old new --label kind --answers done.csv -o out.csv {scheduler}").status == 0
    assert set(pd.read_csv("out.csv").prediction[sheet.row - 1]) == {"dog"}

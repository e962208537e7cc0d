import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import unshift as library
from unshift.cli import main
from unshift.io.batches import _in_order

MONTHS = ["March", "April", "May"]


@pytest.fixture
def months(blobs, unshift):
    """Writes old.csv, and new.csv with three months that drift ever further, in no order. Returns both."""
    (X, y), (rows, truth) = blobs(240, 1), blobs(300, 2)
    steps = np.arange(300) % 3
    rows += steps[:, None] * np.linspace(-3, 3, 10)
    old, new = (
        pd.DataFrame(each)
        .add_prefix("x")
        .assign(sample_id=[f"s{n}" for n in range(len(each))], kind=np.take(["a", "b", "c"], labels))
        for each, labels in ((X, y), (rows, truth))
    )
    new = new.assign(month=np.take(MONTHS, steps))[::-1]
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    return old, new


def test_a_line_for_each_batch_in_order(unshift, months):
    line = "adapt old.csv new.csv --label kind --batch month -o out.csv"
    found = json.loads(unshift(f"{line} --json --report page.html").out)
    assert found["accuracy"] > 0.93
    assert [batch["name"] for batch in found["batches"]] == MONTHS
    assert np.all(np.diff([batch["distance"] for batch in found["batches"]]) > 0.5)
    for text in (
        unshift(line).out,
        Path("page.html").read_text("utf-8"),
        unshift("diagnose old.csv new.csv --label kind --batch month").out,
    ):
        assert 0 < text.rindex("March") < text.rindex("April") < text.rindex("May")


@pytest.mark.parametrize(
    "names",
    [
        ["2", "10", "11"],
        ["30/11/2025", "01/12/2025", "13/01/2026"],
        ["Nov 2025", "Jan 2026", "Feb 2026"],
        ["2025-02-01", "2025-10-01", "(empty)"],
        ["plate 2", "plate 10", "tray 1"],
    ],
)
def test_the_order_of_batches_whose_rows_are_mixed(names):
    assert list(_in_order(pd.Series(names[::-1] * 2)).categories) == names


def test_batches_whose_rows_are_together_keep_the_files_order():
    assert list(_in_order(pd.Series(["Dec", "Dec", "Jan"])).categories) == ["Dec", "Jan"]


def test_domain_names_sources_and_targets(unshift, months, rng):
    old, new = months
    bad = old.assign(month="spoilt", kind=rng.permutation(old.kind))
    pd.concat([old.assign(month="good"), bad, new]).to_csv("all.csv", index=False)
    found = json.loads(
        unshift("adapt all.csv --label kind --domain month --target April --target May --json").out
    )
    assert found["accuracy"] > 0.93
    assert {each["name"]: round(each["weight"]) for each in found["source_batches"]} == {
        "good": 1,
        "spoilt": 0,
        "March": 1,
    }


def test_a_saved_model_knows_its_batches(unshift, months):
    _, new = months
    unshift("adapt old.csv new.csv --label kind --batch month -o out.csv --save model")
    again = unshift("predict model new.csv")
    assert again.out == Path("out.csv").read_text()
    assert "drifted" not in again.err
    may = new[new.month == "May"]
    may.assign(month="June").to_csv("june.csv", index=False)
    may.drop(columns="month").to_csv("bare.csv", index=False)
    for name in ("june", "bare"):
        refused = unshift(f"predict model {name}.csv")
        assert (refused.status, "--like" in refused.err) == (2, True)
        assert json.loads(unshift(f"predict model {name}.csv --like May --json").out)["accuracy"] > 0.9
        assert "batch 'March'" in unshift(f"predict model {name}.csv --like March").err


def test_asking_and_answering_across_batches(unshift, months):
    _, new = months
    new.drop(columns="kind").to_csv("bare.csv", index=False)
    assert unshift("ask old.csv bare.csv --batch month -n 12 -o ask.csv").status == 0
    sheet = pd.read_csv("ask.csv")
    assert sheet.month.nunique() > 1
    sheet.assign(answer=new.kind.to_numpy()[sheet.row - 1]).to_csv("ask.csv", index=False)
    assert (
        json.loads(unshift("adapt old.csv bare.csv --batch month --answers ask.csv --json").out)["answers"]
        == 12
    )


def test_the_features_of_both_domains(unshift, months):
    old, new = months
    old.assign(kind=old.kind.mask(old.index == 1)).to_csv("old.csv", index=False)
    unshift("adapt old.csv new.csv --label kind --batch month --features features.parquet -o out.csv")
    found = pd.read_parquet("features.parquet")
    assert list(found)[:6] == ["domain", "batch", "row", "sample_id", "label", "x0"]
    assert found.row.tolist() == [1, *range(3, 241), *range(1, 301)]
    assert found.sample_id.tolist() == [*old.sample_id.drop(1), *new.sample_id]
    assert found.groupby(["label", "batch"]).x9.mean().groupby("label").agg(np.ptp).max() < 1


def test_unknown(unshift, months, blobs):
    rows, truth = blobs(200, 3, (0.25,) * 4)
    rows[truth == 3] *= 2
    pd.DataFrame(rows).add_prefix("x").assign(kind=np.take(["a", "b", "c", "d"], truth)).to_csv(
        "new.csv", index=False
    )
    found = json.loads(
        unshift("adapt old.csv new.csv --label kind --unknown other -o out.csv --save model --json").out
    )
    out = pd.read_csv("out.csv")
    assert list(out) == ["prediction", "confidence", "novelty"]
    assert ((out.novelty > 1) == (out.prediction == "other")).all()
    assert (
        found["unknown_rows"]
        == found["predicted_classes"]["other"]
        == pytest.approx(np.sum(truth == 3), rel=0.25)
    )
    assert found["accuracy"] > 0.93
    assert unshift("predict model new.csv").out == Path("out.csv").read_text()


@pytest.mark.parametrize(
    "options",
    [
        "--unknown x --method meda",
        "--batch month --method gfk",
        "--features f.csv --prepare unit",
        "--batch season",
    ],
)
def test_mistakes_name_their_option(unshift, months, options):
    refused = unshift(f"adapt old.csv new.csv --label kind {options}")
    assert (refused.status, options.split()[0] in refused.err) == (2, True)


def test_the_command_in_the_verdict_runs_as_it_stands(unshift, months):
    old, new = months
    old.assign(kind=np.roll(old.kind, 1)).to_csv("old.csv", index=False)
    new.drop(columns="kind").to_csv("new.csv", index=False)
    Path("ask.xlsx").touch()
    verdict = json.loads(unshift("adapt old.csv new.csv --batch month --missing=-999 --json").out)["verdict"]
    assert main(shlex.split(verdict.split("`")[1])[1:]) == 0
    assert len(pd.read_excel("ask-2.xlsx", engine="calamine")) == 30


def test_amounts_get_their_ranges_and_a_verdict(unshift, months):
    found = json.loads(unshift("adapt old.csv new.csv --label x0 --batch month --probabilities --json").out)
    rows = pd.DataFrame(found["predictions"])
    assert ((rows.low < rows.prediction) & (rows.prediction < rows.high)).all()
    assert found["expected"]["estimate"] == pytest.approx(found["mean_absolute_error"])
    assert found["trust"] != "unknown"


@pytest.mark.parametrize("saved_by", ["command", "Python"])
def test_predict_sees_a_column_that_went_empty_or_gained_a_category(unshift, months, saved_by):
    old = months[0].assign(colour=["red", "blue"] * 120)
    new = old.drop(columns="kind")
    if saved_by == "Python":
        library.save(library.AutoAdapter().fit(new, old.kind, X_target=new.copy()), "model")
    else:
        old.to_csv("old.csv", index=False)
        new.to_csv("new.csv", index=False)
        unshift("adapt old.csv new.csv --save model")
    for column, later in [
        (None, new),
        ("x3", new.assign(x3=new.x3[:150])),
        ("colour", new.assign(colour=["green"] * 30 + [*new.colour[30:]])),
    ]:
        later.to_csv("later.csv", index=False)
        found = json.loads(unshift("predict model later.csv --json").out)
        assert found["drifted"] is (column is not None)
        assert column is None or f"most in '{column}'" in found["notes"][-1]


def test_a_loaded_model_reads_the_batch_column(unshift, months):
    _, new = months
    unshift("adapt old.csv new.csv --label kind --batch month --id month --save model -o out.csv")
    model, some = library.load("model"), new[:100]
    assert model.predict(some).tolist() == pd.read_csv("out.csv").prediction[:100].tolist()
    assert pd.read_csv("out.csv").month.tolist() == new.month.tolist()
    assert model.score(some, some.kind) > 0.9
    with pytest.raises(ValueError, match="June"):
        model.predict(some.assign(month="June"))


def test_a_word_for_unknown_among_numbers_suits_every_output(unshift, months):
    old, new = months
    old.assign(kind=old.kind.map(ord)).to_csv("old.csv", index=False)
    new.drop(columns="kind").assign(x0=[*new.x0[1:], 1e4]).to_csv("new.csv", index=False)
    assert unshift("adapt old.csv new.csv --unknown new -o out.parquet --features f.parquet").status == 0
    assert set(pd.read_parquet("out.parquet").prediction) == {"97", "98", "99", "new"}

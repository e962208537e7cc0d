import io

import pandas as pd
import pytest

from unshift.bench.choices import chosen
from unshift.bench.output import render, show
from unshift.bench.results import Table, gather


def read_sheet(path):
    return pd.read_excel(path, engine="openpyxl")


def results():
    yield Table("First", formats={"Time": ".3f"})
    yield {"Name": "a|b", "Score": 1 / 3, "Time": 0.25}
    yield {"Name": "=1+1", "Time": "over 10", "Rows": 2000}
    yield "A note."
    yield Table("Second", digits=2)
    yield {"Name": "c", "Score": 2 / 3}


def test_markdown():
    *_, (first, _) = gather(results())
    assert render(first, markdown=True).splitlines() == [
        "### First",
        "",
        "| Name | Score |    Time |  Rows |",
        "| ---- | ----: | ------: | ----: |",
        r"| a\|b |   0.3 |   0.250 |       |",
        "| =1+1 |       | over 10 | 2,000 |",
        "",
        "A note.",
    ]


def test_each_table_is_printed_once():
    show(results(), stream := io.StringIO())
    assert [stream.getvalue().count(text) for text in ("First", "A note.", "Second", "0.67")] == [1] * 4


@pytest.mark.parametrize(
    ("suffix", "read", "name"),
    [("csv", pd.read_csv, "'=1+1"), ("parquet", pd.read_parquet, "=1+1"), ("xlsx", read_sheet, "=1+1")],
)
def test_saved_rows_are_unrounded_and_text_stays_text(tmp_path, suffix, read, name):
    show(results(), io.StringIO(), path=tmp_path / f"out.{suffix}")
    saved = read(tmp_path / f"out.{suffix}")
    assert saved["Table"].tolist() == ["First", "First", "Second"]
    assert saved["Score"][0] == pytest.approx(1 / 3)
    assert saved["Name"][1] == name


def test_a_stopped_run_keeps_what_it_found(tmp_path):
    def stopped():
        yield from results()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        show(stopped(), stream := io.StringIO(), path=tmp_path / "out.csv")
    assert "0.67" in stream.getvalue()
    assert len(pd.read_csv(tmp_path / "out.csv")) == 3
    assert len(list(tmp_path.iterdir())) == 1


def test_names_are_taken_as_people_type_them():
    known = ["GFK", "NL-DME-H", "none"]
    assert chosen(["nl_dme_h,", "gfk,GFK"], known, "method") == ["NL-DME-H", "GFK"]
    assert chosen([], known, "method") == known
    with pytest.raises(ValueError, match="--method: there is no 'x' here; choose from GFK"):
        chosen(["x"], known, "method")

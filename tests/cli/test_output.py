"""Output on other systems: code pages, closed pipes, full disks, Excel's limits, and either pandas."""

import gc
import io
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from unshift.cli import main


@pytest.mark.parametrize(
    ("line", "stream"),
    [("diagnose old.csv new.csv --label kind", "stdout"), ("adapt old.csv new.csv --label 温度", "stderr")],
)
def test_any_name_prints_under_a_windows_code_page(line, stream, unshift, tables, monkeypatch):
    old, scored = tables
    old.rename(columns={"x0": "温度計"}).to_csv("old.csv", index=False)
    scored.assign(x0=scored.x0 + 50).rename(columns={"x0": "温度計"}).to_csv("new.csv", index=False)
    redirected = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, stream, redirected)
    main(line.split())
    assert "温度計" in redirected.buffer.getvalue().decode()


@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]], ids=" and ".join)
def test_files_are_kept_when_the_reader_leaves(streams, unshift, tables, monkeypatch):
    tables[1].assign(x0=lambda rows: rows.x0.mask(rows.index == 0)).to_csv("new.csv", index=False)  # a note
    reader, writer = os.pipe()
    os.close(reader)
    line = "adapt old.csv new.csv --label kind --save kept.unshift --report kept.html --features kept.csv"
    with suppress(BrokenPipeError), open(writer, "w", buffering=1) as pipe, monkeypatch.context() as patch:
        for stream in streams:
            patch.setattr(sys, stream, pipe)
        status = main(line.split())
    assert status == 141
    assert {path.suffix for path in Path().glob("kept.*")} == {".unshift", ".html", ".csv"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("command", ["adapt --method none", "ask"])
def test_a_full_disk_is_one_line(command, unshift, tables):
    Path("out.xlsx").symlink_to("/dev/full")
    run = unshift(f"{command} old.csv new.csv -o out.xlsx")
    gc.collect()
    assert run.status == 2
    assert run.err.endswith("No space left on device\n")


def test_a_text_too_long_for_the_sheet_is_visibly_cut_and_its_answer_taken(unshift, tables):
    old, scored = tables
    old[["x0", "kind"]].to_csv("old.csv", index=False)
    pd.DataFrame({"x0": scored.x0, "story": "word " * 8000 + scored.id}).to_csv("new.csv", index=False)
    assert unshift("ask old.csv new.csv --label kind -n 3 -o ask.xlsx").status == 0
    sheet = pd.read_excel("ask.xlsx", engine="openpyxl")
    assert sheet.story.str.endswith("[cut here, of 40,003 characters]").all()
    sheet[["row", "story"]].assign(answer="ant").to_csv("done.csv", index=False)
    run = unshift("adapt old.csv new.csv --label kind --answers done.csv")
    assert run.status == 0, run.err


@pytest.mark.parametrize("target", ["new.csv", "new.parquet", "new.xlsx"])
def test_a_missing_identifier_stays_empty_in_every_output(target, unshift, tables):
    rows = tables[1].assign(id=[None, *(f"s{n}" for n in range(59))])
    rows.to_csv("new.csv", index=False)
    rows.to_parquet("new.parquet")
    rows.to_excel("new.xlsx", index=False)
    line = f"adapt old.csv {target} --label kind --id id"
    assert unshift(f"{line} -o out.csv --features features.csv --save model.unshift").status == 0
    assert Path("out.csv").read_text().splitlines()[1].startswith(",")
    assert pd.read_csv("features.csv", keep_default_na=False).id[90:92].tolist() == ["", "s0"]
    line = f"predict model.unshift {target}"
    assert json.loads(unshift(f"{line} --json").out)["predictions"][0]["id"] == ""
    assert unshift(f"{line} -o out.xlsx").status == unshift(f"{line} -o out.parquet").status == 0
    assert not openpyxl.load_workbook("out.xlsx").active["A2"].value
    assert pd.read_parquet("out.parquet").id.isna()[:2].tolist() == [True, False]

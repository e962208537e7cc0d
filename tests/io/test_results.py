import os

import openpyxl
import pandas as pd
import pytest

from unshift.errors import InputError
from unshift.io.files import check_outputs, whole_file
from unshift.io.results import check_result_path, write_results

RISKY, HARMLESS = (
    ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "{=A1}"],
    ["-1.5", "+3", "-", "+", "007", "NA", "a\nb"],
)
CHUNKS = [pd.DataFrame({"=id": cells, "prediction": -2.5}) for cells in (RISKY, HARMLESS)]


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_formulas_stay_text_in_csv(suffix, separator, tmp_path):
    write_results(CHUNKS, tmp_path / f"out{suffix}")
    table = pd.read_csv(tmp_path / f"out{suffix}", sep=separator, dtype=str, keep_default_na=False)
    assert list(table["'=id"]) == ["'" + cell for cell in RISKY[:-1]] + RISKY[-1:] + HARMLESS
    assert set(table["prediction"]) == {"-2.5"}


def test_excel_cells_are_text_or_numbers(tmp_path):
    write_results(CHUNKS, tmp_path / "out.xlsx")
    texts, numbers = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in texts] == [
        (text, "s") for text in ["=id", *RISKY, *HARMLESS]
    ]
    assert {cell.value for cell in numbers[1:]} == {-2.5}


def test_parquet_is_unaltered(tmp_path):
    write_results(CHUNKS, tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out.parquet"), pd.concat(CHUNKS, ignore_index=True)
    )


def test_formats_that_cannot_hold_the_result(tmp_path):
    with pytest.raises(InputError, match="cannot write"):
        check_result_path(tmp_path / "out.xls")
    with pytest.raises(InputError, match="at most 1,048,575 rows"):
        check_result_path(tmp_path / "out.xlsx", 2_000_000)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")

    def write_half():
        with whole_file(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (path := tmp_path / "out.csv").touch(mode=0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with whole_file(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_overwritten_under_another_name(link, tmp_path):
    (tmp_path / "in.csv").touch()
    link(tmp_path / "in.csv", tmp_path / "out.csv")
    with pytest.raises(InputError, match="is an input"):
        check_outputs([tmp_path / "out.csv"], [tmp_path / "in.csv"])

import codecs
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


@pytest.mark.parametrize(
    ("name", "last", "mark"), [("a.csv", "é", codecs.BOM_UTF8), ("a.csv", "e", b""), ("a.tsv", "é", b"")]
)
def test_only_a_csv_file_beyond_ascii_is_marked_for_excel(name, last, mark, tmp_path):
    write_results([pd.DataFrame({"id": [cell]}) for cell in ("a", last)], tmp_path / name)
    assert (tmp_path / name).read_bytes() == mark + f"id\na\n{last}\n".encode()
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_gap_among_objects_is_an_empty_cell(tmp_path):
    frame = pd.DataFrame({"id": ["=a", None, float("nan")], "code": [1, None, 3], "none": None}, dtype=object)
    write_results([frame], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,code,none\n'=a,1,\n,,\n,3,\n"


@pytest.mark.parametrize("longest", ["a" * 32_767, "a" + "🐝" * 16_383], ids=["letters", "emoji"])
def test_a_cell_too_long_for_excel_is_refused(longest, tmp_path):
    write_results([pd.DataFrame({"id": [longest]})], tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == longest
    with pytest.raises(InputError, match=r"row 2 and column 1 .* 32,767 characters"):
        write_results([pd.DataFrame({"id": [longest + "a"]})], tmp_path / "out.xlsx")


def test_a_full_temporary_folder_is_an_ordinary_error(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("xlsxwriter.packager.Packager._create_package", fail)
    with pytest.raises(OSError, match="No space left"):
        write_results(CHUNKS, tmp_path / "out.xlsx")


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

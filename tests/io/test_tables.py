"""One table, saved in the ways that people save it, must read like the clean file."""

import csv
import zipfile

import numpy as np
import pandas as pd
import pytest

from unshift.cli.cures import message
from unshift.errors import InputError
from unshift.io import delimited


def plain(table, **options):
    return table.to_csv(index=False, **options)


def respelt(table, spell):
    return table.assign(mass=table["mass"].map(spell))


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def with_row(table, at, text):
    lines = plain(table).splitlines()
    return "\n".join([*lines[:at], text, *lines[at:]]) + "\n"


def with_notes_sheet(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Read me", index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)


def as_folder(table, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for n, start in enumerate(range(0, len(table), 3)):
        table[start : start + 3].to_parquet(path / f"part.{n}.parquet", index=False)


TEXTS = {
    "semicolons": lambda t: plain(t, sep=";", decimal=","),
    "tabs": lambda t: plain(t, sep="\t"),
    "pipes": lambda t: plain(t, sep="|"),
    "quoted decimal commas": lambda t: plain(t, decimal=","),
    "all quoted": lambda t: plain(t, quoting=csv.QUOTE_ALL),
    "old Mac line ends": lambda t: "Title\r\r" + plain(t, lineterminator="\r"),
    "spaces after commas": lambda t: plain(t).replace(",", ", "),
    "trailing separators": lambda t: plain(t).replace("\n", ",\n") + ",,,\n,,,\n",
    "separator hint": lambda t: "sep=;\n" + plain(t, sep=";"),
    "title and details": lambda t: "Export,,,\nOperator,Ann\n# made today\n\n" + plain(t),
    "blank rows": lambda t: with_row(t, 5, "\n   "),
    "units": lambda t: with_row(t, 1, ",,kg,pieces,°C,"),
    "totals": lambda t: plain(t) + "Total,,1,2,3,\n",
    "footnote": lambda t: plain(t) + "\nSource: our lab\n",
    "pandas index": lambda t: t.to_csv(),
    "R row names": lambda t: t.set_axis(range(1, len(t) + 1)).to_csv(index_label=False),
    "thousands": lambda t: plain(respelt(t, "{:,.2f}".format)),
    "German thousands": lambda t: plain(respelt(t, german), sep=";", decimal=","),
    "typographic minus": lambda t: plain(respelt(t, lambda x: str(x).replace("-", "−"))),
    "units in cells": lambda t: plain(respelt(t, "{} kg".format)),
    "category case": lambda t: plain(
        t.assign(colour=[" RED " if n < 3 and c == "red" else c for n, c in enumerate(t["colour"])])
    ),
}
FILES = {
    "cp1252.csv": lambda t, p: t.to_csv(p, index=False, sep=";", decimal=",", encoding="cp1252"),
    "utf16.txt": lambda t, p: t.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "bom.CSV": lambda t, p: t.to_csv(p, index=False, encoding="utf-8-sig", lineterminator="\r\n"),
    "packed.csv.gz": lambda t, p: t.to_csv(p, index=False),
    "plain.xlsx": lambda t, p: t.assign(taken=pd.to_datetime(t["taken"])).to_excel(p),
    "sheets.xlsx": with_notes_sheet,
    "columns.parquet": lambda t, p: t.astype({"colour": "category", "count": "Int64"}).to_parquet(p),
    "folder": as_folder,
    "lines.jsonl": lambda t, p: t.to_json(p, orient="records", lines=True),
    "array.json": lambda t, p: t.to_json(p, orient="records", indent=1),
}


def assert_clean(domains, frames):
    for X, table in zip((domains.X, domains.X_target), frames, strict=True):
        levels = [table["colour"] == level for level in ("blue", "NA", "red")]
        np.testing.assert_allclose(X, np.column_stack([table[["mass", "count", "température"]], *levels]))
    assert list(domains.y) == list(frames[0]["grade"])
    assert domains.identifiers.T.to_numpy().tolist() == [list(frames[1]["Sample ID"])]


@pytest.mark.parametrize("form", TEXTS)
def test_delimited_forms(form, frames, read):
    assert_clean(read(*map(TEXTS[form], frames)), frames)


@pytest.mark.parametrize("form", FILES)
def test_file_formats(form, frames, read, tmp_path):
    paths = tmp_path / f"a-{form}", tmp_path / f"b-{form}"
    for table, path in zip(frames, paths, strict=True):
        FILES[form](table, path)
    assert_clean(read(*paths), frames)


def test_a_merged_cell_fills_its_rows(frames, read, tmp_path):
    frames[0].sort_values("grade").set_index(["grade", "Sample ID"]).to_excel(tmp_path / "merged.xlsx")
    assert list(read(tmp_path / "merged.xlsx", frames[1]).y) == sorted(frames[0]["grade"])


def test_columns_match_by_name(frames, read):
    target = frames[1].iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()} ").assign(remark="new")
    domains = read(frames[0], target)
    assert_clean(domains, frames)
    assert any("ignored 'remark'" in note for note in domains.notes)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_a_large_file(encoding, tmp_path, read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 256)
    (tmp_path / "late.csv").write_text("x,label\n" + "1.5,a\n" * 500 + "2.5,é\n", encoding=encoding)
    assert read(tmp_path / "late.csv", "x\n1\n").y[-1] == "é"


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("width", [2, 9])
def test_columns_that_are_only_numbered(header, width, shifted, read):
    X, y, X_target, _ = shifted(30, width)
    source = pd.DataFrame(X).assign(**{str(width): y})
    domains = read(plain(source, header=header), plain(pd.DataFrame(X_target), header=header))
    np.testing.assert_allclose(domains.X_target, X_target)
    np.testing.assert_array_equal(domains.y, y)


def test_label_first_and_no_header(shifted, read, tmp_path):
    X, y, X_target, _ = shifted(30, 4)
    np.savetxt(tmp_path / "a.txt", np.column_stack([y, X]))
    np.savetxt(tmp_path / "b.txt", X_target)
    domains = read(tmp_path / "a.txt", tmp_path / "b.txt")
    np.testing.assert_allclose(domains.X, X)
    np.testing.assert_allclose(domains.X_target, X_target)


def test_a_title_as_wide_as_the_table(read):
    domains = read(
        "Export, March\n\nx,label\n1.5,a\n2.5,b\n", "Export, April\nBy,Ann\n\nx,label\n3.5,a\n4,a\n"
    )
    assert (domains.X.tolist(), domains.X_target.tolist()) == ([[1.5], [2.5]], [[3.5], [4]])


def test_a_single_column_keeps_its_decimal_commas_and_its_gaps(read):
    assert read("x;label\n1;a\n3;b\n", "x\n0,5\n\n7,25\n\n\n").X_target.ravel().tolist() == [0.5, 2, 7.25]


@pytest.mark.parametrize("separator", [" ", ","])
def test_a_header_in_a_comment(separator, shifted, read, tmp_path):
    X, y, _, _ = shifted(30, 2)
    header = separator.join(["a", "b", "label"])
    np.savetxt(tmp_path / "a.txt", np.column_stack([X, y]), "%.17g", separator, header=header)
    domains = read(tmp_path / "a.txt", tmp_path / "a.txt")
    assert (domains.feature_names, list(domains.y)) == (["a", "b"], list(y))


@pytest.mark.parametrize("usual", [["7", "8"], ["a", "b"]])
def test_a_padded_class_far_into_a_file_stays_as_typed(usual, read):
    domains = read(pd.DataFrame({"x": 0.5, "label": usual * 1000 + ["007"]}), "x\n0.5\n")
    assert set(domains.y) == {*usual, "007"}


def test_lists_of_numbers_become_columns(shifted, read, tmp_path):
    X, y, _, _ = shifted(30, 4)
    pd.DataFrame({"embedding": list(X), "label": y}).to_parquet(tmp_path / "a.parquet")
    np.testing.assert_array_equal(read(tmp_path / "a.parquet", tmp_path / "a.parquet").X, X)


def test_a_mark_that_could_be_either_needs_an_option(read):
    source, target = "x\ty\tlabel\n1,500\t1\ta\n900\t2\tb\n2,250\t4\ta\n", "x\ty\n1\t2\n"
    with pytest.raises(InputError, match=r"row 2, column 'x'.*'1,500'") as caught:
        read(source, target)
    assert "--decimal" in message(caught.value)
    assert list(read(source, target, decimal=",").X[:, 0]) == [1.5, 900, 2.25]
    assert list(read(source, target, decimal=".").X[:, 0]) == [1500, 900, 2250]


@pytest.mark.parametrize("at", [1, 20, 30_000])
@pytest.mark.parametrize("row", ["1,5,2.5,a", "1,5,2,5,7,a"])
def test_a_row_with_too_many_cells_is_named(at, row, read):
    lines = ["x,y,label", *["1.5,2.5,a", "0.5,1.5,b"] * 15_000]
    lines.insert(at, row)
    with pytest.raises(InputError, match=f"row {at + 1}: .*quotes"):
        read("\n".join(lines), "x,y\n1,2\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("x,y\n", "no rows"),
        ("x,label,label\n1,2,3\n", "more than one column called 'label'"),
        ('x,y\n1,2\n"3,4\n5,6\n', "row 3: a quote opens"),
        ("x\0,\0y\0\n\0", "not text"),
    ],
)
def test_unreadable_text(text, message, frames, read):
    with pytest.raises(InputError, match=f"target.csv.*{message}"):
        read(frames[0], text)


@pytest.mark.parametrize(
    "suffix", [".xlsx", ".parquet", ".jsonl", ".mat", ".npz", ".npy", ".svm", ".csv.gz", ".pkl"]
)
def test_damaged_files_are_named(suffix, read, tmp_path):
    (path := tmp_path / f"broken{suffix}").write_bytes(b"not what the name says")
    with pytest.raises(InputError, match="broken"):
        read(path, path)


def test_a_workbook_with_a_far_off_cell_is_refused(frames, read, tmp_path):
    with pd.ExcelWriter(tmp_path / "far.xlsx", engine="xlsxwriter") as book:
        frames[0].to_excel(book, sheet_name="a")
        book.sheets["a"].write("XFD1048576", 1)
    with pytest.raises(InputError, match="XFD1048576"):
        read(tmp_path / "far.xlsx", frames[1])


@pytest.mark.parametrize("name", ["bomb.xlsx", "bomb.npz", "bomb.csv.gz"])
def test_an_archive_that_unpacks_too_large_is_refused(name, read, tmp_path, monkeypatch):
    monkeypatch.setattr("unshift.io.files.ALWAYS_UNPACKED", 1000)
    if name.endswith("gz"):
        pd.DataFrame({"x": [0] * 300_000}).to_csv(tmp_path / name, index=False)
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("X.npy", bytes(2_000_000))
    with pytest.raises(InputError, match="unpacks too large"):
        read(tmp_path / name, tmp_path / name)

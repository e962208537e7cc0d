import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

NAMES = np.array(["ant", "bee", "Big cat"])


@pytest.fixture
def truth(shifted, tmp_path):
    """Writes old.csv and new.csv, in which two classes have changed places. Returns the labelled target."""
    X, y, X_target, y_target = shifted(150, 5)
    old, new = (
        pd.DataFrame(rows)
        .add_prefix("x")
        .assign(id=[f"{n:03}" for n in range(150)], day="2024-03-01", kind=labels)
        for rows, labels in ((X, NAMES[y]), (X_target, NAMES[[1, 0, 2]][y_target]))
    )
    old.to_csv(tmp_path / "old.csv", index=False)
    new.drop(columns="kind").to_csv(tmp_path / "new.csv", index=False)
    return new


@pytest.fixture
def filled(unshift, truth):
    assert unshift("ask old.csv new.csv -n 16 -o ask.csv").status == 0
    sheet = pd.read_csv("ask.csv", dtype={"id": str})
    return sheet.assign(answer=truth.kind[sheet.row - 1].to_numpy())


def summary_of(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def labels(summary):
    return np.array([row["prediction"] for row in summary["predictions"]])


def test_the_sheet_has_what_a_person_needs(unshift, truth):
    truth.assign(note="=1+1", answer="no").to_csv("new.csv", index=False)
    assert unshift("ask old.csv new.csv --label kind --drop x4 -n 7 -o ask.xlsx").status == 0
    book = openpyxl.load_workbook("ask.xlsx")
    header, *rows = book.active.values
    assert header == (
        "row",
        "id",
        "prediction",
        "answer",
        "x0",
        "x1",
        "x2",
        "x3",
        "day",
        "note",
        "answer (input)",
    )
    assert [(row[1], row[3], row[4]) for row in rows] == [
        (truth.id[row[0] - 1], None, pytest.approx(truth.x0[row[0] - 1])) for row in rows
    ]
    assert book.active["J2"].data_type == "s"
    (choice,) = book.active.data_validations.dataValidation
    assert (str(choice.sqref), choice.formula1, choice.showErrorMessage) == (
        "D2:D8",
        "classes!$A$1:$A$3",
        False,
    )
    assert {name for (name,) in book["classes"].values} == set(NAMES)


def test_a_sheet_filled_in_excel_is_learnt_from_and_never_overwritten(unshift, truth):
    assert unshift("ask old.csv new.csv -o ask.xlsx").status == 0
    assert unshift("ask old.csv new.csv -n 12 -o ask.xlsx").status == 0  # an empty one may be
    book = openpyxl.load_workbook("ask.xlsx")
    for row in list(book.active)[1:]:
        row[3].value = truth.kind[row[0].value - 1]
    book.save("ask.xlsx")
    saved = Path("ask.xlsx").read_bytes()
    before, after = (
        summary_of(unshift(f"adapt old.csv new.csv --json {more}")) for more in ("", "--answers ask.xlsx")
    )
    assert np.mean(labels(after) == truth.kind) > 0.97
    assert (after["answers"], after["changed_by_answers"]) == (12, np.sum(labels(before) != labels(after)))
    assert "holds answers" in unshift("ask old.csv new.csv -o ask.xlsx").err
    assert "is an input" in unshift("adapt old.csv new.csv --answers ask.xlsx -o ask.xlsx").err
    assert Path("ask.xlsx").read_bytes() == saved


@pytest.mark.parametrize(
    "save",
    [
        lambda sheet: sheet.sort_values("x1").to_csv("done.csv", index=False),
        lambda sheet: (
            sheet.iloc[:, ::-1].round(2).to_csv("done.csv", sep=";", decimal=",", encoding="utf-16")
        ),
        lambda sheet: sheet.assign(id=sheet.id.astype(int), day="1/3/24").to_csv("done.csv", index=False),
        lambda sheet: sheet.assign(answer=" " + sheet.answer.str.upper().str.replace(" ", "  ")).to_csv(
            "done.csv"
        ),
        lambda sheet: sheet[["row", "answer"]].rename(columns=str.title).to_csv("done.csv", index=False),
        lambda sheet: sheet[["id"]].astype(int).assign(kind=sheet.answer).to_csv("done.csv", index=False),
        lambda sheet: pd.concat([sheet, sheet[:3], sheet[:2].assign(answer="?")]).to_csv(
            "done.csv", index=False
        ),
    ],
    ids=["sorted", "european", "mangled", "shouted", "bare", "by identifier", "repeated"],
)
def test_however_it_was_saved(save, unshift, filled):
    filled.loc[12:, "answer"] = None
    filled[:12].to_csv("clean.csv", index=False)
    save(filled)
    clean, found = (
        summary_of(unshift(f"adapt old.csv new.csv --answers {n}.csv --json")) for n in ("clean", "done")
    )
    assert found["answers"] == 12
    assert found["predictions"] == clean["predictions"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sheet: sheet.assign(row=sheet.row + 150), "there is no row"),
        (lambda sheet: sheet.assign(row=0)[["row", "answer"]], "there is no row '0'"),
        (lambda sheet: sheet.assign(row=None), "has no row number"),
        (lambda sheet: pd.concat([sheet, sheet[:1].assign(answer="dog")]), "conflict"),
        (lambda sheet: sheet.assign(id=np.roll(sheet.id, 1)), "delete the column 'row'"),
        (lambda sheet: sheet.assign(id="x" + sheet.id)[["id", "answer"]], "names no row"),
        (lambda sheet: sheet.assign(id="x" + sheet.id)[["row", "id", "answer"]], "another target"),
        (lambda sheet: sheet.assign(**{f"x{n}": sheet.x0 + 1 for n in range(5)}), "another target"),
        (lambda sheet: sheet.assign(x2=sheet.x2 + 1), "'x2' is"),
        (
            lambda sheet: sheet.assign(x2=sheet.x2.where(sheet.index < 1, 7), answer=sheet.answer[:1]),
            "'x2' is",
        ),
        (lambda sheet: pd.DataFrame({"name": range(150), "answer": "ant"}), "which rows it answers"),
        (lambda sheet: sheet[["prediction", "answer"]], "which rows it answers"),
        (lambda sheet: sheet.drop(columns="answer"), "no column 'answer' or 'kind'"),
    ],
)
def test_a_mistake_in_the_sheet_is_named(spoil, cause, unshift, filled):
    spoil(filled).to_csv("done.csv", index=False)
    status, _, err = unshift("adapt old.csv new.csv --answers done.csv")
    assert status == 2
    assert cause in err
    assert "done.csv" in err


def test_a_second_round_asks_about_other_rows_and_both_are_learnt_from(unshift, filled, truth):
    filled.to_csv("one.csv", index=False)
    for how in ("", "--random"):
        rows = summary_of(unshift(f"ask old.csv new.csv --answers one.csv -n 500 --json {how}"))["rows"]
        assert sorted([*rows, *filled.row]) == list(range(1, 151))
    pd.DataFrame({"row": rows[:4], "answer": ["Dog", "dog", "dog ", "be"]}).to_csv("two.csv", index=False)
    run = unshift(
        "adapt old.csv new.csv --answers one.csv --answers two.csv --json --report r.html --probabilities"
    )
    summary = summary_of(run)
    assert (summary["answers"], set(summary["predicted_classes"])) == (20, {*NAMES, "dog", "be"})
    assert summary["predictions"][rows[0] - 1]["probability_dog"] == 1
    assert "'dog' is a new class, in 3 answers." in run.err
    assert "if you meant 'bee'" in run.err
    assert unshift("diagnose old.csv new.csv --answers one.csv --answers two.csv").status == 0


def test_answers_on_any_tab_are_read_and_kept(unshift, filled):
    with pd.ExcelWriter("done.xlsx") as book:
        filled.assign(answer=None).to_excel(book, sheet_name="questions", index=False)
        pd.DataFrame().to_excel(book, sheet_name="empty")
        for name, part in (("first", filled[:5]), ("second", filled[5:9])):
            part.to_excel(book, sheet_name=name, index=False)
    assert summary_of(unshift("adapt old.csv new.csv --answers done.xlsx --json"))["answers"] == 9
    assert "holds answers" in unshift("ask old.csv new.csv -o done.xlsx").err


def test_codes_that_became_numbers_and_words_for_a_gap(unshift, truth):
    codes = dict(zip(NAMES, ["007", "012", "030"], strict=True))
    pd.read_csv("old.csv").replace(codes).to_csv("old.csv", index=False)
    Path("done.csv").write_text("row,answer,kind\n1,,7.0\n2,,12\n3,,None\n")
    summary = summary_of(unshift("adapt old.csv new.csv --task classification --answers done.csv --json"))
    assert (summary["answers"], *labels(summary)[:2]) == (2, "007", "012")
    assert "took 'None' for no answer" in summary["notes"][-1]


def test_a_point_in_an_amount_is_questioned_where_the_target_has_commas(unshift, truth):
    old = pd.read_csv("old.csv")
    for name, table in (("old", old.assign(kind=1000 * old.x0)), ("new", truth.drop(columns="kind"))):
        table.to_csv(f"{name}.csv", sep=";", decimal=",", index=False)
    unshift("ask old.csv new.csv -n 3 -o ask.csv")
    pd.read_csv("ask.csv").assign(answer="1.250").to_csv("done.csv", index=False)
    assert "decimals or thousands" in unshift("adapt old.csv new.csv --answers done.csv").err


def test_an_unfilled_sheet_changes_nothing(unshift, filled):
    run = unshift("adapt old.csv new.csv --answers ask.csv")
    assert run.out == unshift("adapt old.csv new.csv").out
    assert "ask.csv holds no answers" in run.err


@pytest.mark.parametrize("method", ["auto", "meda", "coral", "none"])
def test_answered_rows_keep_their_answers_and_only_the_others_score(method, unshift, filled, truth):
    filled.to_csv("done.csv", index=False)
    truth.to_csv("scored.csv", index=False)
    summary = summary_of(
        unshift(f"adapt old.csv scored.csv --label kind --method {method} --answers done.csv --json")
    )
    assert labels(summary)[filled.row - 1].tolist() == filled.answer.tolist()
    assert summary["scored_rows"] == 134
    assert summary["accuracy"] == np.mean(np.delete(labels(summary) == truth.kind, filled.row - 1))
    assert summary["accuracy"] >= summary["accuracy_without_answers"]


@pytest.mark.parametrize("files", ["old.csv begun.csv", "both.csv --domain month --target april"])
def test_the_targets_own_labels_teach_only_when_named(files, unshift, truth):
    begun = truth.assign(kind=truth.kind.where(truth.index < 20))
    begun.to_csv("begun.csv", index=False)
    pd.concat([pd.read_csv("old.csv").assign(month="march"), begun.assign(month="april")]).to_csv(
        "both.csv", index=False
    )
    advice = unshift(f"adapt {files} --label kind -o out.csv").out.split("add ")[1].splitlines()[0]
    assert np.mean(pd.read_csv("out.csv").prediction == truth.kind) < 0.5
    summary = summary_of(unshift(f"adapt {files} --label kind {advice} --json"))
    assert np.mean(labels(summary) == truth.kind) > 0.97
    assert "accuracy" not in summary


def test_a_copy_of_the_target_whose_own_column_is_called_row(unshift, truth):
    for name, table in (("old", pd.read_csv("old.csv")), ("new", truth)):
        table.drop(columns="id").assign(row=np.arange(150) % 8 + 1).to_csv(f"{name}.csv", index=False)
    copy = pd.read_csv("new.csv")
    copy.assign(kind=copy.kind.where(copy.index % 7 == 3)).to_csv("copy.csv", index=False)
    assert (
        summary_of(unshift("adapt old.csv new.csv --label kind --answers copy.csv --json"))["accuracy"] > 0.97
    )


@pytest.mark.parametrize("width", [5, 40])
def test_arrays_with_numbered_classes_and_a_named_new_one(width, unshift, shifted):
    X, y, X_target, y_target = shifted(width=width)
    np.savez("old.npz", X=X, y=y)
    sparse.save_npz("new.npz", sparse.csr_array(X_target))
    np.save("other.npy", X_target[::-1])
    assert unshift("ask old.npz new.npz -n 9 -o ask.csv").status == 0
    sheet = pd.read_csv("ask.csv")
    sheet.assign(answer=np.array(["0", "1.0", "junk"])[y_target[sheet.row - 1]]).to_csv(
        "done.csv", index=False
    )
    found = labels(summary_of(unshift("adapt old.npz new.npz --answers done.csv --json")))
    assert np.mean(found == np.array(["0", "1", "junk"])[y_target]) > 0.95
    assert "another target" in unshift("adapt old.npz other.npy --answers done.csv").err


@pytest.mark.parametrize("names", [["east"], ["east", "north"]])
def test_amounts_through_a_saved_model(names, unshift, truth):
    old = pd.read_csv("old.csv").drop(columns="kind")
    old.assign(**dict.fromkeys(names, old.x0)).to_csv("old.csv", index=False)
    read = "old.csv new.csv " + " ".join(f"--label {name}" for name in names)
    unshift(f"ask {read} -n 6 -o ask.csv")
    sheet = pd.read_csv("ask.csv")
    sheet.assign(**dict.fromkeys(sheet.filter(like="answer"), sheet.x0 + 20)).to_csv("done.csv", index=False)
    assert "Learnt from 6 answers" in unshift(f"adapt {read} --answers done.csv --save m").err
    unshift("predict m new.csv -o later.csv")
    assert np.abs(pd.read_csv("later.csv").iloc[:, -1] - truth.x0 - 20).mean() < 0.5


def test_images_get_thumbnails(unshift, monkeypatch, rng):
    image = pytest.importorskip("PIL.Image")
    for n, folder in enumerate(["old/dark", "old/light", "new"] * 6):
        Path(folder).mkdir(parents=True, exist_ok=True)
        image.new("L", (300, 200), n + 200 * (folder != "old/dark")).save(f"{folder}/{n}.png")
    brightness = lambda files, _: np.array([[image.open(file).getpixel((0, 0)), 1.0] for file in files])  # noqa: E731
    monkeypatch.setattr("unshift.io.pairs.embed", brightness)
    assert unshift("ask old new -n 4 -o ask.xlsx").status == 0
    page = openpyxl.load_workbook("ask.xlsx").active
    assert [(each.anchor._from.row, each.anchor.to.row, each.width) for each in page._images] == [
        (row, row, 128) for row in range(1, 5)
    ]
    page["D2"] = "dark"
    page.parent.save("done.xlsx")
    rows = summary_of(unshift("adapt old new --answers done.xlsx --json"))["predictions"]
    assert {row["file"]: row["prediction"] for row in rows}[page["B2"].value] == "dark"

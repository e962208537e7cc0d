"""What each column is taken for, and what becomes of gaps, slips and labels."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from unshift.cli.cures import message
from unshift.errors import InputError
from unshift.tables.encoder import Gaps
from unshift.tables.roles import Role, infer_roles
from unshift.tables.table import Table

RNG = np.random.default_rng(0)
SENTENCES = [" ".join(RNG.choice(["pump", "valve", "leak", "noise", "hot", "seal"], 8)) for _ in range(40)]


def with_cell(table, row, column, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("patientID", RNG.integers(0, 9, 40), Role.IDENTIFIER),
        ("n", np.arange(40), Role.IDENTIFIER),
        ("Serial No.", RNG.permutation(1000)[:40], Role.IDENTIFIER),
        ("part", [f"P-{n}" for n in range(40)], Role.IDENTIFIER),
        ("Lot", np.arange(40) // 4 + 2400, Role.CATEGORY),
        ("batch no", np.arange(40) % 4, Role.CATEGORY),
        ("defects per lot", np.arange(40) % 4, Role.NUMBER),
        ("atomic number", np.arange(40) % 9, Role.NUMBER),
        ("remark", ["cracked on arrival", "the lamp failed"] + [None] * 38, Role.IDENTIFIER),
        ("price", RNG.permutation(1000)[:40], Role.NUMBER),
        ("Id", RNG.random(40), Role.NUMBER),
        ("humid", RNG.integers(0, 99, 40), Role.NUMBER),
        ("reaction time", RNG.integers(200, 900, 40), Role.NUMBER),
        ("sales to date", RNG.integers(200, 900, 40), Role.NUMBER),
        ("created_at", 1_700_000_000 + RNG.integers(0, 9999, 40), Role.DATE),
        ("when", ["31/01/2024", "01/02/2024"] * 20, Role.DATE),
        ("doors", ["2", "3", "4", "5+"] * 10, Role.CATEGORY),
        ("zip", ["01234", "20095"] * 20, Role.CATEGORY),
        ("reading", ["05", *map(str, RNG.integers(10, 999, 39))], Role.NUMBER),
        ("place", ["1st", "2nd", "3rd", "3rd"] * 10, Role.CATEGORY),
        ("ok", [True, False] * 20, Role.CATEGORY),
        ("fault", SENTENCES, Role.TEXT),
        ("site", ["north"] * 40, Role.CONSTANT),
    ],
)
def test_roles(name, values, role):
    assert infer_roles(Table("t", pd.DataFrame({name: values})), [name]) == {name: role}


def test_one_line_says_how_columns_were_read_and_options_correct_it(frames, read):
    line = read(*frames).notes[0]
    assert all(part in line for part in ("label 'grade'", "category 'colour'", "'Sample ID'", "'taken'"))
    domains = read(*frames, id=["COUNT"], drop=["colour"], number=["sample id"])
    assert domains.feature_names == ["Sample ID", "mass", "température"]
    assert list(domains.identifiers) == ["count"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_stray_word_is_reported_with_its_row(side, frames, read):
    tables = list(frames)
    tables[side] = with_cell(tables[side], 11, "mass", "broken")
    with pytest.raises(InputError, match="row 13, column 'mass': 'broken' is not a number"):
        read(*tables)
    assert read(*tables, missing=["Broken"]).feature_names == read(*frames).feature_names


def test_infinity_is_reported_with_its_row(frames, read):
    with pytest.raises(InputError, match=r"target.csv, row 5, column 'mass'.*infinity"):
        read(frames[0], with_cell(frames[1], 3, "mass", -np.inf))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#DIV/0!", "-999"])
def test_gaps_get_their_own_domains_median_and_are_counted(gap, frames, read):
    domains = read(*(with_cell(table, 2, "mass", gap) for table in frames), missing=["-999"])
    for X, table in zip((domains.X, domains.X_target), frames, strict=True):
        assert X[2, 0] == pytest.approx(table["mass"].drop(2).median())
    assert sum("1 cell in 'mass'" in note for note in domains.notes) == 2


def test_a_small_target_gets_the_sources_median(frames, read):
    domains = read(frames[0], with_cell(frames[1][:2], 0, "mass", ""))
    assert domains.X_target[0, 0] == pytest.approx(frames[0]["mass"].median())


def test_truths_match_however_they_are_spelt(frames, read):
    source, flags = frames[0].assign(ok=[True, False] * 20), np.arange(30) % 3 == 0
    expected = read(source, frames[1].assign(ok=flags)).X_target
    for spelt in (flags.astype(int), np.where(flags, "Yes", "No")):
        np.testing.assert_array_equal(read(source, frames[1].assign(ok=spelt)).X_target, expected)


@pytest.mark.parametrize("bare", [1, 0.01])
@pytest.mark.parametrize("signed_side", [0, 1])
def test_percentages_match_with_and_without_their_sign(signed_side, bare, frames, read):
    shares = [np.arange(len(table)) % 7 * 10 for table in frames]
    tables = [table.assign(mass=bare * values) for table, values in zip(frames, shares, strict=True)]
    tables[signed_side]["mass"] = [f"{value}%" for value in shares[signed_side]]
    domains = read(*tables)
    np.testing.assert_allclose(domains.X_target[:, 0], domains.X[:30, 0])
    later = Table("later", tables[1].copy())
    np.testing.assert_allclose(domains.reading.encode(later, Gaps()), domains.X_target)


def test_source_rows_without_a_label_are_left_out_and_counted(frames, read):
    domains = read(with_cell(frames[0], [1, 2], "grade", ""), frames[1])
    assert list(domains.y) == list(frames[0]["grade"].drop([1, 2]))
    assert len(domains.X) == 38
    assert any("2 rows without a label" in note for note in domains.notes)


@pytest.mark.parametrize(
    "classes", [["007", "7"], ["1.10", "1.1"], ["a", "A"], ["NA", "None"], ["true", "FALSE"]]
)
def test_classes_stay_as_typed(classes, frames, read):
    assert list(read(frames[0].assign(grade=classes * 20), frames[1]).y) == classes * 20


def test_a_rare_spelling_of_a_class_joins_it(frames, read):
    source = frames[0].assign(grade=["GOOD."] + ["good"] * 19 + ["bad"] * 20)
    assert set(read(source, frames[1]).y) == {"good", "bad"}


def test_target_labels_are_kept_apart(frames, read):
    domains = read(frames[0], frames[1].assign(GRADE=["Très bon", "", "?"] * 10), label=["grade"])
    np.testing.assert_array_equal(domains.X_target, read(*frames).X_target)
    assert list(domains.truth.values) == ["très bon"] * 10
    assert list(domains.truth.rows) == [True, False, False] * 10


def test_the_label_is_found_or_candidates_are_listed(frames, read):
    source, target = frames
    assert read(source, target.assign(grade="")).label_names == ["grade"]
    assert read(source, target.drop(columns=["Sample ID", "taken"])).label_names == ["grade"]
    assert read(source, target.assign(grade=["007"] * 4 + [""] * 26)).label_names == ["grade"]
    named = source.rename(columns={"grade": "Class"})
    assert read(named, named).label_names == ["Class"]
    for other in (source, target.drop(columns="colour")):
        with pytest.raises(InputError, match=r"--label.*'grade'"):
            read(source, other)
    with pytest.raises(InputError, match="has no column 'colour'"):
        read(source, target.drop(columns="colour"), label=["grade"])


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (RNG.integers(0, 5, 300), "classification"),
        (np.arange(300) % 31, "classification"),
        (RNG.random(300), "regression"),
        (RNG.integers(0, 9999, 300), "regression"),
        (np.arange(300) % 30 * 25, "regression"),
        (np.arange(300) % 30 * 3 + 101, None),
        (np.arange(300) % 4 / 2, None),
    ],
)
def test_task_is_inferred_when_clear(values, task, read):
    source = pd.DataFrame({"x": RNG.random(300), "out": values})
    if task is None:
        with pytest.raises(InputError) as caught:
            read(source, source[["x"]])
        assert "--task" in message(caught.value)
        assert read(source, source[["x"]], task="regression").y.dtype == float
    else:
        assert read(source, source[["x"]]).task == task


def test_one_file_with_both_domains(frames, read):
    both = pd.concat([frames[0].assign(year=2023), frames[1].assign(year=2024)])
    domains, apart = read(both, None, domain="Year", target=["2024"]), read(*frames)
    np.testing.assert_array_equal(domains.X, apart.X)
    np.testing.assert_array_equal(domains.X_target, apart.X_target)
    with pytest.raises(InputError, match="'2023', '2024'"):
        read(both, None, domain="year", target=["2025"])
    with pytest.raises(InputError, match="--domain"):
        read(both, None)


def test_text_is_sparse_tf_idf(read):
    source = pd.DataFrame({"fault": SENTENCES[:30], "label": ["a", "b"] * 15})
    domains = read(source, pd.DataFrame({"fault": SENTENCES[30:]}))
    expected = TfidfVectorizer(sublinear_tf=True).fit_transform(SENTENCES).toarray()
    np.testing.assert_allclose(sparse.vstack([domains.X, domains.X_target]).toarray(), expected)


def test_numbers_do_not_drown_text(frames, read):
    domains = read(frames[0].assign(fault=SENTENCES), frames[1].assign(fault=SENTENCES[:30]))
    assert np.mean(np.sum(domains.X[:, :3].toarray() ** 2, axis=1)) == pytest.approx(1)

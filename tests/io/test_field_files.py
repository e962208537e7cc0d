import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from unshift import AutoAdapter
from unshift.cli.cures import message
from unshift.errors import InputError
from unshift.io.inputs import Input
from unshift.io.options import ReadOptions


@pytest.fixture
def pair(rng):
    old, new = (pd.DataFrame(rng.normal(5, 2, (60, 3)).round(3), columns=list("abc")) for _ in range(2))
    return old.assign(label=["x", "y"] * 30), new


def rows_of(path, size=None):
    return pd.concat([table.frame for table in Input.at(path).open_table(ReadOptions()).chunks((), size)])


@pytest.mark.parametrize("size", [None, 25])
@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "strays",
    [{3: '"late', 9: 'pipe of 5"'}, {3: '"late', 4: '5"'}, {0: '"late'}, {50: '"a', 55: '"b'}, {59: '"'}],
)
def test_a_stray_quote_is_a_character_of_its_cell(pair, tmp_path, separator, strays, size):
    remarks = [strays.get(row, "fine") for row in range(60)]
    lines = [["a", "remark", "b"], *zip(map(str, pair[1].a), remarks, map(str, pair[1].b), strict=True)]
    (tmp_path / "new.txt").write_text("".join(f"{separator.join(line)}\n" for line in lines))
    assert rows_of(tmp_path / "new.txt", size).remark.tolist() == remarks


@pytest.mark.parametrize("columns", [["a", "text"], ["text", "a"], ["label", "text"]])
def test_cells_that_really_span_lines_stay_whole(pair, tmp_path, columns):
    texts = ['Good,\nor so, "they" say', "One\nbad, start", "plain", 'a\n\n5" pipe'] * 15
    pair[0].assign(text=texts)[columns].to_csv(tmp_path / "old.csv", index=False)
    assert rows_of(tmp_path / "old.csv").text.tolist() == texts


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_row_of_empty_cells_keeps_its_place(read, pair, tmp_path, suffix):
    new, path = pair[1].copy(), tmp_path / f"gap.{suffix}"
    new.loc[[0, 7]] = np.nan
    (new.to_csv if suffix == "csv" else new.to_excel)(path, index=False)
    assert_allclose(read(pair[0], path).X_target[8:], new[8:])


def test_empty_rows_that_space_a_table_out_are_passed_over(read, pair):
    assert_allclose(read(pair[0], pair[1].to_csv(index=False).replace("\n", "\n,,\n")).X_target, pair[1])


@pytest.mark.parametrize("figures", [["sum"], ["mean"], ["sum", "mean"]])
def test_totals_and_means_without_their_word_are_left_out(read, pair, figures):
    found = read(pair[0], pd.concat([pair[1], pair[1].agg(figures).round(2)]))
    assert_allclose(found.X_target, pair[1])
    assert sum("totals or means" in note for note in found.notes) == len(figures)


@pytest.mark.parametrize("units", [",kg,-", "-,-,-"])
def test_a_row_with_only_some_units_is_left_out(read, pair, units):
    assert_allclose(
        read(pair[0], pair[1].to_csv(index=False).replace("c\n", f"c\n{units}\n", 1)).X_target, pair[1]
    )


def test_a_huge_line_is_refused(tmp_path):
    (tmp_path / "huge").write_text("1," * 10_000_000)
    with pytest.raises(InputError, match="line 1: over the limit"):
        rows_of(tmp_path / "huge")


@pytest.mark.parametrize("marker", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
def test_a_table_with_a_log_of_deleted_files_is_refused(pair, tmp_path, marker):
    (tmp_path / marker).parent.mkdir()
    (tmp_path / marker).touch()
    (tmp_path / "day=1").mkdir()
    pair[1].to_parquet(tmp_path / "day=1/0.parquet")
    for path in (tmp_path, tmp_path / "day=1"):
        with pytest.raises(InputError, match="deleted rows"):
            rows_of(path)


def test_long_identifiers_in_json_stay_whole(read, pair, tmp_path):
    ids = [None, *range(2**62 + 1, 2**62 + 60)]
    records = [row | {"order": {"id": n}} for row, n in zip(pair[1].to_dict("records"), ids, strict=True)]
    (tmp_path / "new.json").write_text(json.dumps(records))
    assert read(pair[0], tmp_path / "new.json").identifiers["order.id"].fillna("").tolist() == [
        "",
        *map(str, ids[1:]),
    ]


@pytest.mark.parametrize("name", [None, "order_id"])
def test_a_consecutive_parquet_index_is_an_identifier(read, pair, tmp_path, name):
    pair[1].set_axis(pd.RangeIndex(500, 560, name=name)).to_parquet(
        tmp_path / "new.parquet.gzip", compression="gzip"
    )
    assert read(pair[0], tmp_path / "new.parquet.gzip").identifiers[name or "index"].tolist() == list(
        range(500, 560)
    )


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_a_label_in_the_folders_names_stays_as_it_is(read, pair, tmp_path, writer):
    old = pair[0].assign(label=["007", "7"] * 30, year=[2020, 2020, 2021] * 20)
    if writer == "pandas":
        old.to_parquet(tmp_path / "old", partition_cols=["label", "year"], index=False)
    else:
        pytest.importorskip("polars").from_pandas(old).write_parquet(
            tmp_path / "old", partition_by=["label", "year"]
        )
    assert set(read(tmp_path / "old", pair[1].assign(year=2021)).y) == {"007", "7"}


@pytest.mark.parametrize("name", ["sample", "tube"])
def test_names_that_replicates_repeat_go_to_the_output(read, pair, name):
    old, new = (
        rows.assign(**{name: [f"{side}{n // 3}" for n in range(60)]})
        for side, rows in zip("ST", pair, strict=True)
    )
    assert read(old, new).identifiers[name].tolist() == new[name].tolist()


def test_sample_numbers_that_repeat_are_no_feature(read, pair):
    old, new = (
        pd.concat([rows] * 2).assign(sample=start + np.arange(120) // 3)
        for start, rows in zip((0, 20), pair, strict=True)
    )
    found = read(old, new)
    assert (found.feature_names, list(found.identifiers)) == (list("abc"), ["sample"])


@pytest.mark.parametrize("codes", [[1, 2, 3], ["n", "s", "e"]])
def test_a_few_recurring_ids_are_a_category_and_still_go_to_the_output(read, pair, codes):
    found = read(*(rows.assign(ward_id=codes * 20) for rows in pair))
    assert (list(found.reading.categories), list(found.identifiers)) == (["ward_id"], ["ward_id"])


def test_arff_goes_by_its_attributes(read, tmp_path):
    head = "% A remark\n@RELATION r\n{}@attribute class {{a,'b c'}}\n@data\n"
    size, kind, day = (
        "@attribute\t'the size' integer\n",
        "@attribute kind {1,2}\n",
        "@attribute day date 'yyyy-MM-dd'\n",
    )
    (tmp_path / "old.arff").write_text(
        head.format(size + kind + day) + "1.5,1,2020-01-01,a\n?,2,2020-01-02,'b c'\n3,2,2020-01-03,a\n" * 3
    )
    (tmp_path / "new.arff").write_text(head.format(kind + size + day) + "{0 2,1 4.5,2 ?,3 ?}\n{2 ?,3 ?}\n")
    found = read(tmp_path / "old.arff", tmp_path / "new.arff")
    assert set(found.y) == {"a", "b c"}
    named = pd.DataFrame(found.X_target, columns=found.feature_names)
    assert_array_equal(named[["the size", "kind = 1", "kind = 2"]], [[4.5, 0, 1], [0, 1, 0]])


def test_units_that_differ_are_named(read, pair):
    old, new = (
        rows.assign(a=rows.a.map(f"{{}} {unit}".format)) for rows, unit in zip(pair, ("g", "kg"), strict=True)
    )
    with pytest.raises(InputError, match=r"column 'a'.*'kg'.*'g'"):
        read(old, new)
    with pytest.raises(InputError, match="'kg'"):
        AutoAdapter().fit(old.drop(columns="label"), old.label).predict(new)


def test_counts_under_the_name_label_are_not_taken_for_classes(read, rng):
    rows = pd.DataFrame({"a": rng.random(3000), "label": rng.geometric(0.01, 3000)})
    with pytest.raises(InputError, match="classes or amounts"):
        read(rows, rows[["a"]])
    assert read(rows.assign(label=100 + 3 * (np.arange(3000) % 200)), rows[["a"]]).task == "classification"


def test_a_name_that_occurs_twice(read, pair):
    found = read(*(rows.rename(columns={"b": "a"}) for rows in pair))
    assert found.feature_names == ["a", "a (2)", "c"]
    assert_allclose(found.X_target, pair[1])


def test_the_advice_on_codes_among_numbers_names_every_such_column(read, pair):
    codes = [str(250 + n % 20) for n in range(60)]
    old, new = (
        pair[0].assign(first=["V55", *codes[1:]], second=codes),
        pair[1].assign(first=codes, second=[*codes[1:], "E909.1"]),
    )
    with pytest.raises(InputError) as raised:
        read(old, new)
    assert message(raised.value).endswith("pass --category first --category second")
    assert list(read(old, new, category=["first", "second"]).reading.categories) == ["first", "second"]


def test_pyarrow_tables_and_batches(pair):
    old, new = pair
    expected = AutoAdapter().fit(old[list("abc")], old.label, X_target=new).predict(new)
    for kind in (pa.Table, pa.RecordBatch):
        rows, later = kind.from_pandas(old), kind.from_pandas(new)
        model = AutoAdapter().fit(rows.drop_columns(["label"]), rows["label"], X_target=later)
        assert_array_equal(model.predict(later), expected)

"""DataFrames in Python are read as the command reads a file."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from unshift import MEDA, AdaptedClassifier, AutoAdapter, AutoRegressor, Preparation, diagnose, load, save
from unshift.io.pairs import read_domains


def draw(n_rows, seed):
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    words = ["small", "fast", "loud", "soft", "shy"]
    columns = {
        "id": [f"{seed}-{n}" for n in range(n_rows)],
        "colour": rng.choice(["red", "blue", None], n_rows),
        "mass": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(kind + seed, 0.5).round(2)),
        "taken": pd.date_range("2024-01-01", periods=n_rows),
        "machine": rng.integers(1, 4, n_rows),
        "remark": [" ".join(rng.choice(words[k : k + 3], 6)) for k in kind],
        "legs": rng.poisson(2 + kind),
        "ok": rng.random(n_rows) < 0.5,
    }
    return pd.DataFrame(columns), np.array(["ant", "bee", "cat"])[kind]


(OLD, Y), (NEW, TRUTH) = draw(90, 0), draw(60, 1)
FORMS = {
    "pandas": lambda frame: frame.set_axis(frame.index[::-1] // 2),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "categorical": lambda frame: frame.astype({"colour": "category", "machine": "category"}),
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "dictionary": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_dict("records"),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "structured array": lambda frame: frame.to_records(index=False),
}


def matrix(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.fixture(scope="module")
def by_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    OLD.assign(label=Y).to_csv(folder / "old.csv", index=False)
    NEW.to_csv(folder / "new.csv", index=False)
    return read_domains(folder / "old.csv", folder / "new.csv")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_kind_of_frame_gives_the_commands_matrices(form, by_command):
    model = Preparation("none").fit(form(OLD), X_target=form(NEW.iloc[:, ::-1]))
    assert_allclose(matrix(model.transform(form(OLD), sample_domain=1)), matrix(by_command.X))
    assert_allclose(matrix(model.transform(form(NEW.iloc[:, ::-1]))), matrix(by_command.X_target))
    assert model.encoder_.left_out == {"id": "identifier", "taken": "date"}
    assert list(model.feature_names_in_) == list(OLD)


@pytest.mark.parametrize("model", [AutoAdapter(), AdaptedClassifier(Preparation(), MEDA())], ids=repr)
def test_fit_predict_save_and_diagnose(model, by_command, tmp_path):
    old, new = OLD.copy(), NEW.copy()
    model = clone(model).fit(old, Y, X_target=new)
    expected = clone(model).fit(by_command.X, Y, X_target=by_command.X_target)
    assert_allclose(model.predict_proba(new), expected.predict_proba(by_command.X_target), atol=1e-6)
    assert model.score(new, TRUTH) > 0.7
    save(model, tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict_proba(new), model.predict_proba(new))
    assert diagnose(old, Y, new, model=model).moved_columns[0].name == "mass"
    pd.testing.assert_frame_equal(old, OLD)
    pd.testing.assert_frame_equal(new, NEW)


def test_amounts_and_a_diagnosis_without_a_model():
    model = AutoRegressor().fit(OLD, Y == "cat", X_target=NEW)
    assert np.mean((model.predict(NEW) > 0.5) == (TRUTH == "cat")) > 0.8
    assert model.explain()[-1] == "Not used as features: 'id' (identifier); 'taken' (date)."
    assert diagnose(pl.from_pandas(OLD), pl.Series(Y), pl.from_pandas(NEW)) == diagnose(OLD, Y, NEW)


def test_stacked_rows_are_each_filled_from_their_own_domain(by_command):
    domain = np.repeat([1, -1], [len(OLD), len(NEW)])
    found = Preparation("none").fit_transform(pd.concat([OLD, NEW]), sample_domain=domain)
    assert_allclose(matrix(found), np.r_[matrix(by_command.X), matrix(by_command.X_target)])


def test_a_row_alone_an_array_and_other_columns_change_nothing():
    model = Preparation("none").fit(OLD, X_target=NEW)
    expected = matrix(model.transform(NEW))
    assert_allclose(np.vstack([matrix(model.transform(NEW[n : n + 1])) for n in range(12)]), expected[:12])
    assert_allclose(matrix(model.transform(NEW.to_numpy())), expected)
    assert_allclose(matrix(model.transform(NEW.drop(columns="id").assign(label=TRUTH))), expected)


def test_a_frame_of_floats_is_not_written_to():
    values = np.array([[0.5, np.nan], [1.5, 2.5], [2.5, 3.5]])
    values.flags.writeable = False
    assert Preparation("none").fit_transform(pd.DataFrame(values, copy=False))[0, 1] == 3


def test_types_that_only_python_has():
    columns = {
        "price": [Decimal(n % 7) / 4 for n in range(30)],
        "grade": pd.Categorical(np.arange(30) % 2 + 5),
        "day": [date(2024, 1, n + 1) for n in range(30)],
        "vector": [[n / 2, 1.5] for n in range(30)],
    }
    encoder = Preparation().fit(pd.DataFrame(columns)).encoder_
    assert encoder.feature_names == ["price", "vector[0]", "vector[1]", "grade = 5", "grade = 6"]


@pytest.mark.parametrize("model", [AutoAdapter(), MEDA()], ids=repr)
@pytest.mark.parametrize("names", [range(10), range(400, 410), list("abcdefghij")], ids=str)
def test_columns_match_by_name_whatever_the_names(model, names, shifted):
    X, y, X_target, _ = shifted(separation=0.7)
    old, new = (pd.DataFrame(rows, columns=names) for rows in (X, X_target))
    expected = clone(model).fit(X, y, X_target=X_target).predict(X_target)
    backwards = new.iloc[:, ::-1]
    model = clone(model).fit(old, y, X_target=backwards)
    for rows in (backwards, backwards.to_dict("records"), pl.from_pandas(backwards), pd.DataFrame(X_target)):
        assert_array_equal(model.predict(rows), expected)


def test_sparse_frames_and_repeated_names_are_matrices(shifted):
    X, y, *_ = shifted()
    expected = AutoAdapter().fit(X, y).predict(X)
    for frame in (
        pd.DataFrame(X, columns=list("aabcdefghi")),
        pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    ):
        assert_array_equal(AutoAdapter().fit(frame, y).predict(frame), expected)


def with_mass(value):
    return NEW.assign(mass=[value if n == 4 else 1.5 * n for n in range(len(NEW))])


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (OLD, with_mass("broken"), "X_target, row 4, column 'mass': 'broken' is not a number; .* with NaN"),
        (OLD, with_mass(np.inf), "row 4, column 'mass': the value is infinity; .* with NaN"),
        (OLD, NEW.drop(columns="legs"), "no column 'legs', .* drop it from the source"),
        (OLD[["id", "taken"]], NEW, r"no feature columns: 'id' \(identifier\).* pass an array"),
        (OLD, NEW.to_numpy()[:, :3], "8 columns and X_target 3"),
        (OLD, NEW[:0], "X_target has no rows"),
    ],
)
def test_errors_name_pythons_cure(source, target, message):
    with pytest.raises(ValueError, match=message) as caught:
        AutoAdapter().fit(source, Y, X_target=target)
    assert "--" not in str(caught.value)


def test_rows_without_names_that_do_not_fit_are_refused():
    model = Preparation().fit(OLD)
    for rows in (np.ones((3, 2)), sparse.csr_array(np.ones((3, 8)))):
        with pytest.raises(ValueError, match="pass a DataFrame with the source's column names"):
            model.transform(rows)


def test_a_named_method_points_to_what_reads_tables():
    with pytest.raises(ValueError, match=r"not numbers: .* Preparation"):
        MEDA().fit(pl.from_pandas(OLD), Y)


def test_a_dask_frames_index_is_no_column(shifted):
    X, y, *_ = shifted()
    frame = pd.DataFrame(X, index=3 * np.arange(len(X))).add_prefix("x")
    model = MEDA().fit(pytest.importorskip("dask.dataframe").from_pandas(frame, 2), y)
    assert list(model.feature_names_in_) == list(frame)


def encoded(source, rows):
    return matrix(Preparation("none").fit(source).transform(rows))


@pytest.mark.parametrize("fitted_on_text", [True, False])
def test_codes_match_with_and_without_their_leading_zeros(fitted_on_text):
    numbers = pd.DataFrame({"zip": [2134, 7030] * 10})
    text = numbers.map("{:05}".format)
    source, rows = (text, numbers) if fitted_on_text else (numbers, text)
    assert_array_equal(encoded(source, rows), np.tile(np.eye(2), (10, 1)))


def test_codes_that_differ_only_in_their_zeros_stay_apart():
    source = pd.DataFrame({"code": ["007", "07"] * 10})
    assert encoded(source, pd.DataFrame({"code": ["07", "7"]})).tolist() == [[0, 1], [0, 0]]


def test_a_decimal_comma_is_remembered_for_rows_that_do_not_show_it():
    source = pd.DataFrame({"mass": ["0,582", "1,718", "2,5"], "price": ["1,500", "20.5", "3"]})
    assert encoded(source, source[1:2]).tolist() == [[1.718, 20.5]]
    assert encoded(source, source[:1]).tolist() == [[0.582, 1500]]


def test_nested_records_and_lists_give_a_column_for_each_number():
    records = [{"a": n / 2, "sensor": {"u": n / 4, "v": 1.5}, "vector": [0.5, n / 8]} for n in range(12)]
    by_arrow = pl.DataFrame(records).to_pandas(use_pyarrow_extension_array=True)
    for rows in (records, pd.DataFrame(records), pl.DataFrame(records), by_arrow):
        assert encoded(rows, records[2:3]).tolist() == [[1, 0.5, 1.5, 0.5, 0.25]]


def test_one_dictionary_is_a_row_and_tuples_that_lost_their_names_go_by_position():
    source = pd.DataFrame({"a b": [0.5, 1.5], "c": [2.5, 0.5]})
    assert encoded(source, {"c": 1, "a b": 2}).tolist() == [[2, 1]]
    assert_array_equal(encoded(source, list(source.itertuples(index=False))), source)


def test_default_numbers_do_not_hide_an_extra_column(rng):
    X = rng.standard_normal((20, 5))
    with pytest.raises(ValueError, match="5 unnamed columns"):
        encoded(pd.DataFrame(X[:, 1:]), pd.DataFrame(X))
    with pytest.raises(ValueError, match="4 columns and X_target 5"):
        Preparation().fit(pd.DataFrame(X[:, 1:]), X_target=pd.DataFrame(X))


@pytest.mark.parametrize("kind", ["sparse", "torch", "dask.array"])
def test_arrays_of_any_kind_serve_for_a_frame_with_booleans_and_identifiers(kind, rng):
    frame = pd.DataFrame({"id": np.arange(20), "ok": rng.random(20) < 0.5, "mass": rng.random(20)})
    convert = sparse.csr_array if kind == "sparse" else pytest.importorskip(kind).asarray
    assert_array_equal(encoded(frame, convert(frame.to_numpy(float))), encoded(frame, frame))


def test_numbers_that_are_left_out_are_named_in_a_warning(rng):
    frame = pd.DataFrame({"id": np.arange(20), "step": np.arange(20) + 18, "mass": rng.random(20)})
    with pytest.warns(UserWarning, match=r"features: 'step' \(identifier\); .* pass an array") as caught:
        Preparation().fit(frame)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ([0.5, 2.5], ["1,718", "2,5"]),
        (["0,5", "2,5"], ["1.718", "2.5"]),
        (["0,5", "2,5"], ["1,718", "2,500"]),
    ],
)
def test_later_rows_have_the_targets_decimal_mark_or_else_the_sources(source, target):
    source, target = (pd.DataFrame({"mass": cells}) for cells in (source, target))
    model = Preparation("none").fit(source, X_target=target)
    assert model.transform(target[:1]).tolist() == [[1.718]]

import numpy as np
import pandas as pd
import pytest

from unshift.errors import InputError

KINDS = ["T cell", "B cell", "NK cell"] * 10


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12)).round(3)).add_prefix("gene")
    return frame.set_axis(pd.Index([f"s{n}" for n in range(30)], name="sample"))


@pytest.mark.parametrize(
    ("key", "options"), [("sample", {}), ("name", {"sep": "\t"}), (None, {}), ("x", {"header": False})]
)
def test_labels_match_by_identifier_in_any_order(read, old, key, options):
    labels = pd.DataFrame({"kind": KINDS}, old.index.rename(key)).sample(frac=1, random_state=0)
    labels.to_csv("labels.txt", **options)
    found = read(old.reset_index(), old.reset_index(), label=["labels.txt"])
    assert list(found.y) == KINDS
    assert found.X.shape == (30, 12)
    assert found.truth is None  # the target's rows only bear the same names


@pytest.mark.parametrize("options", [{"index": False}, {"index": False, "header": False}, {}])
def test_labels_match_by_position(read, old, options):
    pd.DataFrame({"kind": KINDS}).to_csv("labels.csv", **options)
    assert list(read(old, old, label=["labels.csv"]).y) == KINDS


def test_row_numbers_are_not_matched_with_identifiers_that_they_merely_overlap(read, old):
    pd.DataFrame({"kind": KINDS}).to_csv("labels.csv")
    assert list(read(old.assign(id=range(1, 31)), old, label=["labels.csv"]).y) == KINDS


def test_labels_may_be_an_array_or_one_column_of_several(read, old):
    np.save("labels.npy", KINDS)
    assert list(read(old, old, label=["labels.npy"]).y) == KINDS
    pd.DataFrame({"kind": KINDS, "price": np.arange(30) / 2}, old.index)[::-1].to_csv("meta.csv")
    for label in (["meta.csv:price"], ["meta.csv", "price"]):
        assert list(read(old.reset_index(), old, label=label).y) == list(np.arange(30) / 2)


def test_one_label_serves_every_row_of_its_patient(read, old):
    pd.DataFrame({"patient": range(30, 0, -1), "kind": KINDS[::-1]}).to_csv("labels.csv", index=False)
    found = read(old.assign(patient=np.arange(30) // 2 + 1), old, label=["labels.csv"])
    assert list(found.y) == list(np.repeat(KINDS[:15], 2))
    assert found.X.shape[1] == 12


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({"kind": KINDS[:20]}, "has 20 rows"),
        ({"sample": [f"t{n}" for n in range(30)], "kind": KINDS}, "spell them alike"),
        ({"sample": ["s1", *(f"s{n}" for n in range(1, 30))], "kind": KINDS}, "'s1' two labels"),
    ],
)
def test_labels_that_cannot_be_placed_are_refused(read, old, labels, words):
    pd.DataFrame(labels).to_csv("labels.csv", index=False)
    with pytest.raises(InputError, match=words):
        read(old.reset_index(), old, label=["labels.csv"])


@pytest.mark.parametrize("how", ["by name", "by position", "in a row"])
@pytest.mark.parametrize("is_target_turned", [False, True])
def test_samples_may_be_columns(read, old, how, is_target_turned):
    pd.DataFrame({"kind": KINDS}, old.index).to_csv("labels.csv", index=how == "by name")
    source, label = (old.assign(kind=KINDS), "kind") if how == "in a row" else (old, "labels.csv")
    new = old.rename(index=str.upper).add_prefix("new", axis=0).iloc[:20, ::-1]
    found = read(source.T.to_csv(), (new.T if is_target_turned else new).to_csv(), label=[label])
    assert list(found.y) == KINDS
    np.testing.assert_allclose(found.X, old)
    np.testing.assert_allclose(found.X_target, old[:20])
    assert list(found.identifiers.iloc[:, 0]) == list(new.index)

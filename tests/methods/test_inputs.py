import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from unshift import MEDA
from unshift.methods.domains import check_domains

X, Y = np.arange(24.0).reshape(6, 4), [0, 1] * 3
FRAME = pd.DataFrame(X, columns=list("abcd"))


def spoiled(value):
    return np.where(X == 9, value, X)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": spoiled(np.nan)}, "X contains NaN or infinity, first in row 2, column 1"),
        ({"X_target": sparse.csc_matrix(spoiled(np.inf))}, "X_target contains .* row 2, column 1"),
        ({"X_target": X[:, :3]}, "4 columns and X_target 3"),
        ({"X_target": X[:0]}, "X_target has no rows"),
        ({"y": [7] * 6}, r"only one class \(7\)"),
        ({"y": Y[:5]}, "6 rows, but y has shape"),
        ({"y": ["a", None] * 3}, "missing labels"),
        ({"y": pd.array(["a", None] * 3, dtype="string")}, "missing labels"),
        ({"y": ["a", 1] * 3}, "mixes int and str"),
        ({"y": [0.5, 1] * 3}, "continuous"),
        ({"sample_domain": [-1] * 6}, "no source rows"),
        ({"sample_domain": [1, -1]}, "one entry for each of 6 rows"),
        ({"sample_domain": [True, False] * 3}, "must hold numbers"),
        ({"sample_domain": [1, 1, 1, -1, -1, -1], "X_target": X}, "not both"),
        ({"X": FRAME.replace(9, np.nan)}, "row 2, column 'b'"),
        ({"X": FRAME.assign(who="ann", when=pd.Timestamp(0))}, "not numbers: 'who', 'when'"),
        ({"X": FRAME, "X_target": FRAME.drop(columns="c")}, "lacks the source's columns 'c'"),
        ({"X": FRAME, "X_target": FRAME.assign(label=1)}, "source lacks: 'label'"),
    ],
)
def test_bad_input_names_its_cause(given, message):
    with pytest.raises(ValueError, match=message):
        MEDA().fit(**{"X": X, "y": Y, **given})


@pytest.mark.parametrize("mask", [-1, None, np.nan, "unknown"])
def test_labels_on_target_rows_are_never_read(mask):
    model = MEDA().fit(X, ["a", "b", mask] * 2, sample_domain=[0, 2, -1] * 2)
    assert model.classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("names", [list("abcd"), [400, 410, 420, 430]])
def test_columns_are_matched_by_name(names):
    frame = pd.DataFrame(X, columns=names)
    assert_array_equal(check_domains(frame, None, frame.iloc[:, [2, 0, 3, 1]], None).target, X)


def test_large_finite_values_are_not_taken_for_infinity():
    assert check_domains(np.full((9, 2), 3e38, np.float32), None, None, None).source.shape == (9, 2)


def test_a_target_that_is_the_source_still_counts_as_given():
    assert check_domains(X, Y, X, None).adapting
    assert not check_domains(X, Y, None, None).adapting

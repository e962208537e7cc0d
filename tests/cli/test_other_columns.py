import json
import shlex

import numpy as np
import pandas as pd
import pytest

from unshift import CORAL, Preparation
from unshift.errors import InputError
from unshift.io.pairs import read_domains

AXIS = np.arange(400, 460, 2.0)
CLOSE = 2e-3
AMOUNTS = np.random.default_rng(0).uniform(1, 3, 40)


def spectra(axis, spelling="{:g}"):
    """Shallow curves, which interpolation gives back to within `CLOSE`."""
    return pd.DataFrame(
        np.outer(AMOUNTS, 1 + ((axis - 430) / 100) ** 2), columns=[spelling.format(point) for point in axis]
    )


def read(old, new):
    old.assign(concentration=AMOUNTS).to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    return read_domains("old.csv", "new.csv")


@pytest.mark.parametrize(
    ("axis", "spelling"),
    [
        (AXIS, "X{:g}"),
        (AXIS[::-1], "{:.2f} nm"),
        (np.arange(399.3, 462, 2), "X{:g}"),
        (np.arange(400, 462, 4), "{:g}"),
        (np.arange(390, 470, 0.7), "{:g}"),
    ],
)
def test_spectra_are_brought_onto_the_sources_axis(unshift, axis, spelling):
    found = read(spectra(AXIS), spectra(axis, spelling))
    np.testing.assert_allclose(found.X_target, found.X, atol=CLOSE)
    assert any("interpolated" in note for note in found.notes) == (set(axis) != set(AXIS))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (spectra(AXIS), spectra(np.delete(AXIS, 7))),
        (spectra(AXIS), spectra(AXIS[1:])),
        (spectra(AXIS), spectra(AXIS[10:] + 0.5)),
        (spectra(np.arange(1, 30), "x{}"), spectra(np.arange(1, 30, 2), "x{}")),
    ],
    ids=["a hole", "an end", "a shorter range", "numbered columns"],
)
def test_what_was_not_measured_is_not_made_up(unshift, old, new):
    with pytest.raises(InputError, match=r"lacks|has no column"):
        read(old, new)


def test_a_saved_model_takes_later_spectra_on_another_axis_or_down_the_rows(unshift):
    read(spectra(AXIS), spectra(AXIS))
    assert unshift("adapt old.csv new.csv --method none --save m").status == 0
    later = spectra(np.arange(399.5, 462, 2))
    later.to_csv("later.csv", index=False)
    later.add_prefix("s", axis=0).T.to_csv("turned.csv")
    for name in ("later.csv", "turned.csv"):
        run = unshift(f"predict m {name} --json")
        assert "interpolated" in run.err
        found = [row["prediction"] for row in json.loads(run.out)["predictions"]]
        np.testing.assert_allclose(found, AMOUNTS, atol=0.05)


@pytest.mark.parametrize("estimator", [Preparation("none"), CORAL()], ids=repr)
def test_data_frames_of_spectra_are_interpolated_too(estimator):
    other = spectra(np.arange(399.5, 462, 2), "X{:g}")
    with pytest.warns(UserWarning, match="interpolated"):
        estimator.fit(spectra(AXIS), X_target=other)
    with pytest.warns(UserWarning, match="interpolated"):
        np.testing.assert_allclose(estimator.encode(other), spectra(AXIS), atol=CLOSE)


@pytest.mark.parametrize("lacking", [["a"], ["it's"], list("abcdefgh")])
def test_the_cure_for_lacking_columns_works_at_once(unshift, tables, lacking):
    old, _ = tables
    old.assign(**dict.fromkeys(lacking, old["x0"])).to_csv("old.csv", index=False)
    command = "adapt old.csv new.csv --label kind --method none"
    error = unshift(command).err
    run = unshift(" ".join([command, *shlex.split(error[error.find(" --") :])]))
    assert run.status == 0
    assert lacking == ["a"] or f"Left out {len(lacking)} column" in run.err


def test_shared_finds_the_label_and_is_repeated_in_the_advice(unshift, tables):
    old, _ = tables
    old.assign(**dict.fromkeys("abcdefgh", old["x0"])).to_csv("old.csv", index=False)
    run = unshift("adapt old.csv new.csv --shared -o out.csv")
    assert run.status == 0
    assert "label 'kind'" in run.err

"""Columns that fit the source but mean nothing in the target are not features."""

import numpy as np
import pytest

from unshift.errors import InputError

OLD, NEW = np.arange(40), np.arange(30)
STRANDED = {
    "cost": (OLD % 3 * 2.5, ""),
    "action": (["ship", "bin"] * 20, ["ship"] * 10 + [""] * 20),
    "comment": ([f"the seal of pump {n} leaks" for n in OLD], ""),
    "inspector": (["Ann", "Bo"] * 20, ["Cy", "Di"] * 15),
    "Lot": (2400 + OLD // 8, 2500 + NEW // 8),
    "firmware": (1.5, 2.5),
    "Year": (2022 + OLD % 2, 2024),
    "Probe": (5000 + OLD**2, 9000 + NEW**2),
    "Time (s)": (OLD / 2, NEW / 2),
}
USABLE = {
    "offset": (OLD % 7, 100 + NEW % 7),
    "sorted price": (OLD**2, NEW**2),
    "reaction time": (OLD % 7 / 2, NEW % 7 / 2),
    "year": (2000 + OLD % 9, 2004 + NEW % 9),
    "patchy": (OLD / 3 % 1, [0.5] * 18 + [""] * 12),
    "dent": ([0.5, 1.5, "", ""] * 10, [0.5] * 4 + [""] * 26),
    "blank pixel": (0, 0),
}


def read_with(read, frames, name, values, **options):
    tables = (table.assign(**{name: cells}) for table, cells in zip(frames, values, strict=True))
    return read(*tables, **options)


@pytest.mark.parametrize("name", STRANDED)
def test_a_stranded_column_changes_nothing_and_is_named(name, frames, read):
    domains, plain = read_with(read, frames, name, STRANDED[name]), read(*frames)
    np.testing.assert_array_equal(domains.X, plain.X)
    np.testing.assert_array_equal(domains.X_target, plain.X_target)
    assert any(note.startswith(f"Not used as features: '{name}'") for note in domains.notes)
    assert (name in domains.identifiers) == (name == "Lot")


@pytest.mark.parametrize("name", USABLE)
def test_a_column_that_merely_shifted_stays(name, frames, read):
    assert name in read_with(read, frames, name, USABLE[name]).feature_names


def test_a_role_set_by_hand_keeps_the_column(frames, read):
    assert "Probe" in read_with(read, frames, "Probe", STRANDED["Probe"], number=["probe"]).feature_names


def test_words_among_numbers_do_not_pass_for_an_empty_column(frames, read):
    with pytest.raises(InputError, match="'high' is not a number"):
        read(frames[0], frames[1].assign(mass="high"))


def test_a_target_with_nothing_usable_is_refused(frames, read):
    with pytest.raises(InputError, match=r"no feature columns.*'mass' \(empty in most of the target\)"):
        read(frames[0][["mass", "grade"]], frames[1][["Sample ID"]].assign(mass=""))

import pytest

from unshift.tables.cells import is_date, match_names, parse_number


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        ("12", 12, 12),
        ("1.5e3", 1500, None),
        ("0,125", None, 0.125),
        ("1,500", 1500, 1.5),
        ("1.500", 1.5, 1500),
        ("1,234,567.5", 1234567.5, None),
        ("12,34,567", 1234567, None),
        ("1.234,5", None, 1234.5),
        ("1\u00a0234,5", None, 1234.5),
        ("1'234.5", 1234.5, None),
        ("−3", -3, -3),
        ("(3)", -3, -3),
        ("3-", -3, -3),
        ("-$3", -3, -3),
        ("１２", 12, 12),
        ("7 kg", 7, 7),
    ],
)
def test_number_spellings(cell, with_point, with_comma):
    assert parse_number(cell)[:2] == (with_point, with_comma)


@pytest.mark.parametrize("cell", ["", "about 3", "1.2.3", "1,2,3", "3-4", "(3", "2024-01-31", "<0.5", "1 2"])
def test_other_cells_are_no_numbers(cell):
    assert parse_number(cell) is None


def test_dates():
    dates = [
        "2024-01-31",
        "31.01.2024",
        "1/31/24 3:05 PM",
        "2024-01-31T10:00:00+05:30",
        "31 Jan 2024",
        "12:30",
    ]
    assert all(map(is_date, dates))
    assert not any(map(is_date, ["1.5", "2024", "May", "10-20", "1.234.567", "market"]))


def test_names_match_by_the_closest_unambiguous_spelling():
    assert match_names(["a", "A", "Sensor 1"], ["A", "a", "sensor_1"]) == {
        "a": "a",
        "A": "A",
        "Sensor 1": "sensor_1",
    }
    assert match_names(["x+", "x-"], ["X*"]) == {}

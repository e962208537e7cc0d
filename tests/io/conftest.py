import numpy as np
import pandas as pd
import pytest

from unshift.io.options import ReadOptions
from unshift.io.pairs import read_domains


@pytest.fixture(scope="session")
def frames():
    """A source with an identifier, a date, numbers, a category and a label; and a target."""
    rng = np.random.default_rng(0)

    def make(rows, start):
        return pd.DataFrame(
            {
                "Sample ID": [f"{start + n:04}" for n in range(rows)],
                "taken": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
                "mass": rng.normal(0, 2000, rows).round(2),
                "count": rng.integers(500, 3000, rows),
                "température": rng.normal(size=rows).round(3),
                "colour": rng.choice(["red", "blue", "NA"], rows),
                "grade": rng.choice(["007", "NA", "très bon"], rows),
            }
        )

    return make(40, 0), make(30, 100).drop(columns="grade")


@pytest.fixture
def read(tmp_path):
    """Reads two inputs, each a path, a data frame (saved as CSV) or a CSV file's text."""

    def as_path(content, name):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if not isinstance(content, str):
            return content
        (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        return tmp_path / name

    def read(source, target, /, **options):
        return read_domains(
            as_path(source, "source.csv"), as_path(target, "target.csv"), ReadOptions(**options)
        )

    return read

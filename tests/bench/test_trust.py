import numpy as np
import pytest

from unshift.bench.experiments import trust
from unshift.bench.registry import tables
from unshift.datasets import Task


def test_calibration_error_does_not_let_bands_cancel():
    confidence, right = np.repeat([0.5, 1.0], 4), np.array([1, 1, 1, 1, 1, 1, 0, 0])
    assert trust.calibration_error(confidence, right) == pytest.approx(0.5)


def test_the_tables_on_an_easy_task(shifted, monkeypatch):
    monkeypatch.setattr(trust, "families", lambda _: ({"coil20": [Task("a>b", *shifted(classes=5))]}, []))
    monkeypatch.setattr(trust, "_SPLITS_A_DRAW", 10)
    published, _, _, verdicts, alarms, new_class = (table.rows for table in tables("trust"))
    assert published[-1]["Its error"] < 5
    assert published[-1]["In range"] == 100
    assert sum(row["Tasks"] for row in verdicts) == 3
    assert alarms[-1]["Two halves of one domain"] < 30 < alarms[-1]["Two domains"]
    assert new_class[-1]["The 20 most unfamiliar"] > 3 * new_class[-1]["All rows"]

from unshift.bench.experiments import batches, trust
from unshift.bench.registry import tables
from unshift.datasets import Task


def test_the_tables_on_an_easy_task(shifted, monkeypatch):
    X, y, X_target, y_target = shifted(classes=5)
    found = {
        "coil20": [Task("a>b", X, y, X_target, y_target)],
        "bike": [Task("a>b", X[::2], X[::2, 0], X[1::2], X[1::2, 0])],
    }
    monkeypatch.setattr(trust, "families", lambda *_: (found, []))
    monkeypatch.setattr(trust, "_SPLITS_A_DRAW", 10)
    estimates, verdicts, amounts, alarms = (table.rows for table in tables("trust"))
    assert estimates[0]["Its error"] < 5
    assert estimates[0]["In range"] == 100
    assert sum(row["Tasks"] for row in verdicts) == 4
    assert amounts[0]["Amounts in their 90% range"] > 75
    assert alarms[-1]["Two halves of one domain"] < 30 < alarms[-1]["Two domains"]


def test_sources_and_new_classes_on_an_easy_task(shifted, monkeypatch):
    X, y, X_target, y_target = shifted(classes=5)
    tasks = [Task(f"a>{n}", X, y, X_target + n, y_target) for n in (1, 2)]
    monkeypatch.setattr(batches, "families", lambda *_: ({"coil20": tasks}, []))
    (sources,), (new,) = (table.rows for table in tables("batches"))
    assert (sources["Domains"], sources["Named"] > 95) == (3, True)
    assert new["New rows unknown"] > 80 > 10 > new["Known rows unknown"]

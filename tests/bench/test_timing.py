import numpy as np
import pytest

from unshift import MEDA
from unshift.bench.experiments import scale, speed
from unshift.bench.registry import tables
from unshift.bench.results import gather
from unshift.bench.suites import Suite
from unshift.bench.timing import peers
from unshift.bench.timing.jobs import METHODS
from unshift.bench.timing.plain import dense_meda
from unshift.bench.timing.processes import Measured, in_python, on_command_line
from unshift.bench.timing.simulated import Shape, simulate, write_files
from unshift.core.backend import dense
from unshift.io.options import ReadOptions
from unshift.io.pairs import read_domains

TASK = simulate(Shape(200, 60, 3))


@pytest.mark.filterwarnings("ignore:Liblinear")
def test_the_plain_meda_is_the_same_method():
    ours = MEDA().fit(TASK.X, TASK.y, X_target=TASK.X_target).predict(TASK.X_target)
    assert np.mean(dense_meda(TASK).labels == ours) >= 0.97


@pytest.mark.parametrize("sparse", [False, True])
def test_the_files_hold_the_same_data(tmp_path, sparse):
    shape = Shape(40, 300, 4, sparse)
    source, target, _, label, *_ = write_files(shape, tmp_path)
    read, task = read_domains(source, target, ReadOptions(label=[label])), simulate(shape)
    np.testing.assert_allclose(dense(read.X_target), dense(task.X_target), atol=1e-4)
    assert (read.y == task.y).all()
    assert read.truth is None


def test_the_speed_table_survives_a_broken_peer(monkeypatch):
    monkeypatch.setitem(peers.PEERS, "broken", peers.Peer((), {"CORAL": lambda task: 1 / 0}))
    monkeypatch.setitem(peers.PEERS, "absent", peers.Peer(("no_such.module",), {"CORAL": None}))
    monkeypatch.setattr(speed, "_MOST_RUNS", 1)
    suite = Suite("", "Simulated", [TASK], lambda task: task, "", {})
    *_, (table,) = gather(speed._compare(suite, [name for name in METHODS if name != "diagnose"]))
    assert all(min(row["Accuracy"], row.get("Peer's accuracy", 100)) > 50 for row in table.rows)
    assert {"plain dense MEDA", "broken"} <= {row.get("Peer") for row in table.rows}
    assert "broken failed at CORAL: ZeroDivisionError" in table.notes[1]
    assert "absent" in table.notes[-2]


def test_a_cell_of_the_scale_table():
    ballast = np.ones(2**26)  # 512 MiB here must not show in a cell's memory
    (table,) = tables("scale", method=["gfk"], rows=[200], columns=[10])
    (row,) = table.rows
    assert all(isinstance(row[f"{way} (s)"], float) for way in ("Python", "Command"))
    assert all(20 < row[f"{way} (MiB)"] < ballast.nbytes / 2**20 for way in ("Python", "Command"))


def test_a_peer_is_stopped_at_its_limits():
    assert in_python("MEDA", Shape(6000, 30, 2), "plain dense MEDA", 1, 2**33).failure == "time"
    assert in_python("MEDA", Shape(40_000, 30, 2), "plain dense MEDA", 60, 2**31).failure == "memory"


def test_a_failure_is_reported_in_its_own_words():
    assert "nonsense" in on_command_line(["nonsense"]).failure


def test_a_stopped_peer_is_spared_larger_data(monkeypatch):
    monkeypatch.setattr(scale, "in_python", lambda *_: Measured(failure="time"))
    timed = scale._Peers(10)
    shapes = [Shape(2000, 100, 2), Shape(20_000, 100, 2), Shape(20_000, 10, 2)]
    cells = [timed.fastest("MEDA", shape, 5.0, [])["Peer (s)"] for shape in shapes]
    assert cells == ["over 15", "not tried", "over 15"]


@pytest.mark.parametrize(
    ("options", "cause"), [({"rows": [10**12]}, "memory"), ({"classes": [1]}, "classes")]
)
def test_impossible_shapes_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        tables("scale", **options)


def test_the_table_of_cells():
    (table,) = tables("cells", rows=[600])
    distinct, close = (row["unshift (%)"] for row in table.rows)
    assert distinct > 95 > close > 100 / 12

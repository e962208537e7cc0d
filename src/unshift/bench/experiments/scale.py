"""Time and peak memory by size, in Python and on the command line, with the peers."""

import os
from collections.abc import Sequence
from itertools import product
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core.progress import track
from ...errors import InputError
from ..choices import chosen
from ..results import Results, Row, Table
from ..timing.jobs import METHODS
from ..timing.machine import machine_note
from ..timing.peers import peer_notes, peers_of
from ..timing.processes import Measured, in_python, on_command_line
from ..timing.simulated import Shape, write_files

_USUAL = Shape(rows=20_000, columns=100, classes=2)
# One axis at a time: the full product would take hours.
_SHAPES = [
    *(_USUAL._replace(rows=rows) for rows in (200, 2_000, 20_000, 200_000)),
    _USUAL._replace(columns=10),
    _USUAL._replace(columns=4096),
    _USUAL._replace(columns=4096, sparse=True),
    _USUAL._replace(classes=200),
]
_PEER_GIB = 8
# However slow we are, a peer that is stopped has had this many times as long.
_PEER_LEAD = 3
_FORMATS = {"Python (s)": ".3f", "Command (s)": ".2f", "Peer (s)": ".3f"}


def _shapes(rows: Sequence[int], columns: Sequence[int], classes: Sequence[int], sparse: bool) -> list[Shape]:
    if not (rows or columns or classes or sparse):
        return _SHAPES
    axes = rows or [_USUAL.rows], columns or [4096 if sparse else _USUAL.columns], classes or [_USUAL.classes]
    shapes = [Shape(n, width, count, sparse) for n, width, count in product(*axes)]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for shape in shapes:
        if shape.classes < 2 or shape.rows < 4 * shape.classes:
            raise InputError(f"{shape}: there must be two or more classes, and four or more rows for each")
        if 4 * shape.n_bytes > memory:
            raise InputError(
                f"{shape}: the rows would take over a quarter of this machine's memory; ask for fewer"
            )
    return shapes


def _cells(name: str, measured: Measured) -> Row:
    return {
        f"{name} (s)": "failed" if measured.failure else measured.seconds,
        f"{name} (MiB)": measured.mebibytes,
    }


class _Peers:
    """Times the peers, but spares each the shapes that are no smaller than one that it could not finish."""

    def __init__(self, least_seconds: int) -> None:
        self._least_seconds = least_seconds
        self._given_up: list[tuple[str, str, Shape]] = []

    def fastest(self, method: str, shape: Shape, ours: float | None, failures: list[str]) -> Row:
        seconds, rows = max(self._least_seconds, ceil(_PEER_LEAD * (ours or 0))), []
        for peer in peers_of(method) if self._least_seconds else ():
            row: Row = {"Peer": peer, "Peer (s)": "not tried", "Peer (MiB)": None, "Speed-up": None}
            rows.append(row)
            if any((p, m) == (peer, method) and _no_smaller(shape, s) for p, m, s in self._given_up):
                continue
            measured = in_python(method, shape, peer, seconds, _PEER_GIB * 2**30)
            row |= _cells("Peer", measured)
            if measured.seconds and ours:
                row["Speed-up"] = measured.seconds / ours
            elif measured.failure in ("time", "memory"):
                row["Peer (s)"] = f"over {seconds}" if measured.failure == "time" else f"over {_PEER_GIB} GiB"
                self._given_up.append((peer, method, shape))
            elif measured.failure:
                failures.append(f"{peer} failed at {method}: {measured.failure}")
        return min(rows, key=lambda row: (row["Speed-up"] is None, row["Speed-up"]), default={})


def _no_smaller(shape: Shape, other: Shape) -> bool:
    return shape.rows >= other.rows and shape.columns >= other.columns and shape.classes >= other.classes


def _time_shape(shape: Shape, methods: list[str], peers: _Peers) -> Results:
    yield Table(f"{shape} ({shape.suffix})", formats=_FORMATS)
    failures: list[str] = []
    with TemporaryDirectory(prefix="unshift-") as folder:
        files = write_files(shape, Path(folder))
        for method in track(methods, str(shape)):
            command = METHODS[method].command
            output = ["-o", str(Path(folder, "labels.csv"))] if command[0] == "adapt" else []
            ours = {
                "Python": in_python(method, shape),
                "Command": on_command_line([*command, *files, *output]),
            }
            row: Row = {"Method": method}
            for name, measured in ours.items():
                row |= _cells(name, measured)
                if measured.failure:
                    failures.append(f"{method} failed ({name}): {measured.failure}")
            yield row | peers.fastest(method, shape, ours["Python"].seconds, failures)
    yield from failures


def run(
    *,
    method: Sequence[str] = (),
    rows: Sequence[int] = (),
    columns: Sequence[int] = (),
    classes: Sequence[int] = (),
    sparse: bool = False,
    peer_seconds: int = 10,
) -> Results:
    if os.name != "posix":
        raise InputError(
            "scale measures memory in a way that needs Linux or macOS; try `unshift bench speed`"
        )
    methods, peers = chosen(method, METHODS, "method"), _Peers(peer_seconds)
    for shape in _shapes(rows, columns, classes, sparse):
        yield from _time_shape(shape, methods, peers)
    yield (
        "The data is simulated, and half of its rows are the target. Python fits, and then labels, maps or "
        "weighs every row. Command is the whole job: start-up, reading the files, preparing, adapting, a "
        "classifier, and writing the labels. Each cell is a fresh process, and its peak memory includes the "
        "libraries and the data."
    )
    if peer_seconds:
        yield (
            "The fastest peer does the job of the Python column, on dense rows. It is stopped at "
            f"{_PEER_GIB} GiB or {peer_seconds} s ({_PEER_LEAD} times our time, if that is longer), and then "
            "not tried on larger data. " + peer_notes()
        )
    yield machine_note()

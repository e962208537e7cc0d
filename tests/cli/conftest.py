from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from unshift.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def unshift(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in a temporary folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("UNSHIFT_DEBUG", raising=False)
    return lambda line: Run(main(line.split()), *capsys.readouterr())


@pytest.fixture
def tables(shifted, tmp_path):
    """Writes old.csv, new.csv and scored.csv (new.csv with labels); returns old and scored."""
    X, y, X_target, y_target = shifted(90, 5, target_rows=60)
    names = np.array(["ant", "bee", "cat"])
    old, scored = (
        pd.DataFrame(rows)
        .add_prefix("x")
        .assign(id=[f"{n:03}" for n in range(len(rows))], kind=names[labels])
        for rows, labels in ((X, y), (X_target, y_target))
    )
    old.to_csv(tmp_path / "old.csv", index=False)
    scored.to_csv(tmp_path / "scored.csv", index=False)
    scored.drop(columns="kind").to_csv(tmp_path / "new.csv", index=False)
    return old, scored

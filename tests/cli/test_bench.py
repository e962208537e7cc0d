import inspect
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from unshift.bench import registry
from unshift.cli import main
from unshift.cli.bench import Choices


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, shifted):
    """The working folder, with two domains in mine/ and no public data."""
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    X, y, X_target, y_target = shifted()
    for name, rows, labels in (("old", X, y), ("new", X_target, y_target)):
        pd.DataFrame(rows).add_prefix("f").assign(kind=labels).to_csv(f"mine/{name}.csv", index=False)


def test_without_a_name_it_lists_the_experiments(capsys):
    assert main(["bench"]) == 0
    listed = capsys.readouterr().out
    assert all(f"\n{name} " in listed for name in registry.names())


@pytest.mark.parametrize("name", registry.names())
def test_every_option_of_an_experiment_is_on_the_command_line(name):
    assert set(inspect.signature(registry._module(name).run).parameters) <= {f.name for f in fields(Choices)}


def test_a_table_is_printed_and_saved(capsys):
    command = "bench dme --folder mine --label kind --method none gfk --draws 2 --markdown -o out.csv"
    assert main(command.split()) == 0
    assert "| GFK " in capsys.readouterr().out
    saved = pd.read_csv("out.csv")
    assert saved["Method"].tolist() == ["none", "GFK"] * 2
    np.testing.assert_allclose(saved["Mean"], (saved["N>O"] + saved["O>N"]) / 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("office", "no experiment 'office'; choose from"),
        ("meda --draws 3", "meda takes no --draws"),
        ("dme --draws 0", "> 0"),
        ("dme --method svm", "choose from none, GFK"),
        ("dme --prepare unit", "--folder"),
        ("dme --folder mine --dataset coil20", "do not combine"),
        ("meda --folder mine -o mine/old.csv", "will not be overwritten"),
        ("wifi -o absent/out.csv", "does not exist"),
        ("wifi", "data/wifi_icdm2007/wifi_icdm2007_tr_99.mat is missing"),
    ],
)
def test_a_mistake_is_one_line(capsys, arguments, message):
    assert main(["bench", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)

"""Finds the experiments and runs them."""

import inspect
import pkgutil
from importlib import import_module
from types import ModuleType
from typing import Any

from ..errors import InputError
from . import experiments
from .results import Results, Table, gather


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(experiments.__path__)]


def _module(name: str) -> ModuleType:
    if name not in names():
        raise InputError(f"There is no experiment {name!r}; choose from {', '.join(names())}")
    return import_module(f"{experiments.__name__}.{name.replace('-', '_')}")


def _options(name: str) -> list[str]:
    return list(inspect.signature(_module(name).run).parameters)


def _flags(options: list[str]) -> str:
    return " ".join(f"--{option.replace('_', '-')}" for option in options)


def catalogue() -> Results:
    """The table of all experiments."""
    yield Table("Experiments")
    for name in names():
        yield {"Name": name, "What it measures": (_module(name).__doc__ or "").partition("\n")[0]}
    yield Table("Their options")
    for name in names():
        yield {"Name": name, "Options": _flags(_options(name))}
    yield "Run one with `unshift bench NAME`."


def run(name: str, **options: Any) -> Results:
    """Start an experiment. An option that does not apply to it is an error, not ignored."""
    if unknown := [option for option in options if option not in _options(name)]:
        raise InputError(f"{name} takes no {_flags(unknown)}; it takes {_flags(_options(name)) or 'none'}")
    return _module(name).run(**options)


def tables(name: str, **options: Any) -> list[Table]:
    """Run an experiment to its end."""
    *_, finished = gather(run(name, **options))
    return finished

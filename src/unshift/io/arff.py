"""Weka's ARFF files, with dense or sparse rows."""

import re
from pathlib import Path

import arff
import pandas as pd

from ..tables.frames import table_of
from ..tables.table import Table
from .delimited import text_encoding
from .files import check_fits_memory, open_input

# The reader refuses dates, and cuts off the fractions that Weka allows in an integer attribute.
_ATTRIBUTE = r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
_TYPES = {
    re.compile(_ATTRIBUTE + r"date\b.*"): r"\1string",
    re.compile(_ATTRIBUTE + r"integer\b.*"): r"\1numeric",
}


def _readable(line: str) -> str:
    if not line.lstrip().startswith("@"):
        return line
    for pattern, kind in _TYPES.items():
        line = pattern.sub(kind, line)
    return re.sub(r"\s+", " ", line.strip(), count=1)  # it also needs a space after the keyword


def read_arff(path: Path) -> Table:
    check_fits_memory(path)
    with open_input(path, text_encoding(path)) as stream:
        content = arff.load(map(_readable, stream))
    names = [name for name, _ in content["attributes"]]
    types = {
        name: "category" if isinstance(kind, list) else object if kind == "STRING" else float
        for name, kind in content["attributes"]
    }
    return table_of(pd.DataFrame(content["data"], columns=names).astype(types), str(path))

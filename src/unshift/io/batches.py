"""The batches that one or two columns name, as the numbers of `sample_domain`."""

import re
from calendar import month_abbr
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..tables.categories import merge_spellings
from ..tables.cells import match_names
from ..tables.table import Table
from .options import ReadOptions

_UNNAMED = "(empty)"


class Batches(NamedTuple):
    """Source batches count up from 1, and target batches down from -1, each in the order of `names`."""

    columns: list[str]
    names: dict[int, str]
    source: np.ndarray
    target: np.ndarray


def batch_columns(source: Table, target: Table, options: ReadOptions) -> list[str]:
    """The columns that --domain and --batch mean."""
    columns = [source.find(options.domain, "--domain")] if options.domain else []
    if options.batch:
        is_only_in_target = not match_names([options.batch], source.columns) and match_names(
            [options.batch], target.columns
        )
        columns.append((target if is_only_in_target else source).find(options.batch, "--batch"))
    return list(dict.fromkeys(columns))


def read_batches(source: Table, target: Table, columns: list[str]) -> Batches | None:
    """None if each domain is one batch."""
    sides = [_in_order(batch_names(table, columns)) for table in (source, target)]
    if all(len(side.categories) == 1 for side in sides):
        return None
    names = {
        sign * n: name
        for sign, side in zip((1, -1), sides, strict=True)
        for n, name in enumerate(side.categories, 1)
    }
    return Batches(columns, names, sides[0].codes.astype(int) + 1, -1 - sides[1].codes.astype(int))


def batch_names(table: Table, columns: list[str]) -> pd.Series:
    """Each row's batch, from those of the columns that the table has; or else the table's own name."""
    parts = []
    for column in match_names(columns, table.columns).values():
        cells = table.text(column)
        usual = merge_spellings(cells)
        names = np.array(
            [usual.get(text, text).removesuffix(" 00:00:00") or _UNNAMED for text in cells.categories], object
        )
        parts.append(pd.Series(names[cells.codes]))
    if not parts:
        return pd.Series(Path(table.name).name, range(len(table.frame)))
    return parts[0].str.cat(parts[1:], sep=" / ") if parts[1:] else parts[0]


def _in_order(names: pd.Series) -> pd.Categorical:
    """By their dates or numbers; as they come, if each batch's rows are together; or by month or name."""
    distinct = list(names.unique())
    named = [name for name in distinct if name != _UNNAMED]
    if (keys := _values(named)) is None and (names != names.shift()).sum() == len(distinct):
        return pd.Categorical(names, distinct)
    order = sorted(range(len(named)), key=(keys or list(map(_by_month_or_name, named))).__getitem__)
    return pd.Categorical(names, [named[n] for n in order] + [name for name in distinct if name == _UNNAMED])


def _values(names: list[str]) -> list | None:
    if all(re.fullmatch(r"-?\d+(\.\d+)?", name) for name in names):
        return list(map(float, names))
    for layout in ("ISO8601", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m/%Y", "%b %Y", "%B %Y", "%b-%y"):
        dates = pd.to_datetime(names, format=layout, errors="coerce", utc=True)
        if dates.notna().all():
            return list(dates)
    return None


def _by_month_or_name(name: str) -> tuple:
    months = [month.lower() for month in month_abbr]
    month = months.index(name[:3].lower()) if name[:3].lower() in months else 0
    return month, [int(part) if n % 2 else part.lower() for n, part in enumerate(re.split(r"(\d+)", name))]

"""What an experiment yields: tables, their rows and their notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

Row: TypeAlias = dict[str, str | int | float | None]


@dataclass
class Table:
    """Floats are shown as `formats` says for their column, or else with `digits` decimals."""

    title: str
    digits: int = 1
    formats: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))


Results: TypeAlias = Iterator[Table | Row | str]


def gather(results: Results) -> Iterator[list[Table]]:
    """The tables so far, after each thing that an experiment yields."""
    tables: list[Table] = []
    for result in results:
        if isinstance(result, Table):
            tables.append(result)
        elif isinstance(result, str):
            tables[-1].notes.append(result)
        else:
            tables[-1].rows.append(result)
        yield tables

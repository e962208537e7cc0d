"""A saved model as plain data: lists, tuples, dictionaries, arrays and numbers, and records of those."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import listed, quoted


@dataclass
class Record:
    """What kind of thing it is, and its values by name."""

    tag: str
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        self.require(name)
        return self.fields[name]

    def require(self, *names: str) -> None:
        if lacking := [name for name in names if name not in self.fields]:
            raise ValueError(f"its {quoted(self.tag)} lacks {listed(lacking)}")


def map_records(function: Callable[[Record], Any], value: Any) -> Any:
    """`value` with each record replaced by `function` of it, innermost first."""
    match value:
        case Record(tag, fields):
            return function(Record(tag, map_records(function, fields)))
        case list() | tuple():
            return type(value)(map_records(function, item) for item in value)
        case dict():
            return {key: map_records(function, item) for key, item in value.items()}
    return value

"""Lets a caller watch long loops, while the loops themselves print nothing."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Listener: TypeAlias = Callable[[str, int, int], None]
Item = TypeVar("Item")

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(listener: Listener | None) -> Iterator[None]:
    """Within the block, long loops call `listener(description, done, total)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Collection[Item], description: str) -> Iterator[Item]:
    """Yield `items`, and tell the listener, if there is one, how far the loop has come."""
    listener, total = _listener.get(), len(items)
    if listener is None or total < 2:
        yield from items
        return
    try:
        for done, item in enumerate(items):
            listener(description, done, total)
            yield item
    finally:  # also when the loop stops early
        listener(description, total, total)

"""Shorthands for format 2's records of steps."""

from collections.abc import Callable
from typing import Any

from ..records import Record


def step(tag: str, /, **fields: Any) -> Record:
    return Record(tag, fields)


def chain(*steps: Record | None) -> Record:
    return step("chain", steps=[each for each in steps if each is not None])


def linear(weights: Any, mean: Any = None) -> Record:
    return step("linear", weights=weights, mean=mean)


def shift(offsets: Any) -> Record:
    return step("shift", offsets=offsets)


def scale(factors: Any) -> Record | None:
    return None if factors is None else step("scale", factors=factors)


def softmax(sharpness: float = 1.0) -> Record:
    return step("softmax", sharpness=sharpness)


def weighted_sum(*terms: tuple[float, Record]) -> Record:
    return step("weighted-sum", steps=[each for _, each in terms], weights=[weight for weight, _ in terms])


def branches(named: dict[str, Record]) -> Record:
    return step("branches", steps=list(named.values()), names=list(named))


def per_domain(step_for: Callable[[bool], Record]) -> dict[str, Any]:
    """An estimator's field of steps, from a function that is told whether the rows are the source's."""
    return {"steps_": step("per-domain", source=step_for(True), target=step_for(False))}


def shared(*steps: Record | None) -> dict[str, Any]:
    return per_domain(lambda _: chain(*steps))

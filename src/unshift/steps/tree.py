"""The steps that are made of other steps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

from ..core.backend import Array, like, namespace, stack
from ..core.blocks import map_rows


class Step:
    """Maps a block of rows in memory to a result for each row, in the rows' library."""

    def __call__(self, rows: Array) -> Array:
        raise NotImplementedError

    @property
    def width(self) -> int:
        """The most columns that it makes for a row, which sets the size of a block; 0 if it adds none."""
        return 0


@dataclass(frozen=True, eq=False)
class _Several(Step):
    steps: list[Step]

    @property
    def width(self) -> int:
        return max((step.width for step in self.steps), default=0)


class Chain(_Several):
    """Each step on the result of the one before. Without any, the rows as they are."""

    def __call__(self, rows: Array) -> Array:
        for step in self.steps:
            rows = step(rows)
        return rows


def chain(*steps: Step | None) -> Chain:
    """A chain of those steps that are not None."""
    return Chain([step for step in steps if step is not None])


class Concatenate(_Several):
    """The steps' results side by side."""

    def __call__(self, rows: Array) -> Array:
        return stack([step(rows) for step in self.steps], axis=1)


class Largest(_Several):
    """The largest of the steps' results, entry by entry."""

    def __call__(self, rows: Array) -> Array:
        results = [step(rows) for step in self.steps]
        return reduce(namespace(results[0]).maximum, results)


@dataclass(frozen=True, eq=False)
class WeightedSum(_Several):
    """The sum of the steps' results, each times its weight."""

    weights: list[float]

    def __call__(self, rows: Array) -> Array:
        return sum(float(weight) * step(rows) for step, weight in zip(self.steps, self.weights, strict=True))


@dataclass(frozen=True, eq=False)
class Branches(_Several):
    """The steps' results by name, so that what several later steps need is computed once."""

    names: list[str]

    @classmethod
    def of(cls, steps: dict[str, Step]) -> "Branches":
        return cls(list(steps.values()), list(steps))

    def __call__(self, rows: Array) -> dict[str, Array]:
        return {name: step(rows) for name, step in zip(self.names, self.steps, strict=True)}


@dataclass(frozen=True, eq=False)
class Pick(Step):
    """One result of the `Branches` before it. `path` has a name for each level of branches."""

    path: list[str]

    def __call__(self, rows: Array) -> Array:
        for name in self.path:
            rows = rows[name]
        return rows


class Later(Step):
    """A step that is made when it is first used, saved or pickled, so that a fit need not pay for it."""

    def __init__(self, make: Callable[..., Step]) -> None:
        self._make = make

    def given(self, **more: Any) -> "Later":
        """Another, made with more arguments."""
        return Later(partial(self._make, **more))

    @cached_property
    def step(self) -> Step:
        return self._make()

    @property
    def width(self) -> int:
        return self.step.width

    def __call__(self, rows: Array) -> Array:
        return self.step(rows)

    def __reduce__(self) -> tuple:
        return Chain, ([self.step],)


@dataclass(frozen=True, eq=False)
class PerDomain:
    """The root of a model's steps: one tree for source rows, and one for target rows."""

    source: Step
    target: Step

    @classmethod
    def shared(cls, *steps: Step | None) -> "PerDomain":
        """One chain for both domains."""
        both = chain(*steps)
        return cls(both, both)

    @classmethod
    def of(cls, step_for: Callable[[bool], Step]) -> "PerDomain":
        """From a function that is told whether the rows are the source's."""
        return cls(step_for(True), step_for(False))

    def then(self, later: "PerDomain") -> "PerDomain":
        return PerDomain(chain(self.source, later.source), chain(self.target, later.target))

    def apply(self, rows: Array, source: bool) -> Array:
        return run(self.source if source else self.target, rows)


def run(step: Step, rows: Array) -> Array:
    """The result for any number of checked rows, in their precision. Lazy for a Dask array."""
    return map_rows(partial(_in_own_precision, step), rows, step.width)


def _in_own_precision(step: Step, rows: Array) -> Array:
    result = step(rows)
    return result if result.dtype == rows.dtype else like(result, rows)

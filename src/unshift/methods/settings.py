"""Checks on the parameters that estimators are built with."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

from .domains import Domains

# The exact forms hold matrices of rows × rows: 2.5 GB each at this size.
MOST_EXACT_ROWS = 25_000


def check_number(
    estimator: Any,
    name: str,
    least: float = 0,
    most: float = inf,
    *,
    whole: bool = False,
    above: bool = False,
    also: Collection = (),
) -> None:
    """The parameter must be a number from `least` (or `above` it) to `most`, or one of `also`."""
    value: Any = getattr(estimator, name)
    if isinstance(value, str | None) and value in also:
        return
    number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (number and isfinite(value) and least <= value <= most and not (above and value == least)):
        bounds = f"above {least}" if above else f"of at least {least}"
        bounds += f" and at most {most}" if most < inf else ""
        wanted = " or ".join([f"a {'whole number' if whole else 'number'} {bounds}", *map(repr, also)])
        raise ValueError(f"{name} must be {wanted}, but is {value!r}.")


def check_choice(estimator: Any, name: str, choices: Collection) -> None:
    if (value := getattr(estimator, name)) not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}.")


def approximates(estimator: Any, domains: Domains, above: int) -> bool:
    """Whether to use the form that is linear in rows: as `approximate` says, or else `above` that many."""
    check_choice(estimator, "approximate", ("auto", True, False))
    n_rows = domains.source.shape[0] + domains.adapting * domains.target.shape[0]
    if estimator.approximate == "auto":
        return n_rows > above
    if not estimator.approximate and n_rows > MOST_EXACT_ROWS:
        raise ValueError(
            f"approximate=False takes at most {MOST_EXACT_ROWS:,} rows, but got {n_rows:,}. "
            "Leave it at 'auto', which has no limit."
        )
    return bool(estimator.approximate)

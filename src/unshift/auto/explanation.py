"""What a default found, in sentences."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..errors import counted, listed, quoted
from ..methods.domains import Domains
from .target import Target

_MOST_LISTED = 20
_FOUND = {
    "measurement": "the measuring seems to have changed",
    "population": "the target seems to be another population that was measured the same way",
    "none": "the target looks like the source",
}
_TOLD = {
    "measurement": "you said that the measuring changed",
    "population": "you said that the population changed",
    "none": "you asked for no adaptation",
}
_OF_BATCHES = {
    "measurement": "corrected for a change in the measuring",
    "population": "taken for another population",
    "none": "taken as more of the source",
}


def of_shift(domains: Domains, target: Target, shift: str, was_told: bool, adapted_share: float) -> str:
    if not domains.adapting:
        return "No target was given, so nothing was adapted."
    finding = f"{(_TOLD if was_told else _FOUND)[shift]}, so {_action(adapted_share)}."
    if not target.is_usual.all():
        share = 1 - target.is_usual.mean()
        finding = (
            f"{share:.0%} of the rows lie far from all others and were not adapted to. Of the rest, {finding}"
        )
    if target.converted:
        columns = _columns(target.converted, domains)
        return f"The unit of {columns} changed, which was undone. Beyond that, {finding}"
    return finding[0].upper() + finding[1:]


def _action(adapted_share: float) -> str:
    percent = round(100 * adapted_share)
    if percent in (0, 100):
        return "the target's rows were " + ("corrected" if percent else "taken as they are")
    return f"predictions rest {percent}% on the corrected rows and {100 - percent}% on the rows as given"


def _columns(columns: list[int], domains: Domains) -> str:
    if len(columns) == domains.source.shape[1]:
        return "every column"
    if domains.encoder is None:
        return counted(len(columns), "column")
    return listed([domains.encoder.feature_names[column] for column in columns])


def of_batches(shifts: list[str]) -> str:
    counts = ", ".join(f"{count:,} {_OF_BATCHES[shift]}" for shift, count in Counter(shifts).most_common())
    return f"The target's {len(shifts):,} batches were kept apart: {counts}."


def of_sources(
    weights: Mapping[float, float], are_corrected: bool, are_at_odds: bool, names: Mapping[Any, str]
) -> list[str]:
    done = "were each brought to the same units" if are_corrected else "were taken as they are"
    shown = list(weights) if len(weights) <= _MOST_LISTED else [n for n in weights if weights[n] < 1]
    each = [f"{name_of(number, names)} {weights[number]:.0%}" for number in shown]
    if len(shown) < len(weights):
        each.append("the others 100%" if shown else "100% each")
    lines = [f"The source's {len(weights):,} batches {done}. Their weights: {', '.join(each)}."]
    if doubted := [name_of(number, names) for number, weight in weights.items() if weight < 0.5]:
        lines.append(
            f"Doubted, as at odds with the other batches or unrelated to the target: {', '.join(doubted)}."
        )
    if are_at_odds:
        lines.append(
            "The source's batches contradict each other, and none is plainly wrong. Check their labels."
        )
    return lines


def name_of(number: float, names: Mapping[Any, str]) -> str:
    return quoted(names[number]) if number in names else f"{number:g}"

"""A diagnosis in a few sentences."""

import math

from .findings import Findings
from .trust import GOOD_BALANCE, MANY_UNFAMILIAR, trust
from .wording import amount, joined, named

# With fewer target rows than this, finding no shift says little.
_FEW_ROWS = 30
_FEW_COLUMNS = 3
# An accuracy's range is called uncertain above the first width. Above the second, labels would narrow it.
_WIDE_RANGE, _LOOSE_RANGE = 0.3, 0.12
# The same for an error, as the ratio of its range's ends.
_LOOSE_RATIO = 1.5
# The commonest class is mentioned if always giving it comes this near to the model.
_NEAR_COMMONEST = 0.1

_KINDS = {
    "marginal": "the features have moved as a whole",
    "class-conditional": "classes have moved in different ways",
    "class mix": "the mix of classes has changed",
}
_NEWS = {
    "more often empty": "is more often empty",
    "less often empty": "is less often empty",
    "new category": "has a new category",
}
_HEADLINES = {
    "use": "The predictions look sound",
    "check": "The predictions need a spot check",
    "unreliable": "The predictions cannot be trusted unchecked",
}


def headline(found: Findings) -> str:
    if _is_all_measured(found) and trust(found) != "use":
        return "The predictions are poor" if trust(found) == "unreliable" else "The predictions are only fair"
    return _HEADLINES.get(trust(found), "The target has shifted" if found.shifted else "No shift was found")


def sentences(found: Findings) -> list[str]:
    """What changed, what to expect, and last of all what to do."""
    said = [_change(found), *_expectation(found), *_imbalance(found)]
    if found.answers >= found.target_rows:
        said.insert(1, "Every row has an answer, so what follows is about more rows like these.")
    if found.unfamiliar_share >= MANY_UNFAMILIAR:
        cause = ": they have moved far, or belong to a new class" if found.classes else ""
        said.append(f"{found.unfamiliar_share:.0%} of the rows are unlike any in the source{cause}.")
        if math.isclose(sum(share.target for share in found.classes), 1):  # none was called unknown
            said.append("With the default method, `--unknown LABEL` marks them.")
    if poor := [named(batch.name) for batch in found.batches if batch.trust == "unreliable"]:
        said.append(f"The least reliable {'batch is' if len(poor) == 1 else 'batches are'} {joined(poor)}.")
    return [*said, _advice(found)]


def _change(found: Findings) -> str:
    if not found.shifted:
        if apart := [named(batch.name) for batch in found.batches if batch.most_moved]:
            return (
                f"As a whole the target looks like the source, but not batch by batch: see {joined(apart)}."
            )
        if min(found.source_rows, found.target_rows) < _FEW_ROWS:
            return "No shift was found, but with so few rows only a very large one would show."
        return "No shift was found: the target looks like more of the source."
    if found.kinds == ["class mix"]:
        rows = (
            "most of the target's rows" if found.unfamiliar_share >= MANY_UNFAMILIAR else "the target's rows"
        )
        return f"Only the mix of classes seems to have changed: {rows} look like the source's."
    news = [
        f"{named(column.name)} {_NEWS[column.change]}"
        for column in found.moved_columns
        if column.change in _NEWS
    ]
    others = [named(column.name) for column in found.moved_columns if column.change not in _NEWS]
    is_local = bool(others) and found.n_moved_columns - len(news) <= _FEW_COLUMNS < found.n_features
    if is_local and not news and found.kinds == ["marginal"]:
        return f"The target has shifted, as shows in {joined(others)}."
    said = f"The target has shifted: {joined(news or [_KINDS[kind] for kind in found.kinds])}."
    if is_local:
        said += f" It {'also ' if news else ''}shows in {joined(others)}."
    elif news and others:
        said += f" Other columns have moved too, most of all {others[0]}."
    return said


def _is_all_measured(found: Findings) -> bool:
    return found.measured is not None and found.measured.rows + found.answers >= found.target_rows


def _expectation(found: Findings) -> list[str]:
    if error := found.error:
        against = f"always giving the source's mean would be off by {amount(error.of_mean)}."
        if _is_all_measured(found):
            return [f"The predictions are off by {amount(error.estimate)} on average; {against}"]
        span = f"{amount(error.low)} to {amount(error.high)}"
        return [f"Expect an error of about {amount(error.estimate)} on average ({span}); {against}"]
    if not (accuracy := found.accuracy):
        return []
    span = f"{accuracy.low:.0%} to {accuracy.high:.0%}"
    if _is_all_measured(found):
        return [f"{accuracy.estimate:.0%} of the predictions are right."]
    if accuracy.high - accuracy.low > _WIDE_RANGE:
        return [f"The accuracy is uncertain: perhaps {accuracy.estimate:.0%}, but anywhere from {span}."]
    return [f"Expect about {accuracy.estimate:.0%} of the predictions to be right ({span})."]


def _imbalance(found: Findings) -> list[str]:
    said = []
    if found.accuracy and (commonest := found.commonest):
        if found.accuracy.estimate - commonest.target < _NEAR_COMMONEST:
            gets = "would get" if _is_all_measured(found) else "might get, by the same estimate,"
            said.append(f"Always answering {named(commonest.label)} {gets} {commonest.target:.0%}.")
        if found.missed_classes:
            said.append(f"The model misses most rows of {joined(list(map(named, found.missed_classes)))}.")
        elif found.accuracy.balanced < GOOD_BALANCE <= found.accuracy.estimate:
            said.append(f"With every class counting alike, the accuracy is {found.accuracy.balanced:.0%}.")
    return said


def _is_loose(found: Findings) -> bool:
    if found.accuracy:
        return found.accuracy.high - found.accuracy.low > _LOOSE_RANGE
    return found.error is not None and found.error.high > _LOOSE_RATIO * found.error.low


def _advice(found: Findings) -> str:
    level = trust(found)
    if level == "unknown":
        return "The source has no labels, so nothing can be said of a model's accuracy."
    if level == "use":
        return "Use the predictions, and look over the least certain and the unfamiliar rows."
    if found.target_rows < _FEW_ROWS and not _is_all_measured(found):
        return "The target is small, so check every prediction by hand."
    if _is_loose(found):
        warning = "Do not rely on the predictions yet. " if level == "unreliable" else ""
        return f"{warning}To narrow this, label the rows from `{found.ask_command}` as answers."
    if level == "unreliable":
        return "Do not rely on the predictions."
    if found.missed_classes:
        return "Do not use the labels to find such rows; rank the rows by their probability instead."
    return "Use the predictions only if that is good enough for your purpose."

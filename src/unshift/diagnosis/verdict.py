"""A diagnosis in words."""

import textwrap

from .findings import Findings, Trust

# With fewer target rows than this, finding no shift says little.
_FEW_ROWS = 30
_POOR_ACCURACY, _GOOD_ACCURACY, _WIDE_RANGE = 0.5, 0.8, 0.3
_MANY_UNFAMILIAR, _FEW_COLUMNS = 0.1, 3

_KINDS = {
    "marginal": "the features have moved as a whole",
    "class-conditional": "classes have moved in different ways",
    "class mix": "the mix of classes has changed",
}
_ADVICE = {
    "use": "Use the predictions, and look over the least certain and the unfamiliar rows.",
    "check": "Check about 50 random target rows by hand before you rely on the predictions.",
    "unreliable": "Do not rely on the predictions until you have checked about 100 random ones by hand.",
    "unknown": "Compare the predictions with the true values on about 30 target rows before using them.",
}
_HEADLINES = {
    "use": "The predictions look sound",
    "check": "The predictions need a spot check",
    "unreliable": "The predictions cannot be trusted unchecked",
}


def trust(found: Findings) -> Trust:
    if (accuracy := found.accuracy) is None:
        return "unknown"
    if accuracy.low < _POOR_ACCURACY:
        return "unreliable"
    return "use" if accuracy.low >= _GOOD_ACCURACY and found.unfamiliar_share < _MANY_UNFAMILIAR else "check"


def headline(found: Findings) -> str:
    return _HEADLINES.get(trust(found), "The target has shifted" if found.shifted else "No shift was found")


def sentences(found: Findings) -> list[str]:
    """What changed, what to expect, and last of all what to do."""
    said = [_change(found), _expectation(found)]
    if found.unfamiliar_share >= _MANY_UNFAMILIAR:
        cause = ": they have moved far, or belong to a new class" if found.classes else ""
        said.append(f"{found.unfamiliar_share:.0%} of the rows are unlike any in the source{cause}.")
    return [*said, _advice(found)]


def _change(found: Findings) -> str:
    if not found.shifted:
        if min(found.source_rows, found.target_rows) < _FEW_ROWS:
            return "No shift was found, but with so few rows only a very large one would show."
        return "No shift was found: the target looks like more of the source."
    if found.kinds == ["class mix"]:
        return "Only the mix of classes seems to have changed: the target's rows look like the source's."
    said = f"The target has shifted: {_and([_KINDS[kind] for kind in found.kinds])}."
    if 0 < found.n_moved_columns <= _FEW_COLUMNS < found.n_features:
        said += f" It shows in {_and([_name(column.name) for column in found.moved_columns])}."
    return said


def _expectation(found: Findings) -> str:
    if (accuracy := found.accuracy) is None:
        return "The error of a regression cannot be estimated without labels."
    span = f"{accuracy.low:.0%} to {accuracy.high:.0%}"
    if accuracy.high - accuracy.low > _WIDE_RANGE:
        return f"The accuracy is uncertain: perhaps {accuracy.estimate:.0%}, but anywhere from {span}."
    return f"Expect about {accuracy.estimate:.0%} of the predictions to be right ({span})."


def _advice(found: Findings) -> str:
    level = trust(found)
    if level != "use" and found.target_rows < _FEW_ROWS:
        return "The target is small, so check every prediction by hand."
    if level == "unknown" and not found.shifted:
        return "Use the predictions as you would on held-out source rows."
    return _ADVICE[level]


def p_text(p_value: float) -> str:
    """The least p-value that the test can give stands for any smaller one."""
    return "p ≤ 0.002" if p_value <= 0.002 else f"p = {p_value:.2g}"


def summary(found: Findings) -> str:
    """The figures, and then the verdict."""
    distance = "" if found.a_distance is None else f"; A-distance {found.a_distance:.2f} of 2"
    facts = {
        "Rows": f"{found.source_rows:,} in the source, {found.target_rows:,} in the target",
        "Shift": f"{', '.join(found.kinds) or 'none found'} ({p_text(found.p_value)}{distance})",
        "Columns moved": f"{found.n_moved_columns:,} of {found.n_features:,}",
    }
    if found.moved_columns:
        most = (f"{_name(column.name)} ({column.change})" for column in found.moved_columns[:3])
        facts["Columns moved"] += f"; most: {', '.join(most)}"
    if "class mix" in found.kinds:
        changed = sorted(found.classes, key=lambda share: -abs(share.target - share.source))[:3]
        facts["Class shares"] = ", ".join(
            f"{_name(c.label)} {percent(c.source)} to {percent(c.target)}" for c in changed
        )
    if accuracy := found.accuracy:
        facts["Accuracy"] = (
            f"about {accuracy.estimate:.0%} ({accuracy.low:.0%} to {accuracy.high:.0%}); "
            f"{accuracy.source:.0%} on held-out source rows"
        )
    facts["Unfamiliar rows"] = f"{percent(found.unfamiliar_share)} of the target"
    lines = [f"{name + ':':17}{fact}" for name, fact in facts.items()]
    return "\n".join([*lines, "", textwrap.fill(" ".join(sentences(found)), 100)])


def percent(share: float) -> str:
    """Whole percents, except that a small share is never rounded to none."""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def shortened(name: object, most: int = 60) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def _name(name: object) -> str:
    return repr(shortened(name))


def _and(parts: list[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else parts[0]

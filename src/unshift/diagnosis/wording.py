"""Figures and names as the diagnosis writes them."""

# Errors are kept above zero in order to divide by them.
_NOTHING = 1e-200


def p_text(p_value: float) -> str:
    """The least p-value that the test can give stands for any smaller one."""
    return "p at most 0.002" if p_value <= 0.002 else f"p = {p_value:.2g}"


def percent(share: float) -> str:
    """Whole percents, except that a small share is never rounded to none."""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def amount(value: float) -> str:
    """To three digits, but without an exponent for thousands."""
    value = 0 if abs(value) < _NOTHING else value
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def shortened(name: object, most: int = 60) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-(most // 2 - 3) :]}"


def named(name: object) -> str:
    return repr(shortened(name))


def joined(parts: list[str], most: int = 5) -> str:
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} more"]
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else parts[0]

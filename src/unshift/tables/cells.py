"""What one typed cell means: a number in any usual spelling, a date, a gap, or a name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# What programs and people put for "no value" among numbers. Among classes these words stay as typed.
_GAPS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "none", "\\n", "-", "--", "–", "—", "?", "."}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])?(?P<currency>[$€£¥₹])? ?(?P<late_sign>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?(?P<trailing>-)?"
    r" ?(?P<unit>[%$€£¥₹]|°?[^\W\d_]{1,4}(?:/[^\W\d_]{1,3})?)?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(,\d\d(?=,))*([{groups}'’ ]\d{{3}})+)([{mark}]\d*)?")
    for mark, groups in ((".", ","), (",", "."))
}
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[-+]\d\d(:?\d\d)?)?"
_DATE = re.compile(
    rf"([a-z]{{3,9}},? )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})"
    rf"|(19|20)\d\d[-/][01]\d|(\d\d?\.?[- ]?)?{_MONTH}[- ]?(\d\d?,? )?(\d\d|\d{{4}}))"
    rf"([t, ]+{_CLOCK})?|{_CLOCK}",
    re.IGNORECASE,
)


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; None where that is impossible."""

    with_point: float | None
    with_comma: float | None
    unit: str

    @property
    def mark(self) -> str | None:
        """The decimal mark that this cell proves, as 1,5 does and neither 15 nor 1,500 does."""
        return "," if self.with_point is None else "." if self.with_comma is None else None


def parse_number(cell: str) -> Number | None:
    """Read a cell such as -1.5e3, 1 234,5, (12), 12-, $4 or 7 kg; None if it is no number.

    >>> parse_number("1,500")
    Number(with_point=1500.0, with_comma=1.5, unit='')
    """
    if len(cell) > 64:
        return None
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").replace("–", "-")
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return Number(float("inf"), float("inf"), "")
    if not (match := _NUMBER.fullmatch(text)):
        return None
    sign = "-" if match["open"] or "-" in match.group("sign", "late_sign", "trailing") else ""

    def value(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(match["digits"]):
            return None
        digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(mark, ".")
        return float(sign + digits + (match["exponent"] or ""))

    number = Number(value("."), value(","), match["currency"] or match["unit"] or "")
    return None if number.with_point is None and number.with_comma is None else number


def is_number(cell: str) -> bool:
    """Whether a cell is a bare number, without a unit."""
    return bool(_PLAIN.fullmatch(cell)) or ((number := parse_number(cell)) is not None and not number.unit)


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAPS


def is_date(cell: str) -> bool:
    return len(cell) < 64 and _DATE.fullmatch(cell) is not None


def is_padded(cell: str) -> bool:
    """Whether a cell is a code such as 007, which would lose its zeros as a number."""
    return len(cell) > 1 and cell[0] == "0" and cell.isdigit()


def decimal_mark(numbers: Iterable[Number | None]) -> str | None:
    """The decimal mark that most of these numbers prove, if any does."""
    marks = Counter(number.mark for number in numbers if number and number.mark)
    return marks.most_common(1)[0][0] if marks else None


def as_text(value: object) -> str:
    """A cell as the user sees it: no outer spaces, one form for accents, and 7 for a stored 7.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).strip()


def spelling_key(text: str) -> str:
    """What is left of a name without its letter case, odd spaces, full-width forms and final period."""
    key = " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key).rstrip(".") or key


@lru_cache(2**15)  # each name of a wide table is asked about several times
def words_of(name: str) -> tuple[str, ...]:
    """The words of a column name: "sampleID", "sample_id" and "Sample Id" have the same."""
    return tuple(re.findall(r"[^\W_]+", spelling_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Pair each wanted name with a present one: exactly, or else by the closest unambiguous spelling."""
    wanted, free = list(dict.fromkeys(wanted)), dict.fromkeys(present)
    pairs: dict[str, str] = {}
    for key in (str, spelling_key, lambda name: "".join(words_of(name))):
        if not (wanted := [name for name in wanted if name not in pairs]):
            break
        keys, offered = Counter(map(key, wanted)), Counter(map(key, free))
        by_key = {key(name): name for name in free}
        for name in wanted:
            if keys[key(name)] == 1 and offered[key(name)] == 1:
                pairs[name] = by_key[key(name)]
                del free[pairs[name]]
    return pairs

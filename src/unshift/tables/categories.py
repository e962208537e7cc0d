"""The values of a category, however they are spelt."""

from collections import Counter

import numpy as np
import pandas as pd

from .cells import is_number, spelling_key

MAX_LEVELS = 200
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def merge_spellings(cells: pd.Categorical) -> dict[str, str]:
    """Map each rare spelling to the common one that it is a slip of: one "RED" among many "red".

    Spellings that are both common stay apart, because "a" and "A" can be two classes.
    """
    counts = pd.Series(cells).value_counts()
    commonest: dict[str, tuple[str, int]] = {}
    slips = {}
    for text, count in counts[counts > 0].items():
        usual, usual_count = commonest.setdefault(spelling_key(text), (text, count))
        if usual != text and 4 * count <= usual_count:
            slips[text] = usual
    return slips


def positions(cells: pd.Categorical, names: list[str]) -> np.ndarray:
    """Each cell's position among `names`, spelt exactly or nearly so; -1 where it is not among them."""
    exact = {name: n for n, name in enumerate(names)}
    near = {spelling_key(name): n for n, name in reversed(list(enumerate(names)))}
    meanings = {_TRUTHS.get(key): n for key, n in near.items()}
    if len(near) == 2 and set(meanings) == {True, False}:  # programs write a yes and a no in several ways
        near = {key: meanings[truth] for key, truth in _TRUTHS.items()}
    found = [exact[text] if text in exact else near.get(spelling_key(text), -1) for text in cells.categories]
    return np.array(found)[cells.codes]


def level_positions(cells: pd.Categorical, levels: list[str]) -> np.ndarray:
    """As `positions`. A code also matches with other leading zeros, which it loses when read as a number."""
    found = positions(cells, levels)
    counts = Counter(map(unpadded_code, levels))
    unpadded = {
        unpadded_code(level): n for n, level in enumerate(levels) if counts[unpadded_code(level)] == 1
    }
    as_codes = np.array([unpadded.get(unpadded_code(text), -1) for text in cells.categories])
    return np.where(found >= 0, found, as_codes[cells.codes])


def unpadded_code(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def are_numeric(levels: list[str]) -> bool:
    """Whether an array of numbers could hold these values: they are codes, or a yes and a no."""
    return all(is_number(level) or spelling_key(level) in _TRUTHS for level in levels)


def levels_of(cells: pd.Categorical) -> list[str]:
    """The values of a category that become features."""
    counts = pd.Series(cells).value_counts().drop(["", *merge_spellings(cells)])
    return sorted(counts[counts > 0].index[:MAX_LEVELS], key=lambda level: (spelling_key(level), level))

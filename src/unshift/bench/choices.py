"""Picks the methods or data sets that the user named."""

from collections.abc import Collection, Sequence

from ..errors import InputError, quoted


def chosen(wanted: Sequence[str], known: Collection[str], option: str) -> list[str]:
    """The `known` names that are `wanted`, in any case, with - or _, and with commas; all if none is."""
    by_key = {_key(name): name for name in known}
    wanted = [name for names in wanted for name in names.split(",") if name.strip()]
    for name in wanted:
        if _key(name) not in by_key:
            raise InputError(f"--{option}: there is no {quoted(name)} here; choose from {', '.join(known)}")
    return list(dict.fromkeys(by_key[_key(name)] for name in wanted or known))


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "-")

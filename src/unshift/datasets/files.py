"""Finds a data set's file: in the user's folder, in the cache, or by a checked download."""

import os
from pathlib import Path

import pooch

from ..errors import InputError

# One line for each file that has a public address: its place in the folder, its SHA-256 and the address.
DOWNLOADS = Path(__file__).with_name("downloads.txt")


class DatasetUnavailable(InputError):
    """A data set's file is absent and cannot be fetched. The message says where to put it."""


def own_folder() -> Path | None:
    """The folder that `UNSHIFT_DATA` names. Nothing is downloaded or written while there is one."""
    folder = os.environ.get("UNSHIFT_DATA")
    return Path(folder).expanduser() if folder else None


def place(name: str) -> Path:
    """Where the file belongs, whether or not it is there."""
    return (own_folder() or pooch.os_cache("unshift")) / name


def fetch(name: str) -> Path:
    """The path of a file such as "coil20/COIL_1.mat", downloaded if need be."""
    store, path = pooch.create(path=place(""), base_url=""), place(name)
    store.load_registry(DOWNLOADS)
    if name in store.registry and not own_folder():
        try:
            return Path(store.fetch(name))
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
            cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
            raise DatasetUnavailable(
                f"{store.get_url(name)} could not be downloaded ({cause}); put the file at {path}"
            ) from error
    if path.is_file():
        return path
    if name in store.registry:
        raise DatasetUnavailable(
            f"{path} is missing; put {store.get_url(name)} there, or unset UNSHIFT_DATA to download it"
        )
    raise DatasetUnavailable(
        f"{path} is missing and has no public download; put it there, made as docs/datasets.md describes"
    )

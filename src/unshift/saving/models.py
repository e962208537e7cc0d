"""`save` and `load`."""

import os
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..errors import reading_as
from ..io.files import check_input, check_outputs, whole_file
from .archive import read_archive, write_archive
from .objects import from_record, to_data
from .records import map_records
from .version1 import upgrade


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one `.unshift` file, whole or not at all.

    Raises `ValueError` if the model is not fitted, or holds something that only pickle could store.
    """
    check_outputs([Path(path)], [])
    with whole_file(path) as draft:
        write_model(model, draft)


def write_model(model: Any, path: Path) -> None:
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    write_archive(to_data(model, type(model).__name__), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `unshift adapt --save` wrote, in this release or an earlier one.

    Raises `ValueError` if the file is damaged, is no model, or comes from a newer release.
    """
    path = Path(path)
    check_input(path)
    with reading_as("an unshift model; it is damaged or something else", path):
        version, data = read_archive(path)
        if version == 1:
            data = map_records(upgrade, data)
        return map_records(from_record, data)

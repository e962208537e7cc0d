"""`save` and `load`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import reading_as
from ..io.files import check_input, check_outputs, whole_file
from .archive import read_archive, write_archive
from .objects import from_record, to_data
from .records import Record, map_records
from .tags import FITTED_PATHS, PATHS


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one `.unshift` file, whole or not at all.

    Raises `ValueError` if the model is not fitted, or holds something that only pickle could store.
    """
    check_outputs([Path(path)], [])
    with whole_file(path) as draft:
        write_model(model, draft)


def write_model(model: Any, path: Path) -> None:
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    write_archive(to_data(model, type(model).__name__), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `unshift adapt --save` wrote, in this release or an earlier one.

    Raises `ValueError` if the file is damaged, is no model, or comes from a newer release.
    """
    return read_model(Path(path))


def read_model(path: Path, *, only_to_predict: bool = False) -> Any:
    """With `only_to_predict`, a default comes without its fitting code, and so without scikit-learn."""
    check_input(path)
    with reading_as("an unshift model; it is damaged or something else", path):
        version, data = read_archive(path)
        if version == 1:
            from .version1 import upgrade

            data = map_records(upgrade, data)
        paths = PATHS | FITTED_PATHS if only_to_predict and _is_default(data) else PATHS
        return map_records(partial(from_record, paths=paths), data)


def _is_default(data: Any) -> bool:
    if isinstance(data, Record) and data.tag == "file-model":
        data = data["estimator"]
    return isinstance(data, Record) and data.tag in FITTED_PATHS

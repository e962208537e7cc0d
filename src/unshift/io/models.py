"""Saved models: a zip of one JSON document and plain arrays. Nothing in it is ever run."""

import dataclasses
import json
import math
import os
import sys
import zipfile
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .errors import InputError, quoted, reading_as
from .files import check_archive, check_input, check_outputs, whole_file

FORMAT_VERSION = 1
_MANIFEST = "model.json"
_OWN_PACKAGES = ("unshift.core.", "unshift.methods.", "unshift.auto.", "unshift.io.")
# These predict from public arrays with NumPy alone, so their state is stable and safe to take from a file.
_SCIKIT_LEARN = {
    "sklearn.linear_model": (
        *("LogisticRegression", "LogisticRegressionCV", "LinearRegression", "Lasso", "ElasticNet"),
        *("Ridge", "RidgeCV", "RidgeClassifier"),
    ),
    "sklearn.svm": ("LinearSVC", "LinearSVR"),
    "sklearn.discriminant_analysis": ("LinearDiscriminantAnalysis",),
    "sklearn.naive_bayes": ("GaussianNB", "MultinomialNB"),
    "sklearn.preprocessing": (
        *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "Normalizer", "LabelBinarizer"),
    ),
    "sklearn.decomposition": ("PCA", "TruncatedSVD"),
    "sklearn.pipeline": ("Pipeline",),
}
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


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
    arrays: dict[int, np.ndarray] = {}
    manifest = {
        "format": "unshift",
        "version": FORMAT_VERSION,
        "written_by": metadata.version("unshift"),
        "model": _encode(model, arrays, type(model).__name__),
    }
    with zipfile.ZipFile(path, "w") as archive:
        # A ZipInfo carries a fixed date, so that the same model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays.values()):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `unshift adapt --save` wrote.

    Raises `ValueError` if the file is damaged, is no model, or comes from a newer release.
    """
    path = Path(path)
    check_input(path)
    with (
        reading_as("an unshift model; it is damaged or something else", path),
        zipfile.ZipFile(path) as archive,
    ):
        check_archive(path, archive)
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != "unshift":
            raise ValueError(f"its format is {quoted(manifest['format'])}")
        if manifest["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} is from a newer unshift (format version {manifest['version']}; "
                "this release reads up "
                f"to {FORMAT_VERSION}); upgrade unshift to open it"
            )
        arrays = {}
        for name in set(archive.namelist()) - {_MANIFEST}:
            with archive.open(name) as member:
                arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # the checksum is tested only at the member's end
        return _decode(manifest["model"], arrays)


def _encode(value: Any, arrays: dict[int, np.ndarray], where: str) -> Any:
    """A value as JSON. Every JSON object is a tagged value, so no user's key can pass for a tag."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, where) for item in items]

    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.generic):
        if value.dtype.kind in "biuf":
            return {"scalar": _encode(value.item(), arrays, where), "dtype": value.dtype.name}
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OT":
            return {"objects": each(value.ravel().tolist()), "shape": value.shape}
        arrays.setdefault(id(value), value)
        return {"array": f"arrays/{list(arrays).index(id(value))}.npy"}
    if sparse.issparse(value):
        rows = value.tocsr()
        return {
            "sparse": type(rows).__name__,
            "parts": each([rows.data, rows.indices, rows.indptr]),
            "shape": rows.shape,
        }
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return {"dtype": np.dtype(value).name}
    if type(value) is list:
        return each(value)
    if type(value) is tuple:
        return {"tuple": each(value)}
    if type(value) is dict:
        return {"dict": [each(pair) for pair in value.items()]}

    kind = type(value)
    if kind.__module__.startswith("unshift.deep"):
        raise InputError(
            f"cannot save a {kind.__name__}: its encoder is code, not data; "
            "keep its weights with torch.save(model.network_.state_dict(), path)"
        )
    home = next((home for home, names in _SCIKIT_LEARN.items() if kind.__name__ in names), "")
    name = f"{home if kind.__module__.startswith('sklearn.') else kind.__module__}.{kind.__name__}"
    if _allowed_class(name) is not kind:
        raise InputError(
            f"cannot save {where}: a {kind.__name__} can be stored only with pickle, "
            "which is unsafe to load. "
            "unshift's own estimators and scikit-learn's linear models, scalers and pipelines can be saved"
        )
    if isinstance(value, BaseEstimator):
        state = {key: item for key, item in vars(value).items() if key != "_metadata_request"}
    else:
        state = {key: getattr(value, key) for key in _fields(kind)}
    return {
        "class": name,
        "state": {key: _encode(item, arrays, f"{where}.{key}") for key, item in state.items()},
    }


def _decode(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"array": name}:
            return arrays[name]
        case {"scalar": value, "dtype": dtype}:
            return np.dtype(dtype).type(_decode(value, arrays))
        case {"dtype": dtype}:
            return np.dtype(dtype)
        case {"float": text}:
            return float(text)
        case {"objects": items, "shape": shape}:
            return np.fromiter(_decode(items, arrays), object).reshape(shape)
        case {"sparse": kind, "parts": parts, "shape": shape}:
            rows = _SPARSE[kind](tuple(_decode(parts, arrays)), shape=tuple(shape))
            rows.check_format()  # compiled code trusts the indices
            return rows
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"class": name, "state": state}:
            return _rebuild(name, {key: _decode(item, arrays) for key, item in state.items()})
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {quoted(list(node))}")
    return node


def _rebuild(name: str, state: dict[str, Any]) -> Any:
    kind: Any = _allowed_class(name)
    if kind is None:
        raise ValueError(f"it names {quoted(name)}, which is not a class that unshift loads")
    if any(key.startswith("__") or callable(getattr(kind, key, None)) for key in state):
        raise ValueError(f"it replaces a method of {name}")
    if issubclass(kind, tuple):
        return kind(**state)
    # No constructor runs on the file's values.
    instance = object.__new__(kind)
    for key, value in state.items():
        object.__setattr__(instance, key, value)
    return instance


def _allowed_class(name: str) -> type | None:
    """The class of that name if it is on the list: our estimators and records, and some of scikit-learn's."""
    home, _, short = name.rpartition(".")
    if short in _SCIKIT_LEARN.get(home, ()):
        return getattr(import_module(home), short)
    if not home.startswith(_OWN_PACKAGES):
        return None
    kind = getattr(import_module(home), short, None)
    is_ours = isinstance(kind, type) and kind.__module__ == home
    return kind if kind and is_ours and (issubclass(kind, BaseEstimator) or _fields(kind)) else None


def _fields(kind: type) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())

"""Plain data to a zip of JSON and arrays, and back."""

import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._version import __version__
from ..errors import InputError, quoted
from ..io.files import check_archive
from .records import Record

FORMAT_VERSION = 2
_MANIFEST = "model.json"
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


def write_archive(data: Any, path: Path) -> None:
    arrays: dict[int, tuple[str, np.ndarray]] = {}
    manifest = {
        "format": "unshift",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(data, arrays),
    }
    with zipfile.ZipFile(path, "w") as archive:
        # A ZipInfo carries a fixed date, so that the same model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for name, array in arrays.values():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path) -> tuple[int, Any]:
    """The file's format version, and its data."""
    with zipfile.ZipFile(path) as archive:
        check_archive(path, archive)
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != "unshift":
            raise ValueError(f"its format is {quoted(manifest['format'])}")
        if (version := manifest["version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} is from a newer unshift (format version {version}; this release reads up to "
                f"{FORMAT_VERSION}); upgrade unshift to open it"
            )
        arrays = {}
        for name in set(archive.namelist()) - {_MANIFEST}:
            with archive.open(name) as member:
                arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # the checksum is tested only at the member's end
    return version, _decode(manifest["model"], arrays)


def _encode(value: Any, arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    """A value as JSON. Every JSON object says what it is, so no user's key can pass for a tag.

    `arrays` collects each array once, however many steps share it.
    """

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    match value:
        case np.generic() if value.dtype.kind in "biuf":
            return {"scalar": _encode(value.item(), arrays), "dtype": value.dtype.name}
        case np.generic():
            return _encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | int() | float() | str():
            return value
        case np.ndarray() if value.dtype.kind in "OT":
            return {"objects": each(value.ravel().tolist()), "shape": value.shape}
        case np.ndarray():
            name, _ = arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))
            return {"array": name}
        case np.dtype():
            return {"dtype": value.name}
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case Record(tag, fields):
            return {"tag": tag, "fields": dict(zip(fields, each(fields.values()), strict=True))}
    if not sparse.issparse(value):
        raise InputError(
            f"cannot save {quoted(value)}, a {type(value).__name__}; use text or a number instead"
        )
    rows = value.tocsr()
    parts = each([rows.data, rows.indices, rows.indptr])
    return {"sparse": type(rows).__name__, "parts": parts, "shape": rows.shape}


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
        case {"tag": tag, "fields": fields} | {"class": tag, "state": fields}:  # versions 2 and 1
            return Record(tag, {name: _decode(item, arrays) for name, item in fields.items()})
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {quoted(list(node))}")
    return node

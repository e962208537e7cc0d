"""The variables of a MATLAB or NumPy file, and which of them are the features and the labels."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..core.backend import dense
from ..errors import InputError, listed, quoted, reading_as
from ..tables.roles import Role, infer_roles
from .delimited import open_delimited, text_encoding
from .files import check_archive, check_fits_memory, format_suffix, open_input

ARRAY_SUFFIXES = (".mat", ".npy", ".npz")
_FEATURE_WORDS = {"x", "fts", "fea", "feas", "feat", "feats", "feature", "features", "data"}
_LABEL_WORDS = {"y", "label", "labels", "gnd", "gt", "class", "classes", "target", "targets"}
_SIDE_WORDS = {"source": {"s", "src", "source", "train"}, "target": {"t", "tar", "tgt", "target", "test"}}


def read_variables(path: Path) -> dict[str, Any]:
    is_mapped = path.suffix.lower() == ".npy"  # read from disk as needed, so its size is no limit
    if not is_mapped:
        check_fits_memory(path)
    if format_suffix(path) == ".mat":
        from pymatreader import read_mat

        with reading_as("a MATLAB file", path):
            return dict(_flatten(read_mat(path)))
    with reading_as("a NumPy file", path), open_input(path) as stream:
        if (magic := stream.read(6)) != b"\x93NUMPY" and not magic.startswith(b"PK"):
            raise ValueError("it does not start like one")
        stream.seek(0)
        try:
            if magic == b"\x93NUMPY":
                return {"X": np.asarray(np.load(path, mmap_mode="r") if is_mapped else np.load(stream))}
            check_archive(path, zipfile.ZipFile(stream))
            stream.seek(0)
            variables = dict(np.load(stream))
        except ValueError as error:
            if "objects" not in str(error) and "pickle" not in str(error):
                raise
            raise ValueError(
                "it holds pickled objects, which could run code; save labels with .astype(str)"
            ) from error
        if {"format", "data", "shape"} <= set(variables):
            stream.seek(0)
            return {"X": sparse.load_npz(stream)}
        return variables


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A MATLAB file's arrays, with a struct's fields as struct.field and cells of text as arrays."""
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray) or sparse.issparse(value):
            yield prefix + name, value
        elif isinstance(value, list) and value and all(map(np.isscalar, value)):
            yield prefix + name, np.array(value)


def _words(name: str) -> set[str]:
    name = re.sub(r"^([XxYy])(?=(s|t|src|tar|train|test)$)", r"\1_", name.rpartition(".")[2])
    return set(re.findall(r"[a-z]+|\d+", name.lower()))


def features_name(variables: dict[str, Any], side: str, path: Path) -> str:
    names = [name for name, value in variables.items() if value.ndim > 1 and value.dtype.kind in "biuf"]
    names = names or [name for name in variables if _words(name) & _FEATURE_WORDS or len(variables) == 1]
    for keep in (
        lambda words: words & _FEATURE_WORDS,
        lambda words: not words & (_LABEL_WORDS - {"target"}),
        lambda words: words & (_SIDE_WORDS[side] - {"train", "test"}),
        lambda words: words & _SIDE_WORDS[side],
        lambda words: side == "source" and not words & _SIDE_WORDS["target"],
    ):
        names = [name for name in names if keep(_words(name))] or names
    if len(names) != 1:
        raise InputError(
            f"{path}: which variable holds the {side}'s features? Write {path}:NAME with one of "
            f"{listed(names or variables, 12) or 'its matrices, but it has none'}"
        )
    return names[0]


def _label_column(path: Path) -> tuple[str, np.ndarray] | None:
    """The labels of a table that holds them beside an index or identifiers; None if it is no such table."""
    with reading_as("a table of labels", path):
        file = open_delimited(path, None)
        if not file.head.has_header or len(file.head.columns) < 2:
            return None
        table = file.read(file.head.columns)
    names = [name for name, role in infer_roles(table, table.columns).items() if role is not Role.IDENTIFIER]
    if len(names) != 1:
        raise InputError(f"--label: {path} has the columns {listed(table.columns)}; keep only the labels")
    return names[0], np.asarray(table.text(names[0]))


def label_array(path: Path, name: str | None) -> np.ndarray:
    """The labels in a file of arrays: the variable of this name, or of a usual one, or the first."""
    variables = read_variables(path)
    name = name or next(
        (each for each in variables if _words(each) & _LABEL_WORDS), next(iter(variables), "")
    )
    if name not in variables:
        raise InputError(
            f"--label: {path} has no variable {quoted(name)}; it has {listed(variables) or 'none'}"
        )
    return np.atleast_1d(dense(variables[name]))


def label_values(
    variables: dict[str, Any],
    features: str,
    lengths: Sequence[int],
    label: Sequence[str],
    side: str,
    path: Path,
) -> tuple[str | None, np.ndarray | None]:
    if len(label) > 1:
        raise InputError(f"{path}: give --label one variable or file, or several column numbers")
    is_paired = bool(_words(features) & _SIDE_WORDS["target"])
    if label and label[0] in variables and not (side == "target" and is_paired):
        return label[0], dense(variables[label[0]])
    if label and side == "source":
        if not (file := Path(label[0])).is_file():
            raise InputError(
                f"--label: {quoted(label[0])} is neither a file nor a variable of {path}"
                + (f", which has {listed(variables)}" if variables else "")
            )
        if format_suffix(file) in ARRAY_SUFFIXES:
            return "label", label_array(file, None)
        lines = np.array(file.read_text(text_encoding(file)).rstrip().splitlines(), dtype=object)
        if all(re.search(r"[,;\t]", line) for line in lines[:20]) and (column := _label_column(file)):
            return column
        return "label", lines[1:] if len(lines) - 1 in lengths and len(lines) not in lengths else lines
    flat = {name: value for name, value in variables.items() if value.ndim in (1, 2)}
    # X_src goes with Y_src: apart from the word for features or labels, the names agree.
    rest = _words(features) - _FEATURE_WORDS
    named = [name for name in flat if _words(name) & _LABEL_WORDS and not _words(name) & _FEATURE_WORDS]
    names = [name for name in named if _words(name) - _LABEL_WORDS == rest - _LABEL_WORDS]
    names = [name for name in names if ("target" in _words(name)) == ("target" in rest)] or names
    if not is_paired:
        names = (
            names
            or named
            or [name for name, value in flat.items() if value.ndim == 1 and value.shape[0] in lengths]
        )
    names = [name for name in names if set(flat[name].shape) & set(lengths)] or names
    if len(names) > 1 and side == "source":
        raise InputError(
            f"{path}: which variable is the label? Name it with --label. Candidates: {listed(names)}"
        )
    return (names[0], dense(flat[names[0]])) if len(names) == 1 else (None, None)

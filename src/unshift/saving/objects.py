"""Models to records, and back. Only classes that have a tag are stored or made."""

from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np
from array_api_compat import is_torch_array
from scipy import sparse

from ..core.backend import to_numpy
from ..errors import InputError, listed, quoted
from ..steps import Later
from .records import Record
from .tags import ESTIMATORS, KINDS, PATHS, Kind

_TAGS_BY_CLASS_NAME = {path.rpartition(".")[2]: tag for tag, path in PATHS.items()}
# Routing requests, and the rows that a default keeps in order to suggest some.
_UNSAVED = ("_metadata_request", "_pool", "_positions")
_PLAIN = (type(None), int, float, str, np.generic, np.ndarray, np.dtype, sparse.sparray, sparse.spmatrix)


def to_data(value: Any, where: str) -> Any:
    """`value` as plain data. `where` names it in an error."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, Later):
        return to_data(value.step, where)
    if is_torch_array(value):
        return to_numpy(value)
    if isinstance(value, type) and issubclass(value, np.generic):
        return np.dtype(value)
    if type(value) in (list, tuple):
        return type(value)(to_data(item, where) for item in value)
    if type(value) is dict:
        return {key: to_data(item, where) for key, item in value.items()}
    tag = _tag_of(type(value), where)
    if _is_estimator(tag):
        fields = {name: item for name, item in vars(value).items() if name not in _UNSAVED}
        if "steps_" in fields:  # always stored, so that a file that has lost the names can be told
            fields.setdefault("feature_names_in_", None)
    else:
        fields = {name: getattr(value, name) for name in f"{KINDS[tag].fields} {KINDS[tag].optional}".split()}
    return Record(tag, {name: to_data(item, f"{where}.{name}") for name, item in fields.items()})


def _tag_of(kind: type, where: str) -> str:
    if kind.__module__.startswith("unshift.deep"):
        raise InputError(
            f"cannot save a {kind.__name__}: its encoder is code, not data; "
            "keep its weights with torch.save(model.network_.state_dict(), path)"
        )
    tag = _TAGS_BY_CLASS_NAME.get(kind.__name__)
    if tag is None or resolve_name(PATHS[tag]) is not kind:
        raise InputError(
            f"cannot save {where}: a {kind.__name__} can be stored only with pickle, which is unsafe to "
            "load. unshift's own estimators and scikit-learn's linear models, scalers and pipelines can be "
            "saved"
        )
    return tag


def _is_estimator(tag: str) -> bool:
    return tag in ESTIMATORS or tag not in KINDS


def from_record(record: Record, paths: dict[str, str] = PATHS) -> Any:
    """The object that a record stands for, once those in its fields are made."""
    if record.tag not in PATHS:
        raise ValueError(f"it has the tag {quoted(record.tag)}, which unshift does not know")
    kind = resolve_name(paths[record.tag])
    if _is_estimator(record.tag):
        return _estimator(kind, record)
    fields = {name: record[name] for name in KINDS[record.tag].fields.split()}
    fields |= {name: record[name] for name in KINDS[record.tag].optional.split() if name in record.fields}
    if unknown := record.fields.keys() - fields.keys():
        raise ValueError(f"its {quoted(record.tag)} has no use for {listed(sorted(unknown))}")
    return kind(**fields)


def _estimator(kind: type, record: Record) -> Any:
    if any(name.startswith("__") or callable(getattr(kind, name, None)) for name in record.fields):
        raise ValueError(f"it replaces a method of {record.tag}")
    _, parameters, attributes, _ = ESTIMATORS.get(record.tag, Kind(record.tag))  # scikit-learn's have no list
    is_fitted = not record.fields.keys().isdisjoint(attributes.split())
    record.require(*parameters.split(), *(attributes.split() if is_fitted else []))
    # A constructor only stores its parameters, and gives defaults to those that are newer than the file.
    estimator = kind(**{name: record[name] for name in signature(kind).parameters if name in record.fields})
    vars(estimator).update(record.fields)
    if is_fitted:
        if estimator.feature_names_in_ is None:  # scikit-learn's sign for that is to lack the attribute
            del estimator.feature_names_in_
        _try_out(estimator, record.tag)
    return estimator


def _try_out(estimator: Any, tag: str) -> None:
    """Map one row, so that steps that do not fit together are refused now and not at the first prediction."""
    model = estimator.with_encoder(None)
    row = np.zeros((1, model.n_features_in_))
    for source in (True, False):
        result = model.steps_.apply(row, source)
        if hasattr(model, "classes_") and result.shape != (1, len(model.classes_)):
            raise ValueError(f"the steps of its {tag} do not give one probability for each class")
    for method in ("predict", "decision_function"):  # a wrapper asks its estimator for these
        if hasattr(model, method):
            getattr(model, method)(row)

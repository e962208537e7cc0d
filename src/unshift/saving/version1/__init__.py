"""The upgrade from format 1 to format 2. It maps data to data, and uses none of today's estimators.

Format 1 named classes by module path, and left constants in the code. Those constants stand here.
"""

from collections.abc import Callable

from ...tables.cells import parse_number
from ..records import Record
from . import defaults, methods

_RECORDS = {
    "core.kernels.Kernel": "kernel",
    "core.kernel_rows.KernelRows": "scaled-kernel",
    "io.arrays.ArrayReading": "array-reading",
    "io.fitted.FileModel": "file-model",
    "io.images.ImageReading": "image-reading",
    "io.text.Vocabulary": "vocabulary",
}
# For each estimator: the fields that it gains if it is fitted, and the private ones that those replace.
_ESTIMATORS: dict[str, tuple[Callable[[Record], dict], str]] = {
    "auto.adapter.AutoAdapter": (defaults.auto_adapter, "adapted_ voters_ priors_ neighbours_"),
    "auto.regression.AutoRegressor": (
        defaults.auto_regressor,
        "output_shape_ range_ y_mean_ y_spread_ linear_correction_ linear_ kernel_correction_ subspace_ "
        "kernel_ centres_ intercept_ dual_coef_",
    ),
    "methods.adapted.AdaptedClassifier": (methods.wrapper, ""),
    "methods.adapted.AdaptedRegressor": (methods.wrapper, ""),
    "methods.coral.CORAL": (methods.coral, ""),
    "methods.dme.DME": (methods.dme, ""),
    "methods.gfk.GFK": (methods.gfk, ""),
    "methods.kmm.KMM": (methods.kmm, ""),
    "methods.linear.LogisticClassifier": (methods.linear_model, ""),
    "methods.linear.RidgeRegressor": (methods.linear_model, "output_shape_"),
    "methods.meda.MEDA": (methods.meda, ""),
    "methods.preparation.Preparation": (methods.preparation, ""),
    "methods.source_only.SourceOnlyClassifier": (methods.source_only, ""),
    "methods.source_only.SourceOnlyRegressor": (methods.source_only, ""),
    "methods.subspace_alignment.SubspaceAlignment": (methods.subspace_alignment, ""),
    "methods.tca.TCA": (methods.tca, ""),
}


def upgrade(old: Record) -> Record:
    """The record in format 2, once those in its fields are. A private one is left for its estimator."""
    path = old.tag.removeprefix("unshift.")
    if path in _RECORDS:
        return Record(_RECORDS[path], old.fields)
    if path == "io.columns.TableReading":
        return _table_encoder(old)
    if path == "io.drift.Reference":
        return Record("column-moments", old["moments"].fields | {"correlation": old["correlation"]})
    if path not in _ESTIMATORS:
        return old
    gains, private = _ESTIMATORS[path]
    fields = {name: value for name, value in old.fields.items() if name not in private.split()}
    if any(name.endswith("_") for name in old.fields):
        fields |= gains(old) | {"encoder_": None, "feature_names_in_": fields.get("feature_names_in_")}
    return Record(path.rpartition(".")[2], fields)


def _table_encoder(old: Record) -> Record:
    """Format 1 kept neither the source's medians nor the places of the numbers among the columns."""
    columns = [*old["numbers"], *old["categories"], *old["texts"]]
    layouts = [columns] if old["numbers"] else [old["header"], columns]
    # A word in a number's place is an error, but a numeric code there would pass unnoticed.
    if old["numbers"] and any(parse_number(code) for codes in old["categories"].values() for code in codes):
        layouts = []
    fields = {name: value for name, value in old.fields.items() if name not in ("fill", "header")}
    fields |= {"source_fill": old["fill"], "target_fill": old["fill"], "decimal_commas": []}
    return Record("table-encoder", fields | {"source_columns": columns, "layouts": layouts, "left_out": {}})

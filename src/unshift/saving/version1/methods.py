"""What format 1's named methods and wrappers computed, as steps."""

import numpy as np

from ..records import Record
from .steps import chain, linear, per_domain, scale, shared, shift, softmax, step, weighted_sum

_MEDA_SHARPNESS = 10.0
_WITHOUT_PROBABILITIES = ("sklearn.linear_model.RidgeClassifier", "sklearn.svm.LinearSVC")


def gfk(old: Record) -> dict:
    return shared(linear(old["projection_"]))


def kmm(old: Record) -> dict:
    return shared()


def meda(old: Record) -> dict:
    kernel = step("kernel", name=old["kernel"], gamma=float(old["gamma"]))
    scores = step("kernel-product", kernel=kernel, centres=old["centres_"], weights=old["dual_coef_"])
    return shared(linear(old["projection_"]), step("unit-length"), scores, softmax(_MEDA_SHARPNESS))


def dme(old: Record) -> dict:
    if old["kernel_"] is None:
        return shared(scale(old["column_factors_"]), linear(old["projection_"], old["mean_"]))
    return _kernel_map(old, old["projection_"])


def tca(old: Record) -> dict:
    return _kernel_map(old, old["dual_coef_"])


def _kernel_map(old: Record, weights: np.ndarray) -> dict:
    product = step("scaled-kernel-product", kernel=old["kernel_"], weights=weights)
    return shared(scale(old["column_factors_"]), product, shift(old["intercept_"]))


def subspace_alignment(old: Record) -> dict:
    def of(source: bool) -> Record:
        projection = linear(old["projections_"][int(source)], old["means_"][int(source)])
        return chain(scale(old["column_factors_"]), projection)

    return per_domain(of)


def coral(old: Record) -> dict:
    directions, alignment, outer = old["directions_"], old["alignment_"], old["outer_scale_"]

    def aligned(source: bool) -> Record:
        mean = old["means_"][int(source)]
        if directions is not None and outer is None:
            return chain(linear(directions, mean), linear(alignment) if source else None)
        if not source:
            return shift(-mean)
        if directions is None:
            return linear(alignment, mean)
        change = alignment - outer * np.eye(len(alignment))
        within = chain(linear(directions), linear(change), linear(directions.T))
        return chain(shift(-mean), weighted_sum((outer, chain()), (1.0, within)))

    return per_domain(lambda source: chain(scale(old["column_factors_"]), aligned(source)))


def preparation(old: Record) -> dict:
    how = old["how"]
    per_row = {
        "auto": step("signed-root", mask=None),
        "histogram": step("unit-sum"),
        "unit": step("unit-length"),
    }
    if how in ("unit", "none"):
        return shared(per_row.get(how)) | {"means_": None, "spreads_": None}
    ending = [step("append-one"), step("unit-length")] if how == "auto" else []

    def z_scores(source: bool) -> Record:
        mean, factors = old["means_"][int(source)], 1 / old["spreads_"][int(source)]
        if old["directions_"] is None:
            return chain(shift(-mean), scale(factors))
        return chain(scale(factors), linear(old["directions_"], mean * factors))

    return per_domain(lambda source: chain(per_row.get(how), z_scores(source), *ending))


def linear_model(old: Record) -> dict:
    per_row = step("unit-length") if old["scaling"] == "unit" else None
    output = softmax() if "classes_" in old.fields else output_shape(old)
    return shared(per_row, linear(old["coef_"], old["mean_"]), shift(old["intercept_"]), output)


def output_shape(regressor: Record) -> Record | None:
    return None if regressor["output_shape_"] else step("flatten")


def source_only(old: Record) -> dict:
    return {"steps_": old["model_"]["steps_"]}


def wrapper(old: Record) -> dict:
    estimator, classes = old["estimator_"], old.fields.get("classes_")

    def of(source: bool) -> Record:
        side = "source" if source else "target"
        if not estimator.tag.startswith("sklearn."):
            last = estimator["steps_"][side]
        elif classes is not None and _has_probabilities(estimator):
            last = step("foreign", estimator=estimator, method="predict_proba", classes=None)
        else:
            last = step("foreign", estimator=estimator, method="predict", classes=classes)
        return chain(old["adapter_"]["steps_"][side], last)

    return per_domain(of)


def _has_probabilities(classifier: Record) -> bool:
    if classifier.tag == "sklearn.pipeline.Pipeline":
        _, last = classifier["steps"][-1]
        return _has_probabilities(last)
    if classifier.tag == "AdaptedClassifier":
        return _has_probabilities(classifier["estimator_"])
    return classifier.tag not in _WITHOUT_PROBABILITIES

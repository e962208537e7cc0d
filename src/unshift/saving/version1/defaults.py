"""What format 1's two defaults computed, as steps, and what they said of themselves."""

import numpy as np

from ...core.scaling import Scaler
from ..records import Record
from .methods import output_shape
from .steps import branches, chain, per_domain, scale, shift, softmax, step, weighted_sum

_KERNEL = step("kernel", name="rbf", gamma=0.5)
_N_NEIGHBOURS, _SOFTENING = 5, 1e-5
_SOURCE_PRIOR_POWER, _VOTE_POWER = 0.5, 1.3


def _read(view: Record) -> Record:
    return chain(
        None if view["columns"] is None else step("columns", positions=view["columns"]),
        step("signed-root", mask=view["rooted"]),
        step("unit-length") if view["name"] == "proportions" else None,
    )


def auto_adapter(old: Record) -> dict:
    def of(source: bool) -> Record:
        outputs = branches({voters["view"]["name"]: _outputs(voters, source) for voters in old["voters_"]})
        if source or not old["adapted_"]:
            shares = old["source_shares_"]
            vote = _vote(old, source, shares**_SOURCE_PRIOR_POWER, shares)
        else:
            vote = _with_neighbours(old, _vote(old, source, *old["priors_"]))
        return chain(outputs, vote, step("power", exponent=_VOTE_POWER), step("unit-sum"))

    return per_domain(of) | {"explanation_": _classifier_explanation(old)}


def _outputs(voters: Record, source: bool) -> Record:
    anchor, aligner = voters["anchor"], voters["aligner"]
    pooled, of_source, of_target = (
        Scaler(frame["mean"], frame["factors"])
        for frame in (anchor["frame"], aligner["source_frame"], aligner["target_frame"])
    )

    def product(weights: np.ndarray, scaler: Scaler) -> Record:
        return step("unit-linear", weights=weights, mean=scaler.mean, factors=scaler.factors)

    def scores(scaler: Scaler) -> Record:
        return chain(product(anchor["coef"], scaler), shift(anchor["intercept"]))

    embedded = chain(product(aligner["directions"], of_source if source else of_target), step("unit-length"))
    outputs = {"scores": scores(pooled), "embedding": embedded}
    if not source:
        outputs["corrected"] = scores(pooled.after_correction(of_source, of_target))
    return chain(_read(voters["view"]), branches(outputs))


def _pick(voters: Record, output: str) -> Record:
    return step("pick", path=[voters["view"]["name"], output])


def _vote(old: Record, source: bool, adapted_prior: np.ndarray, unadapted_prior: np.ndarray) -> Record:
    adapted, unadapted = [], []
    for voters in old["voters_"]:
        aligner, weight, share = voters["aligner"], voters["anchor_weight"], voters["carried_share"]
        kernel = step("kernel-product", kernel=_KERNEL, centres=aligner["centres"], weights=aligner["coef"])
        adapted += [
            (weight * (1 - share), chain(_pick(voters, "scores"), softmax())),
            (weight * share, chain(_pick(voters, "scores" if source else "corrected"), softmax())),
            (voters["aligner_weight"], chain(_pick(voters, "embedding"), kernel, softmax())),
        ]
        unadapted.append((weight, chain(_pick(voters, "scores"), softmax(voters["anchor"]["sharpness"]))))

    def under(prior: np.ndarray, terms: list[tuple[float, Record]]) -> Record:
        return chain(weighted_sum(*terms), step("unit-sum"), scale(prior), step("unit-sum"))

    weight = old["adaptation_weight_"]
    return weighted_sum(
        (weight, under(adapted_prior, adapted)), (1 - weight, under(unadapted_prior, unadapted))
    )


def _with_neighbours(old: Record, vote: Record) -> Record:
    parts = [chain(_pick(voters, "embedding"), scale(voters["aligner_weight"])) for voters in old["voters_"]]
    return step(
        "neighbour-average",
        own=vote,
        embedding=chain(step("concatenate", steps=parts), step("unit-length")),
        points=old["neighbours_"]["points"],
        probabilities=old["neighbours_"]["votes"],
        share=old["neighbours_"]["pull"],
        n_neighbors=_N_NEIGHBOURS,
        softening=_SOFTENING,
    )


def _classifier_explanation(old: Record) -> list[str]:
    accuracies = old["source_accuracies_"]
    votes = ", ".join(
        f"{name} {accuracies[name]:.0%} ({share:.0%})" for name, share in old["weights_"].items()
    )
    voters = f"Held-out accuracy on the source (and share of the adapted vote): {votes}."
    if not old["adapted_"]:
        return ["No target was given, so nothing was adapted.", voters]
    return [
        f"Adaptation changed {old['changed_share_']:.0%} of the target's labels.",
        f"The mix of classes explains {old['explained_shift_']:.0%} of the gap between the domains, so the "
        f"adapted vote has a weight of {old['adaptation_weight_']:.0%}.",
        f"Neighbours share a class {old['purity_']:.0%} of the way from chance to always, so they give "
        f"{old['neighbours_']['pull']:.0%} of each row's vote.",
        voters,
    ]


def auto_regressor(old: Record) -> dict:
    mean, coef, intercept = old["linear_"]
    low, high = old["range_"]
    in_own_units = chain(scale(old["y_spread_"]), shift(old["y_mean_"]), step("clip", low=low, high=high))
    kernel = step("kernel-product", kernel=old["kernel_"], centres=old["centres_"], weights=old["dual_coef_"])
    subspace, weight = old["subspace_"], old["kernel_weight_"]

    def of(source: bool) -> Record:
        scores = _corrected(old["linear_correction_"], mean, coef, source)
        points = _corrected(old["kernel_correction_"], subspace["mean"], subspace["directions"], source)
        blend = weighted_sum(
            (1 - weight, chain(scores, shift(intercept), in_own_units)),
            (weight, chain(points, kernel, shift(old["intercept_"]), in_own_units)),
        )
        return chain(step("double"), blend, output_shape(old))

    return per_domain(of) | {"explanation_": _regressor_explanation(old["drift_"], weight)}


def _corrected(correction: Record, mean: np.ndarray, weights: np.ndarray, source: bool) -> Record:
    offset = 0 if source else correction["offset"]
    bounds = {"low": correction["low"] + offset, "high": correction["high"] + offset}
    return chain(
        _read(correction["view"]), step("clipped-linear", weights=weights, mean=mean + offset, **bounds)
    )


def _regressor_explanation(drift: float, weight: float) -> list[str]:
    moved = (
        f"The columns drifted by {drift:.2g} standard deviations more than sampling the source would "
        "explain, and that was taken off."
    )
    stayed = "The target's mean lies within the source's own variation, so no drift was taken off."
    blend = f"{weight:.0%} a kernel regression and {1 - weight:.0%} a linear one"
    return [moved if drift else stayed, f"By their held-out errors on the source, predictions are {blend}."]

"""The smooth members for amounts: a linear and a kernel ridge regression."""

import numpy as np

from ..core.blocks import sample_rows
from ..core.kernels import Kernel, Nystrom
from ..core.ridge import Ridge, left_out_ridge
from ..core.rows import scale_columns
from ..steps import KernelProduct, Shift, Step, chain
from . import constants
from .members import Correction, Member, corrected
from .source import Source


def _ridge(source: Source, features: np.ndarray) -> Ridge:
    return left_out_ridge(features, source.y, source.weights, source.held_out.rows, source.held_out.groups)


def _linear_member(name: str, source: Source, ridge: Ridge) -> Member:
    """From coefficients on the standardised columns."""

    def step(correction: Correction) -> Step:
        return chain(
            source.projection(ridge.coef, corrected(source.scaler, correction)), Shift(ridge.intercept)
        )

    return Member(name, ridge.left_out, step, is_linear=True)


def fit_on_components(source: Source) -> Member:
    ridge = _ridge(source, source.points)
    return _linear_member(
        "linear model", source, ridge._replace(coef=source.subspace.directions @ ridge.coef)
    )


def fit_on_columns(source: Source) -> Member:
    """For rows that the principal components do not span, such as words."""
    from sklearn import linear_model

    held_out = source.held_out
    # One scale for all columns keeps a rare word small.
    shared = np.where(source.scaler.factors > 0, source.moments.variance.mean() ** -0.5, 0)
    scalings = [source.scaler.factors, shared]

    def fit(factors: np.ndarray, penalty: float, training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = scale_columns(source.rows[training], factors)
        model = linear_model.Ridge(penalty, solver="lsqr").fit(
            rows, source.y[training], source.weights[training]
        )
        return factors[:, None] * np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)

    def judge(factors: np.ndarray, penalty: float) -> np.ndarray:
        predicted = np.zeros(held_out.truth.shape)
        for fold, training in enumerate(held_out.training):
            coef, intercept = fit(factors, penalty, training)
            predicted[held_out.folds == fold] = (
                source.rows[held_out.rows[held_out.folds == fold]] @ coef + intercept
            )
        return predicted

    tried = [(judge(f, p), f, p) for f in scalings for p in constants.COLUMN_PENALTIES]
    predicted, factors, penalty = min(tried, key=lambda each: held_out.error(each[0]))
    coef, intercept = fit(factors, penalty, np.ones(len(source.y), bool))
    standard = coef / np.where(source.scaler.factors > 0, source.scaler.factors, np.inf)[:, None]
    ridge = Ridge(standard, intercept + source.scaler.mean @ coef, predicted)
    return _linear_member("linear model on columns", source, ridge)


def fit_kernel(source: Source) -> Member:
    """A wide Gaussian kernel on the leading components."""
    count = constants.KERNEL_COMPONENTS
    points = source.points[:, :count]
    kernel = Kernel("rbf", constants.KERNEL_GAMMA / float(source.subspace.variances[:count].sum()))
    centres = sample_rows(points, constants.KERNEL_LANDMARKS)
    nystrom = Nystrom(kernel, centres)
    ridge = _ridge(source, nystrom.features(points))
    regression = KernelProduct(kernel, centres, nystrom.dual(ridge.coef)), Shift(ridge.intercept)

    def step(correction: Correction) -> Step:
        scaler = corrected(source.scaler, correction)
        return chain(source.projection(source.subspace.directions[:, :count], scaler), *regression)

    return Member("kernel regression", ridge.left_out, step)

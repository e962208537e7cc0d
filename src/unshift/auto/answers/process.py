"""A Gaussian process over the errors of the model without answers."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...core.backend import cholesky, double, matmul, solve_triangular, solver
from ...core.blocks import sample_indices
from . import constants
from .features import Features


class Posterior(NamedTuple):
    weights: np.ndarray  # the kernels', over the variance of an answer's noise
    coef: np.ndarray  # one row for each answer
    left_out: np.ndarray  # the error that each answer would be expected to have from the others alone


def fit_process(features: Features, answered: slice, errors: np.ndarray) -> Posterior:
    kernels = double(np.array(features.kernels(answered)))
    judged = sample_indices(len(errors), constants.JUDGED_ANSWERS)
    noises = np.ones(len(errors))
    if not features.has_classes:  # or a huge slip would be taken for a steep slope from the start
        noises = _noises(np.sum((errors - np.median(errors, axis=0)) ** 2, axis=1), has_classes=False)
    for _ in range(constants.SLIP_ROUNDS):
        weights = _likely_weights(features, kernels[:, judged][:, :, judged], noises[judged], errors[judged])
        covariance = np.tensordot(weights, kernels, 1)
        _, surprises, variances = _solve(covariance, noises, errors)
        squares = np.sum(surprises**2, axis=1) / (variances - noises + 1)
        noises = _noises(squares, features.has_classes)
    if features.has_classes:  # where the source has no rows, the answer is all that is known
        noises += features.strangeness[answered] * (constants.STRANGE_NOISE - noises)
    coef, surprises, _ = _solve(covariance, noises, errors)
    return Posterior(weights, coef, errors - surprises)


def _solve(covariance: np.ndarray, noises: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, ...]:
    """The coefficients; each answer's error less what the others predict; and that surprise's variance."""
    inverse = solver(covariance + np.diag(noises))(np.eye(len(noises)))
    coef, variances = matmul(inverse, errors), 1 / inverse.diagonal()
    return coef, coef * variances[:, None], variances


def _noises(squares: np.ndarray, has_classes: bool) -> np.ndarray:
    """Each answer's variance, from its squared surprise in standard units: 1, or more for a likely slip.

    A lone answer in its cluster is expected to surprise, so it is believed.
    """
    if has_classes:
        limit = constants.CLASS_SLIP_ERROR * np.mean(squares)
    else:
        limit = constants.AMOUNT_SLIP_ERROR * np.median(squares)
    return np.maximum(squares / (limit + constants.LEAST_SQUARES), 1) ** 2


def _likely_weights(
    features: Features, kernels: np.ndarray, noises: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """The mean over draws around the usual weights, each by how likely it makes the errors at any scale."""
    own, shared = constants.CLASS_WEIGHT_SPREADS if features.has_classes else constants.AMOUNT_WEIGHT_SPREADS
    draws = np.random.default_rng(0).standard_normal((constants.WEIGHT_DRAWS // 2, len(kernels) + 1))
    half = own * draws[:, 1:] + shared * draws[:, :1]
    logs = np.log(features.weights / features.noise) + np.concatenate([half, -half])
    covariances = (np.tensordot(np.exp(each), kernels, 1) + np.diag(noises) for each in logs)
    likelihoods = np.array([_log_likelihood(covariance, errors) for covariance in covariances])
    return np.exp(softmax(likelihoods) @ logs)


def _log_likelihood(covariance: np.ndarray, errors: np.ndarray) -> float:
    lower = cholesky(covariance)
    squares = np.sum(solve_triangular(lower, errors.copy()) ** 2) + constants.LEAST_SQUARES
    return float(-len(errors) / 2 * np.log(squares) - np.log(lower.diagonal()).sum())

"""Which rows to ask about: those whose answers would most lower the doubt about all the others."""

from typing import Any

import numpy as np

from ...core.backend import double, matmul, single, solver
from . import constants
from .features import Features
from .pool import Pool


def choose_rows(pool: Pool, has_classes: bool, count: int) -> np.ndarray:
    """Up to `count` positions in the target, the most telling first. A shorter list starts the same."""
    features = Features(pool, has_classes)
    n_open = len(pool.rows) - pool.n_answers
    doubts = _doubts(pool, features)[:n_open]
    # Priority sampling (Duffield, Lund and Thorup 2007): each candidate also stands for the rows left out.
    rng = np.random.default_rng(0)
    priorities = doubts / (1 - rng.random(n_open))
    order = np.argsort(-priorities)
    candidates, others = np.split(order, [constants.CANDIDATES])
    stakes = np.maximum(doubts[candidates], priorities[others].max(initial=0))

    covariance = _covariance(pool, features, candidates)
    # The first questions check the cores of the classes. Later ones are better spent on rows in doubt.
    is_checked = has_classes and pool.n_answers >= pool.outputs.shape[1]
    appeal = doubts[candidates] if is_checked else np.ones(len(candidates))
    picks = _pick(covariance, stakes, appeal, min(count, constants.MOST_PICKS, len(candidates)))
    chosen = pool.rows[np.concatenate([candidates[picks], np.delete(order, picks)])]
    if count > len(chosen):
        rest = np.setdiff1d(np.arange(pool.n_rows), np.concatenate([chosen, pool.answered]))
        chosen = np.concatenate([chosen, rng.permutation(rest)])
    return chosen[:count]


def take_turns(batches: list[tuple[Any, Any]], has_classes: bool, count: int) -> np.ndarray:
    """The same among several pools, each with its rows' positions. More doubt earns more turns."""
    claims, owners = [], []
    for place, (pool, _) in enumerate(batches):
        outputs = pool.outputs if pool.learnt is None else pool.learnt
        doubt = np.mean(1 - outputs.max(1).clip(max=1)) + constants.LEAST_DOUBT if has_classes else 1
        turns = len(pool.answered) + np.arange(min(count, pool.n_rows - len(pool.answered)))
        claims.append(doubt * pool.n_rows / (2 * turns + 1))  # Sainte-Laguë's rule for seats
        owners.append(np.full(len(turns), place))
    order = np.concatenate(owners)[np.argsort(-np.concatenate(claims), kind="stable")][:count]
    chosen = np.zeros(len(order), int)
    for place in np.unique(order):
        pool, positions = batches[place]
        chosen[order == place] = positions[choose_rows(pool, has_classes, int(np.sum(order == place)))]
    return chosen


def _doubts(pool: Pool, features: Features) -> np.ndarray:
    """How much each row is in question: its two best classes nearly tie, or it is unlike the source."""
    strangeness = constants.STRANGE_DOUBT * features.strangeness
    if not features.has_classes:
        return np.maximum(strangeness, 1)
    second, best = np.sort(pool.outputs if pool.learnt is None else pool.learnt, axis=1)[:, -2:].T
    ties = np.sqrt(np.clip(1 - (best - second), constants.LEAST_DOUBT**2, 1))
    return np.maximum(strangeness, ties)


def _covariance(pool: Pool, features: Features, candidates: np.ndarray) -> np.ndarray:
    """That of the candidates' errors, given the answers so far, in units of an answer's noise."""
    answered = np.arange(len(pool.rows) - pool.n_answers, len(pool.rows))
    weights = features.weights / features.noise if pool.weights is None else pool.weights
    kernels = features.kernels(np.concatenate([candidates, answered]))
    prior = np.einsum("k,kij->ij", single(weights), kernels)
    n = len(candidates)
    if not (n and pool.n_answers):
        return prior[:n, :n]
    inverse = solver(double(prior[n:, n:]) + np.eye(pool.n_answers))
    return single(prior[:n, :n] - matmul(double(prior[:n, n:]), inverse(double(prior[n:, :n]))))


def _pick(covariance: np.ndarray, stakes: np.ndarray, appeal: np.ndarray, count: int) -> np.ndarray:
    """One row at a time. The covariance does not depend on what the answers are, so none is waited for."""
    picks: list[int] = []
    for _ in range(count):
        variances = covariance.diagonal() + 1
        gains = appeal * np.einsum("ij,ij,j->i", covariance, covariance, single(stakes)) / variances
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        column = covariance[picks[-1]] / np.sqrt(variances[picks[-1]])
        covariance -= np.outer(column, column)
    return np.array(picks, dtype=int)

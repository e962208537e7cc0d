"""The target's mix of classes, as a network guesses it from batch to batch."""

from dataclasses import dataclass, field

import numpy as np

from ..core.class_shares import shares_of

# Each batch's part in the running shares. Once aligning has begun the guesses follow the shares, so the
# shares must move slowly, or the two would run away together.
_RATE_BEFORE, _RATE_AFTER = 0.1, 0.01
# A target is left alone while one class has gone this far from its share of the source to all of the rows.
# Its few stray guesses would be pulled further astray, and there is little to gain.
_LOPSIDED = 0.45
# Added to every share, so that a batch of classes that the target lacks can still be weighted.
_LEAST_SHARE = 1e-4


@dataclass
class RunningMix:
    """Watches the guesses of a network that is not yet aligned, and says when aligning may begin.

    Attributes
    ----------
    sums : (3, n_classes), running sums of the shares of the source's labels, of the guesses to align to, and
        of the votes that lopsidedness is judged by
    """

    n_batches: int = 0
    is_aligning: bool = False
    sums: np.ndarray = field(default_factory=lambda: np.zeros((3, 0)))

    def add(self, labels: np.ndarray, guesses: np.ndarray, votes: np.ndarray, warm_up: int) -> None:
        """Take in a batch's source labels and guesses, as codes, and the shares of its votes."""
        size = max(self.sums.shape[1], labels.max() + 1, guesses.max() + 1, len(votes))
        found = [*(known_shares(codes, size) for codes in (labels, guesses)), _padded(votes, size)]
        self.sums = _padded(self.sums, size)
        self.sums += (_RATE_AFTER if self.is_aligning else _RATE_BEFORE) * (found - self.sums)
        self.n_batches += 1
        if self.n_batches > warm_up and not self.is_aligning:
            self.is_aligning = self._lopsidedness() < _LOPSIDED

    def _shares(self) -> np.ndarray:
        return self.sums / np.maximum(self.sums.sum(1, keepdims=True), _LEAST_SHARE)

    def _lopsidedness(self) -> float:
        usual, _, voted = self._shares()
        return float(np.max((voted - usual) / (1 - usual + _LEAST_SHARE), initial=0))

    def shares(self, n_classes: int) -> np.ndarray:
        """The target's, for at least so many classes."""
        return _padded(self._shares()[1], n_classes) + _LEAST_SHARE


def known_shares(codes: np.ndarray, n_classes: int = 0) -> np.ndarray:
    """Each class's share of the rows that have one."""
    return shares_of(codes[codes >= 0], n_classes) if (codes >= 0).any() else np.zeros(n_classes)


def _padded(shares: np.ndarray, n_classes: int) -> np.ndarray:
    return np.concatenate([shares, np.zeros((*shares.shape[:-1], max(n_classes - shares.shape[-1], 0)))], -1)

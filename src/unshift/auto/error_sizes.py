"""The sizes of error that a fitted regressor keeps."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from . import constants


class Errors(NamedTuple):
    """A row's error is one of `sizes` times its scale, `intercept + slope × prediction` but at least `floor`.

    Each array has a column for each output.
    """

    sizes: np.ndarray  # rising
    intercept: np.ndarray
    slope: np.ndarray
    floor: np.ndarray
    least: np.ndarray  # 0 where no label was negative, and otherwise −∞

    def scales(self, predicted: Any) -> Any:
        return np.maximum(self.intercept + self.slope * predicted, self.floor)

    def size_at(self, level: float) -> np.ndarray:
        """The size that this share of errors stays within. Past the largest one, it goes on as a normal's."""
        shares = np.arange(len(self.sizes) + 1) / (len(self.sizes) + 1)
        if level > shares[-1]:
            return (
                self.sizes[-1]
                * scipy.special.ndtri((1 + level) / 2)
                / scipy.special.ndtri((1 + shares[-1]) / 2)
            )
        return np.array([np.interp(level, shares, np.append(0, column)) for column in self.sizes.T])


def allowance(n_answers: int, level: float) -> float:
    """Student's widening for a factor that rests on so few answers."""
    tail = (1 + level) / 2
    return (
        float(
            scipy.special.stdtrit(constants.ERROR_PRIOR_ANSWERS + n_answers, tail) / scipy.special.ndtri(tail)
        )
        if n_answers
        else 1.0
    )

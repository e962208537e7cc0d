"""How predictions are scored, and how much worse counts as harm."""

import numpy as np

# In points of accuracy, and as a ratio of errors.
HURT_POINTS, HURT_RATIO = 2.0, 1.1


def accuracy(predicted: np.ndarray, truth: np.ndarray) -> float:
    """In percent."""
    return 100 * float(np.mean(predicted == truth))


def error(predicted: np.ndarray, truth: np.ndarray) -> float:
    """The root mean square."""
    return float(np.sqrt(np.mean((predicted - truth) ** 2)))

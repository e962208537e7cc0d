"""Scores against the labels that a target happens to have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.labels import Labels


@dataclass
class Score:
    """Sums over scored rows, so that the scores of two chunks add up."""

    rows: int = 0
    correct: int = 0
    absolute_error: float = 0.0
    squared_error: float = 0.0

    @classmethod
    def of(cls, predicted: pd.DataFrame, truth: Labels | None, classes: np.ndarray | None) -> "Score":
        """`classes` are the model's, and None for amounts."""
        if truth is None or not len(truth.values):
            return cls()
        rows = len(truth.values)
        if classes is not None:
            is_right = predicted["prediction"].to_numpy()[truth.rows] == truth.values
            if "novelty" in predicted:  # "unknown" is the right answer for a class that the model lacks
                is_right |= (predicted["novelty"].to_numpy()[truth.rows] > 1) & ~pd.Index(truth.values).isin(
                    classes
                )
            return cls(rows, int(is_right.sum()))
        predicted = predicted.filter(regex="^prediction")
        if truth.values.size != rows * predicted.shape[1]:
            return cls()
        errors = predicted.to_numpy()[truth.rows] - truth.values.reshape(rows, -1)
        return cls(rows, 0, float(np.abs(errors).mean(axis=1).sum()), float((errors**2).mean(axis=1).sum()))

    def __add__(self, other: "Score") -> "Score":
        return Score(
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def figures(self, is_regression: bool) -> dict[str, float]:
        if not is_regression:
            return {"accuracy": self.correct / self.rows}
        return {
            "mean_absolute_error": self.absolute_error / self.rows,
            "root_mean_squared_error": (self.squared_error / self.rows) ** 0.5,
        }

    def line(self, is_regression: bool, qualifier: str = "") -> str:
        if not is_regression:
            return f"Accuracy{qualifier}: {self.correct / self.rows:.1%}"
        absolute, squared = self.figures(is_regression).values()
        return f"Mean absolute error{qualifier}: {absolute:.4g} (root mean squared error {squared:.4g})"

"""What the two defaults share."""

from sklearn.utils.validation import check_is_fitted

from ..methods.base import Predictor


class Default(Predictor):
    # Written by `fit` and saved, so that an older model describes the algorithm that made it.
    explanation_: list[str]

    def explain(self) -> list[str]:
        """What was chosen and why, in plain sentences."""
        check_is_fitted(self)
        return list(self.explanation_)

"""What the two defaults share."""

from sklearn.utils.validation import check_is_fitted

from ..methods.base import Predictor
from ..tables.fitting import by_reason


class Default(Predictor):
    # Written by `fit` and saved, so that an older model describes the algorithm that made it.
    explanation_: list[str]

    def _reads_tables(self) -> bool:
        return True

    def explain(self) -> list[str]:
        """What was chosen and why, in plain sentences."""
        check_is_fitted(self)
        if self.encoder_ is None or not self.encoder_.left_out:
            return list(self.explanation_)
        return [*self.explanation_, f"Not used as features: {by_reason(self.encoder_.left_out)}."]

"""The members for classes, and their weights."""

from copy import copy
from typing import Any

import numpy as np

from ..core.probabilities import balanced_accuracy, normalised
from ..core.progress import track
from ..methods.views import View, Viewed, choose_views
from ..steps import Step, chain
from . import constants, trees
from .logistic import UnitRowModel, fit_on_components
from .members import PLAIN, Correction, Member, blend, weigh
from .own_model import fit_own_model
from .source import Source


class Classifiers:
    """Linear models, trees and the user's `estimator`, fitted on the source alone.

    Attributes
    ----------
    plain : the source's rows as they are
    unit_row_models : the linear models on proportions and on columns, each with the rows in its view
    is_table : whether rows are narrow and classes overlap
    members, weights
    """

    def __init__(self, source: Source, classes: np.ndarray, estimator: Any, with_trees: bool = True) -> None:
        self.source = source
        self.plain = Viewed(View(PLAIN, chain()), source.rows, source.labels)
        self._linear = fit_on_components(source)
        overlap = source.held_out.error(self._linear.held_out) > constants.OVERLAP_ERROR
        self.is_table = source.is_narrow and overlap
        views = choose_views(source.rows, source.rows)
        self.unit_row_models = [
            UnitRowModel(source, Viewed(view, source.rows, source.labels))
            for view in track(views, "Fitting linear models")
        ]

        best_linear = min(self._linear_members(), key=self._error)
        self._others = trees.fit_trees(source, best_linear) if with_trees else []
        if estimator is not None:
            self._others.append(fit_own_model(estimator, source, classes[source.y], chain()))
        self._weigh()

    def rescaled(self, views: list[Viewed]) -> "Classifiers":
        """With the unit-row models fitted on both domains' scale, which mutes columns that moved far."""
        refitted = copy(self)
        refitted.unit_row_models = [
            UnitRowModel(self.source, viewed, earlier)
            for viewed, earlier in zip(
                track(views, "Fitting linear models"), self.unit_row_models, strict=True
            )
        ]
        refitted._weigh()
        return refitted

    def _linear_members(self) -> list[Member]:
        return [self._linear, *(model.member() for model in self.unit_row_models)]

    def _error(self, member: Member) -> float:
        return self.source.held_out.error(member.held_out) + constants.CLASS_ERROR_FLOOR

    def _weigh(self) -> None:
        """Unit rows hold up best if rows are wide, and plain ones in a table. Others must do better."""
        plain, *of_unit_rows = linear = self._linear_members()
        usual = [plain] if self.is_table else linear if self.source.is_narrow else of_unit_rows
        to_beat = constants.CLEARLY_LESS_ERROR * min(map(self._error, usual))
        names = {member.name for member in usual}
        self.members = [m for m in linear if m.name in names or self._error(m) < to_beat] + self._others
        self.weights = weigh(self.members, np.array([self._error(member) for member in self.members]))

    def weights_at(self, distance: float) -> np.ndarray:
        """The weights for rows at this distance from the source's region."""
        discount = max(distance, 1) ** -constants.TREE_DISCOUNT_POWER if self.is_table else 1
        return normalised(self.weights * [discount if m.name == trees.NAME else 1 for m in self.members])

    def vote(self, correction: Correction, distance: float = 1) -> Step:
        return blend([member.step(correction) for member in self.members], self.weights_at(distance))

    def held_out_vote(self, distance: float = 1) -> np.ndarray:
        return np.average([m.held_out for m in self.members], axis=0, weights=self.weights_at(distance))

    def accuracies(self) -> list[float]:
        """Each member's balanced accuracy on the held-out rows."""
        return [self._accuracy(member.held_out) for member in self.members]

    def accuracy(self) -> float:
        """The same for their vote."""
        return self._accuracy(self.held_out_vote())

    def _accuracy(self, probabilities: np.ndarray) -> float:
        source = self.source
        return balanced_accuracy(probabilities / source.shares, source.labels[source.held_out.rows])

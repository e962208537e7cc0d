"""What a fitted default keeps of both domains in order to ask about the target, and to learn from answers."""

from typing import NamedTuple

import numpy as np

from ...core.backend import Array, single
from ...core.blocks import sample_indices
from ...core.scaling import Scaler
from ...steps import AppendOne, Scale, Shift, Step, UnitLength, chain
from ..members import Correction, apply, corrected
from ..source import Source
from ..target import Target
from . import constants


class Embedding(NamedTuple):
    """Both domains' samples as unit rows in one space."""

    step: Step  # for the target's whole rows, once their units are converted
    source: np.ndarray
    target: np.ndarray


def to_unit_rows(points: np.ndarray) -> Step:
    """Centres and scales rows as these need, and makes them unit length."""
    size = float(np.sqrt(points.var(0).sum())) or 1.0
    standard = Shift(-points.mean(0)), Scale(1 / (size * constants.CENTRE_FEATURE))
    return chain(*standard, AppendOne(), UnitLength())


def principal_embedding(source: Source, target: Target, correction: Correction) -> Embedding:
    """On the source's principal components, with each domain centred and scaled as a whole."""
    directions = source.subspace.directions[:, : constants.COMPONENTS]
    projection = source.projection(directions, corrected(source.scaler, correction))
    of_source = source.points[:, : constants.COMPONENTS]
    points = apply(projection, target.whole_rows)
    to_unit = to_unit_rows(points)
    return Embedding(chain(projection, to_unit), to_unit_rows(of_source)(of_source), to_unit(points))


class Pool(NamedTuple):
    """Samples of both domains. Outputs are probabilities, or amounts in standard units."""

    n_rows: int  # of the whole target
    rows: np.ndarray  # the sample's positions in it
    conversion: Step | None
    embeddings: list[Embedding]
    predictor: Step  # from whole target rows to their outputs
    outputs: np.ndarray  # the sample's
    truth: np.ndarray  # the source's
    is_table: bool
    units: Scaler | None = None  # from amounts to standard units
    answered: np.ndarray = np.zeros(0, int)  # the positions of all rows with an answer
    n_answers: int = 0  # how many of those are in the sample, at its end
    learnt: np.ndarray | None = None  # the sample's outputs after the answers
    weights: np.ndarray | None = None  # the Gaussian process's, after the answers

    @classmethod
    def of(
        cls,
        source: Source,
        target: Target,
        embeddings: list[Embedding],
        predictor: Step,
        outputs: np.ndarray | None = None,
        is_table: bool = False,
    ) -> "Pool":
        distinct = source.held_out.distinct
        old = distinct[sample_indices(len(distinct), constants.SOURCE_ROWS)]
        new = sample_indices(len(target.kept), constants.TARGET_ROWS)
        outputs = apply(predictor, target.given[new]) if outputs is None else outputs[new]
        kept = [Embedding(step, single(a[old]), single(b[new])) for step, a, b in embeddings]
        sampled = target.n_rows, target.kept[new], target.conversion, kept, predictor
        return cls(*sampled, single(outputs), single(source.truth[old]), is_table)

    def with_answered(self, answered: np.ndarray, taken: np.ndarray, rows: Array) -> "Pool":
        """Without the `answered` positions, but for those `taken`, whose whole `rows` come last."""
        is_open = ~np.isin(self.rows, answered)

        def extended(values: np.ndarray, step: Step) -> np.ndarray:
            return np.concatenate([values[is_open], single(apply(step, rows))])

        embeddings = [
            each._replace(target=extended(each.target, chain(self.conversion, each.step)))
            for each in self.embeddings
        ]
        return self._replace(
            rows=np.concatenate([self.rows[is_open], taken]),
            embeddings=embeddings,
            outputs=extended(self.outputs, self.predictor),
            answered=answered,
            n_answers=len(taken),
        )

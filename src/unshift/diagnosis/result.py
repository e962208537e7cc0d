"""What `diagnose` returns."""

from dataclasses import asdict, replace
from typing import Any

from .findings import Findings, Trust
from .summary import summary
from .trust import trust
from .verdict import sentences


class Diagnosis(Findings):
    """What shifted, by how much, and what to expect. `print` it, or read `verdict`.

    Attributes
    ----------
    shifted : bool
        Whether `p_value`, that of the two-sample test, is at most 0.05.
    a_distance : float or None
        From 0, if a linear classifier cannot tell the domains apart, to 2. None for a target of one row.
    kinds : list of "marginal", "class-conditional" and "class mix"
        Empty without a shift. For regression, only "marginal" can be seen.
    n_moved_columns, moved_columns : int, list of MovedColumn
        How many columns moved, and the ten that moved most.
    accuracy, error : Accuracy or None, Error or None
        What to expect of classes, or of amounts.
    measured, answers : Measured or None, int
        The scores on labelled target rows, and how many others the model learnt from.
    classes, commonest, missed_classes : list of ClassShare, ClassShare or None, list
        The shares of the predictions; the target's likeliest class; and those that the model mostly misses.
    batches : list of BatchFindings
        One for each of the target's batches, if it has several.
    unfamiliar_share : float
        The share of target rows whose novelty is above 1. Without a shift it is near 0.
    least_certain, most_unfamiliar : list of Row
        The twenty rows of each sort to check first.
    before, after : Picture
        The features as given, and as the model sees them. `after` is None if there is no model.
    """

    @property
    def trust(self) -> Trust:
        """The verdict in a word for scripts: "use", "check", "unreliable", or "unknown" without labels."""
        return trust(self)

    @property
    def verdict(self) -> str:
        """A few plain sentences: what changed, what to expect, and what to do."""
        return " ".join(sentences(self))

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pictures, in types that `json.dumps` takes."""
        found = asdict(replace(self, before=None, after=None))
        del found["before"], found["after"]
        return {"verdict": self.verdict, "trust": self.trust, **found}

    def __repr__(self) -> str:
        return summary(self)

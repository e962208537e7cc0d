"""Which of a saved model's batches each later row belongs to."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import Cure, InputError, listed, quoted
from ..io.batches import batch_names
from ..tables.categories import positions
from ..tables.cells import match_names
from ..tables.table import Table


class Naming(NamedTuple):
    """Without `names`, the model has one target, and every row is taken for one of its rows."""

    columns: list[str]
    names: dict[float, str]  # by number, with the target's first
    like: float | None  # the batch of rows that name none

    @classmethod
    def of(cls, model: Any, column: str | None, like: str | None) -> "Naming":
        targets = list(getattr(model, "target_batches_", []))
        if len(targets) < 2:
            if column or like:
                raise InputError("this model has only one target batch; leave out --batch and --like")
            return cls([], {}, None)
        names = {n: model.batch_names.get(n, f"{n:g}") for n in (*targets, *model.source_weights_)}
        naming = cls([column] if column else model.batch_columns, names, None)
        if like is None:
            return naming
        if np.isnan(number := naming._numbers(pd.Series([like]))[0]):
            raise InputError(f"--like: the model has no batch {quoted(like)}; it has {naming._known()}")
        return naming._replace(like=number)

    def _numbers(self, names: pd.Series) -> np.ndarray:
        """NaN for a name that the model lacks. One that both domains have is the target's."""
        numbers = {name: number for number, name in reversed(self.names.items())}
        return np.array([*numbers.values(), np.nan])[positions(pd.Categorical(names), list(numbers))]

    def _known(self) -> str:
        return listed([name for number, name in self.names.items() if number < 0], 12)

    def numbers(self, table: Table | None, file_name: str) -> np.ndarray | float | None:
        """The rows' `sample_domain`. A file that is no `table` cannot name any."""
        if not self.names:
            return None
        has_columns = table is not None and len(match_names(self.columns, table.columns)) == len(self.columns)
        if table is None or not self.columns or not has_columns:
            if self.like is None:
                problem = f"the model keeps the batches {self._known()} apart, but {file_name} names none"
                raise InputError(problem, Cure.NO_BATCH)
            return self.like
        names = batch_names(table, self.columns)
        numbers = self._numbers(names)
        if self.like is None and (is_new := np.isnan(numbers)).any():
            new = listed(names[is_new].unique())
            raise InputError(
                f"{file_name} has the batch {new}, but the model knows only {self._known()}", Cure.NEW_BATCH
            )
        return np.where(np.isnan(numbers), self.like or 0, numbers)

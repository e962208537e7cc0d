"""A DataFrame to a matrix: cells, roles, the task, and one fitted encoder. No files, and no options."""

from typing import Literal, TypeAlias

Task: TypeAlias = Literal["classification", "regression"]

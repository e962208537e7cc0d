"""Public data sets: the literature's benchmarks, tables and instruments. None is part of this package.

They are read from the folder that `UNSHIFT_DATA` names, or else downloaded once to a cache.
"""

from .files import DatasetUnavailable
from .pairing import Task, pairs, tasks
from .sets import CREDITS, Domain, load

__all__ = ["CREDITS", "DatasetUnavailable", "Domain", "Task", "load", "pairs", "tasks"]

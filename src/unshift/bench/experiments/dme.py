"""The DME paper's protocol, on Office-Caltech or your folder: few source rows, and an SVM."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sklearn.preprocessing import normalize

from ...datasets import Task
from ...methods.dme import DME
from ..adapters import ADAPTERS
from ..choices import chosen
from ..results import Results
from ..suites import OFFICE_CALTECH, Suite, each_suite
from ..svm_protocol import compare

# The paper's dimension for each pair of domains, in either direction.
_DIMENSIONS = {"DW": 10, "AD": 20, "AW": 10, "CW": 20, "CD": 10, "AC": 20}
_PER_CLASS, _PER_DSLR_CLASS = 20, 8


def _dimension(task: Task, public: bool) -> int:
    if public:
        return _DIMENSIONS["".join(sorted(task.name.split(">")))]
    # The paper gives every method the dimension at which the subspaces disagree, as DME finds it.
    return DME(max_iter=0).fit(task.X, X_target=task.X_target).n_components_


def _per_class(task: Task, dslr: Sequence[str]) -> int:
    return _PER_DSLR_CLASS if task.name.partition(">")[0] in dslr else _PER_CLASS


def _compare(suite: Suite, methods: Sequence[str], draws: int) -> Results:
    dslr = [short for short, name in suite.domains.items() if "dslr" in name.lower()]
    note = f"Each draw takes {_PER_CLASS} source rows a class"
    if any(dslr):
        note += f" ({_PER_DSLR_CLASS} from DSLR)"
    on_unit_rows = suite._replace(
        prepare=lambda task: suite.prepare(task).prepared(normalize),
        note=f"{note}. Prepared rows are scaled to unit length. {suite.note}",
    )
    per_class, dimension = partial(_per_class, dslr=dslr), partial(_dimension, public=bool(suite.name))
    return compare(on_unit_rows, methods, ["quadratic", "linear"], draws, per_class, dimension)


def run(
    *,
    dataset: Sequence[str] = (),
    method: Sequence[str] = (),
    draws: int = 20,
    folder: Path | None = None,
    prepare: str | None = None,
    label: str | None = None,
) -> Results:
    experiment = partial(_compare, methods=chosen(method, ADAPTERS, "method"), draws=draws)
    return each_suite(experiment, OFFICE_CALTECH, dataset, folder, prepare, label)

"""The DME paper's text experiment: comp against rec, sci and talk, across newsgroups."""

from collections.abc import Sequence

from ..adapters import ADAPTERS
from ..choices import chosen
from ..results import Results
from ..scenarios import POSTS_A_CLASS
from ..suites import public_suite
from ..svm_protocol import compare

_DIMENSIONS = {"rec": 10, "sci": 27, "talk": 47}  # the paper's


def run(*, method: Sequence[str] = (), draws: int = 5) -> Results:
    methods, suite = chosen(method, ADAPTERS, "method"), public_suite("newsgroups")
    return compare(
        suite, methods, ["quadratic"], draws, lambda _: POSTS_A_CLASS, lambda t: _DIMENSIONS[t.name]
    )

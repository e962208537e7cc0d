"""What the default loses by fitting on samples of large domains."""

import unshift

from ...core.progress import track
from ...datasets import CREDITS, tasks
from ..results import Results, Row, Table

_SIZES = (4000, 10_000, 25_000)


def run() -> Results:
    yield Table("AutoAdapter's accuracy (%) on all digits, by max_rows")
    for task in tasks("digits_full"):
        row: Row = {"Task": task.name}
        for size in track(_SIZES, task.name):
            model = unshift.AutoAdapter(max_rows=size).fit(task.X, task.y, X_target=task.X_target)
            row[f"{size:,}"] = 100 * model.score(task.X_target, task.y_target)
        yield row
    yield f"U is 9,298 USPS digits and M is 70,000 MNIST digits. Data: {CREDITS['digits_full']}."

"""A diagnosis as lines of figures."""

import textwrap

from .findings import BatchFindings, Findings, Measured
from .verdict import sentences
from .wording import amount, named, p_text, percent, shortened, span

# Of more classes, only those with the least recall get a line.
_MOST_CLASSES = 12
# Enough for ten years of months.
_MOST_BATCHES = 120
_SHIFTS = {"measurement": "corrected", "population": "another population", "none": "like the source"}


def summary(found: Findings) -> str:
    """The figures, and then the verdict."""
    lines = [f"{name + ':':17}{fact}" for name, fact in _facts(found).items()]
    verdict = textwrap.fill(" ".join(sentences(found)), 100, break_on_hyphens=False, break_long_words=False)
    return "\n".join([*lines, *class_lines(found.measured), *batch_lines(found.batches), "", verdict])


def _facts(found: Findings) -> dict[str, str]:
    distance = "" if found.a_distance is None else f"; A-distance {found.a_distance:.2f} of 2"
    facts = {
        "Rows": f"{found.source_rows:,} in the source, {found.target_rows:,} in the target",
        "Shift": f"{', '.join(found.kinds) or 'none found'} ({p_text(found.p_value)}{distance})",
        "Columns moved": f"{found.n_moved_columns:,} of {found.n_features:,}",
    }
    if found.moved_columns:
        most = (f"{named(column.name)} ({column.change})" for column in found.moved_columns[:3])
        facts["Columns moved"] += f"; most: {', '.join(most)}"
    if "class mix" in found.kinds:
        changed = sorted(found.classes, key=lambda share: -abs(share.target - share.source))[:3]
        facts["Class shares"] = ", ".join(
            f"{named(c.label)} {percent(c.source)} to {percent(c.target)}" for c in changed
        )
    if accuracy := found.accuracy:
        facts["Accuracy"] = (
            f"about {accuracy.estimate:.0%} ({accuracy.low:.0%} to {accuracy.high:.0%}); "
            f"{accuracy.source:.0%} on held-out source rows"
        )
    if error := found.error:
        facts["Error"] = f"about {amount(error.estimate)} ({amount(error.low)} to {amount(error.high)})"
    if found.measured:
        facts["Measured"] = f"{score_text(found.measured)} on {found.measured.rows:,} labelled rows"
    return facts | {"Unfamiliar rows": f"{percent(found.unfamiliar_share)} of the target"}


def score_text(measured: Measured) -> str:
    if measured.mean_absolute_error is not None:
        return f"off by {amount(measured.mean_absolute_error)}"
    return f"{measured.accuracy:.0%} right"


def class_lines(measured: Measured | None) -> list[str]:
    """What labels show beyond the accuracy."""
    if measured is None or not measured.classes:
        return []
    area = "" if measured.roc_area is None else f"; ROC area: {measured.roc_area:.3f}"
    shown = measured.classes
    if len(shown) > _MOST_CLASSES:
        shown = sorted(shown, key=lambda score: score.recall)[:_MOST_CLASSES]
    rows = [
        [
            shortened(s.label, 30),
            f"{s.rows:,}",
            f"{s.recall:.0%}",
            "-" if s.precision is None else f"{s.precision:.0%}",
        ]
        for s in shown
    ]
    heading = "Class" if shown is measured.classes else "Weakest classes"
    table = _table([heading, "Rows", "Recall", "Precision"], rows)
    return [f"Balanced accuracy: {measured.balanced_accuracy:.1%}{area}", *table]


def batch_cells(batches: list[BatchFindings]) -> tuple[list[str], list[list[str]]]:
    """A table's heading and rows, without the columns that are empty throughout."""
    heading = [
        "Batch",
        "Rows",
        "Drift",
        "Most in",
        "Taken as",
        "Unfamiliar",
        "Expected",
        "Measured",
        "Verdict",
    ]
    rows = []
    for batch in batches:
        expected = ""
        if batch.accuracy:
            expected = span(f"{batch.accuracy.low:.0%}", f"{batch.accuracy.high:.0%}") + " right"
        elif batch.error:
            expected = f"off by {span(amount(batch.error.low), amount(batch.error.high))}"
        rows.append(
            [
                shortened(batch.name, 30),
                f"{batch.rows:,}",
                f"{batch.distance:.2f} sd",
                shortened(batch.most_moved or "", 24),
                _SHIFTS.get(batch.shift or "", ""),
                percent(batch.unfamiliar_share),
                expected,
                score_text(batch.measured) if batch.measured else "",
                "" if batch.trust == "unknown" else batch.trust,
            ]
        )
    kept = [n for n in range(len(heading)) if any(row[n] for row in rows)]
    return [heading[n] for n in kept], [[row[n] for n in kept] for row in rows]


def batch_lines(batches: list[BatchFindings]) -> list[str]:
    more = (
        [f"  and {len(batches) - _MOST_BATCHES:,} more, which --json lists"]
        if batches[_MOST_BATCHES:]
        else []
    )
    return _table(*batch_cells(batches[:_MOST_BATCHES])) + more if batches else []


def _table(heading: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in (heading, *rows)]

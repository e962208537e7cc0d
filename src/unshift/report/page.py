"""Fills the page's template from a diagnosis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..diagnosis.findings import MovedColumn
from ..diagnosis.result import Diagnosis
from ..diagnosis.summary import batch_cells
from ..diagnosis.verdict import headline, sentences
from ..diagnosis.wording import amount, p_text, percent, shortened
from .rows import shown_cells, thumbnails
from .scatter import SOURCE_COLOUR, TARGET_COLOUR, scatter

# Classes shown at first, and in all: the page stays small however many there are.
_OPEN_CLASSES, _MOST_CLASSES = 12, 500


def render_report(
    found: Diagnosis,
    *,
    source_name: str = "the source",
    target_name: str = "the target",
    method: str | None = None,
    row_names: Sequence[Any] | None = None,
    cells: Any = None,
    images: Sequence[Any] | None = None,
) -> str:
    """The page, to be saved as UTF-8. It has no script and loads nothing.

    `row_names` holds an identifier for each target row; rows are numbered from 1 in any case. The rows to
    check show some of their `cells`, from the target's DataFrame or a dictionary for each position, or a
    thumbnail of their file among `images`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from unshift import diagnose
    >>> X, y = load_wine(return_X_y=True)
    >>> render_report(diagnose(X[::2], y[::2], X[1::2]))[:15]
    '<!doctype html>'
    """
    if row_names is not None and len(row_names) != found.target_rows:
        raise ValueError(f"The target has {found.target_rows} rows, but row_names has {len(row_names)}.")
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"name": _name, "percent": percent, "count": "{:,}".format, "amount": amount}
    classes = found.classes
    if len(classes) > _OPEN_CLASSES:
        classes = sorted(classes, key=lambda share: -abs(share.target - share.source))
    pictures = {"before": found.before, "after": found.after}
    return templates.get_template("page.html").render(
        found=found,
        headline=headline(found),
        sentences=sentences(found),
        p_text=p_text(found.p_value),
        source_name=source_name,
        target_name=target_name,
        method=method,
        colours={"source": SOURCE_COLOUR, "target": TARGET_COLOUR},
        scatters={name: scatter(picture, name) for name, picture in pictures.items() if picture},
        open_classes=classes[:_OPEN_CLASSES],
        more_classes=classes[_OPEN_CLASSES:_MOST_CLASSES],
        largest_share=max((max(share.source, share.target) for share in classes), default=1),
        columns=[(c, [], []) if c.levels else (c, _boxes(c), _means(c)) for c in found.moved_columns],
        batches=batch_cells(found.batches),
        class_scores=found.measured.classes[:_MOST_CLASSES] if found.measured else [],
        cells=shown_cells(found, cells),
        thumbnails=thumbnails(found, images),
        # By position, whatever index a Series has.
        row_names=getattr(row_names, "iloc", row_names),
    )


def _name(name: object, most: int = 80) -> str:
    # File names that are not UTF-8 arrive with lone surrogates, which no page can hold.
    return shortened(name, most).encode(errors="replace").decode()


def _boxes(column: MovedColumn) -> list[list[float]]:
    """Each side's quantiles and then its mean, in percent along an axis that both share."""
    values = np.array(
        [[*column.source_quantiles, column.source_mean], [*column.target_quantiles, column.target_mean]]
    )
    return (100 * (values - values.min()) / (np.ptp(values) or 1)).round(1).tolist()


def _means(column: MovedColumn) -> list[str]:
    """Both means, with enough digits to show a change of level."""
    means = column.source_mean or 0.0, column.target_mean or 0.0
    for digits in range(3, 16):
        texts = [f"{mean:,.0f}" if 10**digits <= abs(mean) < 1e15 else f"{mean:.{digits}g}" for mean in means]
        if texts[0] != texts[1] or column.change not in ("higher", "lower") or means[0] == means[1]:
            break
    return texts

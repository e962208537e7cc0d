"""Learn an encoder from a source and a target whose columns bear the same names."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.rows import Moments
from ..core.scaling import spreads
from ..errors import Cure, InputError, listed, quoted
from .categories import levels_of
from .encoder import SOURCE, TARGET, Gaps, TableEncoder
from .numbers import check_no_codes, mean_sizes, medians, percent_columns, units_of
from .roles import FEATURE_ROLES, Role, infer_roles, is_named_like_code, is_named_like_identifier, says_id
from .table import Table
from .text import fit_vocabulary
from .transfer import RENAMED, stranded_columns

# With fewer values in the target, a column's gaps there are filled with the source's median.
_FEWEST_FOR_MEDIAN = 20
# A name that recurs more often than this on average is that of a group.
_MOST_REPLICATES = 10


class Choice(NamedTuple):
    """What becomes of each column. The `stranded` ones, each with its reason, cannot carry over."""

    columns: list[str]
    roles: dict[str, Role]  # of all but the stranded ones, unless those serve as identifiers
    stranded: dict[str, str]

    def named(self, role: Role) -> list[str]:
        return [column for column in self.roles if self.roles[column] is role]

    def left_out(self) -> dict[str, str]:
        others = {column: str(role) for column, role in self.roles.items() if role not in FEATURE_ROLES}
        return others | self.stranded


def by_reason(left_out: dict[str, str]) -> str:
    """Columns grouped by why they were left out."""
    groups = {
        why: [column for column in left_out if left_out[column] == why] for why in set(left_out.values())
    }
    return "; ".join(f"{listed(groups[why])} ({why})" for why in dict.fromkeys(left_out.values()))


def choose_features(
    source: Table, target: Table | None, columns: list[str], given: Mapping[str, Role], missing: list[str]
) -> Choice:
    """The roles of the source's `columns`. Those that are `given` stand."""
    inferred = infer_roles(source, [column for column in columns if column not in given], missing)
    stranded = {} if target is None else stranded_columns(source, target, inferred, missing)
    roles = {}
    for column in columns:
        if column not in stranded:
            roles[column] = given.get(column) or inferred[column]
        elif is_named_like_code(column) or (stranded[column] == RENAMED and _names_rows(source, column)):
            roles[column] = Role.IDENTIFIER
    choice = Choice(columns, roles, stranded)

    features = [column for column in roles if roles[column] in FEATURE_ROLES]
    if not features:
        found = by_reason(choice.left_out()) or "it has only the label"
        raise InputError(f"{source.name} has no feature columns: {found}", Cure.NO_FEATURES)
    if target is not None and (lacking := [column for column in features if column not in target.frame]):
        raise InputError(
            f"{target.name} has no column {listed(lacking)}, which {source.name} has, so their widths differ",
            Cure.LACKING_COLUMNS if len(lacking) < len(features) else Cure.NO_SHARED_COLUMNS,
            lacking,
        )
    numbers = [column for column in choice.named(Role.NUMBER) if column not in given]
    check_no_codes([source] if target is None else [source, target], numbers, missing)
    return choice


def _names_rows(table: Table, column: str) -> bool:
    """Whether a column of recurring words still tells its rows, or their replicates, apart."""
    return is_named_like_identifier(column) or table.frame[column].nunique() * _MOST_REPLICATES >= len(
        table.frame
    )


def fit_encoder(
    source: Table,
    target: Table | None,
    choice: Choice,
    missing: list[str],
    notes: list[str],
    batches: Sequence[np.ndarray | None] = (None, None),
) -> tuple[TableEncoder, list[Any]]:
    """The encoder, and a matrix for each table that there is. The tables lose their numeric columns.

    `batches` has each table's numbers for its rows, if it has any.
    """
    tables = [source] if target is None else [source, target]
    numbers, texts = choice.named(Role.NUMBER), choice.named(Role.TEXT)
    features = [column for column, role in choice.roles.items() if role in FEATURE_ROLES]
    encoder = TableEncoder(
        numbers,
        source_columns=choice.columns,
        layouts=distinct_layouts([choice.columns, features]),
        source_fill=np.zeros(0),
        target_fill=np.zeros(0),
        categories={
            column: levels_of(source.text(column, missing)) for column in choice.named(Role.CATEGORY)
        },
        left_out=choice.left_out(),
        missing=missing,
        identifiers=[
            c
            for c, role in choice.roles.items()
            if role is Role.IDENTIFIER or (role is Role.CATEGORY and says_id(c))
        ],
        percents=percent_columns(source, numbers),
        units=units_of(source, numbers),
    )
    matrices = [encoder.read_numbers(source, with_text=bool(texts))]
    encoder.sizes = mean_sizes(matrices[0][:, : len(numbers)])
    matrices += [encoder.read_numbers(table, with_text=bool(texts)) for table in tables[1:]]
    _fit_numbers(
        encoder, matrices[0][:, : len(numbers)], matrices[-1][:, : len(numbers)], with_text=bool(texts)
    )

    gaps = [Gaps() for _ in tables]
    words = [_fit_text(encoder, column, tables, gaps) for column in texts]
    for n, table in enumerate(tables):
        own = batches[n]
        if own is not None:
            _fit_batches(encoder, matrices[n][:, : len(numbers)], own)
        of_rows = (SOURCE, TARGET)[n] if own is None else own
        matrices[n] = encoder.complete(table, matrices[n], [each[n] for each in words], gaps[n], of_rows)
        notes += gaps[n].notes(table.name)
    return encoder, matrices


def distinct_layouts(layouts: list[list[str]]) -> list[list[str]]:
    return [list(layout) for layout in dict.fromkeys(map(tuple, layouts))]


def _fit_numbers(encoder: TableEncoder, source: np.ndarray, target: np.ndarray, with_text: bool) -> None:
    # Each domain has its own medians: the source's would pull imputed target rows back across the shift.
    encoder.source_fill = np.nan_to_num(medians(source, fewest=1))
    own = medians(target, fewest=_FEWEST_FOR_MEDIAN)
    encoder.target_fill = np.where(np.isnan(own), encoder.source_fill, own)
    if with_text and encoder.numbers:
        encoder.centre = np.nanmean(source, axis=0)
        spread = spreads(Moments(len(source), encoder.centre, np.nanvar(source, axis=0)))
        encoder.scale = spread * np.sqrt(len(encoder.numbers))


def _fit_batches(encoder: TableEncoder, rows: np.ndarray, batches: np.ndarray) -> None:
    numbers, counts = np.unique(batches, return_counts=True)
    for number in numbers[counts >= _FEWEST_FOR_MEDIAN].tolist() if len(numbers) > 1 else []:
        own = medians(rows[batches == number], fewest=_FEWEST_FOR_MEDIAN)
        usual = encoder.source_fill if number >= 0 else encoder.target_fill
        encoder.batch_fills[number] = np.where(np.isnan(own), usual, own)


def _fit_text(encoder: TableEncoder, column: str, tables: list[Table], gaps: list[Gaps]) -> list[Any]:
    """Learn one column's vocabulary from all the tables; returns each one's rows of words."""
    texts = [encoder.read_texts(table, column, own) for table, own in zip(tables, gaps, strict=True)]
    try:
        encoder.texts[column], rows = fit_vocabulary([text for side in texts for text in side])
    except ValueError as error:
        raise InputError(
            f"{tables[0].name}, column {quoted(column)}: no word occurs in two rows, so it tells nothing",
            Cure.USELESS_TEXT,
        ) from error
    return [rows[: len(texts[0])], rows[len(texts[0]) :]]

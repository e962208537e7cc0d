"""Labels that are in a file of their own, joined to a table's rows."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from shlex import quote

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed, quoted, reading_as
from ..tables.categories import level_positions
from ..tables.cells import as_text, match_names, spelling_key
from ..tables.roles import Role, infer_roles, is_named_like_identifier
from ..tables.table import INDEX, Table
from .arrays import label_table
from .delimited import text_encoding
from .files import check_fits_memory, open_input
from .inputs import Input
from .labels import USUAL_NAMES
from .options import ReadOptions
from .variables import label_array

# A column of the labels' file can name rows if this share of its cells is distinct; labels recur more.
_DISTINCT_SHARE = 0.9
# This many lines show whether a text file has more than one column.
_LINES_TO_JUDGE = 20


def label_file(table: Table | None, options: ReadOptions) -> tuple[Path, str | None] | None:
    """The file that --label names, and what follows its colon. The table's own columns come first."""
    for name in options.label:
        before, _, after = name.rpartition(":")
        if table is None or not match_names([name], table.columns):
            for path, part in ((Path(name), None), (Path(before), after)):
                if path.is_file():
                    return path, part
    return None


def with_label_file(
    source: Table, target: Table | None, options: ReadOptions
) -> tuple[Table, Table | None, ReadOptions]:
    """The tables with the labels as columns, and options that name those; all unchanged without a file."""
    if (found := label_file(source, options)) is None:
        return source, target, options
    path, part = found
    labels, column = read_labels(path, part, len(source.frame), options)
    asked = [name for name in options.label if path not in (Path(name), Path(name.rpartition(":")[0]))]
    asked += [column] if column else []
    labels, keys = _keys(source, labels, options)
    names = [labels.find(name, "--label") for name in asked] or [_label_column(labels, keys, options)]
    wanted = [
        name for name in (options.domain, options.batch) if name and not match_names([name], source.columns)
    ]
    brought = labels.only([*names, *match_names(wanted, labels.columns).values()])
    if not labels.has_header and len(names) == 1:
        brought, names = brought.renamed({names[0]: "label"}), ["label"]

    if keys is None:
        _check_positions(source, labels, names)
        note = f"{path}: labels are matched to the rows of {source.name} by position."
        return (
            _joined(source, brought, np.arange(len(source.frame)), note),
            target,
            replace(options, label=names),
        )
    ours, theirs = keys
    note = f"{path}: labels are matched to the rows of {source.name} by {quoted(ours)}."
    rows = _rows(source.text(ours), labels, theirs, brought)
    if target is not None and (own := match_names([ours], target.columns).get(ours)):
        # A name that the source has too, such as a row number or a barcode, is the source's row.
        of_target = _rows(target.text(own), labels, theirs, brought)
        of_target[np.isin(of_target, rows)] = -1
        if (of_target >= 0).any():
            target = _joined(target, brought, of_target, f"{path} also has labels of {target.name}.")
    is_feature = infer_roles(source, [ours])[ours] is not Role.IDENTIFIER and ours not in options.id
    options = replace(options, label=names, id=[*options.id, ours] if is_feature else options.id)
    return _joined(source, brought, rows, note), target, options


def read_labels(path: Path, part: str | None, n_rows: int, options: ReadOptions) -> tuple[Table, str | None]:
    """The file as a table, and the column that `part` names if it is no sheet or variable."""
    file = Input.at(path)
    if file.format == "array":
        values = label_array(path, part)
        return label_table(
            values, n_rows if n_rows in values.shape else len(values), "label", str(path)
        ), None
    if not file.is_table:
        raise InputError(f"--label: {path} is no table; save the labels as a .csv file")
    if file.format == "delimited" and (cells := _only_column(path)):
        frame = pd.DataFrame({cells[0] or "label": cells[1:]}, range(2, len(cells) + 1), dtype=object)
        table = Table(str(path), frame, options.decimal)
    else:
        opened = replace(file, part=part).open_table(ReadOptions(decimal=options.decimal))
        table = opened.read(opened.head.columns)
    if table.has_header and len(table.frame) == n_rows - 1 and len(table.columns) == 1:
        table = table if spelling_key(table.columns[0]) in USUAL_NAMES else _with_header_as_row(table)
    return table, None if file.format == "sheet" else part


def _only_column(path: Path) -> list[str] | None:
    """The lines of a file with one cell in each, which may hold spaces; None for any other."""
    check_fits_memory(path)
    with reading_as("labels", path), open_input(path, text_encoding(path)) as stream:
        lines = stream.read().rstrip().splitlines()
    first = [
        re.sub(r'"[^"]*"', lambda match: re.sub(r"\W", "_", match[0]), line)
        for line in lines[:_LINES_TO_JUDGE]
    ]
    is_spaced = all(len(line.split()) > 1 for line in first) and len(set(lines)) == len(lines)
    if is_spaced or all(re.search(r"[,;\t|]", line) for line in first):
        return None
    return [as_text("".join(next(csv.reader([line], delimiter="\t"), []))) for line in lines]


def _with_header_as_row(table: Table) -> Table:
    """A first row of words looks like a header, until it turns out to be needed as a row."""
    rows = [table.columns, *table.frame.to_numpy(object).tolist()]
    names = [f"column {c + 1}" for c in range(len(table.columns))]
    return replace(table, frame=pd.DataFrame(rows, range(1, len(rows) + 1), names, object), has_header=False)


def naming_columns(labels: Table) -> list[str]:
    """The columns that could name rows."""
    if len(labels.columns) < 2:
        return []
    distinct = labels.frame.astype(str).drop_duplicates()
    return [
        column
        for column in labels.columns
        if distinct[column].nunique() >= _DISTINCT_SHARE * len(distinct) or is_named_like_identifier(column)
    ]


def _keys(table: Table, labels: Table, options: ReadOptions) -> tuple[Table, tuple[str, str] | None]:
    """The table's column and the labels' that name the same rows, if any do."""
    theirs = naming_columns(labels)
    same = {ours: name for name, ours in match_names(theirs, table.columns).items()}
    roles = infer_roles(table, [name for name in table.columns if table.frame[name].dtype.kind != "f"])
    ours = [*match_names(options.id, table.columns).values(), *same]
    ours += [column for column in roles if roles[column] is Role.IDENTIFIER]

    def merit(pair: tuple[str, str]) -> tuple[bool, int]:
        names = [name for name in labels.text(pair[1]).categories if name]
        found = level_positions(table.text(pair[0]), names)
        count = len(np.unique(found[found >= 0]))
        is_same = same.get(pair[0]) == pair[1]
        # Unrelated whole numbers overlap by chance, as rows counted from 0 do with those counted from 1.
        is_related = is_same and (pair[1] != INDEX or len(labels.frame) != len(table.frame))
        if not is_related and (found < 0).any() and all(map(str.isdecimal, names)):
            return False, 0
        return count > 0 and is_same and pair[1] != INDEX, count

    pairs = [(own, other) for own in dict.fromkeys(ours) for other in theirs]
    # Of two equal matches, a row number is the likelier to be chance.
    best = max(sorted(pairs, key=lambda pair: INDEX in pair), key=merit, default=None)
    if best is None or not merit(best)[1]:
        named = [name for name in _identifiers(labels) if name != INDEX]
        if named and (own := [name for name in ours if name != INDEX]):
            raise InputError(
                f"--label: no {quoted(own[0])} of {table.name} ({listed(table.text(own[0]), 2)}) is in "
                f"{labels.name}, which has {listed(labels.text(named[0]), 2)}; spell them alike"
            )
        return labels, None
    if labels.has_header and best[1] in table.text(best[0]).categories:
        place, labels = labels.columns.index(best[1]), _with_header_as_row(labels)
        best = best[0], labels.columns[place]
    return labels, best


def _identifiers(labels: Table) -> list[str]:
    roles = infer_roles(labels, naming_columns(labels))
    return [column for column in roles if roles[column] is Role.IDENTIFIER]


def _label_column(labels: Table, keys: tuple[str, str] | None, options: ReadOptions) -> str:
    grouping = match_names(filter(None, [options.domain, options.batch]), labels.columns).values()
    columns = [name for name in labels.columns if name not in (*(keys or ())[1:], *grouping)]
    columns = [name for name in columns if name not in _identifiers(labels)] or columns
    columns = [name for name in columns if spelling_key(name) in USUAL_NAMES] or columns
    if len(columns) != 1:
        example = f", such as --label {quote(columns[-1])}" if columns else ""
        raise InputError(
            f"{labels.name} has the columns {listed(columns, 10)}; add the one to predict{example}"
        )
    return columns[0]


def _check_positions(table: Table, labels: Table, names: list[str]) -> None:
    if len(labels.frame) != len(table.frame):
        raise InputError(
            f"{labels.name} has {counted(len(labels.frame), 'row')} of {listed(names)} but {table.name} has "
            f"{len(table.frame):,}; give each row a label, or both files a column that names the rows"
        )


def _rows(names: pd.Categorical, labels: Table, key: str, brought: Table) -> np.ndarray:
    """Each name's row in the labels' file, or -1."""
    cells = pd.DataFrame({n: np.asarray(brought.text(name)) for n, name in enumerate(brought.columns)})
    cells = cells.assign(key=np.asarray(labels.text(key))).drop_duplicates()
    cells = cells[cells["key"] != ""]
    if (twice := cells["key"].duplicated()).any():
        raise InputError(
            f"{labels.name} gives {listed(cells['key'][twice].unique(), 4)} two labels; keep one"
        )
    return np.append(cells.index, -1)[level_positions(names, list(cells["key"]))]


def _joined(table: Table, labels: Table, rows: np.ndarray, note: str) -> Table:
    frame = table.frame.drop(columns=list(match_names(labels.columns, table.columns).values()))
    columns = {
        name: np.append(np.asarray(labels.text(name), object), np.array([None]))[rows]
        for name in labels.columns
    }
    frame = pd.concat([frame, pd.DataFrame(columns, frame.index, dtype=object)], axis=1)
    commas = [*table.decimal_commas, *(labels.columns if labels.decimal == "," else [])]
    return replace(table, frame=frame, notes=[*table.notes, note], decimal_commas=commas)

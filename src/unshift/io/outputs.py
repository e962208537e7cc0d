"""Predictions as a table, or in the `obs` of a copy of the target."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .cell_files import annotations, cell_identifiers
from .h5ad import add_to_obs, read_obs, write_h5ad
from .inputs import Input
from .label_files import with_label_file
from .options import ReadOptions
from .results import check_result_path, write_results
from .table_pair import domain_rows
from .tenx import read_tenx


def check_output(path: Path | None, target: Input, rows: int = 0) -> None:
    """Refuse a file that cannot take the predictions for this target."""
    if not _is_h5ad(path):
        check_result_path(path, rows)
    elif not target.holds_cells:
        raise InputError(
            f"{path} would be a copy of {target.path}, which is no file of cells; write a .csv file"
        )
    elif target.format == "h5ad":
        read_obs(target.path)


def write_output(
    chunks: Iterable[pd.DataFrame], path: Path | None, target: Input, options: ReadOptions
) -> None:
    """Write the predictions as a table, or into the `obs` of a copy of the target."""
    if path is None or not _is_h5ad(path):
        write_results(chunks, path)
        return
    rows = pd.concat(chunks, ignore_index=True)
    if target.format == "h5ad":
        shutil.copyfile(target.path, path)
    else:
        write_h5ad(path, *read_tenx(target.path, []))
    # Cells of the source, in a file with both domains, get no prediction.
    obs = annotations(read_obs(path), str(target.path))
    rows = rows.iloc[:, len(cell_identifiers(obs, options)) :]
    if len(rows) < len(obs.frame):
        rows = rows.astype({name: "category" for name in rows if rows[name].dtype.kind != "f"})
        is_target = domain_rows(with_label_file(obs, None, options)[0], options)
        rows = rows.set_axis(np.flatnonzero(is_target)).reindex(range(len(is_target)))
    add_to_obs(path, rows)


def _is_h5ad(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".h5ad"

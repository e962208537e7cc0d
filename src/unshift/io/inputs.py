"""Open whatever the user names, by its suffix or, for a folder, its content."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import InputError, reading_as
from .arrays import is_svmlight
from .delimited import open_delimited
from .files import check_input, format_suffix
from .images import is_image
from .options import ReadOptions
from .parquet import is_parquet, open_parquet, parquet_files
from .records import open_json
from .table_file import TableFile
from .tenx import is_tenx
from .variables import ARRAY_SUFFIXES

Format = Literal["delimited", "sheet", "json", "parquet", "arff", "array", "images", "h5ad", "10x"]
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "sheet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((*ARRAY_SUFFIXES, ".svm", ".svmlight", ".libsvm"), "array"),
    ".arff": "arff",
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    ".h5ad": "h5ad",
}
_UNREAD = {
    ".pkl",
    ".pickle",
    ".joblib",
    ".pt",
    ".h5",
    ".hdf5",
    ".zip",
    ".pdf",
    ".docx",
    ".feather",
    ".unshift",
}


@dataclass
class Input:
    """A file or folder, and the sheet or variable in it that the user named after a colon."""

    path: Path
    part: str | None
    format: Format

    @classmethod
    def at(cls, name: str | Path) -> "Input":
        path, part = Path(name), None
        before, _, after = str(name).rpartition(":")
        if not path.exists() and before and Path(before).is_file():
            path, part = Path(before), after
        with reading_as("an input", path):
            if not part and path.is_file() and is_parquet(path):
                return cls(path, None, "parquet")
            check_input(path)
            if part is None and is_tenx(path):
                return cls(path, None, "10x")
            if path.is_dir():
                return cls(path, None, "parquet" if parquet_files(path) else "images")
            if format_suffix(path) in _UNREAD:
                raise InputError(
                    f"{path} is not in a format that unshift reads; give CSV, Excel, Parquet, JSON lines, "
                    "ARFF, .mat, .npy, .npz, svmlight, .h5ad, a 10x folder or a folder of images"
                )
            found = "images" if is_image(path) else _FORMATS.get(format_suffix(path))
            found = found or ("array" if is_svmlight(path) else "delimited")
        if part and found not in ("sheet", "array", "h5ad"):
            raise InputError(f"{name} does not exist, and {path} has no sheets or variables to name")
        return cls(path, part, found)

    @property
    def is_table(self) -> bool:
        return self.format not in ("array", "images") and not self.holds_cells

    @property
    def holds_cells(self) -> bool:
        return self.format in ("h5ad", "10x")

    def open_table(self, options: ReadOptions) -> TableFile:
        with reading_as(
            {"sheet": "a workbook", "parquet": "Parquet", "arff": "ARFF"}.get(self.format, "a table"),
            self.path,
        ):
            if self.format == "sheet":
                from .sheets import read_sheet

                file = TableFile.holding(read_sheet(self.path, self.part or options.sheet, options.decimal))
            elif self.format == "arff":
                from .arff import read_arff

                file = TableFile.holding(read_arff(self.path))
            elif self.format == "delimited":
                file = open_delimited(self.path, options.decimal)
            else:
                file = open_json(self.path) if self.format == "json" else open_parquet(self.path)
        if file.head.frame.empty:
            raise InputError(f"{self.path} has a header but no rows")
        return file

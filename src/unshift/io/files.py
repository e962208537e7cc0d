"""Limits on what is read, and files that are written whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from ..core.progress import track
from ..errors import Cure, InputError

MIB = 2**20
# Real data seldom packs tighter than this; an archive that does is refused unless it is small anyway.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED = 256 * MIB
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def format_suffix(path: Path) -> str:
    """The suffix that names the format: ".csv" for both a.CSV and a.csv.gz."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


class _TrackedFile(io.FileIO):
    """A file that reports how much of it has been read, whichever library does the reading."""

    def __init__(self, path: Path, steps: Iterator[int]) -> None:
        super().__init__(path)
        self._steps, self._percent, self._size = steps, 0, max(1, path.stat().st_size)

    def readinto(self, buffer: Any) -> int | None:
        count = super().readinto(buffer)
        while self._percent < 100 * self.tell() // self._size:
            self._percent += 1
            next(self._steps, None)
        return count


@contextmanager
def open_input(path: Path, encoding: str | None = None) -> Iterator[IO[Any]]:
    """Open a file, as text if there is an `encoding`, and unpack it on the way if its suffix says so."""
    with ExitStack() as stack:
        steps = (step for step in track(range(100), "Reading"))
        stack.callback(steps.close)
        stream: Any = stack.enter_context(io.BufferedReader(_TrackedFile(path, steps), MIB // 4))
        if unpack := _OPENERS.get(path.suffix.lower()):
            stream = stack.enter_context(unpack(stream))
        yield stack.enter_context(io.TextIOWrapper(stream, encoding)) if encoding else stream


def check_input(path: Path) -> None:
    """Refuse a path that is absent or empty, or a compressed file that unpacks too large."""
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if path.is_dir():
        return
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device; save its content to a file first")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty: it has no rows")
    if path.suffix.lower() in _OPENERS:
        with open_input(path) as stream:
            _check_packing(path, stream.seek(_unpacking_limit(path) + 1))


def check_fits_memory(path: Path, size: int | None = None) -> None:
    """Refuse to read a file whole if its `size` in bytes is more than half of this machine's memory."""
    size = path.stat().st_size if size is None else size
    if hasattr(os, "sysconf") and 2 * size > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        raise InputError(
            f"{path} is too large: its {size // MIB:,} MiB are over the limit of half this machine's memory",
            Cure.TOO_LARGE,
        )


def check_archive(path: Path, archive: zipfile.ZipFile) -> int:
    """Refuse a zip that unpacks too large, from its directory alone; return its unpacked size.

    zipfile stops reading a member at its declared size, so the directory cannot understate it.
    """
    size = sum(member.file_size for member in archive.infolist())
    _check_packing(path, size)
    check_fits_memory(path, size)
    return size


def _unpacking_limit(path: Path) -> int:
    return max(ALWAYS_UNPACKED, MAX_PACKING_RATIO * path.stat().st_size)


def _check_packing(path: Path, unpacked: int) -> None:
    if unpacked > _unpacking_limit(path):
        raise InputError(
            f"{path} unpacks too large: over the limit of {ALWAYS_UNPACKED // MIB} MiB and "
            f"{MAX_PACKING_RATIO} times its own size; if you trust it, save it uncompressed"
        )


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before any work is done, refuse outputs that cannot be written or would overwrite an input."""
    inputs = [path for path in inputs if path.exists()]
    taken = set()
    for output in filter(None, outputs):
        real = output.resolve()
        if output.is_dir():
            raise InputError(f"{output} is a folder; name a file to write")
        if real in taken:
            raise InputError(f"{output} is named for two outputs; give each its own file")
        taken.add(real)
        for path in inputs:
            if output.exists() and output.samefile(path):
                raise InputError(f"{output} is an input and will not be overwritten; choose another name")
            if output.suffix.lower() == ".parquet" and path.resolve() in real.parents:
                raise InputError(f"{output} would become part of the input {path}; write it elsewhere")
        if not output.exists() and not real.parent.is_dir():
            raise InputError(f"{output} cannot be written: the folder {output.parent} does not exist")
        if not os.access(output if output.exists() else real.parent, os.W_OK):
            raise InputError(f"{output} cannot be written: permission denied; choose another place")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` in one step if the block ends without an error."""
    path = Path(path)
    if path.exists() and not path.is_file():  # /dev/null or a pipe must not be replaced
        yield path
        return
    path, suffix = path.resolve(), path.suffix
    draft = path.with_name(f".unshift-draft-{secrets.token_hex(6)}{suffix}")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

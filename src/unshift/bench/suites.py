"""The tasks that a paper's protocol runs on: a public data set, or a user's folder of feature files."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize, scale

from ..auto.preparation import PREPARATIONS, Preparation
from ..core.backend import dense
from ..core.progress import track
from ..datasets import CREDITS, DatasetUnavailable, Task, tasks
from ..datasets.sets import OFFICE
from ..errors import InputError, quoted
from ..io.options import ReadOptions
from ..io.pairs import read_domains
from .choices import chosen
from .results import Results, Table


class Suite(NamedTuple):
    """Tasks with raw features, and how to prepare them.

    `name` finds the published figures, and `domains` spells out the initials in the tasks' names.
    """

    name: str
    title: str
    tasks: list[Task]
    prepare: Callable[[Task], Task]
    note: str
    domains: dict[str, str]


def _histogram(X: Any) -> np.ndarray:
    return scale(normalize(X, "l1").astype(float))


def _log_counts(X: Any) -> np.ndarray:
    return normalize(np.log1p(dense(X)))


# Each set's title, and the preparation that its published figures go with.
_PUBLIC = {
    "office_caltech_surf": ("Office-Caltech, SURF", _histogram, PREPARATIONS["histogram"]),
    "office_caltech_decaf6": ("Office-Caltech, DeCAF6", _histogram, PREPARATIONS["histogram"]),
    "office_caltech_resnet50": ("Office-Caltech, ResNet-50", _histogram, PREPARATIONS["histogram"]),
    "usps_mnist": ("USPS and MNIST", normalize, PREPARATIONS["unit"]),
    "newsgroups": ("20 Newsgroups", _log_counts, "log(1 + count) of 2,000 words, in rows of unit length"),
}
OFFICE_CALTECH = ("office_caltech_surf", "office_caltech_decaf6", "office_caltech_resnet50")


def public_suite(name: str) -> Suite:
    title, prepare, described = _PUBLIC[name]
    note = f"Features: {described}. Data: {CREDITS[name]}."
    return Suite(
        name,
        title,
        tasks(name),
        partial(Task.prepared, prepare=prepare),
        note,
        OFFICE if name in OFFICE_CALTECH else {},
    )


def _prepared(task: Task, how: str) -> Task:
    if how == "histogram" and not sparse.issparse(task.X):
        return task.prepared(_histogram)  # to the letter: `Preparation` would shrink a small target
    preparation = Preparation(how)
    X = preparation.fit_transform(task.X, task.y, X_target=task.X_target)
    return task._replace(X=X, X_target=preparation.transform(task.X_target))


def folder_suite(folder: Path, how: str, label: str | None) -> Suite:
    """Every ordered pair of a folder's files, each of which is one labelled domain."""
    if not folder.is_dir():
        raise InputError(f"--folder: {folder} is not a folder; name one that holds a file for each domain")
    (how,) = chosen([how], PREPARATIONS, "prepare")
    files = sorted(path for path in folder.iterdir() if path.is_file() and not _is_clutter(path))
    if len(files) < 2:
        raise InputError(f"--folder: {folder} needs a feature file for each of two or more domains")
    initials = [path.name[0].upper() for path in files]
    spellings = initials, [path.stem for path in files], [path.name for path in files]
    names = dict(zip(files, next(s for s in spellings if len(set(s)) == len(files)), strict=True))
    options = ReadOptions(task="classification", label=[label] if label else [])
    found, notes = [], [f"Features: {PREPARATIONS[how]}."]
    notes += [f"{name} is {quoted(path.name)}." for path, name in names.items() if name in initials]
    for source, target in track(list(permutations(files, 2)), "Reading"):
        pair = read_domains(source, target, options)
        if pair.truth is None:
            raise InputError(
                f"{target} has no labels that {source} also has; every domain needs them, to score"
            )
        name = f"{names[source]}>{names[target]}"
        found.append(Task(name, pair.X, pair.y, pair.X_target[pair.truth.rows], pair.truth.values))
        notes += pair.notes
    note, domains = " ".join(dict.fromkeys(notes)), {name: path.name for path, name in names.items()}
    return Suite("", str(folder), found, partial(_prepared, how=how), note, domains)


def _is_clutter(path: Path) -> bool:
    """What archives and file managers leave beside the data."""
    names = (".", "~$", "readme", "license", "licence", "thumbs.db", "desktop.ini")
    return path.name.lower().startswith(names) or path.suffix.lower() in (".md", ".m", ".py", ".zip", ".pdf")


def each_suite(
    experiment: Callable[[Suite], Results],
    known: Sequence[str],
    dataset: Sequence[str] = (),
    folder: Path | None = None,
    prepare: str | None = None,
    label: str | None = None,
) -> Results:
    """Run on the user's folder, or on each chosen set. One that cannot be had does not stop the others."""
    if folder is not None and dataset:
        raise InputError("--folder and --dataset do not combine; choose one")
    if folder is not None:
        yield from experiment(folder_suite(folder, prepare or "histogram", label))
    elif prepare or label:
        raise InputError("--prepare and --label say how to read a --folder; name one, or leave them out")
    else:
        yield from _each_public_suite(experiment, chosen(dataset, known, "dataset"))


def _each_public_suite(experiment: Callable[[Suite], Results], names: list[str]) -> Results:
    missing = []
    for name in names:
        try:
            suite = public_suite(name)
        except DatasetUnavailable as error:
            missing.append(f"{name}: {error}.")
        else:
            yield from experiment(suite)
    if len(missing) == len(names):
        raise DatasetUnavailable(" ".join(missing))
    if missing:
        yield Table("Not run")
        yield from missing

"""The families of tasks of each kind, and the ways that a real target differs from a benchmark's."""

from collections.abc import Callable, Sequence

import numpy as np

from ..datasets import DatasetUnavailable, Task, tasks
from ..datasets.field import FIELD_SETS
from .choices import chosen

FAMILIES = (
    "office_caltech_surf",
    "office_caltech_resnet50",
    "usps_mnist",
    "coil20",
    "amazon_review_400",
    "newsgroups",
    "gas_drift",
)


def _field_sets(folder: str, has_classes: bool) -> tuple[str, ...]:
    return tuple(
        name for name, each in FIELD_SETS.items() if (each.folder, each.has_classes) == (folder, has_classes)
    )


CLASS_KINDS = {
    "tables": _field_sets("tables", has_classes=True),
    "instruments": _field_sets("instruments", has_classes=True),
    "benchmarks": FAMILIES,
}
AMOUNT_KINDS = {
    "amounts in tables": _field_sets("tables", has_classes=False),
    "spectra": _field_sets("instruments", has_classes=False),
}
POSTS_A_CLASS = 500
# The most rows that a domain of a table or an instrument keeps, so that a run takes minutes.
FIELD_ROWS = 3000
# Under label shift, the commonest class is this many times as likely to keep a row as the rarest.
IMBALANCE = 7


def few_per_class(task: Task, count: int, rng: np.random.Generator) -> Task:
    """The task with at most `count` random source rows of each class."""
    order = rng.permutation(len(task.y))
    return task.with_source_rows(
        np.concatenate([order[task.y[order] == c][:count] for c in np.unique(task.y)])
    )


def family(name: str) -> list[Task]:
    """A data set's tasks with raw features. The newsgroups keep 1,000 source posts, as is usual."""
    if name in FIELD_SETS:
        return [t.with_source_rows(_drawn(t.y)).with_target_rows(_drawn(t.y_target)) for t in tasks(name)]
    rng = np.random.default_rng(0)
    return [few_per_class(t, POSTS_A_CLASS, rng) if name == "newsgroups" else t for t in tasks(name)]


def _drawn(y: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(y))[:FIELD_ROWS]


def families(
    wanted: Sequence[str], known: Sequence[str] = FAMILIES
) -> tuple[dict[str, list[Task]], list[str]]:
    """The tasks of the wanted families (or all) that can be had, and a note on each that cannot."""
    found, missing = {}, []
    for name in chosen(wanted, known, "dataset"):
        try:
            found[name] = family(name)
        except DatasetUnavailable as error:
            missing.append(f"{name} was left out: {error}.")
    if not found:
        raise DatasetUnavailable(" ".join(missing))
    return found, missing


def by_kind(
    kinds: dict[str, tuple[str, ...]], found: dict[str, list[Task]]
) -> dict[str, dict[str, list[Task]]]:
    """The `found` families of each kind that has any."""
    sorted_out = {
        kind: {name: found[name] for name in names if name in found} for kind, names in kinds.items()
    }
    return {kind: each for kind, each in sorted_out.items() if each}


def as_published(family: list[Task], draws: int = 1) -> list[Task]:
    """The tasks as they are, once."""
    return family


def label_shift(family: list[Task], draws: int = 1) -> list[Task]:
    """Each target with its classes thinned unevenly, and one class in five gone."""
    shifted = []
    for draw, place in np.ndindex(draws, len(family)):
        task, rng = family[place], np.random.default_rng([draw, place])
        classes = rng.permutation(np.unique(task.y_target))
        present = classes[len(classes) // 5 :]
        kept = []
        for label, share in zip(present, np.geomspace(1 / IMBALANCE, 1, len(present)), strict=True):
            rows = np.flatnonzero(task.y_target == label)
            kept.append(rng.choice(rows, int(np.ceil(share * len(rows))), replace=False))
        shifted.append(task.with_target_rows(np.sort(np.concatenate(kept))))
    return shifted


def one_class(family: list[Task], draws: int = 1) -> list[Task]:
    """Each target cut down to one random class, another one in each draw while there are any left."""
    single = []
    for place, task in enumerate(family):
        classes = np.random.default_rng(place).permutation(np.unique(task.y_target))
        single += [task.with_target_rows(np.flatnonzero(task.y_target == c)) for c in classes[:draws]]
    return single


SCENARIOS: dict[str, Callable[[list[Task], int], list[Task]]] = {
    "as published": as_published,
    "label shift": label_shift,
    "one class": one_class,
}

"""Reads each data set into its domains, with the features as they were published."""

import gzip
import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat

from ..errors import InputError, reading_as
from .field import FIELD_SETS, read_rows
from .files import DatasetUnavailable, fetch, own_folder, place


class Domain(NamedTuple):
    """Rows, (n_rows, n_features), and their labels."""

    X: Any
    y: np.ndarray

    def take(self, rows: Any) -> "Domain":
        """The rows at these positions."""
        is_table = isinstance(self.X, pd.DataFrame)
        return Domain(self.X.iloc[rows].reset_index(drop=True) if is_table else self.X[rows], self.y[rows])


OFFICE = {"C": "Caltech10", "A": "amazon", "W": "webcam", "D": "dslr"}
# For each topic, the newsgroup that is the source and the one that is the target.
NEWSGROUPS = {
    "comp": ("comp.windows.x", "comp.sys.ibm.pc.hardware"),
    "rec": ("rec.sport.hockey", "rec.motorcycles"),
    "sci": ("sci.crypt", "sci.med"),
    "talk": ("talk.politics.mideast", "talk.politics.guns"),
}
_NOT_HEARD = -100.0  # dBm: weaker than any signal in the WiFi set


def _matlab(name: str, rows: str, labels: str, by_column: bool = False) -> Domain:
    with reading_as("a MATLAB file of features", path := fetch(name)):
        file = loadmat(path, variable_names=[rows, labels])
        X = file[rows].T if by_column else file[rows]
        return Domain(np.ascontiguousarray(X, float), file[labels].ravel().astype(int))


def _numpy(name: str) -> Domain:
    with reading_as("an archive of X and y", path := fetch(name)), np.load(path) as file:
        return Domain(file["X"].astype(np.float32), file["y"])


def _surf() -> dict[str, Domain]:
    return {k: _matlab(f"office_caltech_surf/{v}_SURF_L10.mat", "fts", "labels") for k, v in OFFICE.items()}


def _decaf6() -> dict[str, Domain]:
    return {k: _matlab(f"office_caltech_decaf6/{OFFICE[k]}_decaf.mat", "feas", "labels") for k in "WD"}


def _resnet50() -> dict[str, Domain]:
    return {k: _numpy(f"office_caltech_resnet50/{v.lower()}.npz") for k, v in OFFICE.items()}


def _two_sides(name: str, source: str, target: str) -> dict[str, Domain]:
    sides = {source: "src", target: "tar"}
    return {k: _matlab(name, f"X_{side}", f"Y_{side}", by_column=True) for k, side in sides.items()}


def _digits_full() -> dict[str, Domain]:
    return {"U": _numpy("digits_full/usps16.npz"), "M": _numpy("digits_full/mnist16.npz")}


def _reviews() -> dict[str, Domain]:
    products = ("books", "dvd", "elec", "kitchen")
    return {name: _matlab(f"amazon_review_400/{name}_400.mat", "fts", "labels") for name in products}


def _gas_batch(number: int) -> Domain:
    with reading_as("a batch of gas readings", path := fetch(f"gas_drift/batch{number}.dat")):
        # A line is "class;concentration 1:value 2:value ...", so the values are every other number.
        numbers = np.loadtxt(path.read_text("ascii").replace(";", " ").replace(":", " ").splitlines())
        return Domain(numbers[:, 3::2].copy(), numbers[:, 0].astype(int))


def _gas() -> dict[str, Domain]:
    return {str(number): _gas_batch(number) for number in (1, 2, 3, 4, 5, 6, 8, 9)}


def _posts(groups: list[str]) -> list[tuple[str, str]]:
    """Each post's newsgroup and text."""
    path = place("newsgroups/eight_groups.jsonl.gz")
    if path.is_file():
        with reading_as("JSON lines of group and text", path), gzip.open(path) as file:
            return [(post["group"], post["text"]) for post in map(json.loads, file)]
    cure = f"put JSON lines with a group and a text at {path}"
    if own_folder():
        raise DatasetUnavailable(f"20 Newsgroups is missing; {cure}, or unset UNSHIFT_DATA to download it")
    from sklearn.datasets import fetch_20newsgroups

    try:
        found = fetch_20newsgroups(subset="all", categories=groups, shuffle=False)
    except OSError as error:
        raise DatasetUnavailable(f"20 Newsgroups could not be downloaded ({error}); {cure}") from error
    return [(found.target_names[code], text) for code, text in zip(found.target, found.data, strict=True)]


def _newsgroups() -> dict[str, Domain]:
    topics = {group: topic for topic, groups in NEWSGROUPS.items() for group in groups}
    posts = _posts(list(topics))
    texts = {group: np.array([text for g, text in posts if g == group], object) for group in topics}
    return {group: Domain(X, np.full(len(X), topics[group])) for group, X in texts.items()}


def _wifi() -> dict[str, Domain]:
    with reading_as("the WiFi set", path := fetch("wifi_icdm2007/wifi_icdm2007_tr_99.mat")):
        file = loadmat(path, simplify_cells=True)["dataset"]
        sides = {"A": (file["src_X"], file["src_labels"]), "B": (file["tar_test_X"], file["tar_test_labels"])}
        return {
            k: Domain(np.where(X, X, _NOT_HEARD).T.copy(), y.astype(float)) for k, (X, y) in sides.items()
        }


def _field_set(name: str) -> dict[str, Domain]:
    X, y, domains = read_rows(name)
    return {key: Domain(X, y).take(np.flatnonzero(domains == key)) for key in dict.fromkeys(domains.tolist())}


_IMAGES = "Saenko et al. 2010; Griffin et al. 2007"
_DIGITS = "Hull 1994; LeCun et al. 1998"
_SETS: dict[str, tuple[Callable[[], dict[str, Domain]], str]] = {
    "office_caltech_surf": (_surf, f"{_IMAGES}; features by Gong et al. 2012"),
    "office_caltech_decaf6": (_decaf6, f"{_IMAGES}; features by Donahue et al. 2014"),
    "office_caltech_resnet50": (_resnet50, f"{_IMAGES}; features from microsoft/resnet-50"),
    "usps_mnist": (
        partial(_two_sides, "usps_mnist/USPS_vs_MNIST.mat", "U", "M"),
        f"{_DIGITS}; split by Long et al. 2013",
    ),
    "coil20": (
        partial(_two_sides, "coil20/COIL_1.mat", "1", "2"),
        "Nene, Nayar and Murase 1996; split by Long et al. 2013",
    ),
    "digits_full": (_digits_full, _DIGITS),
    "amazon_review_400": (_reviews, "Blitzer et al. 2007"),
    "gas_drift": (_gas, "Vergara et al. 2012"),
    "newsgroups": (_newsgroups, "Lang 1995; Rennie's edition"),
    "wifi_icdm2007": (
        _wifi,
        "Yang, Pan and Zheng 2008; packaged by Xu et al. 2017; for non-commercial scientific use only",
    ),
    **{name: (partial(_field_set, name), each.credit) for name, each in FIELD_SETS.items()},
}
CREDITS = {name: credit for name, (_, credit) in _SETS.items()}


def load(name: str) -> dict[str, Domain]:
    """A data set's domains, by their short names. `CREDITS` lists the sets and whom to cite for each.

    Raises `DatasetUnavailable`, which says where to put the file, if the set cannot be had.
    """
    if name not in _SETS:
        raise InputError(f"There is no data set {name!r}; choose from {', '.join(_SETS)}")
    return _SETS[name][0]()

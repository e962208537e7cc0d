"""A matrix of cells whose columns are genes, and how genes are matched by name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, counted, listed
from .cells import as_text, match_names, words_of
from .frames import is_numbered

# The columns of `var` in which Cell Ranger, Scanpy, Seurat and CELLxGENE keep a gene's other name.
_OTHER_NAMES = re.compile(r"(gene|feature|ensembl)(id|name|symbol)?s?|symbols?")
_ENSEMBL_VERSION = re.compile(r"(?<=^ENS)([A-Z]*\d+)\.\d+$")
# Pipelines drop the genes that they never saw, so a few absent ones are zeros. More than this share are not.
_MOST_ABSENT = 0.5


@dataclass
class GeneMatrix:
    """`namings` has each set of names that the columns go by. Without any, they match by position."""

    name: str
    X: Any
    namings: list[list[str]]

    @classmethod
    def of(cls, name: str, X: Any, var: pd.DataFrame | None) -> "GeneMatrix":
        """From a matrix and the table that has a row for each of its columns."""
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        if var is None:
            return cls(name, X, [])
        others = [var[key] for key in var if _OTHER_NAMES.fullmatch("".join(words_of(str(key))))]
        namings = [distinct_genes(names) for names in (var.index, *others)]
        return cls(name, X, [names for names in namings if not is_numbered(names)])

    def places(self, genes: Sequence[str]) -> np.ndarray:
        """Each gene's column, or -1, by whichever naming has most of them."""
        best = np.full(len(genes), -1)
        wanted = distinct_genes(_ENSEMBL_VERSION.sub(r"\1", gene) for gene in genes)
        for naming in self.namings:
            own = distinct_genes(_ENSEMBL_VERSION.sub(r"\1", gene) for gene in naming)
            pairs, columns = match_names(wanted, own), {gene: c for c, gene in enumerate(own)}
            if len(pairs) > (best >= 0).sum():
                best = np.array([columns[pairs[gene]] if gene in pairs else -1 for gene in wanted])
        return best

    def columns(self, places: np.ndarray) -> Any:
        """The matrix of these columns, with zeros for -1. A sparse one stays sparse."""
        if np.array_equal(places, np.arange(self.X.shape[1])):
            return self.X
        if not sparse.issparse(self.X):
            return self.X[:, places] if places.min() >= 0 else np.where(places >= 0, self.X[:, places], 0)
        found = np.flatnonzero(places >= 0)
        X = self.X[:, places[found]]
        columns = found.astype(X.indices.dtype)[X.indices]
        return sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], len(places))).sorted_indices()

    def for_model(self, genes: Sequence[str] | None, notes: list[str]) -> Any:
        """The matrix of a fitted model's genes."""
        if genes is None or not self.namings or is_numbered(genes):
            return self.X
        places = self.places(genes)
        if absent := [gene for gene, place in zip(genes, places, strict=True) if place < 0]:
            problem = f"{self.name} lacks {len(absent):,} of the model's {counted(len(genes), 'gene')}"
            if len(absent) > _MOST_ABSENT * len(genes):
                raise InputError(f"{problem} ({listed(absent, 4)}); adapt again, with it as the target")
            notes.append(f"{problem} ({listed(absent, 4)}), which count as zero.")
        return self.columns(places)


def shared_genes(
    source: GeneMatrix, target: GeneMatrix, notes: list[str]
) -> tuple[Any, Any, list[str] | None]:
    """Both matrices with the genes that both have, in the source's order; and those genes' names."""
    widths = source.X.shape[1], target.X.shape[1]
    if not (source.namings and target.namings):
        if widths[0] != widths[1]:
            raise InputError(
                f"{target.name} has {counted(widths[1], 'column')} but {source.name} has {widths[0]:,}; "
                "without the genes' names the widths must be the same"
            )
        return source.X, target.X, next(iter(source.namings), None)
    matches = [(naming, target.places(naming)) for naming in source.namings]
    naming, places = max(matches, key=lambda match: (match[1] >= 0).sum())
    if not len(kept := np.flatnonzero(places >= 0)):
        raise InputError(
            f"{source.name} and {target.name} share no gene: one has {listed(naming, 3)}, and the other "
            f"{listed(target.namings[0], 3)}; name them alike"
        )
    if len(kept) < max(widths):
        notes.append(
            f"Used the {counted(len(kept), 'gene')} that both have; left out {widths[0] - len(kept):,} of "
            f"{source.name} and {widths[1] - len(kept):,} of {target.name}."
        )
    return source.columns(kept), target.columns(places[kept]), [naming[c] for c in kept]


def distinct_genes(names: Iterable[object]) -> list[str]:
    """A symbol's repeats are numbered as Scanpy numbers them, so they match a file that went through it."""
    texts = list(map(as_text, names))
    taken, repeats = set(texts), Counter[str]()
    for place, text in enumerate(texts):
        if repeats[text]:
            while f"{text}-{repeats[text]}" in taken:
                repeats[text] += 1
            texts[place] = f"{text}-{repeats[text]}"
            taken.add(texts[place])
        repeats[text] += 1
    return texts

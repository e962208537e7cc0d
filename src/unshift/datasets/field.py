"""Everyday tables and instruments' readings. Each is one file, which names the domain of every row."""

import json
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..errors import reading_as
from .files import fetch


class FieldSet(NamedTuple):
    folder: Literal["tables", "instruments"]
    has_classes: bool
    credit: str


def _sets(folder: Literal["tables", "instruments"], has_classes: bool, **credits: str) -> dict[str, FieldSet]:
    return {name: FieldSet(folder, has_classes, credit) for name, credit in credits.items()}


_ADULT, _CELLBENCH = "Becker and Kohavi 1996", "Tian et al. 2019"
FIELD_SETS = {
    **_sets(
        "tables",
        has_classes=True,
        adult_sex=_ADULT,
        adult_work=_ADULT,
        heart="Janosi, Steinbrunn, Pfisterer and Detrano 1988",
        electricity="Harries 1999; normalised by Bifet",
        hotel="Antonio, Almeida and Nunes 2019",
        defects="Jureczko and Madeyski 2010; packaged by Tantithamthavorn",
        penguins="Gorman, Williams and Fraser 2014; packaged by Horst, Hill and Gorman",
        covertype="Blackard and Dean 1998",
        bank="Moro, Cortez and Rita 2014",
        lending="Lending Club 2016; packaged by Kuhn",
        crashes="US NHTSA; prepared by Meyer and Finney 2005",
    ),
    **_sets(
        "tables",
        has_classes=False,
        bike="Fanaee-T and Gama 2013",
        air_quality="De Vito et al. 2008",
        abalone="Nash et al. 1994",
        wages="US Census Bureau 1988; prepared by Bierens and Ginther 2001",
        ames="De Cock 2011",
    ),
    **_sets(
        "instruments",
        has_classes=True,
        cytometry="HIPC Lyoplate panel; packaged by Freulon and others",
        eeg_ssvep="Kalunga et al. 2016",
        emg_myo="Côté-Allard et al. 2019",
        music_noise="Tzanetakis 2002; features by Montesuma and Mboula 2021",
        sc_cell_lines=_CELLBENCH,
        sc_jurkat="Zheng et al. 2017; packaged by Korsunsky et al. 2019",
        sc_pancreas="Xin et al. 2016; Wang et al. 2016; subset by Lin and others",
        sc_rna_mix=_CELLBENCH,
        vowels="Hillenbrand, Getty, Clark and Wheeler 1995; packaged by Barreda",
    ),
    **_sets(
        "instruments",
        has_classes=False,
        nir_corn="Cargill, through Eigenvector Research",
        nir_tablets="IDRC 2002 shoot-out, through Eigenvector Research; cleaned by Zhang",
        nir_cassava="HarvestPlus; Davrieux et al. 2016; packaged by Lesnoff",
    ),
}


def read_rows(name: str) -> tuple[Any, np.ndarray, np.ndarray]:
    """A set's features, labels and domains. A table's features are a DataFrame."""
    if FIELD_SETS[name].folder == "instruments":
        path = fetch(f"instruments/{name}.npz")
        with reading_as("an archive of X, y and domain", path), np.load(path) as file:
            return file["X"].astype(float), file["y"], file["domain"]
    with reading_as("a table with a label and a domain", path := fetch(f"tables/{name}.csv.gz")):
        frame = pd.read_csv(path, dtype={"domain": str}, keep_default_na=False, na_values=[""])
        labels, domains = (np.array(frame.pop(column).tolist()) for column in ("label", "domain"))
        return frame, labels, domains


def usual_pairs(name: str) -> list[str]:
    """Each as "source>target"."""
    with reading_as("an index of pairs", path := fetch(f"{FIELD_SETS[name].folder}/index.json")):
        return json.loads(path.read_text("utf-8"))[name]["pairs"]

import gzip
import json
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from unshift import load
from unshift.io.h5ad import read_h5ad, write_h5ad
from unshift.io.options import ReadOptions
from unshift.io.pairs import read_domains

GENES = np.array([f"Gene{n}" for n in range(60)], dtype=object)
KINDS = np.array(["B cell", "CD4/CD8 T", "NK"], dtype=object)
QUICK = "--method none"


def cells(name, n_rows=60):
    rng = np.random.default_rng(list(name.encode()))
    kinds = np.arange(n_rows) % 3
    X = sparse.csr_array(rng.poisson(0.1 + 3 * (np.arange(60) % 3 == kinds[:, None])))
    obs = {"cell_type": KINDS[kinds], "donor": np.repeat([f"{name}-a", f"{name}-b"], n_rows // 2)}
    return X, pd.DataFrame(obs, [f"{name}{n}" for n in range(n_rows)])


def save(name, columns=slice(None)):
    X, obs = cells(name)
    write_h5ad(Path(f"{name}.h5ad"), X[:, columns], obs, pd.DataFrame(index=GENES[columns]))
    return X, obs


def save_tenx(name, prefix="", packed=True):
    X, obs = cells(name)
    Path(name).mkdir()
    opened, end = (gzip.open, ".gz") if packed else (open, "")
    features = [f"ENSG{n:05}\t{gene}\tGene Expression\n" for n, gene in enumerate(GENES)]
    with opened(f"{name}/{prefix}matrix.mtx{end}", "wb") as stream:
        io.mmwrite(stream, sparse.hstack([X, np.ones((60, 1), int)]).T)
    with opened(f"{name}/{prefix}features.tsv{end}", "wt") as stream:
        stream.writelines([*features, "CD3\tCD3\tAntibody Capture\n"])
    with opened(f"{name}/{prefix}barcodes.tsv{end}", "wt") as stream:
        stream.write("\n".join(obs.index))
    return X, obs


def summary(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_genes_match_by_name_and_counts_stay_sparse(unshift):
    X, _ = save("old")
    X_target, obs = save("new", np.arange(59, 9, -1))
    found = read_domains("old.h5ad", "new.h5ad")
    assert sparse.issparse(found.X)
    assert (X[:, 10:] != found.X).nnz == (found.X_target != X_target[:, 10:]).nnz == 0
    assert found.feature_names == list(GENES[10:])
    assert list(found.identifiers["cell"]) == list(obs.index)
    assert "left out 10 of old.h5ad and 0 of new.h5ad" in found.notes[1]


def test_predictions_go_into_a_copy_of_the_target_and_later_genes_match_by_name(unshift):
    save("old")
    X, obs = save("new")
    run = unshift("adapt old.h5ad new.h5ad --batch donor --probabilities -o out.h5ad --save m --json")
    assert summary(run)["accuracy"] == 1
    written, annotations, var = read_h5ad(Path("out.h5ad"), None)
    assert (written != X).nnz == 0
    assert list(var.index) == list(GENES)
    assert list(annotations["prediction"]) == list(obs["cell_type"])
    assert "probability_CD4_CD8 T" in annotations

    write_h5ad(Path("later.h5ad"), X[:, :1:-1], annotations, pd.DataFrame(index=GENES[:1:-1]))
    run = unshift("predict m later.h5ad -o again.h5ad --json")
    assert summary(run)["accuracy"] == 1
    assert "lacks 2 of the model's 60 genes" in run.err
    assert {"prediction", "prediction (input)"} < set(read_h5ad(Path("again.h5ad"), None)[1])
    frame = pd.DataFrame(X.toarray(), columns=GENES).iloc[:, ::-1]
    assert list(load("m").predict(frame, -1)) == list(obs["cell_type"])
    frame.assign(donor="new-a").to_csv("later.csv", index=False)
    assert summary(unshift("predict m later.csv --json"))["predictions"][1]["prediction"] == KINDS[1]
    save("few", slice(20))
    assert "lacks 40 of the model's 60 genes" in unshift("predict m few.h5ad").err


def test_one_file_with_both_domains_gets_predictions_on_its_target_only(unshift):
    _, obs = save("all")
    summary(unshift(f"adapt all.h5ad --domain donor --target all-b -o out.h5ad --json {QUICK}"))
    predicted = read_h5ad(Path("out.h5ad"), None)[1]["prediction"]
    assert predicted[:30].isna().all()
    assert list(predicted[30:]) == list(obs["cell_type"][30:])


def test_a_layer_raw_or_an_embedding_is_named_after_a_colon(unshift):
    for name in ("old", "new"):
        X, _ = save(name)
        with h5py.File(f"{name}.h5ad", "r+") as file:
            file["obsm/X_pca"] = X.toarray()[:, :5] / 7
            file.copy("var", "raw/var")
            file.copy("X", "raw/X")
            file.move("X", "layers/counts")
            file["X"] = np.full((60, 60), 0.5)
    for part, width in (("counts", 60), ("layers/counts", 60), ("raw", 60), ("X_pca", 5)):
        found = read_domains(f"old.h5ad:{part}", f"new.h5ad:{part}")
        assert found.X.shape[1] == width
        assert found.X.max() > 0.5
    assert "holds counts" in read_domains("old.h5ad:raw", "new.h5ad").notes[-1]
    assert "'counts', 'X_pca'" in unshift("adapt old.h5ad:count new.h5ad").err
    summary(unshift(f"adapt old.h5ad:counts new.h5ad:counts --save m --json {QUICK}"))
    assert summary(unshift("predict m new.h5ad --json"))["accuracy"] == 1


def test_older_layouts_are_read(tmp_path):
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = np.eye(2)
        file["obs"] = np.array([(b"a", 1), (b"b", 0)], [("index", "S1"), ("kind", "i1")])
        file["uns/kind_categories"] = [b"x", b"y"]
        var = file.create_group("var")
        var.attrs.update({"_index": "_index", "column-order": ["type"]})
        var["_index"], var["type"], var["__categories/type"] = [b"g", b"h"], [0, -1], [b"coding"]
        var["type"].attrs["categories"] = var["__categories/type"].ref
    _, obs, var = read_h5ad(tmp_path / "old.h5ad", None)
    assert obs["kind"].to_dict() == {"a": "y", "b": "x"}
    assert var["type"].dropna().to_dict() == {"g": "coding"}


def test_tenx_folders_take_their_labels_from_a_table(unshift):
    _, obs = save_tenx("old")
    X, new = save_tenx("new", "GSM1_", packed=False)
    pd.concat([obs[5:], new]).sample(frac=1, random_state=0).to_csv("meta.csv")
    command = f"adapt old new --label meta.csv -o out.h5ad --json {QUICK}"
    assert shlex.split(unshift(command).err)[-2] == "--label"
    run = unshift(f"{command} --label cell_type")
    assert summary(run)["accuracy"] == 1
    assert "left out 5 rows without a label" in run.err
    assert "Antibody Capture" in run.err
    assert (read_h5ad(Path("out.h5ad"), None)[0] != X).nnz == 0
    assert "has no labels" in unshift("adapt old new").err


def test_a_tenx_file_pairs_with_one_that_names_genes_by_their_ids(unshift):
    X, obs = cells("old")
    write_h5ad(Path("old.h5ad"), X, obs, pd.DataFrame(index=[f"ENSG{n:05}.2" for n in range(60)]))
    with h5py.File("new.h5", "w") as file:
        for name in ("data", "indices", "indptr"):
            file[f"matrix/{name}"] = getattr(X[:30, ::-1], name)
        file["matrix/shape"], file["matrix/barcodes"] = (60, 30), obs.index[:30].to_numpy("S")
        file["matrix/features/id"] = [f"ENSG{n:05}".encode() for n in range(59, -1, -1)]
        file["matrix/features/name"] = GENES[::-1].astype("S")
        file["matrix/features/feature_type"] = [b"Gene Expression"] * 60
    assert (read_domains("old.h5ad", "new.h5").X_target != X[:30]).nnz == 0


@pytest.mark.parametrize("is_turned", [False, True])
def test_cells_pair_with_a_table(unshift, is_turned):
    X, obs = save("old")
    frame = pd.DataFrame(X.toarray(), obs.index, GENES).iloc[:, ::-1]
    (frame.T if is_turned else frame).to_csv("new.csv")
    found = read_domains("old.h5ad", "new.csv")
    assert (found.X_target != X).nnz == 0
    assert list(found.identifiers.iloc[:, 0]) == list(obs.index)
    assert "no file of cells" in unshift("adapt old.h5ad new.csv -o out.h5ad").err


def test_a_damaged_file_is_refused(unshift):
    save("old"), save("new")
    with h5py.File("new.h5ad", "r+") as file:
        file["X/indices"][0] = 999
    assert "cannot be read as an AnnData file" in unshift("adapt old.h5ad new.h5ad").err


def test_anndata_reads_what_is_written_and_writes_what_is_read(unshift):
    anndata = pytest.importorskip("anndata")
    X, obs = cells("old")
    obs["age"] = pd.array([None, *range(59)], "Int64")
    data = anndata.AnnData(X.tocsc(), obs, pd.DataFrame(index=GENES), layers={"dense": X.toarray()})
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad("old.h5ad")
    save_tenx("new")
    for target in ("new", "old.h5ad:dense"):
        summary(unshift(f"adapt old.h5ad {target} -o out.h5ad --json {QUICK}"))
        assert list(anndata.read_h5ad("out.h5ad").obs["prediction"]) == list(obs["cell_type"])
    ages = read_domains("old.h5ad", "new", ReadOptions(label=["age"], task="regression")).y
    assert list(ages) == list(range(59))

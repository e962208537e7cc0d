"""Write small models in format version 1 from generated data, with the predictions that they must give.

    python tests/io/version1/make.py tests/io/version1

Every later release must open the files kept here, so after the first release they are never made again.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

from unshift import DME, KMM, MEDA, TCA, AdaptedClassifier, load, save
from unshift.cli import main
from unshift.cli.estimators import METHODS, build


def rows(seed, shift):
    rng = np.random.default_rng(seed)
    kind = np.arange(36) % 3
    table = pd.DataFrame(2 * np.eye(4)[kind] + rng.standard_normal((36, 4)) + shift).round(2).add_prefix("x")
    return table.assign(
        id=[f"{n:03}" for n in range(36)],
        shade=rng.choice(["dark", "pale"], 36),
        remark=[" ".join(rng.choice(["small", "fast", "loud", "soft", "shy"][k : k + 3], 6)) for k in kind],
        kind=np.array(["ant", "007", "été"])[kind],
    )


def estimators():
    """Each method for each task that it serves, and the forms whose fitted state differs."""
    for method, (_, regressor) in METHODS.items():
        yield method, build(method, "classification")[0]
        if regressor:
            yield f"{method} regression", build(method, "regression")[0]
    yield "auto sparse", build("auto", "classification")[0]
    yield "meda sparse", MEDA()
    yield "meda approximate", MEDA(approximate=True)
    yield "dme nonlinear", AdaptedClassifier(DME(kernel="rbf", distance="hellinger", max_iter=3))
    for kind in (DME, TCA, KMM):
        yield f"{kind.__name__.lower()} approximate", AdaptedClassifier(kind(approximate=True))


def make(folder):
    source, target = rows(0, 0), rows(1, 0.5).drop(columns="kind")
    target.loc[3, "shade"] = None
    target.to_csv(folder / "rows.csv", index=False)
    X, X_target = (table.filter(like="x").to_numpy() for table in (source, target))
    models = {}
    for name, model in estimators():
        form = sparse.csr_array if "sparse" in name else np.asarray
        y = X[:, :2] + X[:, 2:] if "regression" in name else source["kind"].to_numpy()
        models[name] = model.fit(form(X), y, X_target=form(X_target))
    save(models, folder / "estimators.unshift")
    expected = {
        name: getattr(model, "predict_proba", model.predict)(X_target[:6]).round(8).tolist()
        for name, model in models.items()
    }
    (folder / "estimators.json").write_text(json.dumps(expected) + "\n")
    with TemporaryDirectory() as scratch:
        source.to_csv(old := Path(scratch, "old.csv"), index=False)
        outputs = ["--save", folder / "command.unshift", "-o", folder / "command.csv"]
        assert main([str(word) for word in ["adapt", old, folder / "rows.csv", *outputs]]) == 0
    assert load(folder / "command.unshift").reading.texts


if __name__ == "__main__":
    make(Path(sys.argv[1]))

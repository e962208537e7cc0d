"""Save small models from generated data, with what they must give on rows that `fit` never saw.

    python tests/saving/pin.py tests/saving/version2

Run it once for a new format version. Every later release must open those files, so they are never made again.
"""

import os
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import unshift
from unshift import CORAL, DME, GFK, MEDA, TCA, AdaptedClassifier, AutoAdapter, AutoRegressor, Preparation
from unshift.cli import main
from unshift.cli.estimators import METHODS, Recipe, build

CLASSES = np.array(["ant", "007", "été"])


def draw(n_rows, seed, shift=0.0, shares=None):
    """Classes that overlap, so that no probability is pinned at 0 or 1. Two columns straddle zero."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, n_rows, p=shares)
    X = (1.6 * np.eye(6)[codes] + rng.standard_normal((n_rows, 6))) * (1 + shift / 2) + shift
    return np.c_[X[:, :4].clip(0), X[:, 4:]].round(2), codes


def amounts(X):
    return np.c_[X[:, 0] - X[:, 1] ** 2, 10 * np.sin(X[:, 2]) + X[:, 4]]


def forms():
    """Each method for each task, and every form whose fitted state differs, as (name, estimator, how)."""
    for method, (_, regressor) in METHODS.items():
        yield method, build(Recipe(method), "classification")[0], ""
        if regressor:
            yield f"{method} regression", build(Recipe(method), "regression")[0], "outputs"
    for how in ("sparse", "sparse wide", "lopsided", "alone", "far", "named"):
        yield f"auto {how}", AutoAdapter(), how
    for how in ("output", "output sparse", "output far", "output sparse wide"):
        yield f"auto {how}", AutoRegressor(), how
    for how in ("auto", "standard", "histogram", "unit", "none"):
        yield f"preparation {how}", Preparation(how), ""
        yield f"preparation {how} sparse", Preparation(how), "sparse"
    for how in ("units", "sparse", "far"):
        for method in (MEDA(), DME(), DME(kernel="rbf"), GFK(), TCA(), unshift.SubspaceAlignment(3), CORAL()):
            yield f"{method!r} {how}", method, how
    for how in ("wide", "sparse wide"):
        yield f"coral {how}", CORAL(), how
    for kernel in ("linear", "poly"):
        yield f"meda {kernel}", MEDA(kernel=kernel, approximate=True, n_landmarks=30), ""
        yield f"tca {kernel}", TCA(3, kernel), ""
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    yield "pipeline", AdaptedClassifier(CORAL(), pipeline), "named"
    yield "no probabilities", AdaptedClassifier(GFK(), LinearSVC(random_state=0)), ""
    yield "ridge", unshift.AdaptedRegressor(unshift.KMM(), Ridge()), "output"


def results(model, X, sample_domain):
    method = next(name for name in ("predict_proba", "predict", "transform") if hasattr(model, name))
    found = getattr(model, method)(X, sample_domain=sample_domain)
    return found.toarray() if sparse.issparse(found) else found


def pin_estimators(folder):
    models, expected = {}, {}
    for name, model, how in forms():
        shares = [0.85, 0.15, 0] if "lopsided" in how else None
        (X, codes), (new, _) = draw(45, 0), draw(48, 1, 0 if shares else 0.6, shares)
        y = amounts(X) if "outputs" in how else amounts(X)[:, 0] if "output" in how else CLASSES[codes]
        units = np.geomspace(1, 1e6, 6) if "units" in how else 1
        X, new = X * units, new * units + 30 * ("far" in how)
        form = sparse.csr_array if "sparse" in how else np.asarray
        if "named" in how:
            form = lambda rows: pd.DataFrame(rows).add_prefix("x")  # noqa: E731
        # Wide input takes other paths, which these limits let six columns reach.
        with (
            patch("unshift.methods.views._MOST_COLUMNS", 4 if "wide" in how else 100),
            patch("unshift.methods.coral._MOST_COLUMNS", 4 if "wide" in how else 100),
            patch("unshift.methods.coral._DIRECTIONS", 3),
        ):
            models[name] = model.fit(form(X), y, X_target=None if "alone" in how else form(new[:36]))
        unseen = np.r_[new[36:], 4 * new[-1:], 0 * new[-1:]]
        expected[name] = unseen
        expected[f"{name} as target"] = results(model, unseen, -1)
        expected[f"{name} as source"] = results(model, unseen, 1)
    unshift.save(models, folder / "forms.unshift")
    np.savez_compressed(folder / "forms.npz", **expected)


def table(n_rows, seed, shift):
    X, codes = draw(n_rows, seed, shift)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(X).add_prefix("x").mask(rng.random(X.shape) < 0.03)
    frame.insert(1, "machine", (codes + rng.integers(2, size=n_rows)) % 3 + 1)
    frame.insert(0, "id", [f"{seed}-{n:03}" for n in range(n_rows)])
    return frame.assign(height=amounts(X)[:, 0].round(3), depth=amounts(X)[:, 1].round(3))


def pin_frames(folder):
    """A model fitted in Python on frames with text and decimal commas, which format 1 could not hold."""

    def frame(n_rows, seed, shift):
        rows, rng = table(n_rows, seed, shift).drop(columns="depth"), np.random.default_rng(seed)
        remarks = [" ".join(rng.choice(["small", "fast", "loud", "soft", "shy"], 6)) for _ in range(n_rows)]
        return rows.assign(remark=remarks, height=rows["height"].map("{:.3f}".format).str.replace(".", ","))

    model = AutoAdapter().fit(frame(45, 0, 0), CLASSES[draw(45, 0)[1]], X_target=frame(36, 1, 0.6))
    unshift.save(model, folder / "frames.unshift")
    later = frame(14, 2, 0.6)
    expected = {side: results(model, later, domain)[:, 0] for side, domain in (("target", -1), ("source", 1))}
    later.assign(**expected).to_csv(folder / "frames.csv", index=False)


def write_inputs(name, n_rows, seed, shift):
    from PIL import Image

    X, codes = draw(n_rows, seed, shift)
    np.savez(f"{name}.npz", X=X, y=codes)
    dump_svmlight_file(X * (X > 1), codes, f"{name}.svm", zero_based=False)
    table(n_rows, seed, shift).to_csv(f"{name}.csv", index=False)
    for n, (row, code) in enumerate(zip(X[:12], codes, strict=False)):
        Path(name, CLASSES[code]).mkdir(parents=True, exist_ok=True)
        Image.fromarray((60 * row).clip(0, 255).astype(np.uint8).reshape(1, 2, 3)).save(
            Path(name, CLASSES[code], f"{n:02}.png")
        )


def pin_commands(folder):
    from unshift.io.images import embed, list_images

    with TemporaryDirectory() as scratch, chdir(scratch), patch.dict(os.environ, UNSHIFT_CACHE=scratch):
        for inputs in (("old", 45, 0, 0), ("new", 36, 1, 0.6), ("later", 14, 2, 0.6)):
            write_inputs(*inputs)
        jobs = {
            "array": (".npz", ""),
            "sparse": (".svm", ""),
            "regression": (".csv", "--label height --label depth"),
            "images": ("", ""),
        }
        for name, (suffix, options) in jobs.items():
            model, output = str(folder / f"{name}.unshift"), str(folder / f"{name}-predictions.csv")
            assert main(["adapt", f"old{suffix}", f"new{suffix}", *options.split(), "--save", model]) == 0
            assert main(["predict", model, f"later{suffix}", "-o", output]) == 0
            if suffix:
                (folder / f"later{suffix}").write_bytes(Path(f"later{suffix}").read_bytes())
        images, _ = list_images(Path("later"))
        np.save(folder / "later-embeddings.npy", embed(images, unshift.load(model).reading))


if __name__ == "__main__":
    pin_estimators(Path(sys.argv[1]).resolve())
    pin_frames(Path(sys.argv[1]).resolve())
    pin_commands(Path(sys.argv[1]).resolve())

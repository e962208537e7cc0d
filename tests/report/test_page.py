import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import matplotlib
import numpy as np
import pandas as pd
import pytest

from unshift import diagnose
from unshift.methods.linear import LogisticClassifier
from unshift.report import render_report

CLASSES = ["<script>alert(1)</script>", "$x^$ {{ 7 }}", "_hidden & 猫"]
COLUMNS = ['"><img src=x onerror=alert(1)>', "</svg></table>", "$\\frac$", "_a", "w" * 5000]
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
# Runs in a page of its own, and reports on the one in its frame.
PROBE = """<iframe src="report.html" width="%d" height="900" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector('pre').textContent = JSON.stringify({
    text: page.body.innerText,
    foreign: all('script, img').length,
    drawings: all('svg').map(svg => svg.getBoundingClientRect().width),
    drawn: all('use').filter(point => point.getBoundingClientRect().width > 0).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  })"></iframe><pre></pre>"""


def judged(X, y, X_target):
    return diagnose(X, y, X_target, model=LogisticClassifier().fit(X, y))


@pytest.fixture(scope="module")
def found(shifted):
    X, y, X_target, _ = shifted(width=5, separation=1.0)
    return judged(pd.DataFrame(X, columns=COLUMNS), np.array(CLASSES)[y], X_target + 3)


@pytest.fixture
def browse(tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    flags = FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def open_page(page, width):
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        (tmp_path / "probe.html").write_text(PROBE % width, encoding="utf-8")
        command = [
            browser,
            *flags,
            f"--user-data-dir={tmp_path / 'profile'}",
            (tmp_path / "probe.html").as_uri(),
        ]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
        return json.loads(unescape(re.search("<pre>(.*)</pre>", dom, re.S)[1]))

    return open_page


@pytest.mark.parametrize("width", [1200, 380])
def test_in_a_browser_names_stay_text_and_every_point_is_drawn(found, browse, width):
    rows = [f"<b>part {n}</b>" for n in range(found.target_rows)]
    seen = browse(render_report(found, target_name="<i>new</i>.csv", row_names=rows), width)
    for text in [
        found.verdict,
        *CLASSES,
        *COLUMNS[:4],
        "<i>new</i>.csv",
        rows[found.least_certain[0].position],
    ]:
        assert text in seen["text"]
    assert (seen["foreign"], seen["overflow"]) == (0, 0)
    assert [size > 250 for size in seen["drawings"]] == [True, True]
    assert seen["drawn"] == 2 * (found.source_rows + found.target_rows)


def test_the_page_refers_to_nothing_outside_itself(found):
    page = render_report(found)
    assert not re.search(r"https?:|<link|<script|@import|url\((?!#)|href=\"(?!#)", page)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))


def test_the_page_is_repeatable_and_leaves_matplotlib_alone(found):
    settings = matplotlib.rcParams.copy()
    assert render_report(found) == render_report(found)
    assert settings == matplotlib.rcParams.copy()


def test_rows_are_named_by_position(found):
    names = pd.Series([f"part-{n}!" for n in range(found.target_rows)], index=range(found.target_rows)[::-1])
    position = found.most_unfamiliar[0].position
    page = render_report(found, row_names=names)
    assert re.search(rf">{position + 1}</td>\s*<td[^>]*><bdi>part-{position}!", page)
    with pytest.raises(ValueError, match="row_names has 2"):
        render_report(found, row_names=["a", "b"])


def test_a_file_name_that_is_not_utf8(found):
    assert b"caf?.csv" in render_report(found, source_name="caf\udce9.csv").encode()


def test_many_rows_and_classes_keep_the_page_small(shifted):
    found = judged(*shifted(rows=1000, classes=200, target_rows=4000)[:3])
    page = render_report(found)
    assert "188 more of 200 classes" in page
    assert len(page) < 400_000
    assert len(render_report(replace(found, classes=found.classes * 100))) < 500_000


def test_regression_and_a_single_row(shifted):
    X, _, X_target, _ = shifted()
    page = render_report(diagnose(X, X[:, 0], X_target[:1]))
    assert "Estimated mean error" in page
    assert "Estimated accuracy" not in page
    assert "rows least like the source" in page


def test_a_category_is_one_entry_and_rows_show_their_own_cells_as_text(browse, rng):
    old = pd.DataFrame({"size": rng.normal(size=200), "colour": rng.choice(["red", "blue"], 200)})
    new = old.assign(colour=rng.choice(["red", "blue", "<img src=x>"], 200))
    found = diagnose(old, old["size"] > 0, new, y_target=new["size"] > 0)
    seen = browse(render_report(found, cells=new), 380)
    assert [column.name for column in found.moved_columns] == ["colour"]
    for text in [
        "<img src=x>",
        "new category",
        "ROC area",
        f"{new['size'][found.least_certain[0].position]:.6g}",
    ]:
        assert text in seen["text"]
    assert (seen["foreign"], seen["overflow"]) == (0, 0)


def test_rows_show_their_images(found, tmp_path):
    pytest.importorskip("PIL.Image").new("RGB", (500, 300), "red").save(tmp_path / "a.png")
    page = render_report(found, images=[tmp_path / "a.png"] * found.target_rows)
    assert page.count('src="data:image/jpeg;base64,') == 40
    assert len(page) < 500_000

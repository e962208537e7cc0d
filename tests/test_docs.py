"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import unshift
from unshift.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name)


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        if "torch" in block:
            pytest.importorskip("torch")
        exec(compile(block, str(page), "exec"), names)


@pages_with("bash")
def test_commands_are_ones_that_the_program_takes(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    for line in (line for line in lines if line.startswith("unshift ")):
        app.parse_args(shlex.split(line, comments=True)[1:], exit_on_error=False)


def test_links_lead_to_files():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"]\(([^):#]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_importing_every_public_name_loads_no_torch():
    script = "import sys; from unshift import *; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_version_is_the_packages_and_heads_the_changelog():
    releases = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert unshift.__version__ == metadata.version("unshift") == releases[0]

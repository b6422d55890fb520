"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import native_only

import nd64 as nd

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


MARKS = {
    "dask.md": pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs Dask"),
    "neighbours.md": pytest.mark.large,  # it also downloads GPT-2
}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@native_only
@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.name, marks=MARKS.get(page.name, ())) for page in PAGES if examples(page)]
)
def test_examples_run(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples(page)))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything():
    named = set(re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text()))
    public = {*nd.__all__, *nd.linalg.__all__, *nd.fft.__all__, *nd.random.__all__, *dir(nd.NDArray)}
    assert {name for name in public - named if not name.startswith("_")} == set()

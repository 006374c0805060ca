"""The manual is true: its code runs, its links lead somewhere, and its reference pages are current."""

import re
from pathlib import Path

import pytest

from infra.reference import DOCS, pages

ROOT = DOCS.parent
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
PYTHON = re.compile(r"^```python\n(.*?)^```", re.M | re.S)


def name_of(page: Path):
    return page.name


@pytest.mark.parametrize("page", [page for page in MANUAL if PYTHON.search(page.read_text())], ids=name_of)
def test_the_python_on_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEBBFLOW_READER__MODEL", "multilingual")  # the one that a user gets
    names = {}
    for block in PYTHON.findall(page.read_text()):
        exec(compile(block, page.name, "exec"), names)
    if "memory" in names:
        names["memory"].close()


@pytest.mark.parametrize("page", MANUAL, ids=name_of)
def test_every_link_within_the_project_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in readme] == []


def test_the_reference_pages_are_current():
    assert {name: (DOCS / name).read_text() for name in pages()} == pages(), "run `make generated`"

import dataclasses
import re
import subprocess
import sys

import pytest

import clonegraph
from support.samples import RESPACED, TOTAL
from support.trees import FIXTURES, write_tree

ROOT = FIXTURES.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    # In a process of its own, since click keeps a command's help option from its first use.
    code = "from command_reference import reference; print(reference(), end='')"
    current = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "scripts", text=True)
    assert (ROOT / "docs/commands.md").read_text() == current, "run scripts/command_reference.py"


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    names = [field.name.replace("_", "-") for field in dataclasses.fields(clonegraph.Settings)]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """The fragment that GitHub gives each heading."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text())
    monkeypatch.chdir(write_tree(tmp_path, {"shop/cart.py": TOTAL, "shop/order.py": RESPACED}))
    exec(example, {})
    assert capsys.readouterr().out == "order.py 1 lexical 1.0\n"

"""The package of docs/plugins.md, built and installed for subprocesses only."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import clonegraph
from support.cli import run
from support.endpoints import Oxigraph
from support.rdf import exported, rows, triples_in
from support.trees import write_tree

PAGE = Path(__file__).resolve().parents[2] / "docs" / "plugins.md"
RULES = {
    "a.bzl": 'def rule(name):\n    # TODO: say "why"\n    return [name]\n',
    "b.star": "def rule( name ):\n  return [ name ]\n",
}
TODOS = "SELECT ?text { ?todo <https://example.org/todos#text> ?text }"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("plugin")
    files = re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE.read_text("utf-8"), re.S | re.M)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    source = write_tree(root / "source", dict(files))
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(root / "site")
    return root / "site"


def test_a_package_adds_a_language_triples_and_shapes(site, store, tmp_path):
    installed = {"store": store, "env": {"PYTHONPATH": str(site)}}
    tree = write_tree(tmp_path / "rules", RULES)
    run("index", tree, **installed)

    (copy,) = clonegraph.find(store, "a.bzl::rule").duplicates
    assert (copy.path, copy.language, copy.level) == ("b.star", "starlark", "lexical")
    assert rows(store, TODOS) == [('# TODO: say "why"',)]
    assert exported(store, "rules").count(b"example.org/todos#") == 4
    assert run("validate", "--format", "json", **installed).json["conforms"]

    spoilt = exported(store, "rules").decode().replace("todos#line>", "todos#row>")
    (tmp_path / "spoilt.nt").write_text(spoilt)
    assert "todos#line" in run("validate", tmp_path / "spoilt.nt", **installed, status=1).stdout

    with Oxigraph() as server:
        clonegraph.publish(store, "rules", clonegraph.Endpoint(server.url))
        assert server.triples() == triples_in(exported(store, "rules"))
        run("index", write_tree(tree, {"a.bzl": "x = 1\n"}), **installed)
        clonegraph.publish(store, "rules", clonegraph.Endpoint(server.url))
        assert rows(store, TODOS) == []
        assert not any("todo" in str(quad) for quad in server.quads())


@pytest.mark.parametrize(
    ("good", "bad", "status", "complaint"),
    [
        ("def shapes", "def other", 2, "'todos'.*does not implement GraphContributor"),
        ("sh:maxCount 1", "sh:uniqueLang true", 2, "'todos'.*sh:uniqueLang"),
        ("literal(number)", "literal(1 // 0)", 2, "'todos' failed on a.bzl: ZeroDivision"),
        ("literal(number)", "number", 2, "'todos' failed on a.bzl.*three strings"),
        ("{file.iri}/todo", "urn:todo", 2, "'todos' wrote about <urn:todo"),
        ("literal(number)", "literal(str(number))", 1, "plugin 'todos'.*sh:datatype"),
        ('EX + "text"', 'EX + "words"', 1, "plugin 'todos'.*no shape covers"),
        ('name="starlark"', 'name="python"', 2, "plugin 'starlark'.*another language"),
    ],
)
def test_a_bad_plugin_is_refused_by_name(site, store, tmp_path, good, bad, status, complaint):
    copy = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__"))
    module = copy / "clonegraph_example.py"
    module.write_text(module.read_text().replace(good, bad))
    tree = write_tree(tmp_path / "rules", RULES)
    outcome = run("index", tree, store=store, env={"PYTHONPATH": str(copy)}, status=status)
    assert re.search(complaint, outcome.stderr, re.DOTALL), outcome.stderr
    assert clonegraph.list_bundles(store).total == 0

"""Interrupts, odd names, and other people's packages."""

import csv
import io
import json
import signal
import subprocess
import sys
import unicodedata
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from clonegraph.frontend.cli.sparql_text import harmless
from support.cli import COMMAND, run
from support.git import GitRepo
from support.samples import TOTAL
from support.trees import write_tree

# Interrupts this process at the moment when a module is imported.
INTERRUPT = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finder:
    def find_spec(self, name, *_):
        if name == {!r}:
            os.kill(os.getpid(), signal.SIGINT)
sys.meta_path.insert(0, Finder())
import runpy
runpy.run_module("clonegraph", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["click", "lazy_loader", "clonegraph.frontend.cli.upkeep"])
def test_ctrl_c_during_start_up_prints_no_traceback(module):
    command = [*COMMAND[:2], "-c", INTERRUPT.format(module), "bundles"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) in ((-signal.SIGINT, ""), (130, "error: interrupted\n"))


def test_no_format_of_an_answer_can_drive_a_terminal(store):
    query = r'SELECT ("a\u001b[2J\u009b\u202e\rb" AS ?x) ("\u009b\u202e" AS ?y) {}'
    printed = run("sparql", query, "--format", "csv", store=store).stdout
    assert list(csv.reader(io.StringIO(printed)))[1][0] == r"a\x1b[2J\x9b\u202e\rb"
    answer = clonegraph.sparql(store, query)
    shown = {f: harmless(answer.serialize(f).decode(), f) for f in ("json", "tsv")}
    legal = clonegraph.sparql(store, query.replace(r"\u001b", ""))  # XML cannot hold that one
    shown["xml"] = harmless(legal.serialize("xml").decode(), "xml")
    assert all(text.replace("\n", "").replace("\t", "").isprintable() for text in shown.values())
    assert json.loads(shown["json"]) == json.loads(answer.serialize("json"))
    assert "\x9b\u202e" in ElementTree.fromstring(shown["xml"]).itertext()


def test_a_query_is_stopped_where_the_system_does_not_limit_its_memory():
    steps = " ".join(f"BIND(CONCAT(?v{n}, ?v{n}) AS ?v{n + 1})" for n in range(28))
    query = f"SELECT (STRLEN(?v28) AS ?n) {{ BIND('x' AS ?v0) {steps} }}"
    script = (
        "import pyoxigraph; from clonegraph._core import posix; posix.watch_memory(60);"
        f"list(pyoxigraph.Store().query({query!r}))"
    )
    # From a small parent, since Linux starts a child's peak at its parent's.
    ended = subprocess.run(["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", script])
    assert ended.returncode == 128 + signal.SIGKILL


def test_any_path_can_be_addressed(store, tmp_path):
    decomposed = unicodedata.normalize("NFD", "é")
    targets = {
        "a::b/c::d.py": ["a::b/c::d.py:2", "a::b/c::d.py::total"],
        "a.py::b.py": ["a.py::b.py:2", "a.py::b.py::total"],
        f"ü/caf{decomposed}.py": ["ü/café.py:2", unicodedata.normalize("NFD", "ü/café.py::total")],
        "a.py": ["a.py::total"],
    }
    repo = GitRepo(tmp_path / "shop")
    repo.commit(dict.fromkeys([*targets, "log:12"], TOTAL))
    clonegraph.index(store, repo)
    for path, spellings in targets.items():
        for typed in spellings:
            chunk = clonegraph.find(store, typed).chunk
            assert (chunk.path, chunk.symbol) == (path, "total")
    assert [clonegraph.find(store, p).chunk.path for p in ("a.py::b.py", "log:12")] == [
        *("a.py::b.py", "log:12")
    ]
    with pytest.raises(InputError, match="has no 'other': the nearest are total"):
        clonegraph.find(store, "a::b/c::d.py::other")
    for typed in ("a::b/c::d.py::total", "ü/café.py:2"):
        assert clonegraph.history(store, typed, repo=repo).versions


def test_serving_beside_an_older_mcp_says_what_to_do(tmp_path, monkeypatch):
    write_tree(tmp_path, {"mcp-1.27.0.dist-info/METADATA": "Name: mcp\nVersion: 1.27.0\n"})
    monkeypatch.syspath_prepend(tmp_path)
    outcome = CliRunner().invoke(cli, "serve")
    assert (outcome.exit_code, "environment of its own" in outcome.stderr) == (2, True)

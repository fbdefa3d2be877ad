import hashlib
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

import clonegraph
from clonegraph.frontend.cli import COMMANDS, cli
from support.cli import COMMAND, run
from support.samples import RESPACED, TOTAL, folder_digest, module
from support.trees import write_tree


@pytest.fixture
def shop(tmp_path):
    return write_tree(tmp_path / "shop", {"a.py": TOTAL, "web/b.py": RESPACED, "c.py": module(1)})


def test_index_find_list_and_remove(shop, store):
    report = run("index", shop, "--format", "json", store=store).json
    expected = {"bundle": "shop", "files": 3, "chunks": 8, "analyzed_files": 3, "conforms": True}
    assert report | expected == report and report["skipped"] == []
    found = run("find", "a.py::total", "--format", "json", store=store).json
    assert found["chunk"] | {"hashes": None} == {
        "bundle": "shop",
        "chunk_idx": 1,
        "path": "a.py",
        "language": "python",
        "kind": "function",
        "symbol": "total",
        "parent_symbol": None,
        "hashes": None,
        "begin_line": 1,
        "end_line": 5,
        "begin_byte": 0,
        "end_byte": len(TOTAL) - 1,
        "tokens": 38,
    }
    assert "web/b.py:1  total  lexical" in run("find", "a.py:2", cwd=shop, store=store).stdout
    assert "shop" in run("--store", store.directory, "bundles").stdout
    run("remove", "shop", "--store", store.directory)
    assert run("bundles", "--format", "json", store=store).json["bundles"] == []


def test_chunks_shows_the_text_that_was_hashed_and_stores_nothing(shop, store):
    report = run("chunks", "web", "--normalized", "--format", "json", cwd=shop, store=store).json
    function = report["chunks"][1]
    assert (function["bundle"], function["path"], function["chunk_idx"]) == ("web", "b.py", None)
    for level, text in function["normalized"].items():
        assert hashlib.sha256(text.encode()).hexdigest() == function["hashes"][level]
    assert not store.directory.exists()


def test_on_a_terminal_index_shows_progress_and_ends_with_the_top_groups(shop, store):
    (shop / "clonegraph.toml").write_text("min-tokens = 10\n")
    ours, theirs = pty.openpty()
    command = [*COMMAND, "index", ".", "--store", str(store.directory)]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=shop, env=environment, stdout=theirs, stderr=theirs
    ) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    assert child.returncode == 0
    assert all(text in shown for text in (b"Indexing shop", b"1. total", b"web/b.py:1"))


def test_a_path_cannot_drive_the_terminal(tmp_path):
    write_tree(tmp_path, {"a\x1b[2J.py": TOTAL})
    assert "a\\x1b[2J.py:1" in run("chunks", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["index", "missing"], "No such file"),
        (["index", "a.py"], "not a folder"),
        (["index"], "PATH_OR_URL"),
        (["index", ".", "--name", " "], "--name"),
        (["index", ".", "--rev", "HEAD"], "repository"),
        (["index", ".", "--jobs", "0"], "jobs"),
        (["index", ".", "--max-file-size", "big"], "500k"),
        (["remove", "other"], "the store has shop"),
        (["find", "77"], "0 to 7"),
        (["find", "0", "--scope", "all"], "global"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_changes_nothing(shop, store, arguments, says):
    clonegraph.index(store, shop)
    before = folder_digest(store.directory)
    outcome = run(*arguments, cwd=shop, store=store, status=2)
    assert says in outcome.stderr and not outcome.stdout
    assert folder_digest(store.directory) == before


def test_a_store_of_a_newer_format_is_refused_untouched(shop, store):
    clonegraph.index(store, shop)
    with closing(sqlite3.connect(store.directory / "clonegraph.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = folder_digest(store.directory)
    for arguments in (["bundles"], ["index", shop], ["rebuild"]):
        assert "format 99" in run(*arguments, store=store, status=2).stderr
    assert folder_digest(store.directory) == before


def test_a_defaulted_name_does_not_take_over_that_of_another_folder(shop, store, tmp_path):
    clonegraph.index(store, shop)
    twin = write_tree(tmp_path / "elsewhere/shop", {"z.py": TOTAL})
    assert "--name" in run("index", twin, store=store, status=2).stderr
    assert clonegraph.index(store, twin, name="shop").files == 1


def test_every_command_takes_a_store():
    for name in COMMANDS:
        options = {flag for param in cli.get_command(None, name).params for flag in param.opts}
        assert "--store" in options, name
        assert "--format" in options or name in ("hook", "lsp"), name  # these speak a protocol


def test_a_plugin_can_use_the_css_selectors_that_the_program_defers():
    script = """if True:
        import sys
        from clonegraph.__main__ import _import_on_first_use
        _import_on_first_use("soupsieve")
        import bs4
        assert "soupsieve.css_parser" not in sys.modules
        assert bs4.BeautifulSoup("<p><b>x</b></p>", "html.parser").select_one("p > b").text == "x"
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "click" in imported
    assert not imported & {"numpy", "rdflib", "mcp", "rich", "tree_sitter", "pyoxigraph", "jinja2"}

"""A store that the first release wrote is upgraded by whichever command opens it."""

import hashlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

import clonegraph
from clonegraph._core.plugins import graph_contributors
from clonegraph._store import schema
from clonegraph._store.connection import FORMAT
from clonegraph.model import iri, literal
from support.cli import DOOMED
from support.rdf import rows
from support.samples import triples
from support.store_fixture import STORES

BUNDLES = ["depot", "shop@v1", "shop@v2"]
DEEP = "".join(f"{' ' * depth}if x:\n" for depth in range(600)) + " " * 600 + "y = 'z'\n"


def old_store(folder):
    return clonegraph.Store(shutil.copytree(STORES / "format-1/store", folder))


@pytest.fixture
def old(tmp_path):
    with old_store(tmp_path / "store") as store:
        yield store


def sql(store, statement, *arguments):
    with closing(sqlite3.connect(store.directory / "clonegraph.sqlite")) as db, db:
        return db.execute(statement, arguments).fetchall()


def stored_hash(store, path):
    query = "SELECT sha256 FROM analyses JOIN files ON analyses.id = analysis_id WHERE path = ?"
    return sql(store, query, path)[0][0]


def names(store):
    return [bundle.name for bundle in clonegraph.list_bundles(store).bundles]


def test_a_writer_upgrades_and_keeps_the_vectors(old, caplog):
    query = "SELECT * FROM vectors ORDER BY lexical"
    vectors = sql(old, query)
    clonegraph.remove(old, "shop@v1")
    assert sql(old, "PRAGMA user_version") == [(FORMAT,)]
    assert vectors and sql(old, query) == vectors
    assert rows(old, "SELECT DISTINCT ?s { ?b cbml2:hashScheme ?s }") == [("2",)]
    assert caplog.text.count("upgrading the store") == 1


def test_languages_are_detected_again_and_bad_sources_lock_nobody_out(old, caplog):
    sql(old, "UPDATE analyses SET language = 'gone' WHERE sha256 = ?", stored_hash(old, "b.py"))
    sql(old, "UPDATE sources SET content = x'00' WHERE sha256 = ?", stored_hash(old, "d.py"))
    was, deep = stored_hash(old, "c.py"), hashlib.sha256(DEEP.encode()).hexdigest()
    sql(old, "UPDATE sources SET content = ? WHERE sha256 = ?", zlib.compress(DEEP.encode()), was)
    for table in ("sources", "analyses"):
        sql(old, f"UPDATE {table} SET sha256 = ? WHERE sha256 = ?", deep, was)

    files = clonegraph.list_chunks(old, "depot", kind="file").chunks
    languages = {file.path: file.language for file in files}
    assert languages == {"a.py": "python", "b.py": "python", "c.py": "text"}
    assert clonegraph.chunk_detail(old, files[2].chunk_idx, bundle="depot").source == DEEP
    assert [skip.path for skip in clonegraph.duplicates(old, ["depot"]).skipped] == ["c.py", "d.py"]
    assert all(told in caplog.text for told in ("c.py of depot", "d.py of depot", "language gone"))
    assert clonegraph.verify(old).intact


def test_new_tables_and_columns_come_from_the_schema_files(old, monkeypatch):
    additions = """ALTER TABLE bundles ADD COLUMN colour TEXT NOT NULL DEFAULT 'red';
                   CREATE TABLE extra (n); CREATE INDEX extra_by_n ON extra (n);"""
    script = schema.schema_script() + additions
    monkeypatch.setattr(schema, "schema_script", lambda: script)
    assert names(old) == BUNDLES
    assert sql(old, "SELECT DISTINCT colour FROM bundles") == [("red",)]
    assert sql(old, "SELECT * FROM extra INDEXED BY extra_by_n") == []


class Sizes:
    def triples(self, file):
        return [(iri(file.iri), "<urn:example:chunks>", literal(len(file.fragments)))]

    def shapes(self):
        return """@prefix sh: <http://www.w3.org/ns/shacl#> .
            <urn:example:Sizes> a sh:NodeShape ; sh:targetSubjectsOf <urn:example:chunks> ;
                sh:property [ sh:path <urn:example:chunks> ; sh:maxCount 1 ] ."""


def test_a_plugin_writes_its_triples_again_and_a_missing_one_is_named(old, monkeypatch, caplog):
    installed = graph_contributors() | {"sizes": Sizes()}
    for module in ("_rdf.describer", "_store.upgrade"):
        monkeypatch.setattr(f"clonegraph.{module}.graph_contributors", lambda: installed)
    used = json.dumps([*installed, "gone"])
    sql(old, "UPDATE meta SET value = ? WHERE key = 'contributors'", used)
    assert rows(old, 'SELECT ?n { ?f cbm:path "cart.py" ; <urn:example:chunks> ?n }') == [("2",)]
    assert "'gone' is not installed" in caplog.text and "sizes" not in caplog.text


def test_a_read_only_store_answers_from_a_copy(old, monkeypatch, caplog):
    # Permissions do not bind root, as whom tests may run.
    monkeypatch.setattr(os, "access", lambda path, _: not str(path).startswith(str(old.directory)))
    expected = json.loads((STORES / "format-1/contents.json").read_text())["near"]
    found = clonegraph.find(old, "cart.py::total", bundle="shop@v2", scope="global", level="near")
    assert [[match.bundle, match.path, match.level] for match in found.duplicates] == expected
    assert rows(old, "SELECT DISTINCT ?s { ?b cbml2:hashScheme ?s }") == [("2",)]
    assert caplog.text.count("read-only") == 1
    assert sql(old, "PRAGMA user_version") == [(1,)]


def test_a_killed_upgrade_leaves_either_format_whole(old, tmp_path):
    def start(store, step):
        command = [*DOOMED, str(signal.SIGKILL.value), str(step), "bundles", "--store"]
        return subprocess.run([*command, store.directory], capture_output=True, text=True)

    finished = start(old, 0)
    assert finished.stderr.startswith("warning: upgrading the store")
    steps = int(finished.stdout.split()[-1])
    expected, formats = triples(old), set()
    for step in (steps * 7 // 8, steps):  # while the graph is being written, and afterwards
        with old_store(tmp_path / str(step)) as store:
            assert start(store, step).returncode == -signal.SIGKILL
            formats.update(sql(store, "PRAGMA user_version")[0])
            assert triples(store) == expected
            assert clonegraph.verify(store).intact
    assert formats == {1, FORMAT}

import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph._store.store import snapshot
from clonegraph.errors import InputError, StoreError
from clonegraph.frontend.cli import cli
from support.samples import RESPACED, TOTAL, triples
from support.store_fixture import STORES
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with a store whose checkout is gone, and its backup."""
    folder = tmp_path_factory.mktemp("backup")
    with clonegraph.Store(folder / "store") as store:
        tree = write_tree(folder / "shop", {"a.py": TOTAL, "b.py": RESPACED})
        clonegraph.index(store, tree, settings=ONE_JOB)
        shutil.rmtree(tree)
        assert command(store, "backup", folder / "file").stdout.startswith("Backed 1 bundle up")
    return folder


@pytest.fixture
def store(original, tmp_path):
    shutil.copy(original / "file", tmp_path)
    with clonegraph.Store(shutil.copytree(original / "store", tmp_path / "store")) as copy:
        yield copy


def command(store, *arguments):
    return CliRunner().invoke(cli, [*map(str, arguments), "--store", str(store.directory)])


def cut(file, size):
    file.write_bytes(file.read_bytes()[:size])


def foreign(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE TABLE other (x)")


DAMAGE = {
    "empty": lambda file: cut(file, 0),
    "one byte": lambda file: cut(file, 1),
    "cut short": lambda file: cut(file, 8192),
    "missing": lambda file: file.unlink(),
    "another database": foreign,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_catalog_is_never_taken_for_a_new_store(store, tmp_path, damage):
    good = (tmp_path / "file").read_bytes()
    DAMAGE[damage](store.directory / "clonegraph.sqlite")
    verified = command(store, "verify")
    assert (verified.exit_code, "clonegraph restore" in verified.stdout) == (1, True)
    tree = write_tree(tmp_path / "new", {"a.py": ""})
    for arguments in (["bundles"], ["index", tree], ["rebuild"], ["backup", tmp_path / "file"]):
        outcome = command(store, *arguments)
        assert (outcome.exit_code, "is damaged" in outcome.stderr) == (2, True), arguments
    assert (tmp_path / "file").read_bytes() == good
    assert list(store.directory.glob("graph/*"))


def test_a_backup_restores_a_damaged_store(store, tmp_path):
    before = triples(store), clonegraph.find(store, "a.py:1", level="near")
    cut(store.directory / "clonegraph.sqlite", 0)
    assert command(store, "restore", tmp_path / "file", "-j1").stdout.startswith(
        "Restored 1 bundle"
    )
    assert (triples(store), clonegraph.find(store, "a.py:1", level="near")) == before
    assert clonegraph.verify(store).intact
    assert len(list(store.directory.glob("graph/*"))) == 1
    clonegraph.remove(store, "shop")


def test_only_force_replaces_a_sound_store_and_its_reader_finishes(store, tmp_path):
    with pytest.raises(InputError, match="--force"):
        clonegraph.restore(store, tmp_path / "file")
    released = STORES / "format-1/store/clonegraph.sqlite"
    with snapshot(store) as view:
        restored = clonegraph.restore(store, released, force=True, settings=ONE_JOB)
        with view.graph() as graph:
            assert len(graph) and view.content(view.source_hashes()[0])
    assert sorted(b.name for b in clonegraph.list_bundles(store).bundles) == sorted(
        restored.bundles
    )
    assert len(restored.bundles) > 1 and clonegraph.verify(store).intact


def test_a_bad_file_changes_nothing(store, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Keep me")
    cut(tmp_path / "file", 20_000)
    for file, complaint in ((notes, "not a backup"), (tmp_path / "file", "is damaged")):
        with pytest.raises(InputError, match=complaint):
            clonegraph.restore(store, file, force=True)
    targets = {notes: "not a backup", store.directory / "b": "inside", tmp_path / "a/b": "write"}
    for file, complaint in targets.items():
        with pytest.raises(InputError, match=complaint):
            clonegraph.backup(store, file)
    assert notes.read_text() == "Keep me" and clonegraph.verify(store).intact
    with closing(sqlite3.connect(store.directory / "clonegraph.sqlite")) as db, db:
        db.execute("UPDATE sources SET content = x'00'")
    with pytest.raises(StoreError, match="nothing was backed up"):
        clonegraph.backup(store, tmp_path / "file")

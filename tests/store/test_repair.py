import shutil
import sqlite3
from contextlib import closing

import pytest

import clonegraph
from clonegraph.errors import StoreError
from support.cli import run
from support.samples import EDITED, RESPACED, TOTAL, triples
from support.trees import write_tree


@pytest.fixture
def orphan(store, tmp_path):
    """A store whose checkout is gone."""
    tree = write_tree(tmp_path / "r", {"a.py": TOTAL, "b.py": RESPACED, "c.py": EDITED})
    clonegraph.index(store, tree)
    shutil.rmtree(tree)
    return store


def largest_table(store):
    return max(store.directory.glob("graph/*/*.sst"), key=lambda file: file.stat().st_size)


def scramble(file):
    file.write_bytes(bytes(byte ^ 0x55 for byte in file.read_bytes()))


DAMAGE = {
    "no graph": lambda store: shutil.rmtree(store.directory / "graph"),
    "no table": lambda store: largest_table(store).unlink(),
    "short table": lambda store: largest_table(store).write_bytes(b"short"),
    "scrambled tables": lambda store: [scramble(f) for f in store.directory.glob("graph/*/*.sst")],
    "scrambled manifest": lambda store: scramble(next(store.directory.glob("graph/*/MANIFEST*"))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_graph_is_named_and_rebuilt_from_the_stored_sources(orphan, damage):
    before = triples(orphan), clonegraph.find(orphan, "a.py:1", level="near")
    orphan.close()
    DAMAGE[damage](orphan)
    with pytest.raises(StoreError, match=r"damaged.*clonegraph rebuild"):
        clonegraph.find(orphan, "a.py:1")
    assert "damaged" in clonegraph.verify(orphan).problems[0]
    assert clonegraph.rebuild(orphan).bundles == ("r",)
    assert (triples(orphan), clonegraph.find(orphan, "a.py:1", level="near")) == before
    assert clonegraph.verify(orphan).intact


def test_the_commands_report_and_mend_damage(orphan, tmp_path):
    largest_table(orphan).unlink()
    assert "is missing" in run("verify", store=orphan, status=1).stdout
    other = write_tree(tmp_path / "other", {"a.py": TOTAL})
    for arguments in (["index", other], ["sparql", "ASK {}"]):
        assert "clonegraph rebuild" in run(*arguments, store=orphan, status=2).stderr
    run("rebuild", store=orphan)
    assert run("verify", "--format", "json", store=orphan).json["intact"]


def test_a_damaged_catalog_is_named(orphan):
    scramble(orphan.directory / "clonegraph.sqlite")
    assert "catalog" in run("bundles", store=orphan, status=2).stderr


def test_hashes_of_another_scheme_are_never_mixed_in_and_rebuild_renews_them(orphan, tmp_path):
    before = clonegraph.list_chunks(orphan)
    with closing(sqlite3.connect(orphan.directory / "clonegraph.sqlite")) as db, db:
        db.execute("""UPDATE meta SET value = '"0"' WHERE key = 'scheme'""")
        db.execute("UPDATE fragments SET lexical = exact")
    with pytest.raises(StoreError, match=r"hash scheme 0.*clonegraph rebuild"):
        clonegraph.index(orphan, write_tree(tmp_path / "other", {"a.py": TOTAL}))
    clonegraph.rebuild(orphan)
    assert clonegraph.list_chunks(orphan) == before

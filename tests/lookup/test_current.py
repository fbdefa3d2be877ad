"""A question about a working tree is answered from its files as they are now."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

import clonegraph
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._store.store import snapshot
from clonegraph.errors import InputError
from support.gate import OTHER, RETRY, TOTAL
from support.git import GitRepo
from support.trees import write_tree


@pytest.fixture
def shop(store, tmp_path, monkeypatch):
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"a.py": TOTAL + OTHER, "b.py": TOTAL, "c.py": RETRY}, tag="v1")
    clonegraph.index(store, repo, settings=clonegraph.Settings(jobs=1))
    monkeypatch.chdir(repo)
    return repo


def places(chunks):
    return [(chunk.path, chunk.symbol, chunk.begin_line) for chunk in chunks]


def test_every_lookup_follows_edits_new_files_and_deletions(store, shop):
    clonegraph.index(store, shop, revisions=["v1"])
    before = clonegraph.find(store, "a.py:1")
    retry = clonegraph.find(store, "c.py::retry").chunk.chunk_idx
    assert len(clonegraph.duplicates(store).groups) == 1
    assert not clonegraph.moves(store, "shop@v1", "shop").changes
    shop.write({"a.py": RETRY + TOTAL, "b.py": None, "c.py": None, "new.py": "\n" + TOTAL + OTHER})

    total, copy = ("a.py", "total", 11), ("new.py", "total", 2)
    assert clonegraph.find(store, "a.py:1").chunk.symbol == "retry"
    assert clonegraph.chunk_detail(store, "a.py:1").source == RETRY.rstrip()
    for target in ("a.py:12", before.chunk.chunk_idx, before.chunk.hashes.lexical):
        found = clonegraph.find(store, target)
        assert (places([found.chunk, *found.duplicates]), found.warnings) == ([total, copy], ())
    with pytest.raises(InputError, match=r"was retry in c\.py, which has been deleted"):
        clonegraph.find(store, retry)
    assert places(clonegraph.list_chunks(store, symbol="TOT").chunks) == [total, copy]
    by_hash = clonegraph.find_by_hash(store, before.chunk.hashes.exact, bundle="shop")
    assert places(by_hash.chunks) == [total, copy]
    (group,) = clonegraph.duplicates(store).groups
    assert sorted(places(group.members)) == [total, copy]
    moved = clonegraph.moves(store, "shop@v1", "shop").changes
    assert ("a.py", "retry", 1) in places(c.after for c in moved if c.change == "moved")
    assert clonegraph.history(store, "a.py:1").versions[0].change == "moved"


def test_a_global_lookup_follows_other_working_trees_too(store, shop, tmp_path):
    clonegraph.index(store, depot := write_tree(tmp_path / "depot", {"old.py": RETRY}))
    (depot / "old.py").rename(depot / "new.py")
    found = clonegraph.find(store, "c.py::retry", scope="global")
    checked = clonegraph.check_code(store, RETRY, path="c.py", scope="global")
    assert places(found.duplicates) == places(checked.matches) == [("new.py", "retry", 1)]


def test_an_answer_says_that_it_may_be_stale_once_the_folder_is_gone(store, shop, tmp_path):
    shutil.move(shop, tmp_path / "moved")
    with clonegraph.working_in(tmp_path):
        detail = clonegraph.chunk_detail(store, "a.py:1")
        answers = [
            *(detail, clonegraph.find(store, "a.py:1"), clonegraph.list_chunks(store)),
            *(clonegraph.duplicates(store), clonegraph.check_code(store, TOTAL, path="x.py")),
            clonegraph.find_by_hash(store, detail.chunk.hashes.exact),
        ]
    for answer in answers:
        assert "may be stale" in answer.warnings[0] and "clonegraph index" in answer.warnings[0]


def test_a_revision_that_stands_in_for_the_working_tree_says_so(store, shop):
    clonegraph.index(store, shop, revisions=["v1"])
    clonegraph.remove(store, "shop")
    for answer in (clonegraph.find(store, "a.py:1"), clonegraph.check_files(store, ["a.py"])):
        assert "shop@v1 is a revision" in answer.warnings[0]
    assert not clonegraph.find(store, "a.py:1", bundle="shop@v1").warnings


def test_the_only_bundle_does_not_stand_in_for_another_checkout(store, shop, tmp_path):
    other = GitRepo(tmp_path / "other")
    other.write({"a.py": RETRY.replace("retry", "again") + TOTAL})
    with clonegraph.working_in(other):
        for scope in ("bundle", "global"):
            report = clonegraph.check_code(store, "def f(): return 1", path="x.py", scope=scope)
            assert (report.status, f"clonegraph index {other}" in report.reason) == ("unchecked", 1)
        with pytest.raises(InputError, match=f"no index of {other}"):
            clonegraph.find(store, "a.py:1")
        # No file here has that path, so the question is about the bundle.
        assert clonegraph.find(store, "b.py:1").total == 1
    assert clonegraph.check_files(store, [other.path / "a.py"]).status == "unchecked"


@pytest.mark.parametrize("place", ["../linked", ".agents/linked"])
def test_a_linked_worktree_is_the_same_repository(store, shop, place):
    shop.git("worktree", "add", "--quiet", place)
    linked = (shop.path / place).resolve()
    write_tree(linked, {"d.py": OTHER})
    assert clonegraph.check_files(store, [linked / "c.py"], scope="global").status == "clear"
    found = clonegraph.find(store, f"{linked}/a.py::read_rows")
    assert (found.chunk.path, places(found.duplicates)) == ("a.py", [("d.py", "read_rows", 1)])
    assert clonegraph.find(store, "a.py::read_rows").total == 0
    assert clonegraph.index(store, shop).files == 3
    clonegraph.index(store, linked)
    assert clonegraph.find(store, "c.py::retry", scope="global").total == 0
    assert clonegraph.check_files(store, [linked / "c.py"], scope="global").status == "clear"
    assert len(clonegraph.duplicates(store).groups) == 1


def test_a_write_keeps_what_was_derived_from_other_bundles(store, shop, tmp_path):
    def layer():
        with snapshot(store) as view:
            return stored_layer(view, [view.bundle("shop")])

    first, report = layer(), clonegraph.duplicates(store, ["shop"])
    analysis = first.file("shop", "c.py").analysis
    clonegraph.index(store, write_tree(tmp_path / "depot", {"a.py": RETRY}))
    assert layer() is first and clonegraph.duplicates(store, ["shop"]) is report
    assert clonegraph.find(store, "c.py::retry", scope="global", level="near").total == 1
    shop.write({"b.py": OTHER})
    clonegraph.index(store, shop)
    assert (second := layer()) is not first and second.file("shop", "c.py").analysis is analysis
    clonegraph.rebuild(store)
    assert layer() is not second
    assert clonegraph.find(store, "b.py:1", level="near").total == 1


def test_a_bundle_says_when_it_was_indexed(store, shop):
    (bundle,) = clonegraph.list_bundles(store).bundles
    age = datetime.now(UTC) - datetime.fromisoformat(bundle.indexed_at)
    assert timedelta(0) <= age < timedelta(hours=1)

import os
import random
import sqlite3
from contextlib import closing

import pytest

import clonegraph
from clonegraph._sources import folder
from clonegraph._store import graph_sync
from clonegraph.errors import InputError
from support.git import GitRepo
from support.samples import EDITED, RENAMED, TOTAL, disk_bytes, module, triples
from support.trees import write_tree


def test_a_second_run_analyses_only_what_changed(store, tmp_path):
    root = write_tree(tmp_path / "r", {f"m{n}.py": module(n) for n in range(20)})
    assert clonegraph.index(store, root).analyzed_files == 20
    assert clonegraph.index(store, root).analyzed_files == 0
    before = triples(store)
    write_tree(root, {"m3.py": TOTAL})
    assert clonegraph.index(store, root).analyzed_files == 1
    # The chunks after it are renumbered, and none of their triples is rewritten.
    assert len(before - triples(store)) < len(before) / 19


def test_an_edit_that_keeps_the_size_and_time_is_seen(store, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", -(10**12))  # trust every signature
    file = write_tree(tmp_path / "r", {"a.py": TOTAL}) / "a.py"
    clonegraph.index(store, file.parent)
    status = file.stat()
    file.write_text(EDITED)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert clonegraph.index(store, file.parent).analyzed_files == 1


def test_a_known_file_is_still_screened_by_the_new_settings(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({"a.py": "# @generated\n" + TOTAL}, "one")
    generous = clonegraph.Settings(include_generated=True)
    assert clonegraph.index(store, repo, revisions=["HEAD"], settings=generous).files == 1
    assert clonegraph.index(store, repo, revisions=["HEAD"]).files == 0


def test_a_refused_file_is_read_again_only_after_it_or_the_settings_change(
    store, tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", -(10**12))
    root = write_tree(tmp_path / "r", dict.fromkeys(("a.py", "b.py"), "# @generated\n" + TOTAL))
    first = clonegraph.index(store, root)
    with monkeypatch.context() as unreadable:
        unreadable.setattr(folder, "_read_regular_file", pytest.fail)
        for _ in range(2):
            assert clonegraph.index(store, root).skipped == first.skipped
    write_tree(root, {"a.py": TOTAL})
    assert clonegraph.find(store, "a.py::total").total == 0
    assert [skip.path for skip in clonegraph.index(store, root).skipped] == ["b.py"]
    generous = clonegraph.Settings(include_generated=True)
    assert clonegraph.index(store, root, settings=generous).files == 2


def test_revisions_and_the_working_tree_share_file_versions(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    first = repo.commit({f"m{n}.py": module(n) for n in range(5)}, "one", tag="v1")
    repo.commit({"m0.py": TOTAL}, "two", tag="v2")
    report = clonegraph.index(store, repo, revisions=["v1", "v2"])
    assert [(b.bundle, b.analyzed_files) for b in report.bundles] == [("r@v1", 5), ("r@v2", 1)]
    assert (report.bundle, report.bundles[0].commit) == ("r@v2", first)
    assert [b.name for b in clonegraph.list_bundles(store).bundles if b.latest] == ["r@v2"]
    assert clonegraph.index(store, repo).analyzed_files == 0
    assert [b.name for b in clonegraph.list_bundles(store).bundles if b.latest] == ["r"]


def test_one_unknown_revision_stores_none(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({"a.py": TOTAL}, "one")
    with pytest.raises(InputError, match="nope"):
        clonegraph.index(store, repo, revisions=["HEAD", "nope"])
    assert not store.directory.exists()


def row_counts(store):
    with closing(sqlite3.connect(store.directory / "clonegraph.sqlite")) as db:
        tables = ("sources", "analyses", "fragments", "files", "bundle_files", "hash_index")
        return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables}


def answers(store):
    return [
        clonegraph.find(store, n, bundle=bundle.name, scope="global", level="near")
        for bundle in clonegraph.list_bundles(store).bundles
        for n in range(bundle.chunks)
    ]


# The share decides whether dead triples are deleted one by one or the graph is written afresh.
@pytest.mark.parametrize(("seed", "dead_share"), [(1, 1e9), (2, 1e9), (3, graph_sync._DEAD_SHARE)])
def test_any_sequence_of_changes_ends_as_a_fresh_index_would(
    store, tmp_path, monkeypatch, seed, dead_share
):
    monkeypatch.setattr(graph_sync, "_DEAD_SHARE", dead_share)
    chance = random.Random(seed)
    repo = GitRepo(tmp_path / "r")
    texts = [TOTAL, RENAMED, EDITED, module(1), "", None]
    held = {}  # for each stored bundle: its repository, revision and commit
    repo.commit({"fixed.py": module(2)}, "start")
    for step in range(12):
        edits = {chance.choice(["a.py", "b.py", "c/d.py"]): chance.choice(texts) for _ in range(2)}
        edits = {
            p: text for p, text in edits.items() if text is not None or (repo.path / p).exists()
        }
        commit = repo.commit({**edits, "step.txt": str(step % 2)}, f"step {step}")
        if held and chance.random() < 0.25:
            clonegraph.remove(store, name := chance.choice(sorted(held)))
            del held[name]
            continue
        name, revision = chance.choice(["one", "two"]), chance.choice([None, "x", "y"])
        if revision:
            repo.git("tag", "--force", revision)
        report = clonegraph.index(store, repo, name=name, revisions=[revision] if revision else [])
        held[report.bundle] = name, revision, commit
    with clonegraph.Store(tmp_path / "fresh") as fresh:
        for name, revision, commit in held.values():
            repo.git("checkout", "--detach", commit)
            if revision:
                repo.git("tag", "--force", revision)
            clonegraph.index(fresh, repo, name=name, revisions=[revision] if revision else [])
        assert triples(store) == triples(fresh) != set()
        assert row_counts(store) == row_counts(fresh)
        assert answers(store) == answers(fresh)


def test_more_revisions_cost_disk_only_for_what_changed(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({f"m{n}.py": module(n, 50) for n in range(40)}, "start", tag="v0")
    clonegraph.index(store, repo, revisions=["v0"])
    one = disk_bytes(store.directory)
    for n in range(1, 5):
        repo.commit({"m0.py": module(100 + n, 10)}, "edit", tag=f"v{n}")
        clonegraph.index(store, repo, revisions=[f"v{n}"])
        assert disk_bytes(store.directory) < 1.3 * one
    with clonegraph.Store(tmp_path / "fresh") as fresh:
        clonegraph.index(fresh, repo, revisions=[f"v{n}" for n in range(5)])
        assert triples(store) == triples(fresh)


def test_a_removed_bundle_gives_its_space_back_and_leaves_nothing(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "small", {"a.py": TOTAL}))
    graph, size = triples(store), disk_bytes(store.directory)
    large = write_tree(tmp_path / "large", {f"m{n}.py": module(n, 60) for n in range(50)})
    clonegraph.index(store, large)
    assert disk_bytes(store.directory) > 4 * size
    clonegraph.remove(store, "large")
    assert triples(store) == graph
    assert disk_bytes(store.directory) < 1.2 * size

"""`scan` and `duplicates`: what they read, and that they agree with each other and with lookups."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import clonegraph
from clonegraph import Settings, Target
from clonegraph.errors import InputError
from support.git import GitRepo
from support.near import FETCH, TOTAL, WALK
from support.trees import write_tree

EDITED = TOTAL.replace("16", "8")


def placeless(document):
    if isinstance(document, dict):
        kept = document.keys() - {"bundle", "bundles", "chunk_idx"}
        return {key: placeless(document[key]) for key in kept}
    return list(map(placeless, document)) if isinstance(document, list) else document


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Part of the standard library with a few copies of each level, scanned and stored."""
    package = Path(asyncio.__file__).parent
    files = {file.name: file.read_bytes() for file in package.glob("[lsw]*.py")}
    files |= {"a.py": TOTAL, "b.py": '"""Hi."""\n' + TOTAL.replace("amount", "due"), "empty.py": ""}
    script = "function f(a) { let s = 0; for (const x of a) { s += g(x, 1) * h(x.y, 2) - k(s); }"
    script += " log(s, a.length); return s / a.length; }"
    files |= {"a.js": script, "b.ts": script.replace("x", "z"), "c.js": script.replace("2", "3")}
    folder = write_tree(tmp_path_factory.mktemp("real"), files)
    with clonegraph.Store(tmp_path_factory.mktemp("store")) as store:
        clonegraph.index(store, folder)
        yield folder, store, clonegraph.scan([folder], settings=Settings(jobs=2))


def test_scan_and_duplicates_give_the_same_report_whatever_the_jobs(real):
    _, store, scanned = real
    stored = clonegraph.duplicates(store, settings=Settings(jobs=1))
    assert {"canonical", "near"} <= scanned.summary.groups_by_level.keys()
    assert placeless(stored.to_json()) == placeless(scanned.to_json())
    pairs = [[placeless(pair.to_json()) for pair in r.pairs()] for r in (stored, scanned)]
    assert pairs[0] == pairs[1]
    member = stored.groups[0].members[0]
    assert stored.content(member) == Path(stored.local_path(member)).read_bytes()
    assert stored.tokens(member).texts == scanned.tokens(scanned.groups[0].members[0]).texts


def test_a_lookup_and_a_sweep_give_the_same_pairs_the_same_scores(real):
    _, store, _ = real
    report = clonegraph.duplicates(store)
    swept = {}
    for pair in report.pairs():
        for own, other in ((pair.a, pair.b), (pair.b, pair.a)):
            swept.setdefault(own.chunk_idx, {})[other.chunk_idx] = pair.level, pair.score
    assert len(swept) > 30
    for own, expected in swept.items():
        found = clonegraph.find(store, Target(chunk_idx=own), level="near").duplicates
        assert {m.chunk_idx: (m.level, m.score) for m in found if m.tokens >= 50} == expected
    for first, *others in (group.members for group in report.groups):
        for member in others if first.kind != "block" and first.chunk_idx in swept else ():
            assert swept[first.chunk_idx][member.chunk_idx] == (member.level, member.score)


def test_hash_levels_without_blocks_do_not_load_numpy(real):
    script = (
        "import sys, clonegraph as c; s = c.Settings(level='canonical', blocks=False);"
        " print(len(c.duplicates(c.Store(sys.argv[1]), settings=s).groups), 'numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", script, real[1].directory]
    groups, loaded = subprocess.check_output(command, text=True).split()
    assert (int(groups) > 0, loaded) == (True, "False")


def test_a_path_given_twice_or_inside_another_is_not_its_own_clone(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"app/sub/a.py": TOTAL}))
    Path("link").symlink_to("app")
    report = clonegraph.scan(["app/sub", "app", "./app/", "link", "app/sub/a.py", tmp_path / "app"])
    assert (report.groups, report.summary.files, report.summary.bundles) == ((), 1, ("app",))


def test_single_files_are_named_by_their_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.py": TOTAL, "tests/a.py": EDITED, "x/b.png": "."}))
    report = clonegraph.scan(["tests/a.py", "a.py", "x"])
    (group,) = report.groups
    assert [(m.bundle, m.path, m.chunk_idx, m.category) for m in group.members] == [
        (".", "a.py", None, "source"),
        ("tests", "a.py", None, "test"),
    ]
    assert list(map(report.local_path, group.members)) == ["a.py", "tests/a.py"]
    assert [skip.path for skip in report.skipped] == ["x/b.png"]


def test_files_as_people_save_them_match_alike(tmp_path):
    saved = {"bom.py": "\ufeff" + EDITED, "crlf.py": EDITED.replace("\n", "\r\n")}
    files = {"a.py": TOTAL, "b.py": TOTAL, "wide.py": EDITED.encode("utf-16"), **saved}
    (group,) = clonegraph.scan(write_tree(tmp_path, files)).groups
    told = [[(d.from_, d.to, d.line) for d in member.differences] for member in group.members]
    assert sorted(told) == [[], [], [], [("8", "16", 6)], [("8", "16", 6)]]


def test_having_nothing_to_compare_is_said(store, tmp_path):
    assert "no file" in clonegraph.scan([tmp_path]).warnings[0]
    with pytest.raises(InputError, match="missing"):
        clonegraph.scan([tmp_path / "missing"])
    with pytest.raises(InputError, match="nothing to scan"):
        clonegraph.scan([])
    with pytest.raises(InputError, match="clonegraph index"):
        clonegraph.duplicates(store)


def test_a_file_that_changed_after_the_scan_is_not_shown_as_scanned(tmp_path):
    report = clonegraph.scan(write_tree(tmp_path, {"a.py": TOTAL, "b.py": TOTAL}))
    write_tree(tmp_path, {"a.py": FETCH})
    with pytest.raises(InputError, match="changed"):
        report.content(report.groups[0].members[0])


def test_a_remembered_report_does_not_outlive_a_write(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "one", {"a.py": TOTAL}))
    assert clonegraph.duplicates(store).groups == ()
    clonegraph.index(store, write_tree(tmp_path / "two", {"a.py": EDITED}))
    (group,) = clonegraph.duplicates(store).groups
    assert [member.bundle for member in group.members] == ["one", "two"]
    assert clonegraph.duplicates(store, ["two"]).groups == ()


def test_revisions_of_one_function_are_never_paired_and_a_pair_is_told_once(store, tmp_path):
    repo = GitRepo(tmp_path / "shop")
    edited_walk = WALK.replace("sorted", "list")
    repo.commit({"a.py": TOTAL, "b.py": TOTAL, "c.py": FETCH, "d.py": WALK}, "one", tag="v1")
    repo.commit({"a.py": EDITED, "d.py": edited_walk, "e.py": "x = 1\n"}, "two", tag="v2")
    clonegraph.index(store, repo.path, revisions=["v1", "v2"])
    for level, bundle in (("near", "shop@v2"), ("exact", "shop@v1")):
        report = clonegraph.duplicates(
            store, ["shop@v1", "shop@v2"], settings=Settings(level=level)
        )
        (group,), (pair,) = report.groups, report.pairs()
        for chunks in (group.members, (pair.a, pair.b)):
            assert sorted(chunk.path for chunk in chunks) == ["a.py", "b.py"]
            assert [chunk.bundle for chunk in chunks if chunk.path == "a.py"] == [bundle]

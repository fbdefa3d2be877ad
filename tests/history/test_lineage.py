import os
import re
from pathlib import Path

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.cli import run
from support.functions import RETRY, SLUG, TOTAL, TOTAL_EDITED, class_of, module, named
from support.mcp import call


def day(number):
    return f"2024-01-{number:02}T00:00:00Z"


def steps(lineage):
    return [(v.change, v.commit, v.chunk.path, v.chunk.qualified_name) for v in lineage.versions]


@pytest.fixture
def commits(repo):
    due = named(TOTAL_EDITED, "due")
    return [
        repo.commit({"a.py": SLUG}),
        repo.commit({"a.py": module(SLUG, TOTAL)}),
        repo.commit({"a.py": module(RETRY, SLUG, TOTAL.replace("= 0\n", "= 0  # cents\n"))}),
        repo.commit({"a.py": module(RETRY, SLUG, TOTAL_EDITED)}),
        repo.commit({"a.py": module(RETRY, SLUG), "b.py": TOTAL_EDITED}),
        repo.commit({"b.py": due}),
        repo.commit({"b.py": None, "lib/b.py": due}),
        repo.commit({"lib/b.py": "import os\n" + due}),
    ]


def test_the_log_and_the_bundles_give_one_lineage(store, repo, commits):
    from_log = clonegraph.history(store, "lib/b.py::due", repo=repo)
    assert not store.directory.exists()
    clonegraph.index(store, repo, revisions=commits[::-1])
    for lineage in (from_log, clonegraph.history(store, "lib/b.py:3")):
        assert steps(lineage) == [
            ("moved", commits[6], "lib/b.py", "due"),
            ("renamed", commits[5], "b.py", "due"),
            ("moved", commits[4], "b.py", "total"),
            ("modified", commits[3], "a.py", "total"),
            ("added", commits[1], "a.py", "total"),
        ]
        times = [None, day(7), day(6), day(5), day(4), day(2)]
        assert [v.valid_until for v in lineage.versions] == times[:-1]
        assert [v.valid_from for v in lineage.versions] == times[1:]
        assert [v.confidence == 1 for v in lineage.versions] == [True, True, True, False, True]
        assert (lineage.complete, lineage.warnings) == (True, ())


def test_an_older_bundle_knows_when_its_version_ended(store, repo, commits):
    clonegraph.index(store, repo, revisions=commits[1:4])
    lineage = clonegraph.history(store, "a.py::total", bundle=f"shop@{commits[1]}")
    assert [(v.valid_from, v.valid_until) for v in lineage.versions] == [(day(2), day(4))]
    assert not lineage.complete
    assert "no bundle before" in lineage.warnings[0]


def test_the_documented_query_dates_each_body(store, repo, commits):
    page = (Path(__file__).parents[2] / "docs/history.md").read_text()
    clonegraph.index(store, repo, revisions=commits[:6])
    query = re.search(r"```sparql\n(.*?)```", page, re.DOTALL)[1]
    rows = clonegraph.sparql(store, query).to_json()["results"]["bindings"]
    dates = [(row["first_seen"]["value"], row["last_seen"]["value"]) for row in rows]
    assert dates == [(day(2), day(3)), (day(4), day(5))]


def test_an_edit_in_the_working_tree_has_no_commit(store, repo):
    repo.commit({"a.py": TOTAL})
    repo.write({"a.py": TOTAL_EDITED})
    clonegraph.index(store, repo, revisions=["main"])
    clonegraph.index(store, repo)
    page = call(store, "chunk_history", path="a.py", symbol="total", limit=1).structured_content
    (version,) = page["versions"]
    assert (page["total"], version["change"], version["commit"]) == (2, "modified", None)


def test_commits_of_one_second_keep_their_order(store, repo):
    texts = [TOTAL.replace("2)", f"{n})") for n in range(5)]
    commits = [repo.commit({"a.py": text}, seconds=1_700_000_000) for text in texts]
    clonegraph.index(store, repo, revisions=sorted(commits))
    assert [v.commit for v in clonegraph.history(store, "a.py:1").versions] == commits[::-1]


def test_a_change_on_a_branch_belongs_to_its_commit_and_not_to_the_merge(store, repo):
    first = repo.commit({"a.py": module(TOTAL, SLUG, RETRY)})
    repo.git("switch", "-c", "side")
    edit = repo.commit({"a.py": module(TOTAL_EDITED, SLUG, RETRY)})
    repo.git("switch", "main")
    other = repo.commit({"a.py": module(TOTAL, SLUG, RETRY.replace("0.5", "2"))})
    repo.merge("side")
    for symbol, commit in (("total", edit), ("retry", other)):
        lineage = clonegraph.history(store, f"a.py::{symbol}", repo=repo)
        assert [v.commit for v in lineage.versions] == [commit, first]


def test_a_merge_of_an_edit_with_a_move_keeps_the_edit(store, repo):
    first = repo.commit({"a.py": module(TOTAL, SLUG)})
    repo.git("switch", "-c", "side")
    edit = repo.commit({"a.py": module(TOTAL_EDITED, SLUG)})
    repo.git("switch", "main")
    repo.commit({"a.py": None, "b.py": module(TOTAL, SLUG)})
    merge = repo.merge("side")
    lineage = clonegraph.history(store, "b.py::total", repo=repo)
    assert [step[:2] for step in steps(lineage)] == [
        ("moved", merge),
        ("modified", edit),
        ("added", first),
    ]


def test_an_edit_that_was_reverted_is_still_a_version(store, repo):
    for text in (TOTAL, TOTAL + "    audit()\n", TOTAL):
        repo.commit({"a.py": text})
    assert len(clonegraph.history(store, "a.py:1", repo=repo).versions) == 3


def test_the_same_text_in_another_class_is_a_move(store, repo):
    repo.commit({"a.py": module(class_of("Order", RETRY), class_of("Cart", SLUG, TOTAL))})
    move = repo.commit({"a.py": module(class_of("Cart", RETRY), class_of("Order", SLUG, TOTAL))})
    repo.commit({"a.py": "\n" + module(class_of("Cart", RETRY), class_of("Order", SLUG, TOTAL))})
    assert steps(clonegraph.history(store, "a.py::total", repo=repo))[0][:2] == ("moved", move)


def test_a_copy_ends_the_lineage_and_names_its_original(store, repo):
    repo.commit({"a.py": TOTAL})
    repo.commit({"b.py": TOTAL})
    (version,) = clonegraph.history(store, "b.py:1", repo=repo).versions
    assert (version.change, version.copied_from.path) == ("copied", "a.py")


def test_a_shallow_boundary_is_not_passed_off_as_the_beginning(repo, commits, tmp_path):
    repo.git("clone", "--depth=3", f"file://{repo}", tmp_path / "shallow")
    outcome = run("history", "lib/b.py::due", "--repo", ".", cwd=tmp_path / "shallow")
    assert outcome.stdout.splitlines() == [
        f"2024-01-07  {commits[6][:10]}  moved          lib/b.py:1 due  (unchanged)",
        f"2024-01-06  {commits[5][:10]}  oldest known   b.py:1 due",
    ]
    assert "git fetch --unshallow" in outcome.stderr


def test_an_unreadable_earlier_version_is_not_passed_off_as_the_beginning(store, repo):
    repo.commit({"a.py": "# @generated\n" + TOTAL_EDITED})
    repo.commit({"a.py": TOTAL})
    lineage = clonegraph.history(store, "a.py:1", repo=repo)
    assert not lineage.complete
    assert "a.py was skipped in the old revision: generated" in lineage.warnings[0]


@pytest.mark.parametrize("name", ["two words.py", "a\nb.py", "[x]*.py", os.fsdecode(b"caf\xe9.py")])
def test_odd_paths_in_a_subfolder_are_followed(store, repo, name):
    repo.commit({"web/old.py": TOTAL})
    repo.commit({"web/old.py": None, f"web/{name}": TOTAL})
    repo.commit({f"web/{name}": TOTAL_EDITED})
    lineage = clonegraph.history(store, f"{name}::total", repo=repo.path / "web")
    assert [version.change for version in lineage.versions] == ["modified", "moved", "added"]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("b.py::due", {}, "no file 'b.py' at HEAD: did you mean lib/b.py"),
        ("a.py", {}, "the target is a file: give one such as a.py::retry, a.py::slug"),
        ("a.py::total", {"revision": "HEAD~9"}, "unknown revision"),
        (3, {}, "PATH:LINE or PATH::SYMBOL"),
        ("a.py:1", {"bundle": "shop"}, "with --repo, pass --rev"),
        ("a.py:1", {"repo": None, "revision": "HEAD"}, "--rev needs --repo"),
    ],
)
def test_a_bad_target_says_what_is_valid(store, repo, commits, target, options, message):
    with pytest.raises(InputError, match=message):
        clonegraph.history(store, target, **{"repo": repo, **options})

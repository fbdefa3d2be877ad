"""What a report covers: groups between repositories, and paths that `.gitattributes` marks."""

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.git import GitRepo
from support.near import FETCH, TOTAL
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)


def test_between_keeps_only_what_spans_folders_or_repositories(tmp_path):
    write_tree(tmp_path, {"a/1.py": TOTAL, "a/2.py": FETCH, "a/3.py": FETCH, "b/1.py": TOTAL})
    folders = tmp_path / "a", tmp_path / "b"
    with clonegraph.Store(tmp_path / "store") as store:
        for folder in folders:
            clonegraph.index(store, folder, settings=ONE_JOB)
        assert clonegraph.duplicates(store).summary.groups == 2
        for report in (
            clonegraph.scan(folders, settings=ONE_JOB, between=True),
            clonegraph.duplicates(store, settings=ONE_JOB, between=True),
        ):
            assert [group.members[0].symbol for group in report.groups] == ["total"]
            assert [pair.a.symbol for pair in report.pairs()] == ["total"]
            assert report.summary.duplicated_lines == 2 * TOTAL.count("\n")
        with pytest.raises(InputError, match="two repositories"):
            clonegraph.duplicates(store, ["a"], between=True)
    with pytest.raises(InputError, match="two folders"):
        clonegraph.scan(tmp_path, between=True)


def test_gitattributes_count_from_a_subfolder_and_in_a_stored_revision(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    marks = "src/api/* linguist-generated\n"
    repo.commit({".gitattributes": marks, "src/a.py": TOTAL, "src/api/b.py": TOTAL})
    with clonegraph.Store(tmp_path / "store") as store:
        clonegraph.index(store, repo, revisions=["HEAD"], settings=ONE_JOB)
        stored = clonegraph.duplicates(store)
    for report in (stored, clonegraph.scan(tmp_path / "shop/src", settings=ONE_JOB)):
        assert [group.category for group in report.groups] == ["generated"]
        assert report.summary.actionable_lines == 0

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.cli import run
from support.git import GitRepo
from support.samples import TOTAL, module
from support.trees import write_tree


def test_a_list_carries_on_past_a_failure_and_resumes_cheaply(store, tmp_path):
    write_tree(tmp_path, {"one/a.py": TOTAL, "b/one/a.py": module(1)})
    repo = GitRepo(tmp_path / "remote")
    repo.commit({"a.py": TOTAL}, "one")
    lines = ["one", "", "# a comment", "late", f'  "{repo.path.as_uri()}" ', "b/one\ttwo", "one"]
    listed = tmp_path / "list.txt"
    listed.write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    outcome = run("index", "--from", listed, "--format", "json", store=store, status=2)
    assert [b["bundle"] for b in outcome.json["bundles"]] == ["one", "remote", "two"]
    assert [(f["line"], f["source"]) for f in outcome.json["failed"]] == [(4, "late")]
    assert "line 4" in outcome.stderr

    write_tree(tmp_path, {"late/a.py": TOTAL})
    again = clonegraph.index_list(store, listed)
    assert ([b.analyzed_files for b in again.bundles], again.failed) == ([0, 1, 0, 0], ())

    repo.commit({"b.py": module(2)}, "two")
    assert [b.analyzed_files for b in clonegraph.index_list(store, listed).bundles] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("content", "says"),
    [(None, "cannot read"), (b"\n# none\n", "names no"), (b"\0\1", "not a list")],
)
def test_a_bad_list_is_refused(store, tmp_path, content, says):
    if content is not None:
        (tmp_path / "list").write_bytes(content)
    with pytest.raises(InputError, match=says):
        clonegraph.index_list(store, tmp_path / "list")


def test_no_line_replaces_the_repository_of_an_earlier_one(store, tmp_path):
    write_tree(tmp_path, {"shop/a.py": TOTAL, "b/b.py": "", "list": "shop\nb\tshop\nshop/\tshop\n"})
    report = clonegraph.index_list(store, tmp_path / "list")
    assert [(f.line, f.reason[:26]) for f in report.failed] == [(2, "line 1 has the name 'shop'")]
    assert {chunk.path for chunk in clonegraph.list_chunks(store).chunks} == {"a.py"}

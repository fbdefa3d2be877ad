"""Trees in each of which a real kind of copy was once missed, or a file wrongly skipped."""

import json

import pytest

import clonegraph
from support.hashes import FIXTURES

LINES = (FIXTURES / "missed-copies.jsonl").read_text(encoding="utf-8").split("\n")
TREES = {tree["id"]: tree for tree in map(json.loads, filter(None, LINES))}


@pytest.mark.parametrize("name", TREES)
def test_a_scan_gives_what_the_tree_expects(name, tmp_path):
    tree = TREES[name]
    for path, text in tree["files"].items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
    arguments = tree.get("args", [])
    assert set(arguments[::2]) <= {"--exclude"}
    report = clonegraph.scan(
        tmp_path, settings=clonegraph.Settings(exclude=tuple(arguments[1::2]), jobs=1)
    )
    if tree["expect"] == "clone":
        paths = [{member.path for member in group.members} for group in report.groups]
        assert set(tree["files"]) in paths, tree["why"]
    elif tree["expect"] == "no_clone":
        assert not report.groups, tree["why"]
    else:
        assert (report.summary.files, report.skipped) == (len(tree["files"]), ()), tree["why"]

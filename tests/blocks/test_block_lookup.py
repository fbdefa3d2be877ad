import pytest

import clonegraph
from clonegraph.errors import InputError
from support.blocks import BLOCK, FIRST, LAST, host, places
from support.mcp import call
from support.trees import write_tree

TARGET = f"a.py:{FIRST}-{LAST}"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    copies = {"a": BLOCK, "b": BLOCK.replace("12", "6"), "c": BLOCK, "d": ""}
    files = {f"{name}.py": host(name, block) for name, block in copies.items()}
    with clonegraph.Store(tmp_path_factory.mktemp("store")) as store:
        clonegraph.index(store, write_tree(tmp_path_factory.mktemp("shop"), files))
        yield store


@pytest.mark.parametrize(("level", "paths"), [("lexical", ["c.py"]), ("near", ["c.py", "b.py"])])
def test_a_range_of_lines_finds_its_copies_strongest_first(store, level, paths):
    found = clonegraph.find(store, TARGET, level=level)
    assert (found.chunk.kind, found.chunk.symbol) == ("block", "a")
    assert places(found.duplicates) == [(path, FIRST, LAST) for path in paths]


def test_a_range_is_cut_to_whole_statements_and_a_whole_function_is_that_function(store):
    assert places([clonegraph.find(store, f"a.py:{FIRST + 4}-{LAST}").chunk]) == [
        ("a.py", FIRST + 5, LAST)
    ]
    assert clonegraph.find(store, "a.py:1-999").chunk.kind == "function"
    assert "may be missed" in clonegraph.find(store, f"a.py:{LAST}-{LAST}").warnings[0]


@pytest.mark.parametrize(
    ("lines", "message"), [("9-3", "must not end before"), ("1-1", "no whole statement")]
)
def test_a_range_that_names_no_block_is_refused(store, lines, message):
    with pytest.raises(InputError, match=message):
        clonegraph.find(store, f"a.py:{lines}")


def test_the_mcp_tools_give_blocks(store):
    found = call(store, "semantic_duplicates", path="a.py", line=FIRST, end_line=LAST)
    assert [match["path"] for match in found.structured_content["duplicates"]] == ["c.py"]
    (group,) = call(store, "clone_groups").structured_content["groups"]
    assert [member["kind"] for member in group["members"]] == ["block"] * 3

"""One copy of three or more that lacks a statement of all the others."""

import pytest

import clonegraph
from clonegraph._match.differences import group_differences
from clonegraph.frontend.reports import markdown, text
from support.near import TOTAL, first
from support.trees import write_tree

RATE = "    rate = lookup_tax(region, 16)\n"
CHECKED = TOTAL.replace(RATE, "    require_open(cart)\n" + RATE)
RENAMED = CHECKED.replace("cart", "basket").replace("16", "8")


def lacking(*codes, unedited=0):
    reference, *edited = chunks = [first(code) for code in codes]
    found = group_differences(reference, edited, unedited)
    return {
        number: [(missing.statement, missing.line) for missing in found[chunk].missing]
        for number, chunk in enumerate(chunks)
        if chunk in found and found[chunk].missing
    }


def test_the_copy_that_lacks_it_is_named_wherever_it_stands():
    assert lacking(CHECKED, RENAMED, TOTAL) == {2: [("require_open(cart)", 6)]}
    assert lacking(TOTAL, CHECKED, RENAMED) == {0: [("require_open(cart)", 6)]}
    assert lacking(CHECKED, TOTAL, unedited=1) == {1: [("require_open(cart)", 6)]}


@pytest.mark.parametrize(
    "codes",
    [
        (CHECKED, TOTAL),
        (CHECKED, TOTAL, TOTAL.replace("16", "8")),
        (CHECKED, RENAMED, CHECKED.replace("require_open(cart)", "assert cart.is_open")),
        (
            CHECKED,
            RENAMED,
            TOTAL.replace("    amount = 0", "    require_open(cart)\n    amount = 0"),
        ),
        [code.replace("require_open(cart)", "import taxes") for code in (CHECKED, RENAMED, TOTAL)],
    ],
    ids=["two copies", "two lack it", "replaced", "moved", "an import"],
)
def test_nothing_is_missing_unless_one_copy_alone_has_dropped_it(codes):
    assert lacking(*codes) == {}


def test_each_format_says_so_once(tmp_path):
    tree = write_tree(tmp_path / "shop", {"a.py": CHECKED, "b.py": CHECKED, "c.py": TOTAL})
    report = clonegraph.scan([tree], settings=clonegraph.Settings(jobs=1))
    (group,) = report.to_json()["groups"]
    missing = [{"statement": "require_open(cart)", "line": 6}]
    assert [member["missing"] for member in group["members"]] == [[], [], missing]
    shown = "\n".join(text.report_lines(report, limit=None))
    for written in (shown, markdown.report_comment(report, limit=None)):
        assert "lacks what both other copies have" in written
        assert written.count("require_open(cart)") == 1

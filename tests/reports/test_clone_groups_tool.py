import jsonschema
import pytest

import clonegraph
from clonegraph.frontend.mcp_server.clone_tools import GroupPage
from support.mcp import call
from support.report_samples import PARSE
from support.trees import write_tree


def page(store, **arguments):
    result = call(store, "clone_groups", **arguments)
    assert not result.is_error, result.content[0].text
    jsonschema.validate(result.structured_content, GroupPage.json_schema())
    return result.structured_content


def test_pages_add_up_to_the_report(indexed, report):
    pages = [page(indexed, limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [found["total"] for found in pages] == [4, 4, 4]
    assert [g["id"] for found in pages for g in found["groups"]] == [g.id for g in report.groups]


def test_paging_reuses_the_sweep(indexed):
    settings = clonegraph.Settings(min_tokens=51)
    swept = clonegraph.duplicates(indexed, settings=settings)
    page(indexed, min_tokens=51, offset=1)
    assert clonegraph.duplicates(indexed, settings=settings) is swept


@pytest.mark.parametrize(
    ("arguments", "levels"),
    [
        ({"bundle": "shop"}, {"exact", "lexical", "near"}),
        ({"bundle": ["shop", "tools"], "level": "canonical"}, {"exact", "lexical", "canonical"}),
        ({"path": "./web/"}, {"lexical", "near"}),
        ({"path": "jobs.py"}, {"canonical"}),
    ],
)
def test_arguments_narrow_the_groups(indexed, arguments, levels):
    assert {group["level"] for group in page(indexed, **arguments)["groups"]} == levels


def test_a_huge_group_is_short_and_its_members_can_be_paged(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path, {f"m{n:03}.py": PARSE for n in range(300)}))
    assert len(call(store, "clone_groups").content[0].text) < 4000
    [group] = page(store)["groups"]
    assert (len(group["members"]), group["total_members"]) == (4, 300)
    [rest] = page(store, group_id=group["id"], member_offset=298)["groups"]
    assert [member["path"] for member in rest["members"]] == ["m298.py", "m299.py"]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"bundle": "nope"}, "shop"),
        ({"level": "fuzzy"}, "canonical"),
        ({"threshold": 2}, "less than or equal to 1"),
        ({"group_id": "nope"}, "earlier answer"),
        ({"path": "we"}, "no indexed file"),
    ],
)
def test_bad_arguments_say_what_is_valid(indexed, arguments, remedy):
    result = call(indexed, "clone_groups", **arguments)
    assert result.is_error and remedy in result.content[0].text

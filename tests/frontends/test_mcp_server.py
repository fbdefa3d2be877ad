import asyncio

import jsonschema
import pytest
from mcp import Client

import clonegraph
from clonegraph.frontend.mcp_server import create_server
from support.mcp import call, connected
from support.samples import OTHER, RESPACED, TOTAL
from support.trees import FIXTURES, write_tree


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    with clonegraph.Store(root / "store") as store:
        shop = write_tree(root / "shop", {"a.py": TOTAL + OTHER, "b.py": RESPACED})
        clonegraph.index(store, shop)
        clonegraph.index(store, write_tree(root / "depot", {"c.py": OTHER.replace(", n", " ,n")}))
        yield store


def test_a_real_client_finds_duplicates_within_and_across_repositories(indexed):
    async def session():
        async with connected(indexed, cwd=indexed.directory.parent / "shop") as client:

            async def ask(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            listed = await ask("list_chunks", path="a.py", kind="function")
            total, greet = (chunk["chunk_idx"] for chunk in listed["chunks"])
            return [
                await ask("semantic_duplicates", chunk_idx=total),
                await ask("semantic_duplicates", chunk_idx=greet, scope="bundle"),
                await ask("semantic_duplicates", chunk_idx=greet, scope="global"),
            ]

    assert [
        [(m["bundle"], m["path"], m["symbol"], m["level"], m["score"]) for m in found["duplicates"]]
        for found in asyncio.run(session())
    ] == [[("shop", "b.py", "total", "lexical", 1)], [], [("depot", "c.py", "greet", "lexical", 1)]]


def listed_tools(store):
    async def once():
        async with Client(create_server(store)) as client:
            return (await client.list_tools()).tools

    return asyncio.run(once())


def test_every_tool_has_schemas_annotations_and_docs(indexed):
    tools = listed_tools(indexed)
    assert {tool.name for tool in tools} == {
        *("semantic_duplicates", "list_bundles", "list_chunks", "chunk_detail", "find_by_hash"),
        *("clone_groups", "moved_chunks", "chunk_history", "check_code", "group_texts", "sparql"),
        "unpatched_copies",
    }
    manual = (FIXTURES.parent / "docs/mcp.md").read_text()
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.output_schema)
        assert tool.output_schema["properties"]
        assert tool.description and tool.annotations.read_only_hint
        assert f"`{tool.name}`" in manual


def test_a_hash_leads_to_its_chunks_and_their_source(indexed):
    detail = call(indexed, "chunk_detail", bundle="shop", path="b.py", line=3).structured_content
    assert detail["source"] == RESPACED.rstrip()
    lexical = detail["chunk"]["hashes"]["lexical"]
    found = call(indexed, "find_by_hash", hash=lexical, limit=1).structured_content
    assert (found["total"], [chunk["path"] for chunk in found["chunks"]]) == (3, ["a.py"])
    bundles = call(indexed, "list_bundles").structured_content
    assert [bundle["name"] for bundle in bundles["bundles"]] == ["depot", "shop"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"chunk_idx": 0, "bundle": "shop", "scope": "everywhere"}, "'bundle' or 'global'"),
        ({"chunk_idx": 99, "bundle": "shop"}, "0 to 4"),
        ({"chunk_idx": 0, "bundle": "nope"}, "depot, shop"),
        ({"chunk_idx": 0}, "depot, shop"),
        ({"bundle": "shop"}, "give chunk_idx"),
        ({"chunk_idx": 0, "bundle": "shop", "scpoe": "global"}, "takes chunk_idx, scope"),
        ({"chunk_idx": 0, "bundle": "shop", "limit": 0}, "greater than or equal to 1"),
    ],
)
def test_bad_arguments_are_tool_errors_that_say_what_is_valid(indexed, arguments, says):
    result = call(indexed, "semantic_duplicates", **arguments)
    assert result.is_error
    assert says in result.content[0].text

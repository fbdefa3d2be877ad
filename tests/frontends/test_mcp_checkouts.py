"""The MCP server in a checkout, from an empty store, and its brief answers."""

import asyncio
import json
import os
import time
from contextlib import asynccontextmanager

import pytest
from mcp import Client
from mcp.types import ListRootsResult, Root

import clonegraph
from clonegraph._commands.index import indexer as indexer_module
from clonegraph._store.writer import writing
from clonegraph.frontend.mcp_server import create_server, whereabouts
from support.gate import OTHER, RETRY, TOTAL
from support.git import GitRepo
from support.mcp import connected
from support.trees import write_tree


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "my shop")
    repo.commit({"a.py": TOTAL + OTHER, "web/b.py": TOTAL, "clonegraph.toml": "jobs = 1\n"})
    return repo


def names(store):
    return [bundle.name for bundle in clonegraph.list_bundles(store).bundles]


def rooted_at(folder):
    async def roots(_context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri())])

    return roots


@asynccontextmanager
async def in_process(store, *, brief=False, **options):
    with clonegraph.Indexer(store) as indexer:
        async with Client(create_server(store, indexer=indexer, brief=brief), **options) as client:
            yield client


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


def test_a_real_client_gets_true_answers_in_a_checkout_that_was_never_indexed(
    store, shop, tmp_path
):
    clonegraph.index(store, write_tree(tmp_path / "depot", {"a.py": RETRY, "b.py": RETRY}))
    progress = []

    async def note(_done, _total, message):
        progress.append(message)

    async def session():
        async with connected(store, "--brief", cwd=shop.path / "web") as client:
            arguments = {"code": OTHER, "language": "python"}
            checked = await client.call_tool("check_code", arguments, progress_callback=note)
            shop.write({"a.py": RETRY + TOTAL})
            found = await ask(client, "semantic_duplicates", path=f"{shop}/web/b.py", line=2)
            groups = await ask(client, "clone_groups", path=f"{shop}/web")
            return checked.structured_content, found, groups, (await client.list_tools()).tools

    checked, found, groups, tools = asyncio.run(session())
    assert (checked["status"], checked["bundles"]) == ("duplicate", ["my shop"])
    assert progress and all("is being indexed" in message for message in progress)
    (copy,) = found["duplicates"]
    assert (copy["path"], copy["begin_line"]) == ("a.py", 11)
    assert copy["signature"] == "def total(items, tax_rate)"
    assert copy["first_lines"] == "\n".join(TOTAL.splitlines()[:6])
    assert (groups["summary"]["bundles"], groups["total"]) == (["my shop"], 1)
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["group_texts"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_clients_roots_name_the_repository(store, shop, mode):
    async def session():
        options = {"list_roots_callback": rooted_at(shop.path), "mode": mode}
        async with in_process(store, **options) as client:
            return await ask(client, "semantic_duplicates", path="a.py", symbol="total")

    assert [match["path"] for match in asyncio.run(session())["duplicates"]] == ["web/b.py"]


def test_a_path_names_the_repository_and_a_worktree_shares_its_index(store, shop, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "elsewhere/my shop", {"a.py": RETRY}))
    shop.git("worktree", "add", "--quiet", linked := tmp_path / "linked")
    (linked / "web/b.py").unlink()

    async def session():
        async with in_process(store) as client:
            first = await ask(client, "semantic_duplicates", path=f"{linked}/a.py", line=1)
            listed = await ask(client, "list_chunks", kind="function")
            in_main = await ask(client, "list_chunks", kind="function", bundle=str(shop))
            return first["total"], listed["total"], in_main["total"]

    assert asyncio.run(session()) == (0, 2, 3)
    assert names(store) == ["my shop", "my shop-2"]


def test_until_the_index_is_ready_no_tool_says_clear(store, shop, monkeypatch):
    monkeypatch.chdir(shop)
    monkeypatch.setattr(whereabouts, "WAIT_SECONDS", 0)

    async def session():
        async with in_process(store) as client:
            with writing(store):  # the index run has to wait for this writer
                checked = await ask(client, "check_code", code=TOTAL, language="python")
                return checked, await client.call_tool("clone_groups", {})

    checked, groups = asyncio.run(session())
    assert checked["status"] == "unchecked" and "is being indexed" in checked["reason"]
    assert groups.is_error and "is being indexed" in groups.content[0].text


def test_neither_a_plain_folder_nor_the_home_folder_is_indexed(store, shop, tmp_path, monkeypatch):
    plain = write_tree(tmp_path / "plain", {"a.py": TOTAL})
    monkeypatch.setenv("HOME", str(shop))
    with clonegraph.Indexer(store) as indexer:
        assert [indexer.follow(path) for path in (plain, shop, shop.path / "web")] == [None] * 3
    assert names(store) == []


def test_a_failed_index_run_says_why(store, shop, monkeypatch):
    shop.write({"clonegraph.toml": "jobs = 'many'\n"})

    async def session():
        async with in_process(store) as client:
            return await client.call_tool("list_chunks", {"path": str(shop)})

    assert "could not be indexed: " in asyncio.run(session()).content[0].text


def test_no_index_keeps_the_server_read_only(store, shop):
    async def session():
        async with connected(store, "--no-index", cwd=shop.path) as client:
            tools = (await client.list_tools()).tools
            return tools, await ask(client, "check_code", code=TOTAL, language="python")

    tools, checked = asyncio.run(session())
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert checked["status"] == "unchecked" and "clonegraph index" in checked["reason"]
    assert not os.path.exists(store.directory)


def test_the_store_follows_edits_and_a_number_keeps_its_meaning(store, shop, monkeypatch):
    monkeypatch.chdir(shop)
    monkeypatch.setattr(indexer_module, "_QUIET_SECONDS", 0)
    query = 'ASK { ?chunk cbml2:symbol "retry" }'

    async def session():
        async with in_process(store) as client:
            (listed,) = (await ask(client, "list_chunks", symbol="read_rows"))["chunks"]
            with writing(store):
                shop.write({"a.py": RETRY + TOTAL + OTHER})
                stale = await client.call_tool("sparql", {"query": query})
            deadline = time.monotonic() + 120
            while not clonegraph.sparql(store, query).boolean and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
            fresh = await client.call_tool("sparql", {"query": query})
            return stale, fresh, await ask(client, "chunk_detail", chunk_idx=listed["chunk_idx"])

    stale, fresh, detail = asyncio.run(session())
    assert not stale.structured_content["boolean"] and "is stale" in stale.content[1].text
    assert fresh.structured_content["boolean"] and len(fresh.content) == 1
    assert detail["source"] == OTHER.rstrip()


def test_brief_pages_fit_and_add_up_to_the_whole_answer(store, tmp_path):
    repo = GitRepo(tmp_path / "big")
    functions = [TOTAL.replace("total(", f"total_{n}(", 1) for n in range(90)]
    repo.commit({"a.py": "".join(functions)}, tag="v1")
    repo.commit({"a.py": None, "b.py": "".join(functions)}, tag="v2")
    clonegraph.index(store, repo, revisions=["v1", "v2"])
    questions = {
        "changes": ("moved_chunks", {"old": "big@v1", "new": "big@v2"}),
        "duplicates": (
            "semantic_duplicates",
            {"bundle": "big", "path": f"{repo}/b.py", "line": 1, "level": "canonical"},
        ),
    }

    async def pages(client, tool, arguments):
        offset = 0
        while offset is not None:
            result = await client.call_tool(tool, arguments | {"offset": offset, "limit": 1000})
            text = result.content[0].text
            assert len(text) <= 20_000 and "hashes" not in text and "_byte" not in text
            yield (page := json.loads(text))
            offset = page["next_offset"]

    async def session():
        async with Client(create_server(store, brief=True)) as client:
            for key, (tool, arguments) in questions.items():
                found = [page async for page in pages(client, tool, arguments)]
                items = {json.dumps(item) for page in found for item in page[key]}
                assert len(found) > 1 and len(items) == found[0]["total"] >= 89
            whole = await ask(client, "chunk_detail", bundle="big", path="b.py")
            assert whole["truncated"] and whole["cut"] == ["source"] and "iri" not in whole
            assert 18_000 < len(json.dumps(whole, separators=(",", ":"))) <= 20_000
            assert all(len(tool.description) < 200 for tool in (await client.list_tools()).tools)
            assert "The prefixes" in (await client.call_tool("sparql", {})).content[0].text

    asyncio.run(session())

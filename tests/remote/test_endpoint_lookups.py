import asyncio
import json
import threading

import pytest

import clonegraph
from clonegraph import Endpoint, QueryLimits
from clonegraph.errors import InputError, UnavailableError
from support.cli import run
from support.endpoints import Oxigraph, Reply, closed_port, proxy, untouched_server
from support.mcp import connected
from support.rdf import ODD_PATH, SHOP, exported, rows, triples_in
from support.trees import write_tree

CHUNKS = "SELECT ?chunk { ?chunk a cbml2:Chunk } ORDER BY ?chunk"
ASKS = {
    "find": lambda source: clonegraph.find(source, "billing.py:1", bundle="shop", scope="global"),
    "sparql": lambda source: clonegraph.sparql(source, CHUNKS),
}


@pytest.mark.parametrize("scope", ["bundle", "global"])
@pytest.mark.parametrize("level", ["exact", "lexical", "canonical"])
def test_every_chunk_gets_the_same_answer_as_locally(examples, published, scope, level):
    options = {"bundle": "shop", "scope": scope, "level": level}
    for chunk_idx in range(clonegraph.list_chunks(examples, "shop").total):
        remote = clonegraph.find(Endpoint(published.url), chunk_idx, **options)
        assert remote == clonegraph.find(examples, chunk_idx, **options)


def test_embedded_code_keeps_its_language(store, server, tmp_path):
    page = {"a.vue": '<script lang="ts">function f() {}</script>'}
    clonegraph.index(store, write_tree(tmp_path / "site", page))
    clonegraph.publish(store, "site", Endpoint(server.url))
    assert clonegraph.find(Endpoint(server.url), "a.vue::f").chunk.language == "typescript"


def test_paths_hashes_and_bundles_are_the_same_as_locally(examples, published):
    endpoint = Endpoint(published.url)
    digits = ASKS["find"](examples).chunk.hashes.canonical
    for target in (f"{ODD_PATH}::odd", "billing.py::Ledger.balance", "README.md", digits):
        remote = clonegraph.find(endpoint, target, bundle="shop")
        assert remote == clonegraph.find(examples, target, bundle="shop")
    assert clonegraph.find_by_hash(endpoint, digits) == clonegraph.find_by_hash(examples, digits)
    local = clonegraph.list_bundles(examples).to_json()["bundles"]
    remote = clonegraph.list_bundles(endpoint).to_json()["bundles"]
    assert remote == [bundle | {"origin": None, "indexed_at": None} for bundle in local]


def test_the_commands_need_no_store(examples, published, store):
    find = ("find", "billing.py::total", "--bundle", "shop", "--scope", "global", "--format=json")
    named = ("sparql", "--named", "clones-within-bundle", "--param", "bundle=shop")
    for command in (find, named):
        remote = run(*command, "--endpoint", published.url, store=store).stdout
        assert remote == run(*command, store=examples).stdout
        assert "web/cart.py" in remote
    assert not store.directory.exists()


def test_a_real_server_answers_a_real_client_from_the_endpoint(examples, published, store):
    async def talk():
        async with connected(store, "--endpoint", published.url) as client:
            arguments = {"path": "billing.py", "line": 1, "bundle": "shop", "scope": "global"}
            return await client.list_tools(), await client.call_tool(
                "semantic_duplicates", arguments
            )

    listed, answer = asyncio.run(talk())
    names = {tool.name for tool in listed.tools}
    assert names == {"semantic_duplicates", "list_bundles", "find_by_hash", "sparql"}
    assert answer.structured_content == ASKS["find"](examples).to_json()
    assert answer.structured_content["total"] == 2


def test_every_form_of_query_is_forwarded(examples, published):
    endpoint = Endpoint(published.url)
    own_prefix = "PREFIX cbm: <urn:mine:> SELECT (cbm:a AS ?x) {} # the end"
    for query in (CHUNKS, own_prefix, "SELECT * FROM <urn:none> { ?s ?p ?o }"):
        assert rows(endpoint, query) == rows(examples, query)
    page = clonegraph.sparql(endpoint, CHUNKS, limits=QueryLimits(rows=2), offset=1)
    assert page == clonegraph.sparql(examples, CHUNKS, limits=QueryLimits(rows=2), offset=1)
    assert clonegraph.sparql(endpoint, "ASK { ?s a cbm:Commit }").boolean is True
    graph = clonegraph.sparql(endpoint, "CONSTRUCT WHERE { ?s ?p ?o }").serialize("ntriples")
    assert triples_in(graph) == published.triples()


@pytest.mark.parametrize("query", ["CLEAR ALL", "ASK { SERVICE <URL> { ?s ?p ?o } }"])
def test_updates_and_service_are_never_sent(query):
    with untouched_server() as url, pytest.raises(InputError, match=r"read-only|not allowed"):
        clonegraph.sparql(Endpoint(url), query.replace("URL", url))


@pytest.mark.parametrize(
    ("target", "options", "complaint"),
    [
        (0, {"level": "near"}, "needs the store"),
        (99, {}, "out of range"),
        ("cart.py:1", {}, "did you mean web/cart.py"),
        (0, {"bundle": "shpo"}, "no bundle 'shpo'"),
    ],
)
def test_bad_input_is_named(published, target, options, complaint):
    with pytest.raises(InputError, match=complaint):
        clonegraph.find(Endpoint(published.url), target, **{"bundle": "shop", **options})


def test_a_server_with_nothing_published_says_so(examples, server):
    with pytest.raises(InputError, match="publish"):
        ASKS["find"](Endpoint(server.url))
    server.update(f"INSERT DATA {{ {exported(examples, 'shop').decode()} }}")
    with pytest.raises(UnavailableError, match="cannot be searched"):
        ASKS["find"](Endpoint(server.url))


def row_cap(exchange):
    document = json.loads(exchange.forward().body)
    del document.get("results", {}).get("bindings", [])[3:]
    return Reply(200, json.dumps(document).encode())


def marked(name):
    return lambda exchange: Reply(200, exchange.forward().body, {name: "10"})


FAULTS = {
    "row cap": (row_cap, "truncated its answer to"),
    "marked row cap": (marked("X-SPARQL-MaxRows"), "truncated its answer at"),
    "marked time limit": (marked("X-SQL-State"), "truncated its answer at"),
    "cut body": (lambda e: Reply(200, e.forward().body[:-3]), "is truncated"),
    "error appended": (lambda e: Reply(200, e.forward().body + b"timed out"), "timed out"),
    "closed early": (lambda e: Reply(200, b"{", {"Content-Length": 99}), "broke off"),
    "empty": (lambda e: Reply(200), "It is empty"),
    "login page": (lambda e: Reply(200, b"<html>Log in"), "not SPARQL results"),
    "other JSON": (lambda e: Reply(200, b'{"error": "busy"}'), "busy"),
    "forbidden": (lambda e: Reply(403), "HTTP 403"),
    "overloaded": (lambda e: Reply(503, b"later"), "HTTP 503.*later"),
    "redirect": (lambda e: Reply(302, headers={"Location": "/there"}), "redirects to /there"),
}


@pytest.mark.parametrize("ask", ASKS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_gives_an_error_and_never_part_of_an_answer(published, ask, fault):
    handle, complaint = FAULTS[fault]
    with proxy(published.url, handle) as url, pytest.raises(UnavailableError, match=complaint):
        ASKS[ask](Endpoint(url))


@pytest.mark.parametrize("command", [("find", "0"), ("sparql", "ASK {}"), ("publish", "shop")])
def test_a_server_that_is_down_exits_2(examples, command):
    with closed_port() as port:
        url = f"http://127.0.0.1:{port}/query"
        outcome = run(*command, "--endpoint", url, store=examples, status=2)
    assert (outcome.stdout, f"cannot reach the endpoint {url}" in outcome.stderr) == ("", True)


def test_a_silent_server_is_given_up_on():
    done = threading.Event()
    with proxy(None, lambda _: done.wait(30) and Reply(200)) as url:
        with pytest.raises(UnavailableError, match=r"silent for 0\.2 s"):
            ASKS["find"](Endpoint(url, timeout=0.2))
        done.set()


def test_a_query_that_the_real_server_times_out_is_an_error(examples):
    with Oxigraph("--timeout-s", "1") as hasty:
        clonegraph.publish(examples, "shop", Endpoint(hasty.url))
        query = """SELECT ?b { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l
            BIND(EXISTS { ?a ?b ?l } AS ?x) FILTER(?x && ?a = ?j && ?d = ?g) }"""
        with pytest.raises(UnavailableError, match="has been cancelled"):
            clonegraph.sparql(Endpoint(hasty.url), query)


def test_a_bundle_replaced_during_a_lookup_gives_no_mixed_answer(examples, store, server, tmp_path):
    clonegraph.publish(examples, "shop", Endpoint(server.url))
    clonegraph.index(store, write_tree(tmp_path / "shop", {**SHOP, "a.py": "x = 1\n"}))

    def replace(exchange):
        if b"semanticHashLexical" in exchange.body:
            clonegraph.publish(store, "shop", Endpoint(server.url))
        return exchange.forward()

    with proxy(server.url, replace) as url, pytest.raises(UnavailableError, match="ask again"):
        ASKS["find"](Endpoint(url))

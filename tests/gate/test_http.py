import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import clonegraph
from support.cli import run
from support.gate import BLOCK, EDITED, OTHER, TOTAL, serving
from support.trees import write_tree

CHECK = "/bundles/shop/dedup-check"
SYMBOLS = 'SELECT ?name { ?chunk cbml2:kind "function" ; cbml2:symbol ?name }'
ROUTES = ("/mcp", "/sparql", CHECK, "/", "/mcp/")
TOO_MUCH = b" " * (2 * 1024 * 1024 + 1)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"shop/cart.py": TOTAL, "strict/rows.py": OTHER, "strict/clonegraph.toml": BLOCK}
    return write_tree(tmp_path_factory.mktemp("served"), files | {"secret.py": EDITED})


@pytest.fixture(scope="module")
def client(root):
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, root / "shop")
        clonegraph.index(store, root / "strict", name="team/strict")
    with (
        serving(store, cwd=root) as (url, token),
        httpx2.Client(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
        ) as client,
    ):
        yield client
        assert client.post(CHECK, json={"code": TOTAL, "language": "python"}).status_code == 200


def test_it_listens_on_loopback_with_a_long_random_token(client):
    assert client.base_url.host == "127.0.0.1"
    assert len(client.headers["Authorization"]) > 40


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_needs_the_token(client, route):
    right = client.headers["Authorization"]
    for wrong in ("", "Bearer", right[:-1], right + "x", "Basic" + right[6:], b"Bearer \xff"):
        for method in ("GET", "POST", "OPTIONS"):
            answer = client.request(method, route, headers={"Authorization": wrong})
            assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("route", ROUTES[:3])
def test_a_web_page_cannot_call_it(client, route):
    assert client.post(route, headers={"Origin": "https://example.org"}).status_code == 403
    assert client.post(route, headers={"Host": "example.org"}).status_code == 421


@pytest.mark.parametrize("route", ROUTES[:3])
def test_an_oversized_body_gets_413_whether_or_not_it_is_chunked(client, route):
    assert client.post(route, content=TOO_MUCH).status_code == 413
    chunked = client.post(route, content=iter([TOO_MUCH[:1000], TOO_MUCH[1000:]]))
    assert (chunked.request.headers["Transfer-Encoding"], chunked.status_code) == ("chunked", 413)


def test_a_check_answers_200_or_409_by_its_bundles_policy(client):
    body = {"code": EDITED, "language": "python", "path": "new.py", "threshold": 0.9}
    warned = client.post(CHECK, json=body)
    assert (warned.status_code, warned.json()["threshold"]) == (200, 0.9)
    assert [match["symbol"] for match in warned.json()["matches"]] == ["total"]
    blocked = client.post("/bundles/team/strict/dedup-check", json=body | {"code": OTHER})
    assert (blocked.status_code, blocked.json()["blocked"]) == (409, True)


def test_code_that_crashes_a_parser_is_unchecked(client):
    deep = "".join(" " * n + "if x:\n" for n in range(600))
    for code, language in ((deep, "python"), ("(" * 100_000, "c"), (TOTAL, "klingon")):
        answer = client.post(CHECK, json={"code": code, "language": language})
        assert (answer.status_code, answer.json()["status"]) == (200, "unchecked")


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"{", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"code": 1}'),
        *(b'{"code": "x", "threshold": 2}', b'{"code": "x", "threshold": NaN}'),
        *(b'{"code": "x", "threshold": true}', b'{"code": "x", "treshold": 1}'),
        *(b'{"code": "\\ud800"}', b'{"code": "x", "path": "a\\u0000"}'),
    ],
    ids=lambda body: repr(body[:40]),
)
def test_a_malformed_body_gets_400(client, body):
    answer = client.post(CHECK, content=body)
    assert (answer.status_code, "send a JSON object" in answer.json()["error"]) == (400, True)


def test_a_malformed_mcp_message_gets_400(client):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    assert client.post("/mcp", content=b"{", headers=headers).status_code == 400


def test_an_unknown_bundle_gets_404_with_the_valid_names(client):
    answer = client.post("/bundles/nope/dedup-check", json={"code": TOTAL})
    assert (answer.status_code, "shop" in answer.json()["error"]) == (404, True)
    assert client.get(CHECK).status_code == 405


def test_checks_at_once_each_get_their_own_answer(client):
    def candidate(number):
        code = TOTAL.replace("def total", f"def total{number}")
        answer = client.post(CHECK, json={"code": code, "language": "python"})
        return answer.json()["matches"][0]["candidate"]["symbol"]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(candidate, range(16))) == [f"total{n}" for n in range(16)]


def test_a_path_is_only_a_label(client, root):
    for path in (str(root / "secret.py"), "../secret.py"):
        answer = client.post(CHECK, json={"code": OTHER, "path": path})
        assert (answer.json()["status"], "invoice_sum" in answer.text) == ("clear", False)


def test_sparql_takes_the_three_forms_of_the_protocol(client):
    direct = {"Content-Type": "application/sparql-query"}
    for answer in (
        client.get("/sparql", params={"query": SYMBOLS}),
        client.post("/sparql", data={"query": SYMBOLS}),
        client.post("/sparql", content=SYMBOLS, headers=direct),
    ):
        assert answer.headers["Content-Type"] == "application/sparql-results+json"
        names = {row["name"]["value"] for row in answer.json()["results"]["bindings"]}
        assert names == {"total", "read_rows"}


@pytest.mark.parametrize(
    ("query", "accept", "status", "kind"),
    [
        (SYMBOLS, "*/*;q=0.1, text/csv", 200, "text/csv"),
        ("ASK {}", "application/sparql-results+xml, */*", 200, "application/sparql-results+xml"),
        ("CONSTRUCT WHERE { ?c cbml2:symbol ?s }", "*/*", 200, "text/turtle"),
        (SYMBOLS, "image/png", 406, "application/json"),
    ],
)
def test_sparql_negotiates_its_format(client, query, accept, status, kind):
    answer = client.get("/sparql", params={"query": query}, headers={"Accept": accept})
    assert (answer.status_code, answer.headers["Content-Type"].split(";")[0]) == (status, kind)


def test_sparql_is_read_only_and_refuses_what_it_cannot_answer(client):
    for form in (
        {"update": "CLEAR ALL"},
        {"query": "CLEAR ALL"},
        {"query": "SELECT"},
        {"query": f"SELECT * {{ SERVICE <{client.base_url}/sparql> {{ ?s ?p ?o }} }}"},
        {"query": SYMBOLS, "default-graph-uri": "urn:other"},
        {"query": [SYMBOLS, SYMBOLS]},
        {"other": "1"},
    ):
        assert client.post("/sparql", data=form).status_code == 400, form
    update = {"Content-Type": "application/sparql-update"}
    assert "read-only" in client.post("/sparql", content="CLEAR ALL", headers=update).text
    assert client.post("/sparql", json={"query": SYMBOLS}).status_code == 415
    assert client.get("/sparql?query=%ff").status_code == 400
    assert client.get("/sparql", params={"query": "ASK { ?s ?p ?o }"}).json()["boolean"]


def test_a_real_mcp_client_checks_code(client):
    async def call():
        options = {"headers": client.headers, "timeout": 120, "trust_env": False}
        async with (
            httpx2.AsyncClient(**options) as http,
            Client(streamable_http_client(f"{client.base_url}/mcp", http_client=http)) as agent,
        ):
            arguments = {"code": EDITED, "language": "python", "bundle": "shop"}
            return await agent.call_tool("check_code", arguments)

    assert asyncio.run(call()).structured_content["matches"][0]["level"] == "near"


def test_a_given_token_is_used_and_not_printed_and_an_empty_store_is_unchecked(store):
    with serving(store, token="s3cret") as (url, printed):
        answer = httpx2.post(
            url + CHECK,
            json={"code": TOTAL, "language": "python"},
            headers={"Authorization": "bearer s3cret"},
            timeout=120,
            trust_env=False,
        )
        taken = run("serve", "--http", urlsplit(url).port, status=2)
    assert (printed, answer.json()["status"]) == (None, "unchecked")
    assert "cannot listen" in taken.stderr

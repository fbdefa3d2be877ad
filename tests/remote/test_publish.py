import base64
import hashlib
import subprocess
import threading
import urllib.request

import pytest

import clonegraph
from clonegraph import Endpoint
from clonegraph.errors import InputError, UnavailableError
from support.cli import COMMAND, run
from support.endpoints import Reply, proxy
from support.git import GitRepo
from support.rdf import SHOP, TOTAL, exported, triples_in
from support.trees import write_tree

COMMIT = b"ledger:complete"


def graph_of(store, *bundles):
    return triples_in(b"".join(exported(store, name) for name in bundles))


def edit_shop(store, root):
    write_tree(root, {"a.py": "def first(): pass\n", "billing.py": TOTAL})
    (root / "README.md").unlink()
    clonegraph.index(store, root)


@pytest.fixture
def replacing(store, server, tmp_path):
    """The server's triples, with `shop` published and then edited locally."""
    clonegraph.index(store, write_tree(tmp_path / "shop", SHOP))
    clonegraph.publish(store, "shop", Endpoint(server.url))
    edit_shop(store, tmp_path / "shop")
    return server.triples()


def test_the_server_gets_exactly_the_export_and_repeating_changes_nothing(examples, server):
    command = ("publish", "shop", "--endpoint", f"{server.url}/query", "--format", "json")
    first = run(*command, store=examples).json
    assert (first["files"], first["sent_files"]) == (4, 4)
    assert server.triples() == graph_of(examples, "shop")
    before = server.quads()
    assert run(*command, store=examples).json == first | {"sent_files": 0, "sent_triples": 0}
    assert server.quads() == before


def test_a_new_version_shows_all_at_once_and_leaves_nothing_of_the_old(store, server, replacing):
    seen, sizes = [], []

    def watch(exchange):
        reply = exchange.forward()
        seen.append(server.triples())
        sizes.append(exchange.body.count(b" .\n") + 1 if b"INSERT DATA" in exchange.body else 0)
        return reply

    with proxy(server.url, watch) as url:
        result = clonegraph.publish(store, "shop", Endpoint(url), batch_size=10)
    assert (result.files, result.sent_files, max(sizes)) == (4, 2, 10)
    old = seen.count(replacing)
    assert old > 5
    assert seen == [replacing] * old + [graph_of(store, "shop")] * (len(seen) - old)
    clonegraph.unpublish(Endpoint(server.url), "shop")
    assert server.quads() == set()


def test_a_killed_publication_changes_nothing_and_the_next_clears_it(store, server, replacing):
    midway, killed = threading.Event(), threading.Event()

    def stall(exchange):
        reply = exchange.forward()
        if exchange.is_update and b"semanticHashLexical" in exchange.body:
            midway.set()
            killed.wait(60)
        return reply

    with proxy(server.url, stall) as url:
        options = ["--endpoint", url, "--batch-size", "10", "--store", store.directory]
        with subprocess.Popen([*COMMAND, "publish", "shop", *options]) as process:
            assert midway.wait(60)
            process.kill()
        killed.set()
    assert server.triples() == replacing
    assert any("staging" in str(quad.graph_name) for quad in server.quads())
    clonegraph.publish(store, "shop", Endpoint(server.url))
    assert server.triples() == graph_of(store, "shop")
    assert not any("staging" in str(quad) for quad in server.quads())


@pytest.mark.parametrize(
    ("victim", "status", "complaint"),
    [
        (b'"first"', 204, "does not show the change"),
        (b"ledger:kept 1 .", 204, "does not show the change"),
        (b'"first"', 507, "HTTP 507"),
        (COMMIT, 500, "HTTP 500"),
    ],
)
def test_a_lost_or_refused_request_leaves_the_old_version(
    store, server, replacing, victim, status, complaint
):
    before = server.quads()

    def lose(exchange):
        return Reply(status) if victim in exchange.body else exchange.forward()

    with proxy(server.url, lose) as url, pytest.raises(UnavailableError, match=complaint):
        clonegraph.publish(store, "shop", Endpoint(url), batch_size=10)
    assert server.quads() == before


@pytest.mark.parametrize("rival", ["publishes", "removes"])
def test_a_publication_that_is_overtaken_does_no_harm(examples, store, server, replacing, rival):
    def overtake(exchange):
        if COMMIT in exchange.body and rival == "publishes":
            clonegraph.publish(examples, "shop", Endpoint(server.url))
        elif COMMIT in exchange.body:
            clonegraph.unpublish(Endpoint(server.url), "shop")
        return exchange.forward()

    with proxy(server.url, overtake) as url, pytest.raises(UnavailableError, match="overtook"):
        clonegraph.publish(store, "shop", Endpoint(url))
    assert server.triples() == (replacing if rival == "publishes" else set())


def test_revisions_share_file_versions_and_each_can_be_removed(store, server, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({"a.py": TOTAL, "b.py": "x = 1\n"})
    repo.commit({"b.py": "x = 2\n"})
    clonegraph.index(store, repo, revisions=["main~1", "main"])
    endpoint = Endpoint(server.url, graph="urn:example:clones")
    server.update("INSERT DATA { GRAPH <urn:example:clones> { <urn:not> <urn:ours> 1 } }")
    theirs = server.triples(endpoint.graph)

    sent = [clonegraph.publish(store, name, endpoint).sent_files for name in ("r@main~1", "r@main")]
    assert sent == [2, 1]
    found = clonegraph.find(endpoint, "a.py::total", bundle="r", scope="global")
    assert found == clonegraph.find(store, "a.py::total", bundle="r", scope="global")
    assert [match.bundle for match in found.revisions] == ["r@main~1"]
    run(
        "publish",
        "r@main~1",
        "--remove",
        "--endpoint",
        server.url,
        "--endpoint-graph",
        endpoint.graph,
    )
    assert server.triples(endpoint.graph) == graph_of(store, "r@main") | theirs
    assert server.triples() == set()
    with pytest.raises(InputError, match="it has r@main"):
        clonegraph.unpublish(endpoint, "r@main~1")


def test_a_bundle_with_no_files_is_published(store, server, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "bare", {}))
    clonegraph.publish(store, "bare", Endpoint(server.url))
    assert server.triples() == graph_of(store, "bare") != set()


def test_hash_schemes_are_never_mixed_and_a_rehashed_bundle_is_replaced(examples, server):
    endpoint = Endpoint(server.url)
    clonegraph.publish(examples, "shop", endpoint)
    server.update(
        """PREFIX cbml2: <https://codebase-mapper.example.org/cbml2#>
        DELETE { ?s ?p ?o } INSERT { ?s ?p "old" }
        WHERE { VALUES ?p { cbml2:hashScheme cbml2:semanticHashLexical } ?s ?p ?o } ;
        DELETE { GRAPH ?g { ?s ?p ?o } } INSERT { GRAPH ?g { ?s ?p "old" } }
        WHERE { VALUES ?p { <urn:clonegraph:ledger:digest> } GRAPH ?g { ?s ?p ?o } }"""
    )
    with pytest.raises(InputError, match="hash scheme old"):
        clonegraph.publish(examples, "library", endpoint)
    clonegraph.publish(examples, "shop", endpoint)
    assert server.triples() == graph_of(examples, "shop")


def test_updates_can_go_to_another_url_and_credentials_are_never_shown(examples, server):
    expected = "Basic " + base64.b64encode(b"ann:s3cret/1").decode()

    def guard(exchange):
        given = exchange.headers["Authorization"]
        if given in (expected, "Bearer t0ken"):
            return exchange.forward()
        return Reply(401, f"who is {given}? wr0ng".encode())

    def publish(url, *options, status=0, **env):
        arguments = ("--endpoint", f"{server.url}/query", "--update-endpoint", f"{url}/update")
        env = {f"CLONEGRAPH_ENDPOINT_{name}": value for name, value in env.items()}
        done = run("publish", "shop", *arguments, *options, store=examples, env=env, status=status)
        return done.stdout + done.stderr

    with proxy(server.url, guard) as url:
        refused = publish(url.replace("//", "//ann:wr0ng@"), status=2)
        assert "HTTP 401" in refused
        assert server.quads() == set()
        shown = refused + publish(url.replace("//", "//ann:s3cret%2F1@"))
        shown += publish(url, "--endpoint-user", "ann", PASSWORD="s3cret/1")
        shown += publish(url, TOKEN="t0ken")
    assert not any(secret in shown for secret in ("s3cret", "wr0ng", "t0ken", "YW5u"))


def test_digest_authentication(examples, server):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guard(exchange):
        scheme, _, fields = (exchange.headers["Authorization"] or "").partition(" ")
        if scheme == "Basic":
            return Reply(401)  # with no challenge, as Virtuoso does
        said = urllib.request.parse_keqv_list(urllib.request.parse_http_list(fields))
        proof = (
            "n",
            said.get("nc", ""),
            said.get("cnonce", ""),
            "auth",
            md5("POST", exchange.path),
        )
        if said.get("response") == md5(md5("ann", "r", "s3cret"), *proof):
            return exchange.forward()
        return Reply(401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})

    with proxy(server.url, guard) as url:
        with pytest.raises(UnavailableError, match="HTTP 401"):
            clonegraph.publish(examples, "shop", Endpoint(url, user="ann", password="no"))
        clonegraph.publish(examples, "shop", Endpoint(url, user="ann", password="s3cret"))
    assert server.triples() == graph_of(examples, "shop")


@pytest.mark.parametrize(
    "url",
    ["localhost:7878", "ftp://a.invalid/", "http://", "http://u:s3cret/x@a.invalid", "http://[a"],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(InputError, match="not a URL") as refusal:
        Endpoint(url)
    assert "s3cret" not in str(refusal.value)


def test_an_endpoint_shows_no_secret():
    endpoint = Endpoint("https://ann:s3cret@a.invalid/db/query?key=k3y", token="t0ken")
    assert repr(endpoint) == "Endpoint('https://a.invalid/db/query')"
    assert endpoint.update_url == "https://a.invalid/db/update?key=k3y"

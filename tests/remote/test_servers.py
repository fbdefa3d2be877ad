"""Links on a server, reading back, and the ways of servers other than Oxigraph."""

import json
import re

import pytest

import clonegraph
from clonegraph import Endpoint
from clonegraph.errors import InputError, UnavailableError
from support.endpoints import Oxigraph, Reply, proxy
from support.functions import RETRY
from support.links import LINKED_BUNDLES, SETTINGS
from support.rdf import exported, rows, triples_in
from support.trees import write_tree

COMMIT = b"ledger:candidate"
# The templates of an update that has a DELETE with no GRAPH.
UNSCOPED_DELETE = re.compile(rb"DELETE (?:DATA |WHERE )?\{\s*(?!\s|GRAPH)")


def graph_of(store, *bundles):
    return triples_in(b"".join(exported(store, name) for name in bundles))


def test_links_come_with_their_last_bundle_and_go_with_any(linked_copy, server, tmp_path):
    store, endpoint = linked_copy, Endpoint(server.url)
    results = [clonegraph.publish(store, name, endpoint) for name in LINKED_BUNDLES]
    assert "links to mill, shop@v3" in results[0].warnings[0] and results[-1].warnings == ()
    assert server.triples() == graph_of(store, *LINKED_BUNDLES)
    assert clonegraph.publish(store, "shop@v2", endpoint).sent_triples == 0
    assert server.triples() == graph_of(store, *LINKED_BUNDLES)
    target = {"target": "jobs.py::send", "bundle": "depot"}
    assert clonegraph.find(endpoint, **target).chunk == clonegraph.find(store, **target).chunk

    clonegraph.unpublish(endpoint, "shop@v2")
    clonegraph.remove(store, "shop@v2")
    tree = write_tree(tmp_path / "mill", {"a.py": RETRY})
    clonegraph.index(store, tree, name="mill", settings=SETTINGS)
    clonegraph.publish(store, "mill", endpoint)
    left = set(LINKED_BUNDLES) - {"shop@v2"}
    assert server.triples() == graph_of(store, *left)
    for name in left:
        clonegraph.unpublish(endpoint, name)
    assert server.quads() == set()


def test_links_are_not_committed_if_their_other_bundle_goes_meanwhile(linked, server):
    clonegraph.publish(linked, "shop@v1", Endpoint(server.url))

    def overtake(exchange):
        if COMMIT in exchange.body:
            clonegraph.unpublish(Endpoint(server.url), "shop@v1")
        return exchange.forward()

    with proxy(server.url, overtake) as url, pytest.raises(UnavailableError, match="overtook"):
        clonegraph.publish(linked, "shop@v2", Endpoint(url))
    assert server.quads() == set()


def test_triples_that_the_server_drops_are_missed_and_sent_again(examples, server):
    def drop_symbols(exchange):
        reply = exchange.forward()
        if COMMIT in exchange.body:
            server.update('DELETE { ?s ?p "Ledger" } WHERE { ?s ?p "Ledger" }')
        return reply

    with proxy(server.url, drop_symbols) as url, pytest.raises(UnavailableError, match="lacks 2 "):
        clonegraph.publish(examples, "shop", Endpoint(url))
    assert clonegraph.publish(examples, "shop", Endpoint(server.url)).sent_files == 1
    assert server.triples() == graph_of(examples, "shop")


def test_no_update_is_unscoped_where_the_default_graph_is_a_union(examples):
    """RDF4J's default graph is one, it deletes from all graphs, and has its own URL for updates."""

    def rdf4j(exchange):
        assert not UNSCOPED_DELETE.search(exchange.body)
        paths = {"/repositories/r": "/query", "/repositories/r/statements": "/update"}
        exchange.path = paths[exchange.path]
        return exchange.forward()

    with Oxigraph("--union-default-graph") as server, proxy(server.url, rdf4j) as url:
        endpoint = Endpoint(f"{url}/repositories/r")
        theirs = Endpoint(endpoint.url, graph="urn:example:theirs")
        clonegraph.publish(examples, "shop", theirs)
        before = server.quads()
        with pytest.raises(InputError, match="no bundle 'shop'"):
            clonegraph.unpublish(endpoint, "shop")
        clonegraph.publish(examples, "shop", endpoint)
        assert server.triples("urn:clonegraph:graph") == graph_of(examples, "shop")
        assert clonegraph.find(endpoint, "billing.py::total").total == 1
        clonegraph.unpublish(endpoint, "shop")
        assert server.quads() == before


def test_the_answers_of_qlever_and_virtuoso_are_read(published):
    def restyle(exchange):
        document = json.loads(exchange.forward().body)
        for row in document.get("results", {}).get("bindings", ()):
            for term in row.values():
                if term["type"] == "bnode":
                    term["value"] = f"nodeID://b{term['value']}"
        return Reply(200, json.dumps(document | {"meta": {"query-time-ms": 3}}).encode())

    with proxy(published.url, restyle) as url:
        query = "SELECT ?a ?b ?c { BIND(BNODE() AS ?a) BIND(?a AS ?b) BIND(BNODE() AS ?c) }"
        ((a, b, c),) = rows(Endpoint(url), query)
        assert a == b != c and a.startswith("_:")
        assert clonegraph.find(Endpoint(url), "billing.py::total", bundle="shop").total == 1
        assert (
            "clonegraph link" in clonegraph.sparql(Endpoint(url), "ASK { ?c cbml2:after ?a }").hint
        )

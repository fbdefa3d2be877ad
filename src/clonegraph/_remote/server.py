"""The bundles on a SPARQL server, and running this folder's queries there.

Beside the bundles' own triples, a server holds a ledger: a named graph with what the catalog
knows locally. It has the position of each file in each bundle (the bundle is the predicate), a
digest and the further nodes of each file version and link set, and each bundle's `facts` as JSON.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from string import Template

from pyoxigraph import NamedNode, QuerySolution

from clonegraph._core.bundles import Commit, StoredBundle
from clonegraph._remote.endpoint import Endpoint, shown
from clonegraph._remote.protocol import Client
from clonegraph.errors import UnavailableError
from clonegraph.model import PREFIXES

LEDGER = "urn:clonegraph:ledger:"
# Where bundles go on a server whose default graph is the union of all its graphs.
_OWN_GRAPH = "urn:clonegraph:graph"
_PROLOGUE = f"PREFIX ledger: <{LEDGER}>\n" + "".join(
    f"PREFIX {prefix}: <{PREFIXES[prefix]}>\n" for prefix in ("cbm", "cbml2", "nif")
)
_IN_TARGET = re.compile(r"GRAPH \$target \{([^{}]*)\}")


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedBundle(StoredBundle):
    scheme: str
    state: str  # a digest of all its triples but its links
    contents: str | None  # as a link set records it. Earlier releases did not publish it
    facts: str  # all this, as the ledger has it


class Server:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._client = Client(endpoint)
        self.url = shown(endpoint.url)

    @cached_property
    def graph(self) -> str | None:
        """The named graph that holds the bundles, or None for the default graph."""
        if self.endpoint.graph is not None:
            return self.endpoint.graph
        in_use = self.ask(f"GRAPH {_ledger_of(_OWN_GRAPH)} {{ ?bundle ledger:facts ?facts }}")
        return _OWN_GRAPH if in_use else None

    @property
    def ledger(self) -> str:
        return _ledger_of(self.graph)

    def scope_updates(self) -> None:
        """Turn to a named graph if the default graph is the union of all graphs.

        There a pattern with no GRAPH also matches unfinished uploads and other people's graphs,
        and RDF4J deletes from all of them. Queries with no GRAPH see the named graph all the same.
        """
        if self.graph is None:
            triple = f"<{LEDGER}probe:{secrets.token_hex(12)}> ledger:probe 1"
            quad = f"GRAPH <{LEDGER}probes> {{ {triple} }}"
            self.update(f"INSERT DATA {{ {quad} }}")
            try:
                if self.ask(triple):
                    self.graph = _OWN_GRAPH
            finally:
                self.update(f"DELETE DATA {{ {quad} }}")

    def ask(self, pattern: str) -> bool:
        return self._client.ask(f"{_PROLOGUE}ASK {{ {pattern} }}")

    def fill(self, template: str, **terms: object) -> str:
        """SPARQL with terms, written by the library, in place of its `$names`."""
        if self.graph is None:
            template = _IN_TARGET.sub(r"\1", template)
        graphs = {"target": f"<{self.graph}>", "ledger": self.ledger}
        return Template(template).substitute(graphs, **terms)

    def rows(self, name: str, **terms: object) -> list[QuerySolution]:
        """All the rows of a query. Their count comes in the same answer, to expose a row cap."""
        query = self.fill(template(name), **terms)
        counted = f"{{ SELECT (COUNT(*) AS ?rows_in_all) WHERE {{ {{ {query} }} }} }}"
        both = f"{_PROLOGUE}SELECT * WHERE {{ {counted} UNION {{ {query} }} }}"
        answer = self._client.select(both).rows
        rows = [row for row in answer if row["rows_in_all"] is None]
        counts = (row["rows_in_all"] for row in answer)
        total = next((int(count.value) for count in counts if count is not None), None)
        if total != len(rows):
            raise self._client.rows_missing(len(rows), total)
        return rows

    def triple_counts(self, nodes: Iterable[NamedNode]) -> dict[NamedNode, int]:
        """A node that the server lacks, or that a row cap cuts off, is missing."""
        query = self.fill(template("triple_counts"), nodes=" ".join(map(str, nodes)))
        rows = self._client.select(_PROLOGUE + query)
        return {row["node"]: int(row["triples"].value) for row in rows}

    def update(self, operations: str) -> None:
        self._client.update(_PROLOGUE + operations)

    def bundles(self) -> dict[str, PublishedBundle | None]:
        """Each bundle by name, in order. None is one that `publish` did not put there."""
        rows = sorted(self.rows("bundles"), key=lambda row: str(row["name"].value))
        return {row["name"].value: row["facts"] and self._bundle(row) for row in rows}

    def published(self) -> list[PublishedBundle]:
        """The bundles, for a search. One that cannot be searched is an error."""
        found = self.bundles()
        if foreign := [name for name, bundle in found.items() if bundle is None]:
            raise UnavailableError(
                f"the bundle {foreign[0]!r} on {self.url} cannot be searched: publish it with"
                " `clonegraph publish`, or pass the --endpoint-graph that it was published to"
            )
        return [bundle for bundle in found.values() if bundle is not None]

    def _bundle(self, row: QuerySolution) -> PublishedBundle:
        try:
            facts = json.loads(row["facts"].value)
            return PublishedBundle(
                repository=row["repository"].value,
                scheme=row["scheme"].value,
                commit=facts["commit"] and Commit(*facts["commit"]),
                **{key: facts[key] for key in ("revision", "files", "chunks", "lines", "state")},
                contents=facts.get("contents"),
                facts=row["facts"].value,
                origin="",
                id=0,
                selection="",
            )
        except (ValueError, KeyError, TypeError) as error:
            raise UnavailableError(
                f"the record of {row['name'].value!r} on {self.url} cannot be read: upgrade"
                f" clonegraph, or drop the graph {self.ledger} and publish again"
            ) from error


def _ledger_of(graph: str | None) -> str:
    key = "default" if graph is None else hashlib.sha256(graph.encode()).hexdigest()[:16]
    return f"<{LEDGER}{key}>"


def facts_of(bundle: StoredBundle, state: str, contents: str) -> str:
    commit = bundle.commit and (bundle.commit.sha, bundle.commit.date, bundle.commit.depth)
    sizes = {"files": bundle.files, "chunks": bundle.chunks, "lines": bundle.lines}
    digests = {"state": state, "contents": contents}
    return json.dumps({"revision": bundle.revision, "commit": commit, **digests, **sizes})


@cache
def template(name: str) -> str:
    text = Path(__file__).with_name(f"{name}.rq").read_text(encoding="utf-8")
    return re.sub(r"(?m)^#.*\n", "", text)

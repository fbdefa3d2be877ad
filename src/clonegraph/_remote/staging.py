"""Uploading a bundle so that it shows only when complete.

Batches go into named graphs of their own. One last request checks that they are complete, moves
them into place and deletes what no bundle holds any more.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from pyoxigraph import Literal, NamedNode

from clonegraph._rdf.bundle_graph import bundle_iri
from clonegraph._rdf.subgraph import Subgraph
from clonegraph._remote.server import LEDGER, PublishedBundle, Server, template
from clonegraph.errors import UnavailableError

NODES_AT_ONCE = 100
_BATCH_CHARACTERS = 8 << 20


class _Upload:
    """Statements for one named graph, sent whenever they fill a batch."""

    def __init__(self, server: Server, graph: str, batch_size: int) -> None:
        self._server, self._batch_size = server, batch_size
        self.graph = graph
        self.count = 0
        self._buffer: list[str] = []
        self._characters = 0

    def add(self, statements: Iterable[str]) -> None:
        for statement in statements:
            self._buffer.append(statement)
            self._characters += len(statement)
            if len(self._buffer) >= self._batch_size or self._characters >= _BATCH_CHARACTERS:
                self.flush()

    def flush(self) -> None:
        if self._buffer:
            statements = " .\n".join(self._buffer)
            self._server.update(f"INSERT DATA {{ GRAPH {self.graph} {{\n{statements}\n}} }}")
            self.count += len(self._buffer)
            self._buffer, self._characters = [], 0


class Staging:
    """What the server lacks of a bundle, and a manifest of all its file versions and links."""

    def __init__(self, server: Server, bundle: NamedNode, batch_size: int) -> None:
        self._server, self._bundle = server, bundle
        name = f"{LEDGER}staging:{secrets.token_hex(12)}"
        self.staged = _Upload(server, f"<{name}>", batch_size)
        self.manifest = _Upload(server, f"<{name}:manifest>", batch_size)
        self.kept = 0  # file versions and link sets that the server already has
        self.sizes: dict[NamedNode, int] = {}  # of all of them, in triples
        self._needed: set[str] = set()  # the other bundles that the links describe
        self._contents = hashlib.sha256()

    def add_files(self, files: Sequence[Subgraph]) -> None:
        held = self._digests("held_files", files=" ".join(str(file.node) for file in files))
        for file in files:
            self.manifest.add([f"{file.node} {self._bundle} {file.first_idx}"])
            self._contents.update(self._add(file, held).encode())

    def add_links(self, links: Subgraph, others: Iterable[PublishedBundle]) -> None:
        """The commit fails if one of the other bundles is replaced meanwhile."""
        self._add(links, self._held_links)
        for other in others:
            if other.name not in self._needed:
                self._needed.add(other.name)
                node = NamedNode(bundle_iri(other.name))
                self.manifest.add([f"{node} ledger:needs {Literal(other.facts)}"])

    def _add(self, subgraph: Subgraph, held: Mapping[NamedNode, str]) -> str:
        """Stage it unless the server has it. Returns its digest."""
        statements = list(map(str, subgraph.triples))
        digest = hashlib.sha256("\n".join(statements).encode()).hexdigest()
        self.sizes[subgraph.node] = len(statements)
        if held.get(subgraph.node) == digest:
            self.kept += 1
            entries = ["ledger:kept 1"]
        else:
            self.staged.add(statements)
            entries = [f'ledger:digest "{digest}"']
            entries += (f"ledger:part {subject}" for subject in subgraph.other_subjects)
        self.manifest.add(f"{subgraph.node} {entry}" for entry in entries)
        return digest

    @cached_property
    def _held_links(self) -> dict[NamedNode, str]:
        return self._digests("held_links", bundle=self._bundle)

    def _digests(self, query: str, **terms: object) -> dict[NamedNode, str]:
        return {row["node"]: row["digest"].value for row in self._server.rows(query, **terms)}

    def is_committed(self) -> bool:
        mark = f"GRAPH {self._server.ledger} {{ {self.staged.graph} ledger:complete 1 }}"
        return self._server.ask(mark)

    def state(self, header: str) -> str:
        return hashlib.sha256(self._contents.digest() + header.encode()).hexdigest()

    def commit(self, header: str, facts: str) -> None:
        self.staged.flush()
        self.manifest.flush()
        fill = self._server.fill
        operations = fill(
            template("commit"),
            delete_marked=fill(template("delete_marked"), staged=self.staged.graph),
            bundle=self._bundle,
            staged=self.staged.graph,
            manifest=self.manifest.graph,
            triples=self.staged.count,
            entries=self.manifest.count,
            kept=self.kept,
            others=len(self._needed),
            header=header,
            facts=facts,
        )
        self._server.update(operations)


@contextmanager
def staging_area(server: Server, name: str, batch_size: int) -> Iterator[Staging]:
    """A staging area. The ledger lists it, so that the next run clears it if this one is killed."""
    bundle = NamedNode(bundle_iri(name))
    _drop(server, bundle, [str(row["graph"]) for row in server.rows("stagings", bundle=bundle)])
    staging = Staging(server, bundle, batch_size)
    graphs = [staging.staged.graph, staging.manifest.graph]
    listing = f"{bundle} ledger:staging {', '.join(graphs)}"
    server.update(f"INSERT DATA {{ GRAPH {server.ledger} {{ {listing} }} }}")
    try:
        yield staging
    except Exception:
        with suppress(UnavailableError):
            _drop(server, bundle, graphs)
        raise
    _drop(server, bundle, graphs)


def _drop(server: Server, bundle: NamedNode, graphs: list[str]) -> None:
    operations = [
        f"DELETE WHERE {{ GRAPH {server.ledger} {{ {graph} ?p ?o }} }} ;"
        f" DROP SILENT GRAPH {graph} ;"
        f" DELETE DATA {{ GRAPH {server.ledger} {{ {bundle} ledger:staging {graph} }} }}"
        for graph in graphs
    ]
    if operations:
        server.update(" ;\n".join(operations))

"""Sending a bundle to a SPARQL server.

Batches go into named graphs of their own. One last request checks that they are complete, moves
them into place and deletes what no bundle holds any more.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from pyoxigraph import Literal, NamedNode

from clonegraph._core.results import Progress, Result
from clonegraph._rdf.bundle_graph import bundle_iri
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.server import LEDGER, Server, facts_of, template
from clonegraph._store.bundle_reader import HAS_FILE, BundleReader, FileGraph
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import InputError, UnavailableError

_FILES_AT_ONCE = 100
_BATCH_CHARACTERS = 8 << 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Publication(Result):
    bundle: str
    endpoint: str  # without credentials
    files: int = 0  # that the bundle now has there
    sent_files: int = 0  # the server had the others
    sent_triples: int = 0


def publish(
    store: Store,
    bundle: str,
    endpoint: Endpoint,
    *,
    batch_size: int = 2000,
    progress: Progress | None = None,
) -> Publication:
    """Put a bundle on a server, in place of any of that name. It shows only when complete."""
    if batch_size < 1:
        raise InputError(f"the batch size must be 1 or more, not {batch_size}")
    server = Server(endpoint)
    with snapshot(store) as view, view.graph() as graph:
        stored = view.bundle(bundle)
        _require_scheme(server, stored.name, str(view.scheme))
        reader = BundleReader(view, graph, stored)
        header = "".join(f"{t} .\n" for t in reader.header() if t.predicate != HAS_FILE)
        with _staging(server, stored.name, batch_size) as staging:
            files = reader.files("Sending", progress)
            while group := list(islice(files, _FILES_AT_ONCE)):
                staging.add(group)
            if progress is not None:
                progress("Committing", 0, None)
            state = staging.state(header)
            facts = f"{reader.node} ledger:facts {Literal(facts_of(stored, state))} ."
            staging.commit(header, facts)
    if (published := server.bundles().get(stored.name)) is None or published.state != state:
        raise _not_committed(server, stored.name)
    return Publication(
        bundle=stored.name,
        endpoint=server.url,
        files=stored.files,
        sent_files=stored.files - staging.kept,
        sent_triples=staging.staged.count,
    )


def unpublish(endpoint: Endpoint, bundle: str) -> Publication:
    """Take a bundle off a server, with the file versions that no other bundle there holds."""
    server = Server(endpoint)
    if bundle not in (names := server.bundles()):
        listed = ", ".join(islice(names, 20)) or "none"
        raise InputError(f"there is no bundle {bundle!r} on {server.url}: it has {listed}")
    with _staging(server, bundle, 1) as staging:
        staging.commit("", "")
    if bundle in server.bundles():
        raise _not_committed(server, bundle)
    return Publication(bundle=bundle, endpoint=server.url)


def _require_scheme(server: Server, name: str, scheme: str) -> None:
    for other in server.bundles().values():
        if other is not None and other.name != name and other.scheme != scheme:
            raise InputError(
                f"{other.name!r} on {server.url} has hash scheme {other.scheme} and this store has"
                f" {scheme}, so their hashes do not compare: use another --endpoint-graph, or"
                " remove the older bundles with `publish --remove`"
            )


def _not_committed(server: Server, name: str) -> UnavailableError:
    return UnavailableError(
        f"{server.url} does not show the change to {name!r}: a batch was lost, another publication"
        " overtook this one, or updates go to another dataset than queries. Run it again"
    )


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


class _Staging:
    """The file versions that the server lacks, and a manifest of all that the bundle has."""

    def __init__(self, server: Server, bundle: NamedNode, batch_size: int) -> None:
        self._server, self._bundle = server, bundle
        name = f"{LEDGER}staging:{secrets.token_hex(12)}"
        self.staged = _Upload(server, f"<{name}>", batch_size)
        self.manifest = _Upload(server, f"<{name}:manifest>", batch_size)
        self.kept = 0  # file versions that the server already has
        self._contents = hashlib.sha256()

    def add(self, files: list[FileGraph]) -> None:
        rows = self._server.rows("held_files", files=" ".join(str(file.node) for file in files))
        digests = {row["file"]: row["digest"].value for row in rows}
        for file in files:
            statements = list(map(str, file.triples))
            digest = hashlib.sha256("\n".join(statements).encode()).hexdigest()
            self._contents.update(digest.encode())
            entries = [f"{self._bundle} {file.first_idx}"]
            if digests.get(file.node) == digest:
                self.kept += 1
                entries.append("ledger:kept 1")
            else:
                self.staged.add(statements)
                entries.append(f'ledger:digest "{digest}"')
                entries += (f"ledger:part {subject}" for subject in file.other_subjects)
            self.manifest.add(f"{file.node} {entry}" for entry in entries)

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
            header=header,
            facts=facts,
        )
        self._server.update(operations)


@contextmanager
def _staging(server: Server, name: str, batch_size: int) -> Iterator[_Staging]:
    """A staging area. The ledger lists it, so that the next run clears it if this one is killed."""
    bundle = NamedNode(bundle_iri(name))
    _drop(server, bundle, [str(row["graph"]) for row in server.rows("stagings", bundle=bundle)])
    staging = _Staging(server, bundle, batch_size)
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

"""Chunks for lookups, from a SPARQL server and with no local store."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from pyoxigraph import Literal, NamedNode, QuerySolution

from clonegraph._lookup.source import HASH_PREDICATES
from clonegraph._rdf.terms import XSD
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.server import PublishedBundle, Server
from clonegraph._results import Chunk, Hashes, Level
from clonegraph._store.bundle_graph import bundle_iri
from clonegraph.errors import InputError, UnavailableError

T = TypeVar("T")
_NUMBERS = ("begin_line", "end_line", "begin_byte", "end_byte", "tokens")


@contextmanager
def open_endpoint(endpoint: Endpoint) -> Iterator["EndpointSource"]:
    """A server has no snapshots, so an answer stands only if what it read has not changed since."""
    server = Server(endpoint)
    source = EndpointSource(server)
    yield source
    if source.consulted:
        now = server.bundles()
        if changed := [b.name for b in source.consulted if now.get(b.name) != b]:
            raise _changed(server, changed[0])


class EndpointSource:
    """The `ChunkSource` of a server."""

    def __init__(self, server: Server) -> None:
        self._server = server
        found = server.bundles()
        self.bundles = [bundle for bundle in found.values() if bundle is not None]
        self._by_iri = {bundle_iri(bundle.name): bundle for bundle in self.bundles}
        self.consulted: set[PublishedBundle] = set()
        if foreign := [name for name, bundle in found.items() if bundle is None]:
            raise UnavailableError(
                f"the bundle {foreign[0]!r} on {server.url} cannot be searched: publish it with"
                " `clonegraph publish`, or pass the --endpoint-graph that it was published to"
            )
        if not found:
            raise InputError(
                f"there is no bundle on {server.url}: run `clonegraph publish` first, or pass the"
                " --endpoint-graph that it was given"
            )
        if len(schemes := sorted({bundle.scheme for bundle in self.bundles})) > 1:
            raise UnavailableError(
                f"the bundles on {server.url} have the hash schemes {', '.join(schemes)}, which do"
                " not compare: remove the older ones with `publish --remove`"
            )

    def chunk_at(self, bundle: str, chunk_idx: int) -> Chunk:
        count = self._by_iri[bundle_iri(bundle)].chunks
        if not 0 <= chunk_idx < count:
            valid = f"has 0 to {count - 1}" if count else "has no chunks"
            raise InputError(f"chunk_idx {chunk_idx} is out of range: {bundle!r} {valid}")
        for row in self._server.rows("file_at", bundle=self._node(bundle), position=chunk_idx):
            node = NamedNode(f"{row['file'].value}/chunk/{chunk_idx - int(row['first'].value)}")
            for chunk in self._chunks(bundle, f"VALUES ?chunk {{ {node} }}"):
                return chunk
        raise _changed(self._server, bundle)

    def file_chunks(self, bundle: str, path: str) -> list[Chunk]:
        term = Literal(path.encode(errors="backslashreplace").decode())
        selection = self._server.fill("GRAPH $target { ?file cbm:path $path . }", path=term)
        return self._chunks(bundle, selection)

    def paths(self, bundle: str) -> list[str]:
        rows = self._server.rows("paths", bundle=self._node(bundle))
        return sorted(row["path"].value for row in rows)

    def why_skipped(self, bundle: str, path: str) -> str | None:
        return None  # skips are not published

    def with_hashes(self, hashes: Sequence[tuple[Level, str]], bundle: str | None) -> list[Chunk]:
        patterns = (
            self._server.fill(
                "{ GRAPH $target { ?chunk $predicate $hash . } }",
                predicate=NamedNode(HASH_PREDICATES[level]),
                hash=Literal(value, datatype=NamedNode(f"{XSD}hexBinary")),
            )
            for level, value in hashes
        )
        selection = f"{{ SELECT DISTINCT ?chunk WHERE {{ {' UNION '.join(patterns)} }} }}"
        return self._chunks(bundle, selection)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        return make()

    def _node(self, bundle: str) -> NamedNode:
        self.consulted.add(self._by_iri[bundle_iri(bundle)])
        return NamedNode(bundle_iri(bundle))

    def _chunks(self, bundle: str | None, selection: str) -> list[Chunk]:
        only = "" if bundle is None else f"FILTER(?bundle = {self._node(bundle)})"
        rows = self._server.rows("chunks", selection=selection, only=only)
        # A bundle that was first published a moment ago is no part of this state.
        chunks = [self._chunk(row) for row in rows if row["bundle"].value in self._by_iri]
        return sorted(chunks, key=lambda chunk: (chunk.bundle, chunk.chunk_idx))

    def _chunk(self, row: QuerySolution) -> Chunk:
        def text(name: str) -> Any:
            return None if (term := row[name]) is None else term.value

        bundle = self._by_iri[text("bundle")]
        self.consulted.add(bundle)
        return Chunk(
            bundle=bundle.name,
            chunk_idx=int(text("first")) + int(text("chunk").rpartition("/")[2]),
            path=text("path"),
            language=text("language"),
            kind=text("kind"),
            symbol=text("symbol"),
            parent_symbol=text("parent"),
            hashes=Hashes(
                exact=text("exact"), lexical=text("lexical"), canonical=text("canonical")
            ),
            **{name: int(text(name)) for name in _NUMBERS},
        )


def _changed(server: Server, name: str) -> UnavailableError:
    return UnavailableError(f"{name!r} on {server.url} changed during the lookup: ask again")

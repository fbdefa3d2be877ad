"""Chunks for lookups, from a SPARQL server and with no local store."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from pyoxigraph import Literal, NamedNode, QuerySolution

from clonegraph._core.results import Chunk, Hashes, Level
from clonegraph._rdf.bundle_graph import bundle_iri
from clonegraph._rdf.terms import XSD, abbreviate
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.server import PublishedBundle, Server
from clonegraph._store.hash_lookup import HASH_PREDICATES
from clonegraph.errors import InputError, UnavailableError

T = TypeVar("T")
_CHUNKS_AT_ONCE = 400  # their rows stay under the usual row cap of 10,000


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
        self.bundles = server.published()
        self._by_iri = {bundle_iri(bundle.name): bundle for bundle in self.bundles}
        self.consulted: set[PublishedBundle] = set()
        if not self.bundles:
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
        rows = self._server.rows("places", selection=selection, only=only)
        # A bundle that was first published a moment ago is no part of this state.
        rows = [row for row in rows if row["bundle"].value in self._by_iri]
        properties = self._properties(list(dict.fromkeys(row["chunk"] for row in rows)))
        chunks = (self._chunk(row, properties[row["chunk"]]) for row in rows)
        return sorted(chunks, key=lambda chunk: (chunk.bundle, chunk.chunk_idx))

    def _properties(self, chunks: list[NamedNode]) -> dict[NamedNode, dict[str, str]]:
        found: dict[NamedNode, dict[str, str]] = {chunk: {} for chunk in chunks}
        for start in range(0, len(chunks), _CHUNKS_AT_ONCE):
            nodes = " ".join(map(str, chunks[start : start + _CHUNKS_AT_ONCE]))
            for row in self._server.rows("properties", chunks=nodes):
                found[row["chunk"]][_name(row["property"])] = row["value"].value
        return found

    def _chunk(self, place: QuerySolution, said: dict[str, Any]) -> Chunk:
        bundle = self._by_iri[place["bundle"].value]
        self.consulted.add(bundle)
        try:
            return Chunk(
                bundle=bundle.name,
                chunk_idx=int(place["first"].value) + int(place["chunk"].value.rpartition("/")[2]),
                path=place["path"].value,
                language=place["language"].value,
                kind=said["cbml2:kind"],
                symbol=said["cbml2:symbol"],
                parent_symbol=said.get("cbml2:parentSymbol"),
                begin_line=int(said["cbml2:beginLine"]),
                end_line=int(said["cbml2:endLine"]),
                begin_byte=int(said["nif:beginIndex"]),
                end_byte=int(said["nif:endIndex"]),
                tokens=int(said["cbml2:tokenCount"]),
                hashes=Hashes(
                    exact=said["cbml2:contentSha256"],
                    lexical=said["cbml2:semanticHashLexical"],
                    canonical=said.get("cbml2:semanticHashCanonical"),
                ),
            )
        except (KeyError, ValueError) as error:
            raise _changed(self._server, bundle.name) from error


@lru_cache(maxsize=64)
def _name(predicate: NamedNode) -> str:
    return abbreviate(str(predicate))


def _changed(server: Server, name: str) -> UnavailableError:
    return UnavailableError(
        f"{name!r} on {server.url} changed during the lookup: ask again. If that persists, remove"
        " it and publish it again"
    )

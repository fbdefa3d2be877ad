"""A SPARQL server's bundles as a layer, with no local store."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, cast

from pyoxigraph import Literal, NamedNode, QuerySolution

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import Analysis, ChunkRef, File, Hash, by_position
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._rdf.bundle_graph import HASH_PREDICATES, bundle_iri
from clonegraph._rdf.terms import XSD, abbreviate
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.server import PublishedBundle, Server
from clonegraph.errors import InputError, UnavailableError
from clonegraph.model import Fragment

_CHUNKS_AT_ONCE = 400  # their rows stay under the usual row cap of 10,000


@contextmanager
def open_endpoint(endpoint: Endpoint) -> Iterator["EndpointLayer"]:
    """A server has no snapshots, so an answer stands only if what it read has not changed since."""
    server = Server(endpoint)
    bundles = server.published()
    if not bundles:
        raise InputError(
            f"there is no bundle on {server.url}: run `clonegraph publish` first, or pass the"
            " --endpoint-graph that it was given"
        )
    if len(schemes := sorted({bundle.scheme for bundle in bundles})) > 1:
        raise UnavailableError(
            f"the bundles on {server.url} have the hash schemes {', '.join(schemes)}, which do"
            " not compare: remove the older ones with `publish --remove`"
        )
    layer = EndpointLayer(server, bundles)
    yield layer
    if layer.consulted:
        now = server.bundles()
        if changed := [b.name for b in layer.consulted if now.get(b.name) != b]:
            raise _changed(server, changed[0])


class EndpointLayer(BundleLayer):
    """It has hashes and no tokens, so it answers the hash levels only."""

    def __init__(self, server: Server, bundles: Sequence[PublishedBundle]) -> None:
        super().__init__(bundles)
        self._server = server
        self._by_iri = {bundle_iri(bundle.name): bundle for bundle in bundles}
        self._only: str | None = None
        self._files: dict[tuple[str, str], File] = {}
        self.consulted: set[PublishedBundle] = set()

    def only(self, *names: str) -> "EndpointLayer":
        narrowed = copy(self)  # it shares the files, and what was consulted
        (narrowed._only,) = names
        narrowed.bundles = [self._by_name[name] for name in names]
        return narrowed

    def _chunk_at(self, bundle: StoredBundle, chunk_idx: int) -> ChunkRef:
        for row in self._server.rows("file_at", bundle=self._node(bundle.name), position=chunk_idx):
            node = NamedNode(f"{row['file'].value}/chunk/{chunk_idx - int(row['first'].value)}")
            for chunk in self._chunks(bundle.name, f"VALUES ?chunk {{ {node} }}"):
                return chunk
        raise _changed(self._server, bundle.name)

    def file(self, bundle: str, path: str) -> File | None:
        return next((chunk.file for chunk in self._file_chunks(bundle, path)), None)

    def _file_chunks(self, bundle: str, path: str) -> list[ChunkRef]:
        term = Literal(path.encode(errors="backslashreplace").decode())
        selection = self._server.fill("GRAPH $target { ?file cbm:path $path . }", path=term)
        return self._chunks(bundle, selection)

    def paths(self, bundle: str) -> list[str]:
        rows = self._server.rows("paths", bundle=self._node(bundle))
        return sorted(row["path"].value for row in rows)

    def with_hashes(self, hashes: Sequence[Hash]) -> list[ChunkRef]:
        patterns = (
            self._server.fill(
                "{ GRAPH $target { ?chunk $predicate $hash . } }",
                predicate=NamedNode(HASH_PREDICATES[level]),
                hash=Literal(value, datatype=NamedNode(f"{XSD}hexBinary")),
            )
            for level, value, _ in hashes
        )
        selection = f"{{ SELECT DISTINCT ?chunk WHERE {{ {' UNION '.join(patterns)} }} }}"
        return self._chunks(self._only, selection)

    def _node(self, bundle: str) -> NamedNode:
        self.consulted.add(self._by_iri[bundle_iri(bundle)])
        return NamedNode(bundle_iri(bundle))

    def _chunks(self, bundle: str | None, selection: str) -> list[ChunkRef]:
        only = "" if bundle is None else f"FILTER(?bundle = {self._node(bundle)})"
        rows = self._server.rows("places", selection=selection, only=only)
        # A bundle that was first published a moment ago is no part of this state.
        rows = [row for row in rows if row["bundle"].value in self._by_iri]
        properties = self._properties(list(dict.fromkeys(row["chunk"] for row in rows)))
        return sorted((self._chunk(row, properties[row["chunk"]]) for row in rows), key=by_position)

    def _properties(self, chunks: list[NamedNode]) -> dict[NamedNode, dict[str, str]]:
        found: dict[NamedNode, dict[str, str]] = {chunk: {} for chunk in chunks}
        for start in range(0, len(chunks), _CHUNKS_AT_ONCE):
            nodes = " ".join(map(str, chunks[start : start + _CHUNKS_AT_ONCE]))
            for row in self._server.rows("properties", chunks=nodes):
                found[row["chunk"]][_name(row["property"])] = row["value"].value
        return found

    def _chunk(self, row: QuerySolution, properties: dict[str, Any]) -> ChunkRef:
        bundle, path = self._by_iri[row["bundle"].value], row["path"].value
        self.consulted.add(bundle)
        try:
            if (bundle.name, path) not in self._files:
                load = partial(self._file_chunks, bundle.name, path)
                self._files[bundle.name, path] = File(
                    bundle=bundle.name,
                    repository=bundle.repository,
                    path=path,
                    analysis=cast(Analysis, _PublishedAnalysis(row["language"].value, load)),
                    read=bytes,  # sources are not published
                    first_idx=int(row["first"].value),
                )
            ordinal = int(row["chunk"].value.rpartition("/")[2])
            return self._files[bundle.name, path].chunk(ordinal, _fragment(properties))
        except (KeyError, ValueError) as error:
            raise _changed(self._server, bundle.name) from error


@dataclass(frozen=True)
class _PublishedAnalysis:
    """The part of an `Analysis` that a graph holds."""

    language: str
    load: Callable[[], list[ChunkRef]]
    is_code = has_tokens = False

    @cached_property
    def fragments(self) -> list[Fragment]:
        return [chunk.fragment for chunk in self.load()]


def _fragment(properties: dict[str, Any]) -> Fragment:
    return Fragment(
        kind=properties["cbml2:kind"],
        symbol=properties["cbml2:symbol"],
        parent_symbol=properties.get("cbml2:parentSymbol"),
        begin_line=int(properties["cbml2:beginLine"]),
        end_line=int(properties["cbml2:endLine"]),
        begin_byte=int(properties["nif:beginIndex"]),
        end_byte=int(properties["nif:endIndex"]),
        first_token=0,
        end_token=0,
        token_count=int(properties["cbml2:tokenCount"]),
        exact=properties["cbml2:contentSha256"],
        lexical=properties["cbml2:semanticHashLexical"],
        canonical=properties.get("cbml2:semanticHashCanonical"),
        language=properties.get("cbml2:embeddedLanguage"),
    )


@lru_cache(maxsize=64)
def _name(predicate: NamedNode) -> str:
    return abbreviate(str(predicate))


def _changed(server: Server, name: str) -> UnavailableError:
    return UnavailableError(
        f"{name!r} on {server.url} changed during the lookup: ask again. If that persists, remove"
        " it and publish it again"
    )

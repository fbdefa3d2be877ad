"""What a store holds: its bundles, their chunks, and a chunk's source."""

from bisect import bisect_right
from dataclasses import dataclass

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import File
from clonegraph._core.results import (
    DEFAULT_PAGE,
    HASH_LEVELS,
    Chunk,
    Match,
    Result,
    require_choice,
    require_page,
)
from clonegraph._corpus.current import CurrentLayer, open_current
from clonegraph._corpus.homes import place_of
from clonegraph._corpus.targets import (
    Target,
    meant_bundle,
    named_file,
    normal_hash,
    path_spellings,
    resolve,
    with_any_hash,
)
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError
from clonegraph.model import Kind, SourceText
from clonegraph.model._graph import chunk_iri, file_digest


@dataclass(frozen=True, slots=True, kw_only=True)
class Bundle(Result):
    name: str
    repository: str
    revision: str | None  # None for a working tree
    commit: str | None
    commit_date: str | None
    origin: str | None  # the folder or URL that was indexed, which an endpoint does not know
    latest: bool
    files: int
    chunks: int
    lines: int
    hash_scheme: str
    indexed_at: str | None = None  # in UTC. An endpoint and older releases do not record it


@dataclass(frozen=True, slots=True, kw_only=True)
class Bundles(Result):
    total: int
    bundles: tuple[Bundle, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkPage(Result):
    total: int
    chunks: tuple[Chunk, ...]
    warnings: tuple[str, ...] = ()  # why they may be stale


@dataclass(frozen=True, slots=True, kw_only=True)
class HashMatches(Result):
    """The chunks that have a hash. Each one's level says which of its hashes that is."""

    total: int
    chunks: tuple[Match, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkDetail(Result):
    chunk: Chunk
    iri: str  # its node in the graph, once this version of its file is indexed
    source: str  # with LF line ends
    truncated: bool  # `source` stops before the chunk does
    warnings: tuple[str, ...] = ()


def list_bundles(store: Store | Endpoint, *, limit: int | None = None, offset: int = 0) -> Bundles:
    """The bundles, in order of name."""
    require_page(1 if limit is None else limit, offset)
    stored, schemes = _bundles_and_schemes(store)
    latest = {bundle.name for bundle in naming.latest(stored)}
    bundles = tuple(
        Bundle(
            name=bundle.name,
            repository=bundle.repository,
            revision=bundle.revision,
            commit=bundle.commit.sha if bundle.commit else None,
            commit_date=bundle.commit.date if bundle.commit else None,
            origin=bundle.origin or None,
            latest=bundle.name in latest,
            files=bundle.files,
            chunks=bundle.chunks,
            lines=bundle.lines,
            hash_scheme=scheme,
            indexed_at=bundle.indexed_at,
        )
        for bundle, scheme in zip(stored, schemes, strict=True)
    )
    return Bundles(total=len(bundles), bundles=bundles[offset:][:limit])


def _bundles_and_schemes(store: Store | Endpoint) -> tuple[list[StoredBundle], list[str]]:
    if isinstance(store, Endpoint):
        from clonegraph._remote.server import Server

        published = Server(store).published()
        return list(published), [bundle.scheme for bundle in published]
    with snapshot(store) as view:
        return list(view.bundles.values()), [str(view.scheme)] * len(view.bundles)


def list_chunks(
    store: Store,
    bundle: str | None = None,
    *,
    path: str | None = None,
    kind: Kind | None = None,
    symbol: str | None = None,
    limit: int = DEFAULT_PAGE,
    offset: int = 0,
) -> ChunkPage:
    """A bundle's chunks in order, under a file or folder, of a kind, or with text in their name."""
    require_page(limit, offset)
    if kind is not None:
        require_choice("kind", kind, ("file", "class", "function", "method"))
    with snapshot(store) as view:
        everything = CurrentLayer(view, place_of(path))
        layer = everything.only(meant_bundle(everything, bundle, path).name)
        found = layer.remember(
            ("chunks", path, kind, symbol, naming.located()),
            lambda: _selected(view, layer, path, kind, symbol),
        )
        page = (file.chunk(ordinal).result() for file, ordinal in found[offset : offset + limit])
        return ChunkPage(total=len(found), chunks=tuple(page), warnings=layer.warnings)


def _selected(
    view: Snapshot, layer: CurrentLayer, path: str | None, kind: str | None, symbol: str | None
) -> list[tuple[File, int]]:
    """Each chunk's file and ordinal. The catalog filters stored files without loading them."""
    files = layer.files if path is None else _files_under(layer, path)
    stored = {file.first_idx: file for file in files if file.first_idx is not None}
    rows = [row for row in view.files(layer.bundles[0]) if row.first_idx in stored]
    starts, text = sorted(stored), (symbol or "").casefold()
    found = [
        (stored[start := starts[bisect_right(starts, n) - 1]], n - start)
        for n, name in view.chunk_names(rows, kind)
        if text in name.casefold()
    ]
    found += (
        (file, chunk.ordinal)
        for file in files
        if file.first_idx is None
        for chunk in file.chunks
        if kind in (None, chunk.fragment.kind) and text in f".{chunk.qualified_name}".casefold()
    )
    return sorted(found, key=lambda chunk: (chunk[0].path, chunk[1]))


def _files_under(layer: CurrentLayer, typed: str) -> list[File]:
    (bundle,) = layer.bundles
    for path in path_spellings(typed, bundle.origin):
        if under := [f for f in layer.files if path == "." or f"{f.path}/".startswith(f"{path}/")]:
            return under
    return [named_file(layer, bundle, typed)]  # it raises, saying why there is no such file


def chunk_detail(
    store: Store,
    target: str | int | Target,
    *,
    bundle: str | None = None,
    max_characters: int | None = None,
) -> ChunkDetail:
    """A chunk with its source. The store keeps that, so the checkout need not exist."""
    if max_characters is not None and max_characters < 0:
        raise InputError(f"max_characters must be 0 or more, not {max_characters}")
    target = Target.parse(target)
    with snapshot(store) as view:
        layer = CurrentLayer(view, place_of(target.path))
        chunk = resolve(layer, target, bundle)
        file, fragment = chunk.file, chunk.fragment
        whole = SourceText(file.read()).between(fragment.begin_byte, fragment.end_byte)
    iri = chunk_iri(file_digest(file.repository, file.path, *file.key), chunk.ordinal)
    shown = whole[:max_characters]
    return ChunkDetail(
        chunk=chunk.result(),
        iri=iri,
        source=shown,
        truncated=shown != whole,
        warnings=layer.warnings,
    )


def find_by_hash(
    store: Store | Endpoint,
    hash: str,
    *,
    bundle: str | None = None,
    limit: int = DEFAULT_PAGE,
    offset: int = 0,
) -> HashMatches:
    """The chunks with this exact, lexical or canonical hash, in one bundle or in all."""
    require_page(limit, offset)
    value = normal_hash(hash)
    with open_current(store) as layer:
        if bundle is not None:
            layer = layer.only(naming.named(layer.bundles, bundle).name)
        chunks = layer.remember(("hash", value), lambda: with_any_hash(layer, value, None))
    page = (
        Match(
            **chunk.fields(),
            level=next(h.level for h in chunk.hashes(HASH_LEVELS) if h.value == value),
            score=1.0,
            bundles=(chunk.file.bundle,),
        )
        for chunk in chunks[offset : offset + limit]
    )
    return HashMatches(total=len(chunks), chunks=tuple(page), warnings=layer.warnings)

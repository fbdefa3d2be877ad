"""What a store holds: its bundles, their chunks, and a chunk's source."""

from dataclasses import dataclass

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import (
    DEFAULT_PAGE,
    HASH_LEVELS,
    Chunk,
    Match,
    Result,
    require_choice,
    require_page,
)
from clonegraph._corpus.stored_layer import open_bundles, stored_layer
from clonegraph._corpus.targets import (
    Target,
    named_file,
    normal_hash,
    path_spellings,
    resolve,
    with_any_hash,
)
from clonegraph._remote.endpoint import Endpoint
from clonegraph._sources.listing import printable_path
from clonegraph._store.records import FileRow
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Bundles(Result):
    total: int
    bundles: tuple[Bundle, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkPage(Result):
    total: int
    chunks: tuple[Chunk, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class HashMatches(Result):
    """The chunks that have a hash. Each one's level says which of its hashes that is."""

    total: int
    chunks: tuple[Match, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkDetail(Result):
    chunk: Chunk
    iri: str  # its node in the graph
    source: str  # as it was indexed, with LF line ends
    truncated: bool  # `source` stops before the chunk does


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
        stored = view.current_bundle(bundle)
        indexes = view.remember(
            ("chunks", stored.id, path, kind, symbol, naming.located()),
            lambda: _indexes(view, stored, path, kind, symbol),
        )
        layer = stored_layer(view, [stored])
        page = (layer.chunk_at(stored.name, n).result() for n in indexes[offset : offset + limit])
        return ChunkPage(total=len(indexes), chunks=tuple(page))


def _indexes(
    view: Snapshot, bundle: StoredBundle, path: str | None, kind: str | None, symbol: str | None
) -> range | list[int]:
    if path is None and kind is None and symbol is None:
        return range(bundle.chunks)
    files = view.files(bundle) if path is None else _files_under(view, bundle, path)
    text = (symbol or "").casefold()
    return sorted(n for n, name in view.chunk_names(files, kind) if text in name.casefold())


def _files_under(view: Snapshot, bundle: StoredBundle, typed: str) -> list[FileRow]:
    files = view.files(bundle)
    for path in path_spellings(printable_path(typed), bundle.origin):
        if under := [f for f in files if path == "." or f"{f.path}/".startswith(f"{path}/")]:
            return under
    named_file(
        stored_layer(view, [bundle]), bundle, typed
    )  # raises, saying why there is no such file
    return []


def chunk_detail(
    store: Store,
    target: str | int | Target,
    *,
    bundle: str | None = None,
    max_characters: int | None = None,
) -> ChunkDetail:
    """A chunk with its source, which the store keeps, so the checkout need not exist."""
    if max_characters is not None and max_characters < 0:
        raise InputError(f"max_characters must be 0 or more, not {max_characters}")
    with snapshot(store) as view:
        chunk = resolve(stored_layer(view, view.bundles.values()), Target.parse(target), bundle)
        file, fragment = chunk.file, chunk.fragment
        whole = SourceText(file.read()).between(fragment.begin_byte, fragment.end_byte)
    iri = chunk_iri(file_digest(file.repository, file.path, *file.key), chunk.ordinal)
    shown = whole[:max_characters]
    return ChunkDetail(chunk=chunk.result(), iri=iri, source=shown, truncated=shown != whole)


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
    with open_bundles(store) as layer:
        chunks = layer.remember(
            ("hash", value, bundle), lambda: with_any_hash(layer, value, bundle)
        )
    page = (
        Match(
            **chunk.fields(),
            level=next(h.level for h in chunk.hashes(HASH_LEVELS) if h.value == value),
            score=1.0,
            bundles=(chunk.file.bundle,),
        )
        for chunk in chunks[offset : offset + limit]
    )
    return HashMatches(total=len(chunks), chunks=tuple(page))

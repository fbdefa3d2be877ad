"""What a store holds: its bundles, their chunks, and a chunk's source."""

import json
from dataclasses import dataclass
from typing import get_args

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import (
    DEFAULT_PAGE,
    HASH_LEVELS,
    Chunk,
    Match,
    Result,
    field_values,
    require_choice,
    require_page,
)
from clonegraph._corpus.stored_layer import LocalSource, open_source
from clonegraph._corpus.targets import Target, file_chunks, normal_hash, path_spellings, resolve
from clonegraph._remote.endpoint import Endpoint
from clonegraph._sources.listing import printable_path
from clonegraph._store.records import StoredFile
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError
from clonegraph.model import Kind, SourceText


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
        require_choice("kind", kind, get_args(Kind))
    with snapshot(store) as view:
        stored = view.current_bundle(bundle)
        indexes = view.remember(
            ("chunks", stored.id, path, kind, symbol, naming.located()),
            lambda: _indexes(view, stored, path, kind, symbol),
        )
        page = (view.chunk_at(stored, n).chunk() for n in indexes[offset : offset + limit])
        return ChunkPage(total=len(indexes), chunks=tuple(page))


def _indexes(
    view: Snapshot, bundle: StoredBundle, path: str | None, kind: str | None, symbol: str | None
) -> range | list[int]:
    if path is None and kind is None and symbol is None:
        return range(bundle.chunks)
    files = view.files(bundle) if path is None else _files_under(view, bundle, path)
    rows = view.db.execute(
        """SELECT json_extract(value, '$[0]') + ordinal, parent_symbol, symbol
           FROM json_each(:files) JOIN fragments ON analysis_id = json_extract(value, '$[1]')
           WHERE :kind IS NULL OR kind = :kind""",
        {"files": json.dumps([(f.first_idx, f.analysis_id) for f in files]), "kind": kind},
    )
    text = (symbol or "").casefold()
    return sorted(n for n, parent, name in rows if text in f"{parent or ''}.{name}".casefold())


def _files_under(view: Snapshot, bundle: StoredBundle, typed: str) -> list[StoredFile]:
    files = view.files(bundle)
    for path in path_spellings(printable_path(typed), bundle.origin):
        if under := [f for f in files if path == "." or f"{f.path}/".startswith(f"{path}/")]:
            return under
    file_chunks(LocalSource(view), bundle, typed)  # raises, saying why there is no such file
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
        source = LocalSource(view)
        chunk = resolve(source, Target.parse(target), bundle)
        stored = source.stored(chunk)
        text = SourceText(view.content(stored.file.sha256))
    whole = text.between(chunk.begin_byte, chunk.end_byte)
    shown = whole[:max_characters]
    return ChunkDetail(chunk=chunk, iri=stored.iri, source=shown, truncated=shown != whole)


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
    with open_source(store) as source:
        name = None if bundle is None else naming.named(source.bundles, bundle).name
        chunks = source.remember(
            ("hash", value, name),
            lambda: sorted(
                source.with_hashes([(level, value) for level in HASH_LEVELS], name),
                key=lambda chunk: (chunk.bundle, chunk.chunk_idx),
            ),
        )
    page = (
        Match(
            **field_values(chunk),
            level=next(level for level in HASH_LEVELS if getattr(chunk.hashes, level) == value),
            score=1.0,
            bundles=(chunk.bundle,),
        )
        for chunk in chunks[offset : offset + limit]
    )
    return HashMatches(total=len(chunks), chunks=tuple(page))

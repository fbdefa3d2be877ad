"""Where lookups get their chunks: the local store, or a SPARQL server."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeVar

from clonegraph._core.bundles import BundleIdentity
from clonegraph._core.results import Chunk, Level
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.hash_lookup import chunks_with_hashes
from clonegraph._store.records import StoredChunk
from clonegraph._store.store import Snapshot, Store, snapshot

T = TypeVar("T")


class ChunkSource(Protocol):
    """One consistent state of some bundles. A `bundle` argument is the name of one of them."""

    @property
    def bundles(self) -> Collection[BundleIdentity]:
        """In order of name."""

    def chunk_at(self, bundle: str, chunk_idx: int) -> Chunk:
        """That chunk, or an `InputError` that gives the valid range."""

    def file_chunks(self, bundle: str, path: str) -> list[Chunk]:
        """A file's chunks in order, or none if the bundle has no such file."""

    def paths(self, bundle: str) -> list[str]: ...

    def why_skipped(self, bundle: str, path: str) -> str | None: ...

    def with_hashes(self, hashes: Sequence[tuple[Level, str]], bundle: str | None) -> list[Chunk]:
        """The chunks that have any of these hashes, in one bundle, or in each that holds them."""

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, or what it gave before if the bundles cannot have changed since."""


class LocalSource:
    def __init__(self, view: Snapshot) -> None:
        self.view = view

    @property
    def bundles(self) -> Collection[BundleIdentity]:
        return self.view.bundles.values()

    def stored(self, chunk: Chunk) -> StoredChunk:
        assert chunk.chunk_idx is not None
        return self.view.chunk_at(self.view.bundle(chunk.bundle), chunk.chunk_idx)

    def chunk_at(self, bundle: str, chunk_idx: int) -> Chunk:
        return self.view.chunk_at(self.view.bundle(bundle), chunk_idx).chunk()

    def file_chunks(self, bundle: str, path: str) -> list[Chunk]:
        file = self.view.file(self.view.bundle(bundle), path)
        return [stored.chunk() for stored in self.view.chunks(file)] if file else []

    def paths(self, bundle: str) -> list[str]:
        return [file.path for file in self.view.files(self.view.bundle(bundle))]

    def why_skipped(self, bundle: str, path: str) -> str | None:
        skips = self.view.skips(self.view.bundle(bundle))
        return next((skip.reason for skip in skips if skip.path == path), None)

    def with_hashes(self, hashes: Sequence[tuple[Level, str]], bundle: str | None) -> list[Chunk]:
        return chunks_with_hashes(self.view, hashes, bundle)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        return self.view.remember(key, make)


@contextmanager
def open_source(store: Store | Endpoint) -> Iterator[ChunkSource]:
    if isinstance(store, Endpoint):
        from clonegraph._corpus.endpoint_layer import open_endpoint

        with open_endpoint(store) as source:
            yield source
    else:
        with snapshot(store) as view:
            yield LocalSource(view)

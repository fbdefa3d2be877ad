"""Stored bundles as a layer."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar, cast

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef, File, Hash
from clonegraph._core.skips import Skip
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._corpus.layer import NearSearch
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store import hash_index, near_index
from clonegraph._store.hash_index import Crowd, Place
from clonegraph._store.hash_lookup import ordinals_at, ordinals_by_digest
from clonegraph._store.store import Snapshot, Store, current_snapshot, snapshot
from clonegraph._store.stored_files import StoredAnalysis, stored_files

if TYPE_CHECKING:
    from clonegraph._match.chunk_index import ChunkKey
    from clonegraph._match.seeds import SeedTable
    from clonegraph._match.signature_table import SignatureTable

T = TypeVar("T")

_HASHES_CACHED = 4096  # lookups. A getter's hash is asked for from each of its many copies.
_CHUNKS_AT_ONCE = 128


@contextmanager
def open_bundles(store: Store | Endpoint) -> Iterator[BundleLayer]:
    """All the bundles of a store or a server."""
    if isinstance(store, Endpoint):
        from clonegraph._corpus.endpoint_layer import open_endpoint

        with open_endpoint(store) as layer:
            yield layer
    else:
        with snapshot(store) as view:
            yield stored_layer(view, view.bundles.values())


def stored_layer(view: Snapshot, bundles: Iterable[StoredBundle]) -> "StoredLayer":
    """It lasts, with its indexes, until one of the bundles is replaced or removed."""
    ordered = tuple(sorted({view.bundles[b.id] for b in bundles}, key=lambda bundle: bundle.name))
    return view.keep("layer", lambda: StoredLayer(view, ordered), ordered)


class StoredLayer(BundleLayer):
    def __init__(self, view: Snapshot, bundles: Sequence[StoredBundle]) -> None:
        super().__init__(bundles)
        self._store, self._stored = view.store, stored_files(view)
        self._with_hash = lru_cache(_HASHES_CACHED)(lambda wanted: self._query([wanted]))

    def only(self, *names: str) -> "StoredLayer":
        with current_snapshot(self._store) as view:
            return stored_layer(view, map(self._by_name.__getitem__, names))

    @cached_property
    def files(self) -> list[File]:
        with current_snapshot(self._store) as view:
            return [self._stored.file(row) for b in self.bundles for row in view.files(b)]

    @cached_property
    def skipped(self) -> list[Skip]:
        with current_snapshot(self._store) as view:
            return [skip for bundle in self.bundles for skip in view.skips(bundle)]

    def file(self, bundle: str, path: str) -> File | None:
        with current_snapshot(self._store) as view:
            row = view.file(self._by_name[bundle], path) if bundle in self._by_name else None
            return self._stored.file(row) if row else None

    def paths(self, bundle: str) -> list[str]:
        return [file.path for file in self.only(bundle).files]

    def _chunk_at(self, bundle: StoredBundle, chunk_idx: int) -> ChunkRef:
        with current_snapshot(self._store) as view:
            row = view.file_holding(bundle, chunk_idx)
            return self._stored.file(row).chunk(chunk_idx - row.first_idx)

    def with_hashes(self, hashes: Sequence[Hash]) -> list[ChunkRef]:
        # The chunks of the loosest hash are nearly all those of the others too.
        *stricter, loosest = hashes
        return self._with_hash(loosest) + (self._query(stricter, loosest) if stricter else [])

    def _query(self, hashes: Sequence[Hash], unless: Hash | None = None) -> list[ChunkRef]:
        with current_snapshot(self._store) as view:
            rows = view.chunks("digest", ordinals_by_digest(view, hashes, unless), self.bundles)
        return list(map(self._stored.chunk, rows))

    def crowd(self, chunk: ChunkRef, hashes: Sequence[Hash], hidden: Set[File]) -> Crowd | None:
        """Where a chunk's copies by these hashes are, if they are too many to load."""
        with current_snapshot(self._store) as view:
            if not hash_index.is_crowded(view.db, hashes):
                return None
            return hash_index.crowd(view.db, chunk, hashes, self.bundles, hidden)

    def with_hashes_at(self, hashes: Sequence[Hash], places: Sequence[Place]) -> list[ChunkRef]:
        with current_snapshot(self._store) as view:
            rows = view.chunks("digest", ordinals_at(view, hashes, places), self.bundles)
        return list(map(self._stored.chunk, rows))

    @cached_property
    def _signatures(self) -> "SignatureTable":
        """Of the whole store, so that its layers share one."""
        from clonegraph._match.signature_table import SignatureTable

        with current_snapshot(self._store) as view:
            return view.keep("signatures", lambda: SignatureTable(near_index.signature_rows(view)))

    def near_search(self, hidden: Set[File]) -> NearSearch:
        table = self._signatures
        mask = table.mask(self._visible_analyses(hidden))
        return lambda query, threshold: self.stored_chunks(table.candidates(mask, query, threshold))

    def functions_named(self, names: Collection[str]) -> Iterable[ChunkRef]:
        with current_snapshot(self._store) as view:
            return self.stored_chunks(view.functions_named(names))

    def _visible_analyses(self, hidden: Set[File]) -> set[int]:
        doubtful = {cast(StoredAnalysis, file.analysis).number for file in hidden}
        return self._analysis_ids - {n for n in doubtful if hidden >= set(self._files_with(n))}

    def _files_with(self, analysis_number: int) -> list[File]:
        own = {bundle.id for bundle in self.bundles}
        with current_snapshot(self._store) as view:
            rows = view.files_with_analyses([analysis_number])
        return [self._stored.file(row) for row in rows if row.bundle_id in own]

    @cached_property
    def _seeds(self) -> "SeedTable":
        from clonegraph._match.seeds import SeedTable

        with current_snapshot(self._store) as view:
            return view.keep("seeds", lambda: SeedTable(near_index.seed_rows(view)))

    def stored_chunks(self, keys: Iterable["ChunkKey"]) -> Iterator[ChunkRef]:
        """The chunks with these analysis ids and ordinals, in that order."""
        remaining = iter(keys)
        while batch := {key: n for n, key in enumerate(islice(remaining, _CHUNKS_AT_ONCE))}:
            ordinals = defaultdict(list)
            for analysis_id, ordinal in batch:
                ordinals[analysis_id].append(ordinal)
            with current_snapshot(self._store) as view:
                rows = view.chunks("analysis_id", ordinals, self.bundles)
            rows.sort(key=lambda row: batch[row.file.analysis_id, row.ordinal])
            yield from map(self._stored.chunk, rows)

    @cached_property
    def _analysis_ids(self) -> set[int]:
        with current_snapshot(self._store) as view:
            return view.analysis_ids(self.bundles)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        with current_snapshot(self._store) as view:
            return view.remember(key, make)

"""The store's files as `File` objects, whose analyses are read when they are first needed."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from clonegraph._core.chunks import ChunkRef, ContentKey, File
from clonegraph._core.tokens import FileTokens
from clonegraph._store import near_index
from clonegraph._store.catalog import Catalog
from clonegraph._store.records import ChunkRow, FileRow
from clonegraph._store.store import Snapshot, current_snapshot
from clonegraph.errors import InputError
from clonegraph.model import Fragment

T = TypeVar("T")

_TOKENS_CACHED = 512  # files


def stored_files(view: Snapshot) -> "StoredFiles":
    return view.keep("files", partial(StoredFiles, view))


class StoredFiles:
    """Makes each file of one state of the store once, so that a chunk is equal to itself.

    It holds no snapshot. Its files can be shared between threads, and read after the search. A
    later state has the same objects for the bundles and analyses that are still stored.
    """

    def __init__(self, view: Snapshot) -> None:
        self._bundles = view.bundles
        self._files: dict[int, dict[int, File]] = {
            n: view.keep(("files", n), dict, [bundle]) for n, bundle in view.bundles.items()
        }
        self._loader = view.keep("loader", partial(_Loader, view), ())
        self._analyses: dict[int, StoredAnalysis] = view.keep("analyses", dict, ())
        known = set(self._analyses)
        for deleted in known - {row.analysis_id for row in view.files_with_analyses(known)}:
            self._analyses.pop(deleted, None)

    def file(self, row: FileRow) -> File:
        if (known := self._files[row.bundle_id].get(row.first_idx)) is not None:
            return known
        bundle = self._bundles[row.bundle_id]
        analysis = self.analysis(row.analysis_id, row.key, row.is_code)
        file = File(
            bundle=bundle.name,
            repository=bundle.repository,
            path=row.path,
            analysis=analysis,
            read=analysis.content,
            sha256=row.sha256,
            encoding=row.encoding,
            nature=row.nature,
            first_idx=row.first_idx,
        )
        return self._files[row.bundle_id].setdefault(row.first_idx, file)

    def chunk(self, row: ChunkRow) -> ChunkRef:
        return self.file(row.file).chunk(row.ordinal, row.fragment)

    def analysis(self, number: int, key: ContentKey, is_code: bool) -> "StoredAnalysis":
        return self._analyses.get(number) or self._analyses.setdefault(
            number, StoredAnalysis(self._loader, number, key, bool(is_code))
        )


class _Loader:
    """Reads parts of analyses from whichever state of the store is open."""

    def __init__(self, view: Snapshot) -> None:
        self._store, self._state = view.store, view.state
        self.tokens = lru_cache(_TOKENS_CACHED)(partial(self.load, near_index.load_tokens))

    def load(self, read: Callable[[Catalog, int], T], analysis: "StoredAnalysis") -> T:
        with current_snapshot(self._store) as view:
            if view.state == self._state:
                return read(view, analysis.number)
            if (found := view.find_analysis(analysis.key)) is None:
                raise InputError("a bundle was replaced or removed meanwhile: ask again")
            return read(view, found[0])


def stored_analysis(view: Snapshot, key: ContentKey) -> "StoredAnalysis | None":
    """The store's analysis of a content, if it has one."""
    found = view.find_analysis(key)
    return stored_files(view).analysis(found[0], key, found[1]) if found else None


class StoredAnalysis:
    """An `Analysis` in the store."""

    __slots__ = ("_fragments", "_loader", "_strings", "is_code", "key", "language", "number")

    def __init__(self, loader: _Loader, number: int, key: ContentKey, is_code: bool) -> None:
        self._loader, self.number, self.key = loader, number, key
        self.language, self.is_code = key[1], is_code
        self._fragments: Sequence[Fragment] | None = None
        self._strings: tuple[str, str] | None = None

    @property
    def has_tokens(self) -> bool:
        return self.is_code or self._loader.load(near_index.load_seed_row, self) is not None

    @property
    def fragments(self) -> Sequence[Fragment]:
        self._fragments = self._fragments or self._loader.load(Catalog.fragments, self)
        return self._fragments

    @property
    def tokens(self) -> FileTokens:
        return self._loader.tokens(self)

    @property
    def strings(self) -> tuple[str, str]:
        self._strings = self._strings or self._loader.load(near_index.load_strings, self)
        return self._strings

    def verbatim(self) -> str:
        return self._loader.load(near_index.load_verbatim, self)

    def fragment(self, ordinal: int) -> Fragment:
        if self._fragments is not None:
            return self._fragments[ordinal]
        return self._loader.load(lambda view, number: view.fragment(number, ordinal), self)

    def packed_index(self) -> tuple[bytes, bytes]:
        from clonegraph._match.chunk_index import packed_index

        return packed_index(self._loader.load(Catalog.index_rows, self))

    def signature_row(self) -> tuple[bytes, bytes]:
        return self._loader.load(near_index.load_signature_row, self)

    def seed_row(self) -> bytes:
        return self._loader.load(near_index.load_seed_row, self) or b""

    def content(self) -> bytes:
        return self._loader.load(lambda view, _: view.content(self.key[0], self.key[2]), self)

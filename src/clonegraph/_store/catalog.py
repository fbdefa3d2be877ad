"""Reading the catalog."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import Commit, StoredBundle
from clonegraph._core.results import Chunk
from clonegraph._core.skips import Skip, SkipKind
from clonegraph._store.records import (
    FRAGMENT_COLUMNS,
    StoredChunk,
    StoredFile,
    chunk_from_row,
    fragment_from_row,
)
from clonegraph.errors import InputError, StoreError
from clonegraph.model import Fragment

_FILES = """
    SELECT bundle_id, first_idx, signature, files.id, digest, path, nature,
           analysis_id, sha256, language, is_code, lines, chunks
    FROM bundle_files JOIN files ON files.id = file_id JOIN analyses ON analyses.id = analysis_id
"""
_CHUNKS = """
    SELECT bundle_id, first_idx + ordinal, files.path, language, kind, symbol, parent_symbol,
           begin_line, end_line, begin_byte, end_byte, token_count, exact, lexical, canonical
    FROM json_each(:ordinals) AS wanted
    CROSS JOIN files ON digest = wanted.key
    CROSS JOIN analyses ON analyses.id = files.analysis_id
    CROSS JOIN bundle_files ON file_id = files.id AND coalesce(:bundle, bundle_id) = bundle_id
    CROSS JOIN json_each(wanted.value) AS places
    CROSS JOIN fragments ON fragments.analysis_id = analyses.id AND ordinal = places.value
"""


class Catalog:
    """Queries on one connection, which is inside one transaction and on one thread."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def meta(self, key: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return default if row is None else json.loads(row[0])

    @cached_property
    def bundles(self) -> dict[int, StoredBundle]:
        """Every bundle by its id, in order of name."""
        rows = self.db.execute(
            """SELECT id, repository, origin, is_working_tree, revision, commit_sha, commit_date,
                      commit_depth, selection, files, chunks, lines
               FROM bundles ORDER BY name"""
        )
        return {row[0]: _bundle(row) for row in rows}

    def bundle(self, name: str) -> StoredBundle:
        """The bundle of that name, else the latest of the repository of that name."""
        return naming.named(self.bundles.values(), name)

    def current_bundle(self, name: str | None) -> StoredBundle:
        """The bundle named, else the only one, else that of the folder that we are in."""
        return naming.current(self.bundles.values(), name)

    def describe_bundles(self) -> str:
        return naming.describe(self.bundles.values())

    @property
    def latest(self) -> list[StoredBundle]:
        return naming.latest(self.bundles.values())

    def files(self, bundle: StoredBundle) -> list[StoredFile]:
        """A bundle's files, in order of path."""
        return self._files("WHERE bundle_id = ? ORDER BY first_idx", bundle.id)

    def file(self, bundle: StoredBundle, path: str) -> StoredFile | None:
        found = self._files("WHERE repository = ? AND path = ?", bundle.repository, path)
        return next((file for file in found if file.bundle_id == bundle.id), None)

    def files_with_digests(self, digests: Collection[str]) -> list[StoredFile]:
        """These file versions, once for each bundle that holds them."""
        return self._files("WHERE digest IN (SELECT value FROM json_each(?))", _json(digests))

    def files_with_analyses(self, analysis_ids: Collection[int]) -> list[StoredFile]:
        """The file versions with these analyses, once for each bundle that holds them."""
        condition = "WHERE analysis_id IN (SELECT value FROM json_each(?))"
        return self._files(condition, _json(analysis_ids))

    def _files(self, condition: str, *arguments: object) -> list[StoredFile]:
        return [StoredFile(*row) for row in self.db.execute(_FILES + condition, arguments)]

    def skips(self, bundle: StoredBundle) -> list[Skip]:
        query = "SELECT skips FROM bundle_skips WHERE bundle_id = ?"
        (packed,) = self.db.execute(query, (bundle.id,)).fetchone()
        return [_skip(path, reason) for path, reason in json.loads(zlib.decompress(packed))]

    def parse_problems(self, bundle: StoredBundle) -> tuple[int, int]:
        """How many of its files have syntax errors, and definitions have no canonical hash."""
        files, definitions = self.db.execute(
            """SELECT total(has_errors), total(missing_canonical)
               FROM bundle_files JOIN files ON files.id = file_id
               JOIN analyses ON analyses.id = analysis_id WHERE bundle_id = ?""",
            (bundle.id,),
        ).fetchone()
        return int(files), int(definitions)

    def fragments(self, analysis_id: int) -> tuple[Fragment, ...]:
        query = f"SELECT {FRAGMENT_COLUMNS} FROM fragments WHERE analysis_id = ? ORDER BY ordinal"
        return tuple(map(fragment_from_row, self.db.execute(query, (analysis_id,))))

    def fragment(self, analysis_id: int, ordinal: int) -> Fragment:
        query = f"SELECT {FRAGMENT_COLUMNS} FROM fragments WHERE analysis_id = ? AND ordinal = ?"
        return fragment_from_row(self.db.execute(query, (analysis_id, ordinal)).fetchone())

    def chunk(self, file: StoredFile, ordinal: int) -> StoredChunk:
        fragment = self.fragment(file.analysis_id, ordinal)
        return StoredChunk(self.bundles[file.bundle_id], file, ordinal, fragment)

    def chunks(self, file: StoredFile) -> list[StoredChunk]:
        bundle, fragments = self.bundles[file.bundle_id], self.fragments(file.analysis_id)
        return [StoredChunk(bundle, file, n, fragment) for n, fragment in enumerate(fragments)]

    def chunks_of_versions(
        self, ordinals: Mapping[str, Sequence[int]], bundle: StoredBundle | None
    ) -> list[Chunk]:
        """Chunks given by file digest and ordinal, in one bundle or in each that holds them."""
        if not ordinals:
            return []
        wanted = {"ordinals": json.dumps(ordinals), "bundle": bundle and bundle.id}
        rows = self.db.execute(_CHUNKS, wanted)
        return [chunk_from_row(self.bundles[row[0]].name, row) for row in rows]

    def chunk_at(self, bundle: StoredBundle, chunk_idx: int) -> StoredChunk:
        if not 0 <= chunk_idx < bundle.chunks:
            valid = f"has 0 to {bundle.chunks - 1}" if bundle.chunks else "has no chunks"
            raise InputError(f"chunk_idx {chunk_idx} is out of range: {bundle.name!r} {valid}")
        condition = "WHERE bundle_id = ? AND first_idx <= ? ORDER BY first_idx DESC LIMIT 1"
        (file,) = self._files(condition, bundle.id, chunk_idx)
        return self.chunk(file, chunk_idx - file.first_idx)

    def content(self, sha256: str) -> bytes:
        """A file's bytes as they were stored."""
        row = self.db.execute("SELECT content FROM sources WHERE sha256 = ?", (sha256,)).fetchone()
        try:
            content = zlib.decompress(row[0] if row else b"")
        except zlib.error:
            content = None
        if content is None or hashlib.sha256(content).hexdigest() != sha256:
            raise StoreError(
                f"the stored source {sha256} is damaged: remove the bundles that hold it and"
                " index them again"
            )
        return content


def _skip(path: str, reason: str) -> Skip:
    """The catalog keeps only the reason, which starts with the label of its kind."""
    kind = next((kind for kind in SkipKind if reason.startswith(kind)), SkipKind.FAILED)
    return Skip(path=path, reason=reason, kind=kind)


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def _bundle(row: Any) -> StoredBundle:
    bundle_id, repository, origin, is_working_tree, revision, sha, date, depth, *rest = row
    selection, files, chunks, lines = rest
    return StoredBundle(
        id=bundle_id,
        repository=repository,
        origin=origin,
        is_working_tree=bool(is_working_tree),
        revision=revision,
        commit=None if sha is None else Commit(sha, date, depth),
        selection=selection,
        files=files,
        chunks=chunks,
        lines=lines,
    )

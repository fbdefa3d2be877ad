"""Reading the catalog."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import Commit, StoredBundle
from clonegraph._core.chunks import ContentKey
from clonegraph._core.skips import Skip, SkipKind
from clonegraph._store.records import FRAGMENT_COLUMNS, ChunkRow, FileRow, fragment_from_row
from clonegraph.errors import StoreError
from clonegraph.model import Fragment
from clonegraph.model._text import labelled

_FILE_COLUMNS = """bundle_id, first_idx, signature, files.id, files.path, nature,
                   files.analysis_id, sha256, language, encoding, is_code"""
_FILES = f"""
    SELECT {_FILE_COLUMNS}
    FROM bundle_files JOIN files ON files.id = file_id JOIN analyses ON analyses.id = analysis_id
"""
_CHUNKS = f"""
    SELECT {_FILE_COLUMNS}, ordinal, {FRAGMENT_COLUMNS}
    FROM json_each(:ordinals) AS wanted
    CROSS JOIN files ON files.{{column}} = wanted.key
    CROSS JOIN bundle_files ON file_id = files.id
        AND +bundle_id IN (SELECT value FROM json_each(:bundles))
    CROSS JOIN json_each(wanted.value) AS ordinals
    CROSS JOIN fragments ON fragments.analysis_id = files.analysis_id AND ordinal = ordinals.value
    CROSS JOIN analyses ON analyses.id = files.analysis_id
"""
# As `chunk_index.index_rows` gives them.
_INDEX_ROWS = """
    SELECT ordinal, kind IN ('function', 'method'), first_token, end_token, symbol,
           substr(exact, 1, 6), substr(lexical, 1, 6), substr(coalesce(canonical, lexical), 1, 6)
    FROM fragments WHERE analysis_id = ? AND token_count > 0 ORDER BY ordinal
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
                      commit_depth, selection, files, chunks, lines, indexed_at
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

    def files(self, bundle: StoredBundle) -> list[FileRow]:
        """A bundle's files, in order of path."""
        return self._files("WHERE bundle_id = ? ORDER BY first_idx", bundle.id)

    def digests(self, bundle: StoredBundle) -> dict[str, tuple[str, int]]:
        """By path, the digest of each file version, and the `chunk_idx` of its own chunk."""
        query = """SELECT path, digest, first_idx FROM bundle_files JOIN files ON id = file_id
                   WHERE bundle_id = ? ORDER BY first_idx"""
        return {row[0]: row[1:] for row in self.db.execute(query, (bundle.id,))}

    def file(self, bundle: StoredBundle, path: str) -> FileRow | None:
        found = self._files("WHERE repository = ? AND path = ?", bundle.repository, path)
        return next((file for file in found if file.bundle_id == bundle.id), None)

    def files_with_analyses(self, analysis_ids: Collection[int]) -> list[FileRow]:
        """The file versions with these analyses, once for each bundle that holds them."""
        condition = "WHERE analysis_id IN (SELECT value FROM json_each(?))"
        return self._files(condition, _json(analysis_ids))

    def _files(self, condition: str, *arguments: object) -> list[FileRow]:
        return [FileRow(*row) for row in self.db.execute(_FILES + condition, arguments)]

    def skips(self, bundle: StoredBundle) -> list[Skip]:
        return [_skip(path, reason) for path, reason, *_ in self._skip_rows(bundle)]

    def refusals(self, bundle: StoredBundle) -> dict[tuple[str, str | None], Skip]:
        """By path and signature, the files that its settings refused for their nature."""
        return {(row[0], row[2]): _skip(*row[:2]) for row in self._skip_rows(bundle) if row[2:]}

    def _skip_rows(self, bundle: StoredBundle) -> Any:
        query = "SELECT skips FROM bundle_skips WHERE bundle_id = ?"
        (packed,) = self.db.execute(query, (bundle.id,)).fetchone()
        return json.loads(zlib.decompress(packed))

    def parse_problems(self, bundle: StoredBundle) -> tuple[int, int]:
        """How many of its files have syntax errors, and definitions have no canonical hash."""
        files, definitions = self.db.execute(
            """SELECT total(has_errors), total(missing_canonical)
               FROM bundle_files JOIN files ON files.id = file_id
               JOIN analyses ON analyses.id = analysis_id WHERE bundle_id = ?""",
            (bundle.id,),
        ).fetchone()
        return int(files), int(definitions)

    def guessed_encodings(self, bundle: StoredBundle) -> list[tuple[str, str]]:
        """The path and the encoding of each of its files for which that is a guess."""
        return self.db.execute(
            """SELECT path, guessed_encoding FROM bundle_files JOIN files ON files.id = file_id
               JOIN analyses ON analyses.id = analysis_id
               WHERE bundle_id = ? AND guessed_encoding IS NOT NULL""",
            (bundle.id,),
        ).fetchall()

    def fragments(self, analysis_id: int) -> tuple[Fragment, ...]:
        query = f"SELECT {FRAGMENT_COLUMNS} FROM fragments WHERE analysis_id = ? ORDER BY ordinal"
        return tuple(map(fragment_from_row, self.db.execute(query, (analysis_id,))))

    def fragment(self, analysis_id: int, ordinal: int) -> Fragment:
        query = f"SELECT {FRAGMENT_COLUMNS} FROM fragments WHERE analysis_id = ? AND ordinal = ?"
        return fragment_from_row(self.db.execute(query, (analysis_id, ordinal)).fetchone())

    def functions_named(self, names: Collection[str]) -> list[tuple[int, int]]:
        """The analysis and the ordinal of each."""
        query = """SELECT analysis_id, ordinal FROM fragments
                   WHERE kind IN ('function', 'method') AND token_count > 0
                   AND symbol IN (SELECT value FROM json_each(?))"""
        return self.db.execute(query, (json.dumps(list(names)),)).fetchall()

    def index_rows(self, analysis_id: int) -> list[Any]:
        return self.db.execute(_INDEX_ROWS, (analysis_id,)).fetchall()

    def find_analysis(self, key: ContentKey) -> tuple[int, bool] | None:
        """The id of a content's analysis, and whether it is code."""
        query = "SELECT id, is_code FROM analyses WHERE (sha256, language, encoding) = (?, ?, ?)"
        found: tuple[int, bool] | None = self.db.execute(query, key).fetchone()
        return found

    def analyses(self) -> list[tuple[int, str, str]]:
        """The id, content hash and language of each."""
        return self.db.execute("SELECT id, sha256, language FROM analyses ORDER BY id").fetchall()

    def analysis_ids(self, bundles: Iterable[StoredBundle]) -> set[int]:
        query = """SELECT analysis_id FROM bundle_files JOIN files ON id = file_id
                   WHERE bundle_id IN (SELECT value FROM json_each(?))"""
        return {n for (n,) in self.db.execute(query, (_json(b.id for b in bundles),))}

    def chunks(
        self,
        column: Literal["digest", "analysis_id"],
        ordinals: Mapping[Any, Sequence[int]],
        bundles: Collection[StoredBundle],
    ) -> list[ChunkRow]:
        """Chunks given by their files' `column` and their ordinals, in each of these bundles."""
        if not (ordinals and bundles):
            return []
        wanted = {"ordinals": json.dumps(ordinals), "bundles": _json(b.id for b in bundles)}
        n = len(FileRow._fields)
        return [
            ChunkRow(FileRow(*row[:n]), row[n], fragment_from_row(row[n + 1 :]))
            for row in self.db.execute(_CHUNKS.format(column=column), wanted)
        ]

    def file_holding(self, bundle: StoredBundle, chunk_idx: int) -> FileRow:
        condition = "WHERE bundle_id = ? AND first_idx <= ? ORDER BY first_idx DESC LIMIT 1"
        return self._files(condition, bundle.id, chunk_idx)[0]

    def chunk_names(self, files: Iterable[FileRow], kind: str | None) -> list[tuple[int, str]]:
        """The `chunk_idx` and `Parent.symbol` of these files' chunks, of one kind or of all."""
        return self.db.execute(
            """SELECT json_extract(value, '$[0]') + ordinal,
                      coalesce(parent_symbol, '') || '.' || symbol
               FROM json_each(:files) JOIN fragments ON analysis_id = json_extract(value, '$[1]')
               WHERE :kind IS NULL OR kind = :kind""",
            {"files": _json((file.first_idx, file.analysis_id) for file in files), "kind": kind},
        ).fetchall()

    def has_bundles(self) -> bool:
        return self.db.execute("SELECT 1 FROM bundles").fetchone() is not None

    def source_hashes(self) -> list[str]:
        """Those of the sources that are in use. This holds for every format."""
        return [sha256 for (sha256,) in self.db.execute("SELECT DISTINCT sha256 FROM analyses")]

    def integrity_problems(self) -> list[str]:
        return [line for (line,) in self.db.execute("PRAGMA integrity_check(10)") if line != "ok"]

    def content(self, sha256: str, encoding: str = "") -> bytes:
        """A file's bytes as they were stored, labelled with the encoding of its key."""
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
        return labelled(content, encoding)


def _skip(path: str, reason: str) -> Skip:
    """The catalog keeps only the reason, which starts with the label of its kind."""
    kind = next((kind for kind in SkipKind if reason.startswith(kind)), SkipKind.FAILED)
    return Skip(path=path, reason=reason, kind=kind)


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def _bundle(row: Any) -> StoredBundle:
    bundle_id, repository, origin, is_working_tree, revision, sha, date, depth, *rest = row
    selection, files, chunks, lines, indexed_at = rest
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
        indexed_at=indexed_at,
    )

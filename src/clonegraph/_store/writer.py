"""Changing a store: one writer at a time, and all of a change or none of it."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from clonegraph._core.bundles import BundleIdentity, StoredBundle
from clonegraph._core.chunks import ContentKey, Nature
from clonegraph._core.link_scopes import LinkScope
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.skips import Skip
from clonegraph._store import generations, hash_index, link_tables, near_index, vector_tables
from clonegraph._store.catalog import Catalog
from clonegraph._store.connection import open_for_writing, store_errors
from clonegraph._store.graph_sync import GraphSync
from clonegraph._store.packing import PackedAnalysis
from clonegraph._store.records import fragment_row
from clonegraph._store.store import Store, other_scheme
from clonegraph._store.writer_lock import writer_lock
from clonegraph.errors import InputError
from clonegraph.model import FileVersion, Fragment, Triple
from clonegraph.model._graph import file_digest


class Entry(NamedTuple):
    """A file version on its way into a bundle."""

    path: str
    file_id: int
    nature: Nature
    signature: str | None


class Writer(Catalog):
    """The catalog inside a write transaction. Nothing shows until `writing` commits it."""

    def __init__(self, directory: Path, db: sqlite3.Connection, progress: Progress | None) -> None:
        super().__init__(db)
        self.graph = GraphSync(directory, self, progress)
        self._maybe_unused: set[int] = set()
        self._touched: set[int] = set()  # the ids of bundles that were filled or removed
        self._contents: dict[str, str] = {}  # of bundles that were linked, by name
        self._newest: tuple[int, tuple[Fragment, ...]] = (0, ())

    def known_signatures(
        self, identity: BundleIdentity, encoding: str | None, selection: str
    ) -> Mapping[tuple[str, str | None], Entry | Skip]:
        """By path and signature, the files of the stored bundle that is likeliest to share them."""
        related = [
            bundle
            for bundle in self.bundles.values()
            if (bundle.repository, bundle.origin) == (identity.repository, identity.origin)
            and (bundle.revision is None) == (identity.revision is None)
            and bundle.encoding == encoding
        ]
        if not related:
            return {}
        newest = max(related, key=lambda bundle: bundle.id)
        rows = self.db.execute(
            """SELECT path, file_id, nature, signature FROM bundle_files JOIN files ON id = file_id
               WHERE bundle_id = ? AND signature IS NOT NULL""",
            (newest.id,),
        )
        refusals = self.refusals(newest) if newest.selection == selection else {}
        return refusals | {(row[0], row[3]): Entry(*row) for row in rows}

    def analysis_id(self, key: ContentKey) -> int | None:
        found = self.find_analysis(key)
        return found[0] if found else None

    def file_id(self, repository: str, path: str, key: ContentKey) -> int | None:
        digest = file_digest(repository, path, *key)
        return self._scalar("SELECT id FROM files WHERE digest = ?", digest)

    def add_analysis(self, sha256: str, analysis: PackedAnalysis) -> int:
        self.db.execute(
            "INSERT OR IGNORE INTO sources (sha256, size, content) VALUES (?, ?, ?)",
            (sha256, analysis.size, analysis.source),
        )
        whole, fragments = analysis.fragments[0], analysis.fragments
        analysis_id = self._insert(
            "INSERT INTO analyses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(sha256, analysis.language, analysis.is_code),
            whole.end_line if analysis.size else 0,
            *(len(fragments), whole.has_errors, analysis.missing_canonical),
            *(analysis.encoding, analysis.guessed_encoding),
        )
        self.db.executemany(
            f"INSERT INTO fragments VALUES (?{', ?' * 17})",
            [(analysis_id, n, *fragment_row(fragment)) for n, fragment in enumerate(fragments)],
        )
        if analysis.near is not None:
            near_index.add(self.db, analysis_id, analysis.near)
        self._newest = analysis_id, fragments
        return analysis_id

    def add_file(
        self, repository: str, path: str, nature: Nature, analysis_id: int, content: bytes
    ) -> int:
        query = "SELECT sha256, language, encoding FROM analyses WHERE id = ?"
        sha256, language, encoding = self.db.execute(query, (analysis_id,)).fetchone()
        file_id = self._insert(
            """INSERT INTO files (digest, repository, path, analysis_id, nature)
               VALUES (?, ?, ?, ?, ?)""",
            *(file_digest(repository, path, sha256, language, encoding), repository, path),
            *(analysis_id, nature),
        )
        if self._newest[0] != analysis_id:
            self._newest = analysis_id, self.fragments(analysis_id)
        hash_index.add(self.db, file_id, self._newest[1])
        version = FileVersion(repository, path, sha256, language, content, self._newest[1])
        self.graph.file_added(file_id, version)
        return file_id

    def put_bundle(
        self,
        identity: BundleIdentity,
        entries: Iterable[Entry],
        skipped: Iterable[Skip],
        refused: Mapping[str, str],
        selection: str,
    ) -> StoredBundle:
        """Store a bundle, in place of any of its name."""
        self.graph.bundle_changing(identity.name)
        for old in [bundle for bundle in self.bundles.values() if bundle.name == identity.name]:
            if old.repository != identity.repository:
                raise InputError(
                    f"{old.name!r} is a bundle of the repository {old.repository!r}: pass another"
                    " --name, or remove it"
                )
            self.remove_bundle(old)
        commit = identity.commit
        bundle_id = self._insert(
            "INSERT INTO bundles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?)",
            *(identity.name, identity.repository, identity.origin, identity.is_working_tree),
            identity.revision,
            *((commit.sha, commit.date, commit.depth) if commit else (None, None, 0)),
            selection,
            datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        )
        self.put_skips(bundle_id, skipped, refused)
        self.place_files(bundle_id, entries)
        return self.bundles[bundle_id]

    def put_skips(
        self, bundle_id: int, skipped: Iterable[Skip], refused: Mapping[str, str]
    ) -> None:
        """`refused` has the signatures of the files that were skipped for their nature, by path."""
        rows = [
            [skip.path, skip.reason, *filter(None, [refused.get(skip.path)])]
            for skip in sorted(skipped, key=lambda skip: skip.path)
        ]
        packed = zlib.compress(json.dumps(rows).encode())
        self.db.execute("INSERT OR REPLACE INTO bundle_skips VALUES (?, ?)", (bundle_id, packed))

    def place_files(self, bundle_id: int, entries: Iterable[Entry]) -> None:
        """Number a bundle's chunks, in order of path."""
        ordered = sorted(entries, key=lambda entry: entry.path)
        sizes = self.db.execute(
            """SELECT chunks, lines FROM json_each(?) CROSS JOIN files ON files.id = value
               CROSS JOIN analyses ON analyses.id = analysis_id ORDER BY key""",
            (json.dumps([entry.file_id for entry in ordered]),),
        )
        rows = []
        chunks = lines = 0
        for entry, (more_chunks, more_lines) in zip(ordered, sizes, strict=True):
            rows.append((bundle_id, chunks, entry.file_id, entry.signature))
            chunks, lines = chunks + more_chunks, lines + more_lines
        self.db.execute("DELETE FROM bundle_files WHERE bundle_id = ?", (bundle_id,))
        self.db.executemany("INSERT INTO bundle_files VALUES (?, ?, ?, ?)", rows)
        self.db.execute(
            "UPDATE bundles SET files = ?, chunks = ?, lines = ? WHERE id = ?",
            (len(rows), chunks, lines, bundle_id),
        )
        self._bundle_changed(bundle_id)

    def remove_bundle(self, bundle: StoredBundle) -> None:
        self.graph.bundle_changing(bundle.name)
        held = self.db.execute("SELECT file_id FROM bundle_files WHERE bundle_id = ?", (bundle.id,))
        self._maybe_unused.update(file_id for (file_id,) in held)
        self.db.execute("DELETE FROM bundle_files WHERE bundle_id = ?", (bundle.id,))
        self.db.execute("DELETE FROM bundle_skips WHERE bundle_id = ?", (bundle.id,))
        self.db.execute("DELETE FROM bundles WHERE id = ?", (bundle.id,))
        self._bundle_changed(bundle.id)

    def put_links(self, scope: LinkScope, criteria: str, found: int, triples: list[Triple]) -> None:
        """Store a link set, in place of any of its scope."""
        self._delete_links(link_tables.link_sets(self, scope).values())
        self.graph.links_added(scope, triples)
        for name in set(scope.bundles) - self._contents.keys():
            self._contents[name] = link_tables.contents_of(self, self.bundle(name))
        contents = {name: self._contents[name] for name in scope.bundles}
        link_tables.add(self, scope, contents, criteria, found, triples)

    def remove_links(self, is_chosen: Callable[[LinkScope], bool]) -> None:
        self._delete_links(s for s in link_tables.link_sets(self).values() if is_chosen(s.scope))

    def _delete_links(self, link_sets: Iterable[link_tables.LinkSet]) -> None:
        for link_set in link_sets:
            self.graph.links_removed(link_tables.triples_of(self, link_set))
            link_tables.remove(self, link_set)

    def commit(self) -> None:
        self._delete_links(link_tables.stale_link_sets(self, self._touched))
        self._delete_unused()
        scheme = chunker().scheme
        facts = {**self.graph.finish(scheme), "scheme": scheme, "state": os.urandom(16).hex()}
        facts["epoch"] = self.meta("epoch", facts["state"])
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self.db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)
        self.db.execute("COMMIT")

    def _delete_unused(self) -> None:
        """Delete the file versions that no bundle holds, and what only they needed."""
        db = self.db
        unused = db.execute(
            """SELECT files.id, analysis_id, sha256, digest, chunks, triples, other_subjects
               FROM files JOIN analyses ON analyses.id = analysis_id
               WHERE files.id IN (SELECT value FROM json_each(?))
                 AND NOT EXISTS (SELECT 1 FROM bundle_files WHERE file_id = files.id)""",
            (json.dumps(list(self._maybe_unused)),),
        ).fetchall()
        for file_id, analysis_id, sha256, *graph_facts in unused:
            db.execute("DELETE FROM files WHERE id = ?", (file_id,))
            hash_index.remove(db, file_id, self.fragments(analysis_id))
            self.graph.file_removed(*graph_facts)
            if self._scalar("SELECT 1 FROM files WHERE analysis_id = ?", analysis_id):
                continue
            near_index.remove(db, analysis_id)
            db.execute("DELETE FROM fragments WHERE analysis_id = ?", (analysis_id,))
            db.execute("DELETE FROM analyses WHERE id = ?", (analysis_id,))
            if not self._scalar("SELECT 1 FROM analyses WHERE sha256 = ?", sha256):
                db.execute("DELETE FROM sources WHERE sha256 = ?", (sha256,))
        if unused or self.graph.afresh:  # a rebuild can change every hash
            vector_tables.delete_unused(db)

    def _bundle_changed(self, bundle_id: int) -> None:
        self._touched.add(bundle_id)
        vars(self).pop("bundles", None)

    def _scalar(self, query: str, *arguments: object) -> int | None:
        row = self.db.execute(query, arguments).fetchone()
        return None if row is None else int(row[0])

    def _insert(self, statement: str, *arguments: object) -> int:
        row_id = self.db.execute(statement, arguments).lastrowid
        assert row_id is not None
        return row_id


@contextmanager
def writing(
    store: Store, progress: Progress | None = None, *, repairing: bool = False
) -> Iterator[Writer]:
    """The store's one writer. Its changes are published when the block ends without an error."""
    from clonegraph._store.upgrade import upgrade_if_outdated  # it writes through this module

    directory = store.directory
    with store_errors(directory), writer_lock(directory, progress):
        upgrade_if_outdated(directory, progress)
        with transaction(directory, progress) as writer:
            if not repairing:
                writer.graph.require_intact()
                if writer.bundles and writer.meta("scheme") != chunker().scheme:
                    raise other_scheme(directory, writer.meta("scheme"))
            yield writer


@contextmanager
def transaction(directory: Path, progress: Progress | None) -> Iterator[Writer]:
    """One write, for the holder of the writer's lock."""
    with closing(open_for_writing(directory)) as db:
        writer = Writer(directory, db, progress)
        generations.delete_unused(directory, writer.meta("generation", 0))
        try:
            yield writer
            writer.commit()
        finally:
            _clean_up(directory, writer)


def _clean_up(directory: Path, writer: Writer) -> None:
    """Free what the write, finished or not, no longer needs. The next writer finishes the job."""
    writer.graph.close()
    with suppress(sqlite3.Error, OSError):
        writer.db.rollback()
        generations.delete_unused(directory, writer.meta("generation", 0))
        writer.db.execute("PRAGMA busy_timeout = 0")  # readers never hold a writer up
        writer.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

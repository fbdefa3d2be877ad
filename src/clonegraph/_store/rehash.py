"""Making everything that derives from the stored sources afresh."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.workers import Workers
from clonegraph._core.chunks import ContentKey, Nature
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._sources.screening import nature_of
from clonegraph._store.packing import analyze_and_pack
from clonegraph._store.schema import renew_tables
from clonegraph._store.writer import Entry, Writer
from clonegraph.errors import StoreError
from clonegraph.model._text import label_of

_PLAIN_TEXT = "text"
_MEMBERS = """
    SELECT bundle_id, signature, repository, path, sha256
    FROM bundle_files JOIN files ON files.id = file_id JOIN analyses ON analyses.id = analysis_id
    ORDER BY files.id
"""


class _Version(NamedTuple):
    """A file version, less its language, which may change."""

    repository: str
    path: str
    sha256: str
    encoding: str | None  # its bundle's setting


class Rehashed(NamedTuple):
    analyses: int
    warnings: list[str]


def rehash(writer: Writer, workers: Workers, progress: Progress | None) -> Rehashed:
    """Detect each stored file's language again, analyse it, and number the chunks again.

    A file that cannot be analysed becomes a skip of its bundles. It stays in them as plain text,
    since the store may hold its only copy.
    """
    writer.graph.afresh = True
    rows = writer.db.execute(_MEMBERS).fetchall()
    renew_tables(writer.db)
    members = defaultdict(list)
    encodings = {bundle.id: bundle.encoding for bundle in writer.bundles.values()}
    for bundle_id, signature, repository, path, sha256 in rows:
        version = _Version(repository, path, sha256, encodings[bundle_id])
        members[bundle_id].append((version, signature))
    writer.db.execute("DELETE FROM meta WHERE key = 'epoch'")  # running readers drop their caches
    if writer.meta("scheme") != chunker().scheme:
        writer.remove_links(lambda _: True)

    run = _Run(writer, workers, progress)
    versions = list(dict.fromkeys(version for held in members.values() for version, _ in held))
    run.add(versions)
    run.add(list(run.failures), _PLAIN_TEXT)

    for bundle in list(writer.bundles.values()):
        held = members[bundle.id]
        paths = {version.path for version, _ in held}
        skipped = [skip for skip in writer.skips(bundle) if skip.path not in paths]
        writer.put_skips(bundle.id, [*skipped, *run.skips(held)], {})
        writer.place_files(bundle.id, run.entries(held))
    writer.db.execute("DELETE FROM sources WHERE sha256 NOT IN (SELECT sha256 FROM analyses)")
    warnings = [
        f"{version.path} of {version.repository} has no functions in the store until it is indexed"
        f" again: {failure.reason}"
        for version, failure in run.failures.items()
    ]
    return Rehashed(len(writer.analyses()), warnings)


def missing_languages(writer: Writer) -> list[str]:
    """The languages of stored files that no installed plugin provides."""
    return sorted({language for _, _, language in writer.analyses()} - set(chunker().languages()))


class _Run:
    def __init__(self, writer: Writer, workers: Workers, progress: Progress | None) -> None:
        self._writer, self._workers, self._progress = writer, workers, progress
        self._added: dict[_Version, tuple[int, Nature]] = {}
        self.failures: dict[_Version, Failure] = {}

    def add(self, versions: list[_Version], language: str | None = None) -> None:
        """Store these file versions, in one language or each in its own."""
        writer = self._writer
        sharing = self._by_content(versions, language)
        jobs = (
            AnalysisJob(writer.content(sha256, encoding), name)
            for sha256, name, encoding in sharing
        )
        results = zip(sharing.items(), self._workers.map(analyze_and_pack, jobs), strict=True)
        for done, ((key, files), analysis) in enumerate(results):
            sha256, _, encoding = key
            if self._progress is not None:
                self._progress("Hashing the stored sources", done, len(sharing))
            if isinstance(analysis, Failure):
                for version, _ in files:
                    self.failures.setdefault(version, analysis)
                continue
            analysis_id = writer.analysis_id(key) or writer.add_analysis(sha256, analysis)
            content = writer.content(sha256, encoding)
            for version, nature in files:
                repository, path = version.repository, version.path
                file_id = writer.file_id(repository, path, key)
                file_id = file_id or writer.add_file(repository, path, nature, analysis_id, content)
                self._added[version] = file_id, nature

    def entries(self, held: list[tuple[_Version, str | None]]) -> Iterator[Entry]:
        for version, signature in held:
            if version in self._added:
                # Without a signature, the next `index` reads the file again.
                kept = None if version in self.failures else signature
                yield Entry(version.path, *self._added[version], kept)

    def skips(self, held: list[tuple[_Version, str | None]]) -> list[Skip]:
        return [self.failures[v].at(v.path) for v, _ in held if v in self.failures]

    def _by_content(
        self, versions: list[_Version], language: str | None
    ) -> dict[ContentKey, list[tuple[_Version, Nature]]]:
        sharing = defaultdict(list)
        for version in versions:
            try:
                content = self._writer.content(version.sha256, version.encoding or "")
            except StoreError:
                damaged = Failure.of(SkipKind.UNREADABLE, ": its stored source was damaged")
                self.failures[version] = damaged
                continue
            found = language or chunker().detect(version.path, content)
            sharing[version.sha256, found, label_of(content)].append(
                (version, nature_of(version.path, content, found))
            )
        return sharing

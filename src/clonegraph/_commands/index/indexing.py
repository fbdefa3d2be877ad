"""Storing listings as bundles."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from clonegraph._analysis.analysis import missing_canonical_warning
from clonegraph._analysis.guessed_encodings import guess_warnings
from clonegraph._analysis.reading import ReadFile, read_file, run_on_each
from clonegraph._analysis.workers import Executor, Workers
from clonegraph._core.bundles import BundleIdentity, StoredBundle
from clonegraph._core.chunks import ContentKey
from clonegraph._core.results import Progress, Result, field_values
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._sources.listing import Listing
from clonegraph._sources.screening import refusal, refusal_unread
from clonegraph._store.catalog import Catalog
from clonegraph._store.packing import analyze_and_pack
from clonegraph._store.store import Store, require_current_scheme, snapshot
from clonegraph._store.writer import Entry, Writer, writing
from clonegraph.errors import InputError

_MAX_NAME = 200
_NATURES = (SkipKind.BINARY, SkipKind.GENERATED, SkipKind.MINIFIED)
_SELECTING = (
    *("exclude", "include", "no_ignore"),
    *("include_generated", "include_minified", "max_file_size"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class IndexedBundle(Result):
    bundle: str
    commit: str | None
    files: int
    chunks: int
    lines: int
    analyzed_files: int  # file versions that were new to the store
    conforms: bool  # always true: a bundle that does not conform is an error, and is not stored
    skipped: tuple[Skip, ...]
    ignored: int  # files and folders left out by `.gitignore`, `exclude` or `include`
    files_with_errors: int  # indexed as far as they parse
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class IndexReport(IndexedBundle):
    """The last bundle stored, and in `bundles` each of them."""

    bundles: tuple[IndexedBundle, ...]
    embedded: int | None = None  # vectors computed, if they were asked for


@dataclass(frozen=True, slots=True)
class BundleSource:
    identity: BundleIdentity
    listing: Listing
    # The user gave no name, so it must not take over that of another folder.
    name_defaulted: bool = False


def index_listings(
    store: Store,
    sources: Iterable[BundleSource],
    settings: Settings,
    *,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> IndexReport:
    """Store one or more bundles: all of them or, after any error, none."""
    with ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(Workers(settings.jobs, settings.max_parse_seconds))
        writer = None
        indexed = []
        for source in sources:
            require_name(source.identity.repository)
            writer = writer or stack.enter_context(writing(store, progress))
            if source.name_defaulted:
                _refuse_name_of_another(writer, source.identity)
            indexed.append(_BundleRun(writer, source, settings, progress).run(executor))
    return IndexReport(**field_values(indexed[-1]), bundles=tuple(indexed))


def require_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_NAME or not name.isprintable():
        raise InputError(
            f"{name!r} cannot name a repository: pass --name with 1 to {_MAX_NAME} printable"
            " characters"
        )


def _refuse_name_of_another(writer: Writer, identity: BundleIdentity) -> None:
    origins = {b.origin for b in writer.bundles.values() if b.repository == identity.repository}
    if origins and identity.origin not in origins:
        raise InputError(
            f"the name {identity.repository!r} already stands for {min(origins)}: pass --name with"
            f" a new name for {identity.origin}, or with this name to replace it"
        )


@dataclass
class _BundleRun:
    writer: Writer
    source: BundleSource
    settings: Settings
    progress: Progress | None
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # signatures, by path
    analyzed: int = 0
    # For each content that is being analysed, the later files that have it too.
    copies: dict[ContentKey, list[ReadFile]] = field(default_factory=dict)

    def run(self, executor: Executor) -> IndexedBundle:
        for file, analysis in run_on_each(analyze_and_pack, self._new_contents(), executor):
            files = [file, *self.copies.pop(file.key)]
            if isinstance(analysis, Failure):
                self.skipped += [analysis.at(f.source.path) for f in files]
                continue
            analysis_id = self.writer.add_analysis(file.sha256, analysis)
            for copy in files:
                self._add(copy, analysis_id)
        return self._publish()

    def _new_contents(self) -> Iterator[ReadFile]:
        """Take in the files that need no analysis, and yield the others."""
        sources = self.source.listing.files
        known = self.writer.known_signatures(
            self.source.identity, self.settings.encoding, _selection(self.settings)
        )
        for done, source in enumerate(sources):
            if self.progress is not None:
                self.progress(f"Indexing {self.source.identity.name}", done, len(sources))
            before = known.get((source.path, source.signature))
            if isinstance(before, Entry) and not (
                refusal(before.nature, self.settings) or refusal_unread(source, self.settings)
            ):
                self.entries.append(before)
                continue
            file = before if isinstance(before, Skip) else read_file(source, self.settings)
            if isinstance(file, Skip):
                self.skipped.append(file)
                if source.signature and file.kind in _NATURES:
                    self.refused[source.path] = source.signature
            elif file.key in self.copies:
                # It shares the first copy's bytes, so ten thousand copies take the memory of one.
                waiting = self.copies[file.key]
                waiting.append(replace(file, content=waiting[0].content) if waiting else file)
            elif (analysis_id := self.writer.analysis_id(file.key)) is not None:
                self._add(file, analysis_id)
            else:
                self.copies[file.key] = []
                self.writer.graph.expect_changes()
                yield file

    def _add(self, file: ReadFile, analysis_id: int) -> None:
        repository, path = self.source.identity.repository, file.source.path
        file_id = self.writer.file_id(repository, path, file.key)
        if file_id is None:
            self.analyzed += 1
            file_id = self.writer.add_file(repository, path, file.nature, analysis_id, file.content)
        self.entries.append(Entry(path, file_id, file.nature, file.source.signature))

    def _publish(self) -> IndexedBundle:
        listing, identity = self.source.listing, self.source.identity
        skipped = *listing.skipped, *self.skipped
        bundle = self.writer.put_bundle(
            identity, self.entries, skipped, self.refused, _selection(self.settings)
        )
        return _report(self.writer, bundle, self.analyzed, listing.ignored)


def already_indexed(
    store: Store, origin: str, name: str | None, settings: Settings
) -> IndexedBundle | None:
    """The stored `HEAD` of an origin, if these settings chose its files."""
    with snapshot(store) as view:
        for bundle in view.bundles.values():
            same = (bundle.origin, bundle.revision) == (origin, None) and name in (
                None,
                bundle.name,
            )
            if same and bundle.selection == _selection(settings):
                require_current_scheme(view)
                return _report(view, bundle, 0, 0)
    return None


def _selection(settings: Settings) -> str:
    names = (*_SELECTING, "encoding") if settings.encoding else _SELECTING
    return json.dumps({name: getattr(settings, name) for name in names})


def _report(catalog: Catalog, bundle: StoredBundle, analyzed: int, ignored: int) -> IndexedBundle:
    files_with_errors, missing_canonical = catalog.parse_problems(bundle)
    warnings = guess_warnings(catalog.guessed_encodings(bundle))
    if missing_canonical:
        warnings.append(missing_canonical_warning(missing_canonical))
    if not bundle.files:
        warnings.append(f"{bundle.name} has no files: all were ignored or skipped, if any")
    return IndexedBundle(
        bundle=bundle.name,
        commit=bundle.commit.sha if bundle.commit else None,
        files=bundle.files,
        chunks=bundle.chunks,
        lines=bundle.lines,
        analyzed_files=analyzed,
        conforms=True,
        skipped=tuple(catalog.skips(bundle)),
        ignored=ignored,
        files_with_errors=files_with_errors,
        warnings=tuple(warnings),
    )

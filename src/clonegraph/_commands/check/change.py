"""Checking what a commit or a branch adds, with no baseline and no need for an index."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Unpack

from clonegraph._analysis.analysis import encoding_warnings
from clonegraph._analysis.cache import kept_memo
from clonegraph._analysis.deferred import complete_hashes
from clonegraph._analysis.reading import FileReader, Screened, read_file
from clonegraph._commands.check import earlier
from clonegraph._commands.check.allowances import ALLOWED_FILE
from clonegraph._commands.check.changed_lines import with_changed_lines
from clonegraph._commands.check.drift import drift
from clonegraph._commands.check.policy import Overrides, Policy
from clonegraph._commands.check.report import build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.revisions import (
    Change,
    branch_change,
    limited_to,
    listings,
    staged_change,
)
from clonegraph._commands.check.subject import Notes, Subject, is_broken
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.collector import collector_paused
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._sources.git import Repository, open_repository
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.path_kinds import is_code_language, language_by_name
from clonegraph._sources.screening import refusal
from clonegraph._store.store import Snapshot, Store, run_with_store
from clonegraph._store.stored_files import stored_analysis
from clonegraph.errors import InputError, StoreError

# Code can be reused, and so duplicated, only within one of these.
_PAGES = ("vue", "svelte", "astro", "html")
_RELATED_LANGUAGES = (
    {"javascript", "typescript", "tsx", *_PAGES},
    {"css", "less", "scss", "sass", "stylus", *_PAGES},
    {"c", "cpp", "objectivec", "objectivecpp", "cuda"},
    {"matlab", "objectivec"},  # only its content tells which a `.m` file is
    *({language, "jupyter"} for language in ("python", "r", "julia")),
)
_NOT_CODE = Failure.of(SkipKind.NOT_CODE)


def check_change(
    store: Store,
    folder: str | os.PathLike[str] = ".",
    *,
    against: str | None = None,
    head: str = "HEAD",
    paths: Iterable[str | os.PathLike[str]] | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """The duplication and drift that a git repository's staged changes add.

    With `against`, it is those of the commits that `head` has and that revision lacks, and without
    `settings` that revision's apply. The store only saves analysing the files that it holds.

    `paths`, from `folder`, are the only files to check, as pre-commit names them to a hook. If one
    of them has no staged change and there is no `against`, all their code is checked, as saved.
    """
    if not os.path.isdir(folder):
        raise InputError(f"{printable_path(os.fspath(folder))!r} is not a folder")
    with collector_paused(), ExitStack() as stack:
        here = stack.enter_context(open_repository(folder))
        root = here.top or Path(folder)
        top = stack.enter_context(open_repository(root)) if here.prefix else here
        if against is None:
            change = staged_change(top, here.prefix, settings, overrides)
        else:
            change = branch_change(top, here.prefix, against, head, settings, overrides)
        if paths is not None:
            change = limited_to(change, top, [Path(folder).resolve() / path for path in paths])
        project = (
            stack.enter_context(open_repository(root / change.prefix)) if change.prefix else top
        )
        reader = FileReader(
            executor=shared_workers(store, change.settings),
            bundle=printable_path(os.fspath(folder)),
            prefix=printable_path(change.prefix),
            defer_canonical=True,
            progress=progress,
            memo=stack.enter_context(kept_memo(("check", os.path.realpath(root)))),
        )
        return run_with_store(store, lambda view: _Run(project, change, reader, view).report())


@dataclass
class _Run:
    repository: Repository
    change: Change
    reader: FileReader
    view: Snapshot | StoreError
    notes: Notes = field(default_factory=Notes)

    def report(self) -> CheckReport:
        change, notes, repository = self.change, self.notes, self.repository
        notes.warnings += change.warnings
        if change.settings.level == "embedding":
            notes.warnings.append("a change gets no embedding hints: `check FILE` gives them")
        policy = Policy(change.settings, change.entries, self.reader.prefix, change.attributes)
        bases, head = listings(change, repository)
        known = {file for base in bases for file in base.files}
        if change.checks_all_code:
            known = {file for file in known if not change.checks(self.reader.prefix + file.path)}
        self._note_unlisted(head, bases)
        self._fetch_at_once(known, head)
        changed = self._changed([f for f in head.files if f not in known], bases, policy)
        subject = self._subject(changed, head, bases)
        languages = _related_languages(changed)
        unchanged = self._unchanged([f for f in head.files if f in known], languages)
        gate = Gate(
            Corpus([Layer(changed), unchanged], self.reader.executor),
            replace(policy.criteria, languages=languages),
            subject,
            policy,
            notes,
            self.reader.progress,
        )
        top = repository.top
        report = build_report(
            gate,
            bundles=(),
            local_path=lambda chunk: os.path.relpath(top / chunk.path) if top else None,
            drift=list(drift(gate)),
        )
        report = with_changed_lines(report, subject)
        if change.uncommitted.isdisjoint(report.allowed):
            return report
        reminder = f"{ALLOWED_FILE} has entries that are not staged: `git add` it"
        return replace(report, warnings=(*report.warnings, reminder))

    def _fetch_at_once(self, known: set[SourceFile], head: Listing) -> None:
        """Have a partial clone fetch the changed files and the others in their languages."""
        if self.repository.is_partial:
            changed = [file for file in head.files if file not in known]
            named = filter(is_code_language, (language_by_name(file.path) for file in changed))
            self.repository.fetched([*changed, *_likely_in(_related(named), known)])

    def _note_unlisted(self, head: Listing, bases: Sequence[Listing]) -> None:
        known = {skip for base in bases for skip in base.skipped}
        for skip in (skip for skip in head.skipped if skip not in known):
            placed = replace(skip, path=self.reader.prefix + skip.path)
            if skip.kind is SkipKind.UNMERGED and self.change.checks(placed.path):
                self.notes.cannot_check(placed)
            else:
                self.notes.skipped.append(placed)

    def _changed(
        self, sources: Sequence[SourceFile], bases: Sequence[Listing], policy: Policy
    ) -> list[File]:
        settings = self.change.settings
        by_path = {file.path: file for base in bases for file in base.files}
        by_content = {file.signature: file for file in by_path.values()}

        def refuse(file: Screened) -> Failure | None:
            if not is_code_language(file.language):
                return _NOT_CODE
            refused = refusal(file.nature, settings)
            if refused is None or not self.change.checks(self.reader.prefix + file.source.path):
                return refused
            old = by_path.get(file.source.path) or by_content.get(file.source.signature)
            was_skipped = old is not None and isinstance(
                read_file(self.repository.fetched([old])[0], settings), Skip
            )
            return refused if was_skipped else self._newly_marked(file, policy)

        lenient = replace(settings, include_generated=True, include_minified=True)
        changed = _only_code(self.reader.read(self.repository.fetched(sources), lenient, refuse))
        for skip in changed.skipped:
            if skip.path == ALLOWED_FILE or not self.change.checks(skip.path):
                continue
            gap = _gap(skip)
            if gap is not None and not policy.suppresses(skip.path):
                self.notes.cannot_check(gap)
            else:
                self.notes.skipped.append(skip)
        self.notes.warnings += encoding_warnings(changed.files)
        return changed.files

    def _newly_marked(self, file: Screened, policy: Policy) -> Failure | None:
        """A header or a name that the change itself brings is as good as an ignore comment."""
        path = self.reader.prefix + file.source.path
        if policy.trusts_new_comments:
            self.notes.warnings.append(f"{path} was not checked: the change marks it {file.nature}")
            return Failure.of(SkipKind(file.nature))
        self.notes.warnings.append(
            f"{path} was checked although the change marks it {file.nature}, as override_groups is"
            " set: the settings' `exclude` can leave it out"
        )
        return None

    def _subject(self, files: Sequence[File], head: Listing, bases: Sequence[Listing]) -> Subject:
        continued: dict[ChunkRef, ChunkRef] = {}
        earlier_files: list[File] = []
        kept = set(head.files)
        self._complete(files)
        for base in bases if files and not self.change.checks_all_code else ():
            gone = [file for file in base.files if file not in kept]
            before = self._read(self.reader, gone, _related_languages(files)).files
            self._complete(before)
            earlier_files += before
            for new, old in earlier.in_change(before, files).items():
                if earlier.is_edited(new, continued.get(new)):
                    continued[new] = old
        checked = (file for file in files if self.change.checks(file.path))
        candidates = [chunk for file in checked for chunk in self._candidates(file, continued)]
        subject = partial(Subject, files=dict.fromkeys(files), candidates=candidates)
        if self.change.checks_all_code:  # its comments and its chunks are not new
            return subject(earlier={c: c for file in files for c in file.chunks}, earlier_files=())
        return subject(earlier=continued, earlier_files=earlier_files, only_new=True)

    def _complete(self, files: Sequence[File]) -> None:
        complete_hashes((chunk for file in files for chunk in file.chunks), self.reader.executor)

    def _candidates(self, file: File, continued: dict[ChunkRef, ChunkRef]) -> Iterator[ChunkRef]:
        """The chunks of one file that are new or edited, noting those that do not parse."""
        whole = file.chunks[0]
        edited = [c for c in file.chunks if c.size and earlier.is_edited(c, continued.get(c))]
        broken = [chunk for chunk in edited if chunk.is_function and is_broken(chunk)]
        was_broken = whole in continued and continued[whole].fragment.has_errors
        if broken or (file.has_errors and not was_broken):
            self.notes.does_not_parse(next(iter(broken), whole))
        for chunk in edited:
            if chunk is whole and whole.size < self.change.settings.min_tokens:
                continue
            if earlier.is_judged_itself(chunk, continued):
                yield chunk

    def _unchanged(self, sources: Sequence[SourceFile], languages: frozenset[str]) -> Layer:
        reader = self.reader
        if isinstance(self.view, Snapshot):
            reader = replace(reader, lookup=partial(stored_analysis, self.view))
        layer = self._read(reader, sources, languages)
        self.notes.warnings += (
            f"{s.path} was not searched: {s.reason}" for s in layer.skipped if s.kind.is_failure
        )
        return layer

    def _read(
        self, reader: FileReader, sources: Sequence[SourceFile], languages: frozenset[str]
    ) -> Layer:
        return _only_code(
            reader.read(
                self.repository.fetched(_likely_in(languages, sources)),
                self.change.settings,
                lambda file: None if file.language in languages else _NOT_CODE,
            )
        )


def _only_code(entries: Iterable[File | Skip]) -> Layer:
    """Only its analysis tells that Markdown is all prose, or that a plugin's language is data."""
    return Layer(
        _NOT_CODE.at(e.path) if isinstance(e, File) and not e.analysis.has_tokens else e
        for e in entries
    )


def _gap(skip: Skip) -> Skip | None:
    """The skip as a reason for `unchecked`, if it is of code that should have been compared."""
    is_lost = skip.kind.is_failure or skip.kind in (SkipKind.OVERSIZED, SkipKind.BINARY)
    return skip if is_lost and is_code_language(language_by_name(skip.path)) else None


def _related_languages(files: Iterable[File]) -> frozenset[str]:
    return _related(chunk.language for file in files for chunk in file.chunks)


def _likely_in(languages: frozenset[str], sources: Iterable[SourceFile]) -> list[SourceFile]:
    """A file whose name says that it is in another language need not be read."""
    likely = {*languages, "text"} if languages else languages
    return [source for source in sources if language_by_name(source.path) in likely]


def _related(named: Iterable[str]) -> frozenset[str]:
    languages = frozenset(named)
    return languages.union(*(group for group in _RELATED_LANGUAGES if group & languages))

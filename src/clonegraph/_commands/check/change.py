"""Checking what a commit or a branch adds, with no baseline and no need for an index."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Unpack

from clonegraph._analysis.reading import ReadFile, read_file
from clonegraph._commands.check import drift as lineage
from clonegraph._commands.check.allowances import ALLOWED_FILE
from clonegraph._commands.check.corpus import Corpus, Reader
from clonegraph._commands.check.judge import Judge
from clonegraph._commands.check.parsing import (
    NOT_CODE,
    is_code,
    is_failure,
    is_unsupported_code,
    language_of,
    parsers,
)
from clonegraph._commands.check.policy import Overrides, Policy
from clonegraph._commands.check.report import build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.revisions import Change, branch_change, staged_change
from clonegraph._commands.check.subject import Notes, Subject, is_broken
from clonegraph._commands.check.trees import Tree
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._corpus.layers import Definition, Document, shelves_of
from clonegraph._sources.git import Repository, open_repository
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.screening import refusal
from clonegraph._store.store import Snapshot, Store, require_current_scheme, snapshot
from clonegraph.errors import InputError, StoreError

# Code can be reused, and so duplicated, only within one of these.
_KINDRED = ({"javascript", "typescript", "tsx"}, {"c", "cpp"})
_MANY_FILES = 500


def check_change(
    store: Store,
    folder: str | os.PathLike[str] = ".",
    *,
    against: str | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """The duplication and drift that a git repository's staged changes add.

    With `against`, it is those of the commits that HEAD has and that revision lacks, and without
    `settings` that revision's apply. The store only saves analysing the files that it holds.
    """
    if not os.path.isdir(folder):
        raise InputError(f"{printable_path(os.fspath(folder))!r} is not a folder")
    with ExitStack() as stack:
        here = stack.enter_context(open_repository(folder))
        root = here.top or Path(folder)
        top = stack.enter_context(open_repository(root)) if here.prefix else here
        if against is None:
            change = staged_change(top, here.prefix, settings, overrides)
        else:
            change = branch_change(top, here.prefix, against, settings, overrides)
        project = (
            stack.enter_context(open_repository(root / change.prefix)) if change.prefix else top
        )
        tree = Tree(
            bundle=printable_path(os.fspath(folder)),
            prefix=printable_path(change.prefix),
            executor=parsers(store, change.settings),
            progress=progress,
            defer_canonical=True,
            only_code=True,
        )
        with suppress(StoreError), snapshot(store) as view:
            require_current_scheme(view)
            return _Run(project, change, tree, Reader(view, tree.executor)).report()
        return _Run(project, change, tree, Reader(None, tree.executor)).report()


@dataclass
class _Run:
    repository: Repository
    change: Change
    tree: Tree
    reader: Reader
    notes: Notes = field(default_factory=Notes)

    def report(self) -> CheckReport:
        change, notes, repository = self.change, self.notes, self.repository
        notes.warnings += change.warnings
        if change.settings.level == "embedding":
            notes.warnings.append("a change gets no embedding hints: `check FILE` gives them")
        policy = Policy(change.settings, change.entries, self.tree.prefix)
        bases = [repository.listing(base, change.settings) for base in change.bases]
        if change.head is None:
            head = repository.staged_listing(change.settings)
        else:
            head = repository.listing(change.head, change.settings)
        known = {file for base in bases for file in base.files}
        self._note_unlisted(head, bases)
        documents = self._changed([f for f in head.files if f not in known], bases, policy)
        subject = self._subject(documents, head, bases)
        unchanged = self._unchanged([f for f in head.files if f in known], subject.candidates)
        corpus = Corpus(self.reader, shelves_of(self.reader.view, [*documents, *unchanged]))
        judge = Judge(corpus, subject, policy, notes, self.tree.progress)
        top = repository.top
        report = build_report(
            judge,
            bundles=(),
            local_path=lambda chunk: os.path.relpath(top / chunk.path) if top else None,
            drift=list(lineage.drift(judge)),
        )
        if change.uncommitted.isdisjoint(report.allowed):
            return report
        reminder = f"{ALLOWED_FILE} has entries that are not staged: `git add` it"
        return replace(report, warnings=(*report.warnings, reminder))

    def _note_unlisted(self, head: Listing, bases: Sequence[Listing]) -> None:
        known = {skip for base in bases for skip in base.skipped}
        for skip in (skip for skip in head.skipped if skip not in known):
            placed = replace(skip, path=self.tree.prefix + skip.path)
            if skip.reason.startswith("unmerged"):
                self.notes.cannot_check(placed)
            else:
                self.notes.skipped.append(placed)

    def _changed(
        self, sources: Sequence[SourceFile], bases: Sequence[Listing], policy: Policy
    ) -> list[Document]:
        settings = self.change.settings
        by_path = {file.path: file for base in bases for file in base.files}
        by_content = {file.signature: file for file in by_path.values()}

        def passes_over(file: ReadFile) -> str | None:
            if not is_code(file.language):
                return NOT_CODE
            if (refused := refusal(file.nature, settings)) is None:
                return None
            old = by_path.get(file.source.path) or by_content.get(file.source.signature)
            was_skipped = old is not None and isinstance(read_file(old, settings), Skip)
            return refused.reason if was_skipped else self._newly(file, policy)

        documents, skipped = self.tree.documents(
            sources, _lenient(settings), passes_over=passes_over
        )
        for skip in (skip for skip in skipped if skip.path != ALLOWED_FILE):
            gap = _gap(skip)
            if gap is not None and not policy.suppresses_path(skip.path):
                self.notes.cannot_check(gap)
            else:
                self.notes.skipped.append(skip)
        return documents

    def _newly(self, file: ReadFile, policy: Policy) -> str | None:
        """A header or a name that the change itself brings is as good as an ignore comment."""
        path = self.tree.prefix + file.source.path
        if policy.trusts_new_comments:
            self.notes.warnings.append(f"{path} was not checked: the change marks it {file.nature}")
            return file.nature
        self.notes.warnings.append(
            f"{path} was checked although the change marks it {file.nature}, as override_groups is"
            " set: the settings' `exclude` can leave it out"
        )
        return None

    def _subject(
        self, documents: Sequence[Document], head: Listing, bases: Sequence[Listing]
    ) -> Subject:
        news = self.reader.all_in(documents)
        earlier: dict[Definition, Definition] = {}
        kept = set(head.files)
        for base in bases if documents else ():
            gone = [file for file in base.files if file not in kept]
            olds = self.reader.all_in(self._code(gone, _kin(documents), None)[0])
            for new, old in lineage.pair(self.reader, olds, news).items():
                if lineage.is_edited(new, earlier.get(new)):
                    earlier[new] = old
        candidates: list[Definition] = []
        for _, members in groupby(news, lambda definition: definition.document):
            candidates += self._candidates(list(members), earlier)
        return Subject(
            documents=set(documents), candidates=candidates, earlier=earlier, only_new=True
        )

    def _candidates(
        self, definitions: Sequence[Definition], earlier: dict[Definition, Definition]
    ) -> Iterator[Definition]:
        """The definitions of one file that are new or edited, noting those that do not parse."""
        whole = definitions[0]
        edited = [d for d in definitions if d.size and lineage.is_edited(d, earlier.get(d))]
        broken = [d for d in edited if d.is_function and is_broken(d)]
        was_broken = whole in earlier and earlier[whole].fragment.has_errors
        if broken or (whole.fragment.has_errors and not was_broken):
            self.notes.does_not_parse(next(iter(broken), whole))
        continued = [d for d in definitions if d.is_function and d in earlier]
        for definition in edited:
            if definition is whole and whole.size < self.change.settings.min_tokens:
                continue
            # A file or class with older functions in it is judged by its functions.
            if definition.is_function or not any(map(definition.encloses, continued)):
                yield definition

    def _unchanged(
        self, sources: Sequence[SourceFile], candidates: Sequence[Definition]
    ) -> list[Document]:
        languages = _kin([candidate.document for candidate in candidates])
        documents, skipped = self._code(sources, languages, self.reader.view)
        self.notes.warnings += (
            f"{skip.path} was not searched: {skip.reason}" for skip in skipped if is_failure(skip)
        )
        parsed = sum(not isinstance(document.analysis, int) for document in documents)
        if parsed > _MANY_FILES and self.change.head is None:
            self.notes.warnings.append(
                f"{parsed:,} unchanged files were parsed: `clonegraph index .` saves the next"
                " checks that time"
            )
        return documents

    def _code(
        self, sources: Sequence[SourceFile], languages: set[str], view: Snapshot | None
    ) -> tuple[list[Document], list[Skip]]:
        """The files in these languages. One whose name says that it is in another is not read."""
        likely = {*languages, "text"} if languages else languages
        return self.tree.documents(
            [source for source in sources if language_of(source.path) in likely],
            self.change.settings,
            view=view,
            passes_over=lambda file: None if file.language in languages else NOT_CODE,
        )


def _gap(skip: Skip) -> Skip | None:
    """The skip as a reason for `unchecked`, if it is of code that should have been compared."""
    if is_unsupported_code(skip.path):
        return replace(skip, reason="unknown language: the setting `exclude` can leave it out")
    is_lost = is_failure(skip) or skip.reason.startswith(("oversized", "binary"))
    return skip if is_lost and is_code(language_of(skip.path)) else None


def _kin(documents: Sequence[Document]) -> set[str]:
    languages = {document.language for document in documents}
    return languages.union(*(group for group in _KINDRED if group & languages))


def _lenient(settings: Settings) -> Settings:
    return replace(settings, include_generated=True, include_minified=True)

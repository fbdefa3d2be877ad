"""Checking code, saved or not, against the bundles of a store."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from clonegraph._analysis.analysis import Analysis
from clonegraph._commands.check import drafts
from clonegraph._commands.check.corpus import Corpus, Place, Reader
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.judge import Judge
from clonegraph._commands.check.parsing import parsers
from clonegraph._commands.check.policy import Overrides, Policy, local_policy
from clonegraph._commands.check.report import Cosines, build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.subject import Notes, Subject
from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import SCOPES, Chunk, Scope, require_choice
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._corpus.layers import Definition, Document, Shelf, bundle_shelf
from clonegraph._corpus.workspace import overlay
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Snapshot, Store, require_current_scheme, snapshot
from clonegraph.errors import InputError, StoreError

_LONGEST_PATH = 4096


def check_code(
    store: Store,
    code: str | bytes,
    *,
    language: str | None = None,
    path: str | None = None,
    whole_file: bool = False,
    bundle: str | None = None,
    scope: Scope = "bundle",
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """Whether unsaved code exists already: a function, a bare method, or a whole file.

    `path` is where it will go, and is never opened. The code replaces the definitions of the same
    names there, or with `whole_file` all of them. Without `settings`, the project's own apply.
    """
    if path is not None and (len(path) > _LONGEST_PATH or not _is_text(path)):
        raise InputError(f"path must be text of at most {_LONGEST_PATH} characters, with no NUL")
    content = drafts.encoded(code)
    draft = Draft(content=content, path=path or None, language=language, whole_file=whole_file)
    return _check(_Request(store, [draft], bundle, scope, settings, overrides))


def check_files(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    *,
    language: str | None = None,
    bundle: str | None = None,
    scope: Scope = "bundle",
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """As `check_code`, for saved files. Each stands in for its own stored version."""
    typed = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not typed:
        raise InputError("there is nothing to check: name a file")
    most_bytes = (settings or Settings.load(typed[0], ".")).max_file_size
    read = {d.path: d for d in (drafts.read_draft(path, language, most_bytes) for path in typed)}
    folder = Path(os.path.realpath(typed[0])).parent
    return _check(_Request(store, list(read.values()), bundle, scope, settings, overrides, folder))


def _is_text(path: str) -> bool:
    return "\0" not in path and not any(
        "\ud800" <= c < "\udc80" or "\udd00" <= c <= "\udfff" for c in path
    )


@dataclass(frozen=True, slots=True)
class _Request:
    store: Store
    drafts: Sequence[Draft]
    bundle: str | None
    scope: Scope
    settings: Settings | None
    overrides: Mapping[str, Any]
    folder: Path | None = None  # that of a file which the user named


def _check(request: _Request) -> CheckReport:
    require_choice("scope", request.scope, SCOPES)
    try:
        with snapshot(request.store) as view:
            require_current_scheme(view)
            return _Run(request, view, Notes()).report()
    except StoreError as error:
        # Two copies inside the checked code need no store.
        return _Run(request, None, Notes(unchecked=[str(error)])).report()


@dataclass
class _Run:
    request: _Request
    view: Snapshot | None
    notes: Notes
    home: StoredBundle | None = None  # the bundle that the code is meant for
    bundles: list[StoredBundle] = field(default_factory=list)
    hidden: set[Document | Place] = field(default_factory=set)

    def report(self) -> CheckReport:
        request, view = self.request, self.view
        if view is not None:
            self._choose_bundles(view)
        policy = local_policy(self._project_folders(), request.settings, request.overrides)
        reader = Reader(view, parsers(request.store, policy.settings))
        with ThreadPoolExecutor(1) as meanwhile:
            parsed = meanwhile.submit(
                drafts.analyses, request.drafts, policy.settings, reader.executor
            )
            shelves, existing = self._shelves(policy.settings)
        subject = self._subject(parsed.result(), reader, policy, existing)
        corpus = Corpus(reader, [Shelf(subject.documents), *shelves], self.hidden)
        return build_report(
            Judge(corpus, subject, policy, self.notes),
            bundles=[bundle.name for bundle in self.bundles],
            local_path=partial(_local_path, {b.name: b for b in self.bundles}),
            cosines=self._cosines(reader, subject, policy.settings),
        )

    def _choose_bundles(self, view: Snapshot) -> None:
        stored, request = view.bundles.values(), self.request
        if not stored:
            self.notes.unchecked.append(f"there is no index: {naming.describe(stored)}")
            return
        if request.bundle is not None:
            self.home = naming.named(stored, request.bundle)
        else:
            places = [_absolute(draft.label) for draft in request.drafts if draft.path]
            holders = (naming.holding(stored, place) for place in (*places, naming.located()))
            latest = naming.latest(stored)
            self.home = next(filter(None, holders), latest[0] if len(latest) == 1 else None)
        self.bundles = [self.home] if self.home else []
        if request.scope == "global":
            own = self.home.repository if self.home else None
            self.bundles += (b for b in naming.latest(stored) if b.repository != own)
        elif self.home is None:
            self.notes.unchecked.append(
                f"there is no index of this folder, so name a bundle: {naming.describe(stored)}"
            )

    def _project_folders(self) -> list[Path]:
        """Where the policy is looked for. No caller's label has a say in that."""
        origin = self.home.origin if self.home else ""
        folders = [Path(origin)] if os.path.isabs(origin) else []
        if (named := self.request.folder) and not (folders and named.is_relative_to(origin)):
            folders.insert(0, named)
        return [*folders, *filter(None, [naming.located()])]

    def _shelves(self, settings: Settings) -> tuple[list[Shelf], Mapping[str, Document]]:
        """All that is searched, and by path the files that the home bundle has now."""
        if self.view is None:
            return [], {}
        shelves = [bundle_shelf(self.view, bundle) for bundle in self.bundles]
        if self.home is None:
            return shelves, {}
        changed, outdated = overlay(self.view, self.home, settings, self.notes)
        self.hidden |= outdated
        kept = {path: d for path, d in shelves[0].by_path.items() if d not in outdated}
        return [changed, *shelves], kept | changed.by_path

    def _subject(
        self,
        results: Sequence[Analysis | Failure],
        reader: Reader,
        policy: Policy,
        existing: Mapping[str, Document],
    ) -> Subject:
        documents: dict[Document, None] = {}
        candidates: list[Definition] = []
        earlier: dict[Definition, Definition] = {}
        for draft, analysis in zip(self.request.drafts, results, strict=True):
            bundle, path = self._place_of(draft, existing)
            if not isinstance(analysis, Analysis):
                self.notes.cannot_check(Skip(path=path, reason=analysis.reason))
                continue
            document = Document(
                bundle=bundle, path=path, language=analysis.language, analysis=analysis
            )
            news = reader.all_in([document])
            if news[0].size or not draft.whole_file:  # an empty `__init__.py` duplicates nothing
                drafts.note_gaps(news, analysis.is_code, self.notes)
            if draft.path and bundle != os.curdir and path in existing:
                earlier |= self._replace(reader, news, existing[path], draft.whole_file)
            if policy.suppresses_path(path):
                self.notes.warnings.append(f"{path} is left out by the setting `suppress`")
            documents[document] = None
            candidates += (definition for definition in news if definition.size)
        foreign = {bundle.name for bundle in self.bundles if bundle is not self.home}
        return Subject(documents=documents, candidates=candidates, earlier=earlier, foreign=foreign)

    def _place_of(self, draft: Draft, existing: Mapping[str, Document]) -> tuple[str, str]:
        """A draft's bundle and its path there, else the current folder and its path from that."""
        if draft.path is None:
            return self.home.name if self.home else os.curdir, draft.label
        label, absolute = draft.label, _absolute(draft.label)
        paths = []
        if self.home and self.home.origin and absolute.is_relative_to(self.home.origin):
            paths.append(absolute.relative_to(self.home.origin).as_posix())
        if not os.path.isabs(label):
            paths += (posixpath.normpath(label), posixpath.normpath(label.replace("\\", "/")))
        if self.home is None or not paths:
            return os.curdir, _from_here(absolute)
        return self.home.name, next((path for path in paths if path in existing), paths[0])

    def _replace(
        self, reader: Reader, news: Sequence[Definition], old_file: Document, wholly: bool
    ) -> dict[Definition, Definition]:
        olds = reader.all_in([old_file])
        pairs = drafts.replaced(reader, news, olds)
        if wholly:
            self.hidden.add(old_file)
            return pairs
        # A class may be given with only some of its members, but a function is given whole.
        for gone in pairs.values():
            inside = olds[gone.ordinal :] if gone.is_function else [gone]
            self.hidden.update((old_file, old.ordinal) for old in inside if gone.encloses(old))
        return pairs

    def _cosines(self, reader: Reader, subject: Subject, settings: Settings) -> Cosines:
        if settings.level != "embedding" or self.view is None or not self.bundles:
            return {}
        from clonegraph._commands.check.embedding_hints import embedding_hints

        functions = [definition for definition in subject.candidates if definition.is_function]
        found = embedding_hints(
            self.view,
            self.bundles,
            [reader.tokens(function) for function in functions],
            model=settings.model,
            threshold=settings.threshold,
        )
        self.notes.warnings += filter(None, [found.note])
        shelves = [bundle_shelf(self.view, bundle) for bundle in self.bundles]
        return {
            function: {
                place: cosine
                for analysis_id, ordinal, cosine in alike
                for shelf in shelves
                for place in shelf.placed([(analysis_id, ordinal)])
            }
            for function, alike in zip(functions, found.matches, strict=True)
        }


def _absolute(label: str) -> Path:
    """With no link followed. It stays relative once the current folder has been deleted."""
    return Path(os.path.normpath(os.path.join(naming.located() or "", label)))


def _from_here(place: Path) -> str:
    here = naming.located()
    is_inside = here is not None and place.is_relative_to(here)
    return printable_path(os.path.relpath(place, here) if is_inside else str(place))


def _local_path(bundles: Mapping[str, StoredBundle], chunk: Chunk) -> str | None:
    bundle = bundles.get(chunk.bundle)
    if bundle is None or chunk.path == drafts.UNNAMED:
        return chunk.path
    return _from_here(Path(bundle.origin, chunk.path)) if bundle.is_working_tree else None

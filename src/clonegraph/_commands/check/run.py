"""One check of drafts against the bundles of a store: which bundles, and what they replace."""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from clonegraph._analysis.workers import Executor
from clonegraph._commands.check import drafts, earlier
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.policy import Policy, local_policy
from clonegraph._commands.check.report import Cosines, build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.subject import Notes, Subject
from clonegraph._commands.check.verdict import Gate
from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.results import SCOPES, Chunk, Scope, require_choice
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.current import CurrentLayer
from clonegraph._corpus.homes import not_indexed, other_repository, without_other_worktrees
from clonegraph._corpus.layer import Hidden, Layer
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.checkouts import checkout_around
from clonegraph._sources.listing import printable_path
from clonegraph._sources.path_kinds import language_by_name, may_hold_code
from clonegraph._store.store import Snapshot, Store, run_with_store
from clonegraph.errors import StoreError
from clonegraph.model._text import labelled


@dataclass(frozen=True, slots=True)
class Request:
    store: Store
    drafts: Sequence[Draft]
    bundle: str | None
    scope: Scope
    settings: Settings | None
    overrides: Mapping[str, Any]
    folder: Path | None = None  # that of a file which the user named


def run_check(request: Request, make: "Callable[..., CheckRun] | None" = None) -> CheckReport:
    require_choice("scope", request.scope, SCOPES)
    make = make or CheckRun

    def run(view: Snapshot | StoreError) -> CheckReport:
        if isinstance(view, StoreError):  # two copies inside the checked code need no store
            return make(request, None, Notes(unchecked=[str(view)])).report()
        return make(request, view, Notes()).report()

    return run_with_store(request.store, run)


@dataclass
class CheckRun:
    request: Request
    view: Snapshot | None
    notes: Notes
    home: StoredBundle | None = None  # the bundle that the code is meant for
    bundles: list[StoredBundle] = field(default_factory=list)

    def open(
        self, analyse: Callable[[Sequence[Draft], Settings, Executor], Sequence[Analysis | Failure]]
    ) -> tuple[Policy, Executor, Sequence[Analysis | Failure], Corpus]:
        """The drafts' analyses and the saved code, which are read at the same time."""
        request, view = self.request, self.view
        layer = None if view is None else self._choose_bundles(view)
        origin = self.home.origin if self.home else ""
        start = origin if os.path.isabs(origin) else naming.located()  # of the checked paths
        attributes = Attributes.on_disk(os.fspath(start)) if start else None
        policy = local_policy(
            self._project_folders(), request.settings, request.overrides, attributes
        )
        workers = shared_workers(request.store, policy.settings)
        stored = [stored_layer(view, [bundle]) for bundle in self.bundles] if view else []
        workers.start()  # before the thread, so that it can be forked
        with ThreadPoolExecutor(1) as meanwhile:
            parsed = meanwhile.submit(analyse, request.drafts, policy.settings, workers)
            changes = self._changes_on_disk(layer.read_with(policy.settings)) if layer else ()
            existing = Corpus([*changes, *stored])
            if view and stored and not parsed.done():
                with suppress(StoreError), view.graph():  # opened now, rather than wait idly
                    pass
        return policy, workers, parsed.result(), existing

    def report(self) -> CheckReport:
        policy, _, analyses, existing = self.open(drafts.analyses)
        checked, subject = self._subject(analyses, policy, existing)
        corpus = Corpus([checked, *existing.layers])
        gate = Gate(corpus, policy.criteria, subject, policy, self.notes)
        cosines: Cosines = {}
        if policy.criteria.level == "embedding" and (view := self.view) and self.bundles:
            from clonegraph._commands.check.embedding_hints import embedding_hints

            stored = [stored_layer(view, [bundle]) for bundle in self.bundles]
            cosines = embedding_hints(view, stored, gate)
        return build_report(
            gate,
            bundles=[bundle.name for bundle in self.bundles],
            local_path=self.local_path,
            cosines=cosines,
        )

    @property
    def local_path(self) -> Callable[[Chunk], str | None]:
        return partial(_local_path, {bundle.name: bundle for bundle in self.bundles})

    def _choose_bundles(self, view: Snapshot) -> CurrentLayer:
        request = self.request
        places = [_absolute(draft.label) for draft in request.drafts if draft.path]
        place = next((p for p in places if checkout_around(p)), None) or naming.located()
        layers = (CurrentLayer(view, at) for at in places)
        layer = next((found for found in layers if found.here), None)
        layer = layer or CurrentLayer(view, place)
        stored, latest = layer.bundles, naming.latest(layer.bundles)
        if request.bundle is not None and stored:
            self.home = naming.named(stored, request.bundle)
        elif layer.here is not None:
            self.home = layer.chosen_by_place(layer.here)
        elif len(latest) == 1 and not other_repository(latest[0], place):
            self.home = latest[0]
        elif checkout := checkout_around(place):
            self.notes.unchecked.append(not_indexed(checkout.main or checkout.top))
        elif not stored:
            self.notes.unchecked.append(f"there is no index: {naming.describe(stored)}")
        elif request.scope != "global":
            self.notes.unchecked.append(
                f"there is no index of this folder, so name a bundle: {naming.describe(stored)}"
            )
        self.bundles = [self.home] if self.home else []
        if request.scope == "global":
            own = self.home.repository if self.home else None
            self.bundles += (b for b in latest if b.repository != own)
            self.bundles = without_other_worktrees(self.bundles, self.home)
        return layer.only(*(bundle.name for bundle in self.bundles))

    def _project_folders(self) -> list[Path]:
        """Where the policy is looked for. No caller's label has a say in that."""
        origin = self.home.origin if self.home else ""
        folders = [Path(origin)] if os.path.isabs(origin) else []
        if (named := self.request.folder) and not (folders and named.is_relative_to(origin)):
            folders.insert(0, named)
        return [*folders, *filter(None, [naming.located()])]

    def _changes_on_disk(self, layer: CurrentLayer) -> tuple[Layer, ...]:
        home, notes = self.home, self.notes
        if home is not None and (changes := layer.changes(home.name)):
            _note_skips(changes.skipped, set(layer.only(home.name).stored.skipped), notes)
        elif home is not None and home.is_working_tree and os.path.isdir(home.origin):
            notes.unchecked += layer.warnings
        overlays = layer.overlays
        notes.warnings += (w for w in layer.warnings if w not in notes.unchecked)
        return overlays

    def _subject(
        self, analyses: Sequence[Analysis | Failure], policy: Policy, existing: Corpus
    ) -> tuple[Layer, Subject]:
        """The checked code, as a layer that hides what it replaces."""
        files: list[File] = []
        replaced: dict[ChunkRef, ChunkRef] = {}
        hides: set[Hidden] = set()
        for draft, analysis in zip(self.request.drafts, analyses, strict=True):
            bundle, path = self.destination(draft, existing)
            if isinstance(analysis, Failure):
                self.notes.cannot_check(analysis.at(path))
                continue
            file = File(
                bundle=bundle,
                repository=bundle,
                path=path,
                analysis=analysis,
                read=partial(labelled, draft.content, policy.settings.encoding),
            )
            files.append(file)
            # An empty `__init__.py` duplicates nothing.
            if file.chunks[0].size or not draft.whole_file:
                drafts.note_gaps(file, self.notes)
            if draft.path and (old_file := existing.file(bundle, path)):
                replaced |= (pairs := earlier.in_file(old_file, file))
                # A class may be given with only some of its members, but a function is whole.
                hides.update([(bundle, path)] if draft.whole_file else pairs.values())
                hides.update(
                    c for old in pairs.values() if old.is_function for c in old.descendants()
                )
            if policy.suppresses(path):
                self.notes.warnings.append(f"{path} is left out by the setting `suppress`")
        return Layer(files, hides=hides), Subject(
            files=dict.fromkeys(files),
            candidates=[chunk for file in files for chunk in file.chunks if chunk.size],
            earlier=replaced,
            earlier_files=dict.fromkeys(old.file for old in replaced.values()),
            foreign={bundle.name for bundle in self.bundles if bundle is not self.home},
        )

    def destination(self, draft: Draft, existing: Corpus) -> tuple[str, str]:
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
        name = self.home.name
        return name, next((path for path in paths if existing.file(name, path)), paths[0])


def _note_skips(skips: Sequence[Skip], indexed: set[Skip], notes: Notes) -> None:
    """A file that could not be searched leaves the code unchecked, unless indexing said so."""
    known = [skip.path for skip in skips if skip in indexed and skip.kind.is_failure]
    for skip in (skip for skip in skips if skip not in indexed):
        if skip.kind.is_failure and may_hold_code(skip.path):
            notes.cannot_check(skip)
        elif language_by_name(skip.path) != "text":
            notes.skipped.append(skip)
    if known:
        more = f" and {len(known) - 1:,} more" if known[1:] else ""
        notes.warnings.append(f"not searched, since indexing failed there: {known[0]}{more}")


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

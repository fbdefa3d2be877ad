"""The files of a working tree that differ from its bundle, analysed in memory."""

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from clonegraph._analysis.analysis import Analysis
from clonegraph._analysis.reading import ReadFile, analyze_each, read_file
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.parsing import is_failure, language_of, parsers
from clonegraph._commands.check.subject import Notes
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._corpus.layers import Document, Shelf, bundle_shelf
from clonegraph._sources.folder import FolderWatch
from clonegraph._sources.listing import SourceFile
from clonegraph._store.store import Snapshot, resource
from clonegraph.errors import InputError

_MANY_FILES = 100

Key = tuple[str, str]  # a content's hash, and its language


class Overlay(NamedTuple):
    shelf: Shelf  # the added and changed files
    outdated: set[Document]  # the stored files that were changed or deleted


@dataclass(frozen=True, slots=True)
class _Indexed:
    """A bundle's files as they were indexed."""

    signatures: Mapping[str, str | None]
    keys: Mapping[str, Key]
    skips: frozenset[Skip]
    stalled: Mapping[str, Skip]  # not tried again, which would cost every check the same wait

    @staticmethod
    def of(view: Snapshot, bundle: StoredBundle) -> "_Indexed":
        files, skips = view.files(bundle), view.skips(bundle)
        return _Indexed(
            {file.path: file.signature for file in files},
            {file.path: (file.sha256, file.language) for file in files},
            frozenset(skips),
            {skip.path: skip for skip in skips if skip.reason.startswith("stalled")},
        )


def overlay(view: Snapshot, bundle: StoredBundle, settings: Settings, notes: Notes) -> Overlay:
    """It reads only files that indexing the bundle's folder again would read."""
    nothing = Overlay(Shelf(()), set())
    if not bundle.is_working_tree:
        return nothing
    if not os.path.isdir(bundle.origin) or os.path.realpath(bundle.origin) != bundle.origin:
        notes.warnings.append(f"{bundle.origin} is gone: {bundle.name} was searched as indexed")
        return nothing
    key = "gate tree", bundle.name, bundle.origin, bundle.selection
    tree = resource(view.store, key, partial(_WorkingTree, bundle))
    indexed = view.keep(("gate indexed", bundle.id), partial(_Indexed.of, view, bundle))
    try:
        shelf, current, skips = tree.differences(indexed, parsers(view.store, settings))
    except InputError as error:
        notes.unchecked.append(str(error))
        return nothing
    _note(skips, indexed, notes)
    if len(shelf.by_path) > _MANY_FILES:
        notes.warnings.append(
            f"{len(shelf.by_path):,} files changed since {bundle.name} was indexed: run"
            " `clonegraph index` again for quicker checks"
        )
    stored = bundle_shelf(view, bundle).by_path
    return Overlay(shelf, {stored[path] for path in stored.keys() - current})


def _note(skips: Sequence[Skip], indexed: _Indexed, notes: Notes) -> None:
    known = []
    for skip in skips:
        if skip in indexed.skips:
            known += [skip.path] if is_failure(skip) else []
        elif is_failure(skip) and _may_hold_code(skip.path):
            notes.cannot_check(skip)
        elif language_of(skip.path) != "text":
            notes.skipped.append(skip)
    if known:
        more = f" and {len(known) - 1:,} more" if known[1:] else ""
        notes.warnings.append(f"not searched, since indexing failed there: {known[0]}{more}")


def _may_hold_code(path: str) -> bool:
    """A name with no extension may be a script or a folder."""
    return language_of(path) != "text" or "." not in path.rpartition("/")[2]


class _WorkingTree:
    """What was learnt of a folder, which holds whatever the store's state."""

    def __init__(self, bundle: StoredBundle) -> None:
        chosen: dict[str, Any] = json.loads(bundle.selection)
        chosen |= {key: tuple(value) for key, value in chosen.items() if isinstance(value, list)}
        self._settings = Settings(**chosen)
        self._name = bundle.name
        self._watch = FolderWatch(Path(bundle.origin), self._settings)
        self._lock = threading.Lock()
        self._read: dict[tuple[str, str | None], Key | Skip] = {}  # by path and signature
        self._analyses: dict[Key, Analysis | Failure] = {}
        self._shelved: tuple[dict[str, Key], Shelf] = {}, Shelf(())

    def differences(
        self, indexed: _Indexed, executor: Executor
    ) -> tuple[Shelf, set[str], list[Skip]]:
        """The files that differ, the paths of those that do not, and those that were skipped."""
        with self._lock:
            current, listing = self._watch.compare(indexed.signatures)
            files = [file for file in listing.files if file.path not in indexed.stalled]
            skips = [*listing.skipped]
            skips += (indexed.stalled[f.path] for f in listing.files if f.path in indexed.stalled)
            changed = {}
            for path, found in self._contents(files, indexed, executor).items():
                if isinstance(found, Skip):
                    skips.append(found)
                elif found == indexed.keys.get(path):
                    current.add(path)
                else:
                    changed[path] = found
            self._analyses = {key: self._analyses[key] for key in changed.values()}
            for path, key in changed.items():
                if isinstance(failure := self._analyses[key], Failure):
                    skips.append(Skip(path=path, reason=failure.reason))
            if changed != self._shelved[0]:
                self._shelved = changed, Shelf(self._documents(changed))
            return self._shelved[1], current, skips

    def _contents(
        self, files: Sequence[SourceFile], indexed: _Indexed, executor: Executor
    ) -> dict[str, Key | Skip]:
        """What each file holds now. Each content that is new gets an analysis."""
        found: dict[str, Key | Skip] = {}

        def is_unknown(path: str, key: Key | Skip) -> bool:
            return not (
                isinstance(key, Skip) or key == indexed.keys.get(path) or key in self._analyses
            )

        def unknown() -> Iterator[ReadFile]:
            for source in files:
                known = self._read.get((source.path, source.signature))
                if known is not None and not is_unknown(source.path, known):
                    found[source.path] = known
                    continue
                file = read_file(source, self._settings)
                found[source.path] = file if isinstance(file, Skip) else file.key
                if isinstance(file, ReadFile) and is_unknown(source.path, file.key):
                    yield file

        for file, analysis in analyze_each(unknown(), executor):
            self._analyses[file.key] = analysis
        self._read = {(f.path, f.signature): found[f.path] for f in files if f.signature}
        return found

    def _documents(self, changed: Mapping[str, Key]) -> Iterator[Document]:
        for path, key in changed.items():
            if isinstance(analysis := self._analyses[key], Analysis):
                yield Document(bundle=self._name, path=path, language=key[1], analysis=analysis)

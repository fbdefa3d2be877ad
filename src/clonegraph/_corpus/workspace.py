"""A checkout as it is now: its stored bundle, overlaid with the files that changed on disk."""

import json
import os
import threading
from collections.abc import Set
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from clonegraph._analysis.analysis import FreshAnalysis, SplicedAnalysis
from clonegraph._analysis.reading import FileReader, read_file
from clonegraph._analysis.workers import Executor
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import Analysis, ContentKey, File
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._sources.file_watch import FileWatch, file_watch
from clonegraph._sources.folder import FolderWatch
from clonegraph._sources.listing import SourceFile
from clonegraph._sources.path_kinds import nature_by_name
from clonegraph._store.store import Snapshot, resource
from clonegraph._store.stored_files import stored_analysis

_FEW_FILES = 8

_Analyses = dict[ContentKey, Analysis | Failure]


def workspace_of(view: Snapshot, bundle: StoredBundle) -> "Workspace | None":
    """None if the bundle is of no working tree, or its folder is gone."""
    folder = bundle.origin
    if not (
        bundle.is_working_tree and os.path.isdir(folder) and os.path.realpath(folder) == folder
    ):
        return None
    key = "workspace", bundle.name, folder, bundle.selection
    watch = resource(view.store, "watch", file_watch) if view.store.watches_files else None
    return resource(view.store, key, lambda: Workspace(bundle, watch))


def selection_of(bundle: StoredBundle) -> Settings:
    """The settings that chose a bundle's files."""
    chosen: dict[str, Any] = json.loads(bundle.selection)
    return Settings(**chosen)


class _Indexed(NamedTuple):
    """What holds until the bundle is indexed again."""

    layer: Layer | None
    signatures: dict[str, str | None]
    keys: dict[str, ContentKey]
    stalled: dict[str, Skip]  # not tried again, which would cost every question the same wait
    binary: list[Skip]  # by their names, and so not watched
    refused: dict[tuple[str, str | None], Skip]  # by path and signature
    read: dict[tuple[str, str | None], File | Skip]  # the other files, by path and signature


class Workspace:
    """It reads only files that indexing the folder again would read. Threads may share it."""

    def __init__(self, bundle: StoredBundle, watch: FileWatch | None) -> None:
        self._settings = selection_of(bundle)
        self._name = bundle.name
        self._watch = FolderWatch(Path(bundle.origin), self._settings, watch)
        self._lock = threading.Lock()  # of what it remembers
        self._parsing = threading.Lock()  # so that two questions do not parse the same files
        self._state: str | None = None
        self._indexed = _Indexed(None, {}, {}, {}, [], {}, {})
        self._analyses: _Analyses = {}
        self._last: tuple[object, Layer] = None, Layer()

    def changes(self, view: Snapshot, executor: Executor, *, for_functions: bool = False) -> Layer:
        """The layer to put on the bundle: its added and edited files, hiding the deleted ones.

        Its skips are those of the folder as it is now. A question that is only `for_functions`
        does not wait until the files that were just saved have been parsed whole.
        """
        with self._lock:
            indexed = self._indexed_at(view)
            lost, listing = self._watch.compare(indexed.signatures)
            known = {
                source: indexed.stalled.get(source.path)
                or indexed.refused.get((source.path, source.signature))
                or indexed.read.get((source.path, source.signature))
                for source in listing.files
            }
        unknown = [source for source, found in known.items() if found is None]
        # Older edits are parsed whole, and another thread may be far into many of them.
        is_hasty = for_functions and sum(bool(s.signature) for s in unknown) <= _FEW_FILES
        with nullcontext() if is_hasty else self._parsing:
            analyses = {k: v for k, v in self._analyses.items() if is_hasty or _is_whole(v)}
            # Only what was just saved, as a whole parse goes into the cache for later commands.
            for source in (s for s in unknown if is_hasty and not s.signature):
                self._splice(view, source, executor, analyses)
            reader = FileReader(
                executor=executor,
                bundle=self._name,
                lookup=lambda key: stored_analysis(view, key),
                cache=analyses,
            )
            results = {source: found for source, found in known.items() if found is not None}
            results |= zip(unknown, reader.read(unknown, self._settings), strict=True)
            with self._lock:
                if self._state == view.state:
                    self._keep(results, analyses)
                return self._layer(indexed, [*listing.skipped, *results.values()], lost)

    def last_seen(self, path: str) -> File | None:
        """A changed file as the latest question saw it, which may be out of date."""
        return self._last[1].file(self._name, path)

    def _splice(
        self, view: Snapshot, source: SourceFile, executor: Executor, analyses: _Analyses
    ) -> None:
        file = read_file(source, self._settings)
        if isinstance(file, Skip) or file.key in analyses or stored_analysis(view, file.key):
            return
        from clonegraph._analysis.splicing import spliced

        old = stored_layer(view, [view.bundle(self._name)]).file(self._name, source.path)
        if old and old.key[1:] == file.key[1:] and (found := spliced(old, file.content, executor)):
            analyses[file.key] = found

    def _keep(self, results: dict[SourceFile, File | Skip], analyses: _Analyses) -> None:
        """For the next question. Another thread may have parsed whole what this one spliced."""
        self._indexed.read.clear()
        self._indexed.read.update(
            ((source.path, source.signature), found)
            for source, found in results.items()
            if source.signature and (isinstance(found, Skip) or _is_whole(found.analysis))
        )
        stored = self._indexed.keys
        # A file that was only touched, or was too fresh to have a signature when it was indexed.
        if learnt := {
            source.path: source.signature
            for source, found in results.items()
            if source.signature and isinstance(found, File) and found.key == stored.get(found.path)
        }:
            self._indexed = self._indexed._replace(signatures=self._indexed.signatures | learnt)
        files = (found for found in results.values() if isinstance(found, File))
        in_use = {file.key for file in files if file.key != stored.get(file.path)}
        analyses |= {key: found for key, found in self._analyses.items() if _is_whole(found)}
        self._analyses = {
            key: found
            for key, found in analyses.items()
            if key in in_use or isinstance(found, Failure)
        }

    def _indexed_at(self, view: Snapshot) -> _Indexed:
        if self._state != view.state:  # it may have dropped the analyses that were read from it
            self._state = view.state
            self._analyses = {
                k: v for k, v in self._analyses.items() if isinstance(v, FreshAnalysis)
            }
            self._indexed.read.clear()
        bundle = view.bundle(self._name)
        if self._indexed.layer is not (layer := stored_layer(view, [bundle])):
            rows, skips = view.files(bundle), layer.skipped
            self._indexed = _Indexed(
                layer,
                {row.path: row.signature for row in rows},
                {row.path: row.key for row in rows},
                {skip.path: skip for skip in skips if skip.kind is SkipKind.STALLED},
                [skip for skip in skips if nature_by_name(skip.path) == "binary"],
                view.refusals(bundle),
                {},
            )
        return self._indexed

    def _layer(self, indexed: _Indexed, results: list[File | Skip], lost: Set[str]) -> Layer:
        stored = indexed.keys
        files = [found for found in results if isinstance(found, File)]
        changed = sorted((f for f in files if f.key != stored.get(f.path)), key=lambda f: f.path)
        touched = {f.path for f in files if f.key == stored.get(f.path)}
        skips = [found for found in results if isinstance(found, Skip)]
        skips = sorted({*skips, *indexed.binary}, key=lambda skip: skip.path)
        outdated = {(self._name, path) for path in lost - touched}
        # An unchanged layer keeps its indexes.
        contents = indexed.layer, [(f.path, f.analysis) for f in changed], skips, outdated
        if contents != self._last[0]:
            self._last = contents, Layer([*changed, *skips], hides=outdated)
        return self._last[1]


def _is_whole(found: Analysis | Failure) -> bool:
    return not isinstance(found, SplicedAnalysis)

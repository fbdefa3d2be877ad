"""`origin`: which stored release each vendored folder is, judged from its code alone."""

import os

from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._commands.fixes.places import read_place, widened
from clonegraph._commands.fixes.releases import ReleaseSearch
from clonegraph._commands.fixes.results import OriginReport
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._sources.listing import holds_files, printable_path
from clonegraph._store.store import Store, require_current_scheme, snapshot
from clonegraph.errors import InputError


def origin(
    store: Store,
    path: str | os.PathLike[str],
    *,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> OriginReport:
    """For each copy of a stored repository under a folder or in an archive, its release.

    Every stored bundle is a candidate. Ignored and generated files are read too.
    """
    settings, typed = widened(settings), os.fspath(path)
    with snapshot(store) as view, Workers(settings.jobs, settings.max_parse_seconds) as workers:
        require_current_scheme(view)
        if not (bundles := list(view.bundles.values())):
            raise InputError(f"there is no release to compare with: {view.describe_bundles()}")
        layer, _ = read_place(
            typed, FileReader(executor=workers, bundle="", progress=progress), settings
        )
        # A file that was indexed is not its own origin.
        folder = printable_path(
            os.path.realpath(typed if holds_files(typed) else os.path.dirname(typed))
        )
        own = {os.path.join(folder, file.path) for file in layer.files}
        folders = {bundle.name: bundle.origin for bundle in bundles if bundle.revision is None}
        stored = [
            file
            for file in stored_layer(view, bundles).files
            if file.bundle not in folders
            or os.path.join(folders[file.bundle], file.path) not in own
        ]
        search = ReleaseSearch(layer.files, bundles, stored, settings)
        return OriginReport(
            origins=tuple(search.origins()),
            skipped=tuple(layer.skipped),
            warnings=() if layer.files else ("no file was read, so none was compared",),
        )

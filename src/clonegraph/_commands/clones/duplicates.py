"""Clone groups in and between stored bundles."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from clonegraph._commands.clones.report import collector_paused, find_clones, require_group_limit
from clonegraph._commands.clones.results import CloneReport
from clonegraph._core.bundles import StoredBundle, located, recency
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.tokens import FileTokens, TokenSpan, cut
from clonegraph._corpus.corpus import Corpus, File, Site
from clonegraph._sources.path_kinds import Rules
from clonegraph._store.near_index import load_sketch, load_strings
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError
from clonegraph.model import Tokens

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

T = TypeVar("T")
_SKETCHES_KEPT = 512


def duplicates(
    store: Store,
    bundles: Sequence[str] = (),
    *,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> CloneReport:
    """The clone groups in and between bundles: with none named, the latest of each repository.

    With `limit` only the best groups are described, which is quicker. The summary counts them all.
    `path_settings`, such as `Settings.load`, gives each bundle the patterns of the folder that it
    was indexed from, if that is still there.
    """
    settings = settings or Settings()
    require_group_limit(limit)
    names = [bundles] if isinstance(bundles, str) else bundles
    with collector_paused(), snapshot(store) as view:
        chosen = {view.bundle(name) for name in names} or set(view.latest)
        if not chosen:
            raise InputError(f"there is nothing to search: {view.describe_bundles()}")
        ordered = sorted(chosen, key=lambda bundle: bundle.name)
        own = {bundle: _own_settings(bundle, settings, path_settings) for bundle in ordered}
        # A server is asked for one report page by page. Reports are large, so only one is kept.
        last: dict[object, CloneReport] = view.keep("clone report", dict)
        question = tuple(own.items()), settings, limit
        if (report := last.get(question)) is None:
            last.clear()
            corpus = _corpus(view, own, settings)
            report = last[question] = find_clones(corpus, settings, limit, progress)
        return report


def _own_settings(
    bundle: StoredBundle, settings: Settings, path_settings: Callable[[str], Settings] | None
) -> Settings:
    # The origin of an import is a folder too, but of blobs.
    was_indexed = bundle.is_working_tree or bundle.revision is not None
    if path_settings is None or not (was_indexed and os.path.isdir(bundle.origin)):
        return settings
    own = path_settings(bundle.origin)
    return replace(settings, suppress=own.suppress, tests=own.tests, vendored=own.vendored)


def _corpus(view: Snapshot, own: Mapping[StoredBundle, Settings], settings: Settings) -> Corpus:
    bundles = list(own)
    ages = _ages(bundles)
    fragments = cache(view.fragments)
    files = []
    analysis_ids = {}
    for bundle in bundles:
        rules = Rules(own[bundle])
        for stored in view.files(bundle):
            file = File(
                bundle=bundle.name,
                repository=bundle.repository,
                age=ages[bundle],
                path=stored.path,
                first_idx=stored.first_idx,
                sha256=stored.sha256,
                language=stored.language,
                is_code=bool(stored.is_code),
                lines=stored.lines,
                category=rules.category(stored.path, stored.nature),
                suppressed=rules.suppresses_path(stored.path),
                fragments=fragments(stored.analysis_id),
            )
            files.append(file)
            analysis_ids[file.key] = stored.analysis_id
    folders = {bundle.name: bundle.origin for bundle in bundles if bundle.is_working_tree}
    return Corpus(
        bundles=tuple(bundle.name for bundle in bundles),
        files=files,
        skipped=tuple(skip for bundle in bundles for skip in view.skips(bundle)),
        warnings=tuple,
        vectors=_vectors(view, bundles, settings),
        tokens=_StoredTokens(view, analysis_ids),
        complete=lambda _: None,
        file_tokens=partial(_read_later, view.store, _tokens),
        content=partial(_read_later, view.store, _content),
        local_path=partial(_local_path, folders),
    )


def _vectors(
    view: Snapshot, bundles: Sequence[StoredBundle], settings: Settings
) -> Callable[[object], "Vectors"]:
    def load(_: object) -> "Vectors":
        from clonegraph._store.stored_vectors import stored_vectors

        return stored_vectors(view, bundles, settings.model)

    return load


def _ages(bundles: Sequence[StoredBundle]) -> dict[StoredBundle, int]:
    later: Counter[str] = Counter()
    ages = {}
    for bundle in sorted(bundles, key=recency, reverse=True):
        ages[bundle] = later[bundle.repository]
        later[bundle.repository] += 1
    return ages


class _StoredTokens:
    def __init__(self, view: Snapshot, analysis_ids: dict[tuple[str, str], int]) -> None:
        self._analysis_ids = analysis_ids
        self._strings = cache(partial(load_strings, view))
        self._sketch = lru_cache(_SKETCHES_KEPT)(partial(load_sketch, view))

    def excerpt(self, site: Site) -> TokenSpan:
        return cut(*self._strings(self._analysis_ids[site.file.key]), site.fragment)

    def sketch(self, file: File) -> FileTokens:
        return self._sketch(self._analysis_ids[file.key])


def _read_later(store: Store, read: Callable[[Snapshot, int, File], T], file: File) -> T:
    with snapshot(store) as view:
        query = "SELECT id FROM analyses WHERE sha256 = ? AND language = ?"
        row = view.db.execute(query, file.key).fetchone()
        if row is None:
            raise InputError(f"{file.bundle!r} was replaced or removed meanwhile: ask again")
        return read(view, row[0], file)


def _content(view: Snapshot, _: int, file: File) -> bytes:
    return view.content(file.sha256)


def _tokens(view: Snapshot, analysis_id: int, _: File) -> Tokens:
    return load_sketch(view, analysis_id).tokens()


def _local_path(folders: dict[str, str], file: File) -> str | None:
    if file.bundle not in folders:
        return None
    path = os.path.join(folders[file.bundle], file.path)
    if not os.path.isfile(path):
        return None
    here = located()
    return os.path.relpath(path, here) if here and Path(path).is_relative_to(here) else path

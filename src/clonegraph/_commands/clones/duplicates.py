"""Clone groups in and between stored bundles."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from clonegraph._commands.clones.allowed import accepted_ids
from clonegraph._commands.clones.report import clone_report, require_group_limit
from clonegraph._commands.clones.results import CloneReport
from clonegraph._core.bundles import StoredBundle, located, path_on_disk, recency
from clonegraph._core.collector import collector_paused
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.current import CurrentLayer
from clonegraph._corpus.homes import without_other_worktrees
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.path_kinds import PathRules
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors


def duplicates(
    store: Store,
    bundles: Sequence[str] = (),
    *,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    limit: int | None = None,
    routine: bool = True,
    between: bool = False,
    progress: Progress | None = None,
) -> CloneReport:
    """The clone groups in and between bundles: with none named, the latest of each repository.

    With `limit` only the best groups are described, which is quicker, and without `routine` no
    routine one is. The summary counts them all. `between` keeps only the groups that span
    repositories.
    `path_settings`, such as `Settings.load`, gives each bundle the patterns of the folder that it
    was indexed from, if that is still there.
    """
    settings = settings or Settings()
    require_group_limit(limit)
    names = [bundles] if isinstance(bundles, str) else bundles
    with collector_paused(), snapshot(store) as view:
        layer = CurrentLayer(view, located()).read_with(settings)
        chosen = [view.bundle(name) for name in names]
        if not (chosen := chosen or without_other_worktrees(view.latest, layer.here)):
            raise InputError(f"there is nothing to search: {view.describe_bundles()}")
        if between and len({bundle.repository for bundle in chosen}) < 2:
            raise InputError(f"--between needs two repositories or more: {view.describe_bundles()}")
        layer = layer.only(*(bundle.name for bundle in chosen))
        return bundle_report(
            view,
            layer,
            settings,
            path_settings,
            limit=limit,
            routine=routine,
            between=between,
            progress=progress,
        )


def bundle_report(
    view: Snapshot,
    layer: CurrentLayer,
    settings: Settings,
    path_settings: Callable[[str], Settings] | None,
    *,
    limit: int | None = None,
    routine: bool = True,
    between: bool = False,
    brief: bool = False,
    progress: Progress | None = None,
) -> CloneReport:
    ordered = layer.bundles
    own = {bundle: own_settings(bundle, settings, path_settings) for bundle in ordered}
    accepted = accepted_ids(filter(None, map(folder_of, ordered)), settings)
    # A server is asked for one report page by page. Reports are large, so only one is kept.
    last: dict[object, CloneReport] = view.keep("clone report", dict, ())
    vectors = view.state if settings.level == "embedding" else None
    searched = layer.overlays, tuple(layer.skipped), vectors
    question = tuple(own.items()), searched, settings, limit, routine, between, accepted, brief
    if (report := last.get(question)) is None:
        last.clear()
        corpus = layer.corpus
        rules = {b.name: PathRules(own[b], attributes=_attributes(corpus, b)) for b in ordered}
        report = last[question] = clone_report(
            corpus,
            settings,
            ages=_ages(ordered),
            rules_of=lambda file: rules[file.bundle],
            vectors=lambda _: _vectors(view, ordered, settings.model),
            local_path=partial(
                path_on_disk, {b.name: b.origin for b in ordered if b.is_working_tree}
            ),
            limit=limit,
            routine=routine,
            between=between,
            accepted=accepted,
            brief=brief,
            progress=progress,
        )
    stale = layer.warnings + (layer.without_vectors() if vectors else ())
    return replace(report, warnings=report.warnings + stale) if stale else report


def folder_of(bundle: StoredBundle) -> str | None:
    """The folder that it was indexed from, if that is still there."""
    # The origin of an import is a folder too, but of blobs.
    was_indexed = bundle.is_working_tree or bundle.revision is not None
    return bundle.origin if was_indexed and os.path.isdir(bundle.origin) else None


def _attributes(corpus: Corpus, bundle: StoredBundle) -> Attributes:
    if bundle.is_working_tree and (folder := folder_of(bundle)):
        return Attributes.on_disk(folder)
    return Attributes(
        lambda path: file.read() if (file := corpus.file(bundle.name, path)) else None
    )


def own_settings(
    bundle: StoredBundle, settings: Settings, path_settings: Callable[[str], Settings] | None
) -> Settings:
    if path_settings is None or (folder := folder_of(bundle)) is None:
        return settings
    own = path_settings(folder)
    return replace(
        settings,
        suppress=own.suppress,
        tests=own.tests,
        vendored=own.vendored,
        examples=own.examples,
    )


def _vectors(view: Snapshot, bundles: Sequence[StoredBundle], model: str | None) -> "Vectors":
    from clonegraph._store.stored_vectors import stored_vectors

    return stored_vectors(view, bundles, model)


def _ages(bundles: Sequence[StoredBundle]) -> dict[str, int]:
    later: Counter[str] = Counter()
    ages = {}
    for bundle in sorted(bundles, key=recency, reverse=True):
        ages[bundle.name] = later[bundle.repository]
        later[bundle.repository] += 1
    return dict(sorted(ages.items()))

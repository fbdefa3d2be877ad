"""Removing bundles, and checking and repairing a store."""

from dataclasses import dataclass

from clonegraph._analysis.workers import Workers
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._store import generations
from clonegraph._store.catalog import Catalog
from clonegraph._store.connection import DamagedCatalogError, has_catalog, store_errors
from clonegraph._store.rehash import missing_languages, rehash
from clonegraph._store.store import Store, other_scheme, snapshot
from clonegraph._store.writer import writing
from clonegraph.errors import InputError, StoreError


@dataclass(frozen=True, slots=True, kw_only=True)
class Removal(Result):
    removed: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification(Result):
    intact: bool
    problems: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rebuild(Result):
    bundles: tuple[str, ...]
    analyzed_files: int
    hash_scheme: str
    warnings: tuple[str, ...] = ()


def remove(store: Store, *bundles: str, progress: Progress | None = None) -> Removal:
    """Delete bundles, and whatever only they held."""
    names = tuple(dict.fromkeys(bundles))
    with snapshot(store) as view:
        for name in names:  # before the store is made or locked
            _exactly(view, name)
    with writing(store, progress) as writer:
        for name in names:
            writer.remove_bundle(_exactly(writer, name))
    return Removal(removed=names)


def _exactly(catalog: Catalog, name: str) -> StoredBundle:
    bundle = catalog.bundle(name)
    if bundle.name != name:
        raise InputError(f"{name!r} is a repository, not a bundle: {catalog.describe_bundles()}")
    return bundle


def verify(store: Store) -> Verification:
    """Read every byte of a store against its checksums."""
    try:
        require_store(store)
        problems = _problems(store)
    except DamagedCatalogError as error:
        problems = [str(error)]
    return Verification(intact=not problems, problems=tuple(problems))


def catalog_problems(catalog: Catalog) -> list[str]:
    problems = [f"the catalog is damaged: {line}" for line in catalog.integrity_problems()]
    for sha256 in catalog.source_hashes():
        try:
            catalog.content(sha256)
        except StoreError as error:
            problems.append(str(error))
    return problems


def _problems(store: Store) -> list[str]:
    with snapshot(store) as view:
        problems = catalog_problems(view)
        path = generations.generation_path(view.store.directory, view.generation)
        if damage := generations.find_damage(path, view.meta("manifest", {}), thorough=True):
            problems.append(str(generations.damaged(store.directory, damage)))
        if view.bundles and view.scheme != chunker().scheme:
            problems.append(str(other_scheme(store.directory, view.scheme)))
    return problems


def rebuild(
    store: Store, *, settings: Settings | None = None, progress: Progress | None = None
) -> Rebuild:
    """Hash every stored source again, and write the graph and the near-match index afresh."""
    require_store(store)
    settings = settings or Settings()
    with writing(store, progress, repairing=True) as writer:
        if missing := missing_languages(writer):
            raise StoreError(
                f"the store holds files in {', '.join(missing)}: install the plugin for that"
                " language again, or remove their bundles"
            )
        with Workers(settings.jobs, settings.max_parse_seconds) as workers:
            analyzed, warnings = rehash(writer, workers, progress)
        names = tuple(bundle.name for bundle in writer.bundles.values())
    return Rebuild(
        bundles=names,
        analyzed_files=analyzed,
        hash_scheme=chunker().scheme,
        warnings=tuple(warnings),
    )


def require_store(store: Store) -> None:
    with store_errors(store.directory):
        exists = has_catalog(store.directory)
    if not exists:
        raise InputError(f"there is no store at {store.directory}: pass --store, or index first")

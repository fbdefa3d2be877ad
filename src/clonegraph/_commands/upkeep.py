"""Removing bundles, and checking and repairing a store."""

from collections.abc import Iterator
from dataclasses import dataclass

from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.workers import Workers
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._store import generations, near_index
from clonegraph._store.catalog import Catalog
from clonegraph._store.packing import analyze_and_pack
from clonegraph._store.store import Store, other_scheme, snapshot
from clonegraph._store.writer import Entry, Writer, writing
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
    _require_store(store)
    with snapshot(store) as view:
        checked = view.db.execute("PRAGMA integrity_check(10)")
        problems = [f"the catalog is damaged: {line}" for (line,) in checked if line != "ok"]
        for (sha256,) in view.db.execute("SELECT sha256 FROM analyses").fetchall():
            try:
                view.content(sha256)
            except StoreError as error:
                problems.append(str(error))
        path = generations.generation_path(store.directory, view.generation)
        if damage := generations.find_damage(path, view.meta("manifest", {}), thorough=True):
            problems.append(str(generations.damaged(store.directory, damage)))
        if view.bundles and view.scheme != chunker().scheme:
            problems.append(str(other_scheme(store.directory, view.scheme)))
    return Verification(intact=not problems, problems=tuple(problems))


def rebuild(
    store: Store, *, settings: Settings | None = None, progress: Progress | None = None
) -> Rebuild:
    """Hash every stored source again, and write the graph and the near-match index afresh."""
    _require_store(store)
    settings = settings or Settings()
    with writing(store, progress, repairing=True) as writer:
        writer.graph.afresh = True
        placed = {bundle.id: writer.files(bundle) for bundle in writer.bundles.values()}
        with Workers(settings.jobs, settings.max_parse_seconds) as workers:
            analyzed = _analyze_again(writer, workers, progress)
        for bundle_id, files in placed.items():
            writer.place_files(
                bundle_id, [Entry(f.path, f.id, f.nature, f.signature) for f in files]
            )
        names = tuple(bundle.name for bundle in writer.bundles.values())
    return Rebuild(bundles=names, analyzed_files=analyzed, hash_scheme=chunker().scheme)


def _analyze_again(writer: Writer, workers: Workers, progress: Progress | None) -> int:
    db = writer.db
    old = db.execute("SELECT id, sha256, language FROM analyses ORDER BY id").fetchall()
    if missing := {language for _, _, language in old} - set(chunker().languages()):
        raise StoreError(
            f"the store holds files in {', '.join(sorted(missing))}: install the plugin for that"
            " language again, or remove their bundles"
        )
    near_index.clear(db)
    db.execute("DELETE FROM fragments")
    db.execute("DELETE FROM analyses")

    def jobs() -> Iterator[AnalysisJob]:
        return (AnalysisJob(writer.content(sha256), language) for _, sha256, language in old)

    results = zip(old, workers.map(analyze_and_pack, jobs()), strict=True)
    for done, ((old_id, sha256, _), analysis) in enumerate(results):
        if progress is not None:
            progress("Hashing the stored sources", done, len(old))
        if isinstance(analysis, Failure):
            query = "SELECT repository, path FROM files WHERE analysis_id = ?"
            repository, path = db.execute(query, (old_id,)).fetchone()
            raise StoreError(f"nothing was rebuilt: {path} of {repository} {analysis.reason}")
        new_id = writer.add_analysis(sha256, analysis)
        db.execute("UPDATE files SET analysis_id = ? WHERE analysis_id = ?", (new_id, old_id))
    return len(old)


def _require_store(store: Store) -> None:
    if not (store.directory / CATALOG_NAME).exists():
        raise InputError(f"there is no store at {store.directory}: pass --store, or index first")

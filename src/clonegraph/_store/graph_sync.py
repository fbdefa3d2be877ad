"""Keeping the graph equal to what the catalog says, during one write."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.link_scopes import LinkScope
from clonegraph._core.results import Progress
from clonegraph._rdf.bundle_graph import header_triples, membership_triples
from clonegraph._rdf.describer import Describer
from clonegraph._store import generations, link_tables
from clonegraph._store.catalog import Catalog
from clonegraph._store.graph_update import GraphUpdate
from clonegraph.model import FileVersion, Triple
from clonegraph.model._graph import chunk_iri, file_iri

# Oxigraph never frees the strings of a deleted triple. So the graph is written afresh once the
# deleted triples reach this share of the others, at a cost that is constant for each of them.
_DEAD_SHARE = 1 / 8


class GraphSync:
    """Is told of each change to the catalog, and writes the matching generation of the graph."""

    def __init__(self, directory: Path, catalog: Catalog, progress: Progress | None) -> None:
        self._directory, self._catalog, self._progress = directory, catalog, progress
        self._describer = Describer()
        self._base: int = catalog.meta("generation", 0)
        self._manifest: generations.Manifest = catalog.meta("manifest", {})
        self._live: int = catalog.meta("triples", 0)
        self._dead: int = catalog.meta("dead_triples", 0)
        self._subjects_to_remove: list[str] = []
        self._links_to_add: list[Triple] = []
        # The bundles that this write touches, as they were before it.
        self._before: dict[str, tuple[StoredBundle | None, list[str]]] = {}
        # Installing or removing a plugin changes the triples of every file version.
        names = self._describer.contributor_names
        self.afresh: bool = catalog.meta("contributors", names) != names

    @cached_property
    def _update(self) -> GraphUpdate:
        return GraphUpdate(self._directory, self._base + 1, self._base)

    def require_intact(self) -> None:
        path = generations.generation_path(self._directory, self._base)
        if (damage := generations.find_damage(path, self._manifest)) is not None:
            raise generations.damaged(self._directory, damage)

    def expect_changes(self) -> None:
        """Make the next generation now, while the first file is being analysed.

        A first one has nothing to copy, and its thread would keep workers from being forked.
        """
        if self._base and not self.afresh and "_update" not in vars(self):
            self._update.start()

    def file_added(self, file_id: int, file: FileVersion) -> None:
        if not self.afresh:
            self._write_file(file_id, file)

    def file_removed(self, digest: str, chunks: int, triples: int, other_subjects: str) -> None:
        self._count_dead(triples)
        if not self.afresh:
            self._subjects_to_remove += [f"<{file_iri(digest)}>", *other_subjects.split()]
            self._subjects_to_remove += [
                f"<{chunk_iri(digest, ordinal)}>" for ordinal in range(chunks)
            ]

    def links_added(self, scope: LinkScope, triples: list[Triple]) -> None:
        self._describer.check(triples, f"the links of {', '.join(scope.bundles)}")
        self._links_to_add += triples  # after the removals, which may have the same subjects
        self._live += len(triples)

    def links_removed(self, triples: list[Triple]) -> None:
        self._count_dead(len(triples))
        self._subjects_to_remove += dict.fromkeys(subject for subject, _, _ in triples)

    def bundle_changing(self, name: str) -> None:
        if name not in self._before:
            bundle = self._named(name)
            self._before[name] = bundle, self._digests(bundle)

    def finish(self, scheme: str) -> dict[str, object]:
        """Write what is left, and return the catalog's new facts about the graph."""
        if self.afresh:
            self._write_everything(scheme)
        else:
            if self._subjects_to_remove:  # first, as they go while the bundles are validated
                self._update.remove_subjects(self._subjects_to_remove)
            for name, (bundle, digests) in self._before.items():
                self._write_bundle_change(name, bundle, digests, scheme)
            if self._links_to_add:
                self._update.add(self._links_to_add)
        if "_update" not in vars(self):
            return {}
        if self._progress is not None:
            self._progress("Writing the graph", 0, None)
        # Compress only after indexing a commit: those accumulate, and other runs must be quick.
        bundles = self._catalog.bundles.values()
        if any(bundle.commit and bundle.name in self._before for bundle in bundles):
            self._update.compress(self._live + sum(bundle.files for bundle in bundles))
        return {
            "manifest": self._update.finish(self._manifest),
            "generation": self._update.number,
            "triples": self._live,
            "dead_triples": self._dead,
            "contributors": self._describer.contributor_names,
        }

    def close(self) -> None:
        if "_update" in vars(self):
            self._update.close()

    def _count_dead(self, triples: int) -> None:
        self._live -= triples
        self._dead += triples
        self.afresh |= self._dead > self._live * _DEAD_SHARE

    def _write_file(self, file_id: int, file: FileVersion) -> None:
        triples, others = self._describer.file(file)
        self._update.add(triples)
        self._live += len(triples)
        self._catalog.db.execute(
            "UPDATE files SET triples = ?, other_subjects = ? WHERE id = ?",
            (len(triples), "\n".join(sorted(others)), file_id),
        )

    def _write_bundle_change(
        self, name: str, before: StoredBundle | None, digests: Collection[str], scheme: str
    ) -> None:
        old: set[Triple] = set()
        if before is not None:
            old.update(header_triples(before, scheme), membership_triples(name, digests))
        after = self._named(name)
        new = set(self._describer.bundle(after, scheme, self._digests(after)) if after else ())
        removed = old - new
        for other in self._catalog.bundles.values() if before and removed else ():
            assert before is not None
            if other.repository == before.repository or (other.commit and before.commit):
                removed.difference_update(header_triples(other, scheme))
        if removed:
            self._update.remove(removed)
            self._dead += len(removed)
        if new - old:
            self._update.add(sorted(new - old))

    def _write_everything(self, scheme: str) -> None:
        self.close()
        generations.delete_unused(self._directory, self._base)
        catalog = self._catalog
        self._update = GraphUpdate(self._directory, self._base + 1, None)
        self._live = self._dead = 0
        rows = catalog.db.execute(
            """SELECT files.id, analysis_id, repository, path, sha256, language, encoding
               FROM files JOIN analyses ON analyses.id = analysis_id"""
        ).fetchall()
        for done, row in enumerate(rows):
            file_id, analysis_id, repository, path, sha256, language, encoding = row
            if self._progress is not None:
                self._progress("Rewriting the graph", done, len(rows))
            content, fragments = catalog.content(sha256, encoding), catalog.fragments(analysis_id)
            file = FileVersion(repository, path, sha256, language, content, fragments)
            self._write_file(file_id, file)
        for bundle in catalog.bundles.values():
            self._update.add(self._describer.bundle(bundle, scheme, self._digests(bundle)))
        for link_set in link_tables.link_sets(catalog).values():
            triples = link_tables.triples_of(catalog, link_set)
            self._update.add(triples)
            self._live += len(triples)

    def _named(self, name: str) -> StoredBundle | None:
        return next((b for b in self._catalog.bundles.values() if b.name == name), None)

    def _digests(self, bundle: StoredBundle | None) -> list[str]:
        return [digest for digest, _ in self._catalog.digests(bundle).values()] if bundle else []

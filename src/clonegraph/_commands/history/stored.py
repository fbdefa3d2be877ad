"""The files that differ between two stored bundles."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from clonegraph._commands.history.comparison import FileChanges
from clonegraph._commands.history.definitions import Definition, Document, HashGroup
from clonegraph._commands.history.skips import merge_skips
from clonegraph._commands.history.working_tree import skips_beside
from clonegraph._commands.named_queries import named_queries
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import Level
from clonegraph._store.hash_lookup import hash_query, ordinals_by_digest
from clonegraph._store.near_index import load_sketch
from clonegraph._store.records import StoredFile
from clonegraph._store.store import Snapshot
from clonegraph.model._graph import chunk_iri

_LEVELS: tuple[Level, ...] = ("lexical", "canonical")


def load_document(view: Snapshot, file: StoredFile, *, with_sketch: bool = True) -> Document:
    return Document(
        view.bundles[file.bundle_id].name,
        file.path,
        file.language,
        view.fragments(file.analysis_id),
        load_sketch(view, file.analysis_id) if file.is_code and with_sketch else None,
        file.first_idx,
    )


def stored_changes(view: Snapshot, old: StoredBundle, new: StoredBundle) -> FileChanges:
    sides = view.files(old), view.files(new)
    paths = (file.path for side in sides for file in side)
    skipped = merge_skips(skips_beside(view, old, new), skips_beside(view, new, old), paths)
    versions = [{(file.path, file.analysis_id) for file in side} for side in sides]
    unchanged = {path for path, _ in versions[0] & versions[1]}
    left_out = unchanged | {skip.path for skip in skipped}
    before, after = (
        {file.digest: load_document(view, file) for file in side if file.path not in left_out}
        for side in sides
    )
    by_iri = {
        chunk_iri(digest, function.ordinal): function
        for digest, document in (before | after).items()
        for function in document.functions
    }
    return FileChanges(
        list(before.values()),
        list(after.values()),
        _hash_groups(view, old, new, by_iri) if before and after else [],
        partial(_holders, view, old, unchanged),
        skipped,
    )


def _hash_groups(
    view: Snapshot, old: StoredBundle, new: StoredBundle, by_iri: dict[str, Definition]
) -> list[HashGroup]:
    query = named_queries()["moves"].bind(view.store, {"old": old.name, "new": new.name})

    def functions(cell: Any) -> list[Definition]:
        return [by_iri[iri] for iri in cell.value.split() if iri in by_iri]

    with view.graph() as graph:
        rows: Any = graph.query(query)
        return [(functions(row["before_chunks"]), functions(row["after_chunks"])) for row in rows]


def _holders(
    view: Snapshot, old: StoredBundle, unchanged: set[str], copies: Sequence[Definition]
) -> list[Document]:
    hashes = {
        (level, value)
        for copy in copies
        for level in _LEVELS
        if (value := getattr(copy.fragment, level))
    }
    digests = ordinals_by_digest(view, hash_query(sorted(hashes)))
    files = {file for file in view.files_with_digests(digests) if file.bundle_id == old.id}
    return [
        load_document(view, file, with_sketch=False) for file in files if file.path in unchanged
    ]

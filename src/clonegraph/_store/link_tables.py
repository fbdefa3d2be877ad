"""Reading and writing the catalog's link sets."""

import hashlib
import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.link_scopes import LinkScope, outdated_scopes
from clonegraph._store.catalog import Catalog
from clonegraph.errors import StoreError
from clonegraph.model import Triple


class LinkSet(NamedTuple):
    id: int
    scope: LinkScope
    contents: Mapping[str, str]  # of each of its bundles
    criteria: str
    found: int


def link_sets(catalog: Catalog, only: LinkScope | None = None) -> dict[LinkScope, LinkSet]:
    """All of them, or that of one scope, in order of scope."""
    query = "SELECT id, scope, contents, criteria, found FROM link_sets"
    arguments = () if only is None else (json.dumps(only),)
    rows = catalog.db.execute(query + " WHERE scope = ?" * len(arguments), arguments)
    found = {}
    for number, key, contents, *rest in rows:
        kind, names = json.loads(key)
        scope = LinkScope(kind, tuple(names))
        found[scope] = LinkSet(number, scope, json.loads(contents), *rest)
    return dict(sorted(found.items()))


def triples_of(catalog: Catalog, link_set: LinkSet) -> list[Triple]:
    """Its own node's come first."""
    query = "SELECT triples FROM link_sets WHERE id = ?"
    (packed,) = catalog.db.execute(query, (link_set.id,)).fetchone()
    try:
        return [(s, p, o) for s, p, o in json.loads(zlib.decompress(packed))]
    except zlib.error as error:
        raise StoreError(
            f"the links of {', '.join(link_set.scope.bundles)} are damaged: restore the store from"
            " a backup, or delete it and index again"
        ) from error


def contents_of(catalog: Catalog, bundle: StoredBundle) -> str:
    """A digest of a bundle's file versions and skips. Links hold for as long as it is the same."""
    files = list(catalog.digests(bundle).values())
    skipped = [skip.path for skip in catalog.skips(bundle)]
    return hashlib.sha256(json.dumps([files, bundle.chunks, skipped]).encode()).hexdigest()


def stale_link_sets(catalog: Catalog, touched: Collection[int]) -> list[LinkSet]:
    """Those that no longer hold, after a write to the bundles of these ids."""
    if not touched or not (stored := link_sets(catalog)):
        return []
    bundles = catalog.bundles.values()
    now = {b.name: contents_of(catalog, b) for b in bundles if b.id in touched}
    outdated = set(outdated_scopes(stored, bundles))
    return [
        link_set
        for scope, link_set in stored.items()
        if scope in outdated
        or any(now.get(name, then) != then for name, then in link_set.contents.items())
    ]


def add(
    catalog: Catalog,
    scope: LinkScope,
    contents: Mapping[str, str],
    criteria: str,
    found: int,
    triples: Sequence[Triple],
) -> None:
    packed = zlib.compress(json.dumps(triples).encode(), 1)
    row = json.dumps(scope), json.dumps(contents), criteria, found, packed
    catalog.db.execute("INSERT INTO link_sets VALUES (NULL, ?, ?, ?, ?, ?)", row)


def remove(catalog: Catalog, link_set: LinkSet) -> None:
    catalog.db.execute("DELETE FROM link_sets WHERE id = ?", (link_set.id,))

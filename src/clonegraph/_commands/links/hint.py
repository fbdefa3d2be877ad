"""Telling whoever queries the terms of `link` that the graph lacks some of its triples."""

import re

from clonegraph._core.link_scopes import wanted_scopes
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.link_tables import link_sets
from clonegraph._store.store import Snapshot

LINK_TERM = re.compile(
    r"""[:#](?: CloneGroup | hasMember | withinBundle | spansBundle | groupId | routine | category
    | savedTokens | level | score | Block | inChunk | Change | changeKind | before | after
    | fromBundle | toBundle | Continuation | continues | LinkSet | inLinkSet | linkKind | covers
    | earlierBundle | loosestLevel | threshold | minTokens | otherSettings )\b""",
    re.VERBOSE,
)
_NAMES_SHOWN = 5


def links_hint(source: Snapshot | Endpoint, query: str) -> str | None:
    if not LINK_TERM.search(query):
        return None
    if isinstance(source, Snapshot):
        return _missing_links(source)
    from clonegraph._remote.server import Server  # its HTTP library is slow to import

    if Server(source).rows("any_link_set"):
        return None
    return "the server has no clone groups or changes: run `clonegraph link`, then publish again"


def _missing_links(view: Snapshot) -> str | None:
    stored = link_sets(view)
    missing = [scope for scope in wanted_scopes(view.bundles.values()) if scope not in stored]
    if not missing:
        return None
    if not stored:
        return "the graph has no clone groups or changes yet: run `clonegraph link`"
    unlinked = [scope.bundles[0] for scope in missing if scope.kind == "within"]
    more = len(unlinked) - _NAMES_SHOWN
    named = ", ".join(unlinked[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    what = f"of {named}" if unlinked else "between some bundles"
    return f"the graph lacks the clone groups or changes {what}: run `clonegraph link`"

"""Which bundles `link` compares, and which of its results still hold."""

from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import Literal, NamedTuple

from clonegraph._core.bundles import BundleIdentity, latest, recency


class LinkScope(NamedTuple):
    """What one link set describes. It is deleted with any of these bundles.

    `within` is the groups of one bundle, and `changes` leads from one revision to the next.
    `across` is the search among the latest bundles of all repositories. It has no triples itself:
    its groups go to a `between` set for each combination of bundles that a group spans, so that
    they depend on no other bundle.
    """

    kind: Literal["within", "changes", "across", "between"]
    bundles: tuple[str, ...]


def wanted_scopes(bundles: Collection[BundleIdentity]) -> list[LinkScope]:
    """The comparisons that link these bundles fully."""
    revisions = defaultdict(list)
    for bundle in sorted(bundles, key=recency):
        revisions[bundle.repository].append(bundle.name)
    scopes = []
    for _, names in sorted(revisions.items()):
        scopes += [LinkScope("within", (name,)) for name in names]
        scopes += [LinkScope("changes", pair) for pair in pairwise(names)]
    if len(revisions) > 1:
        scopes.append(LinkScope("across", tuple(bundle.name for bundle in latest(bundles))))
    return scopes


def outdated_scopes(
    scopes: Collection[LinkScope], bundles: Collection[BundleIdentity]
) -> list[LinkScope]:
    """Those whose bundles are gone, or are no longer successive or the latest."""
    wanted = set(wanted_scopes(bundles))
    newest = {bundle.name for bundle in latest(bundles)}
    return [
        scope
        for scope in scopes
        if not (newest.issuperset(scope.bundles) if scope.kind == "between" else scope in wanted)
    ]

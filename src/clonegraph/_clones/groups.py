"""Putting findings into words, best worth merging first."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from clonegraph._clones.clusters import Cluster, weakest
from clonegraph._clones.corpus import Site, Tokenized
from clonegraph._clones.extension import Compare, Likeness
from clonegraph._clones.outermost import Finding
from clonegraph._clones.results import Group, Member, Part
from clonegraph._clones.rules import CATEGORIES, group_category
from clonegraph._clones.sites import same_hash
from clonegraph._near.differences import differences
from clonegraph._results import Difference

_ID_DIGITS = 16


def ranked_groups(
    findings: Iterable[Finding], tokens: Tokenized, compare: Compare
) -> tuple[Group, ...]:
    in_file_order = sorted(findings, key=lambda finding: finding.cluster.sites[0].number)
    groups = [_group(finding, tokens, compare) for finding in in_file_order]
    groups.sort(key=lambda group: (CATEGORIES.index(group.category), -group.saved_tokens, group.id))
    return tuple(_with_unique_ids(groups))


def _group(finding: Finding, tokens: Tokenized, compare: Compare) -> Group:
    cluster = finding.cluster
    first = cluster.sites[0]

    def changes(site: Site) -> tuple[Difference, ...]:
        if cluster.likeness[site].level != "near":
            return ()
        a, b = tokens.sketch(first.file), tokens.sketch(site.file)
        return differences(a, first.fragment, b, site.fragment)

    members = tuple(
        Member(
            **site.fields(),
            **cluster.likeness[site]._asdict(),
            category=site.file.category,
            differences=changes(site),
        )
        for site in cluster.sites
    )
    # What differs would survive a merge, as a parameter or a branch.
    spare = [(site.fragment, cluster.likeness[site].score) for site in finding.distinct[1:]]
    hashes = sorted({site.fragment.lexical for site in cluster.sites})
    return Group(
        id=hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:_ID_DIGITS],
        **cluster.weakest._asdict(),
        category=group_category(member.category for member in members),
        saved_tokens=round(sum(f.token_count * score for f, score in spare)),
        saved_lines=round(sum((f.end_line - f.begin_line + 1) * score for f, score in spare)),
        members=members,
        parts=tuple(_part(site, inner, cluster, compare) for site, inner in finding.parts),
    )


def _part(site: Site, inner: Cluster, outer: Cluster, compare: Compare) -> Part:
    """A part is as alike as its best copy in the member where that is worst."""
    same_class = set(next(copies for copies in inner.classes if site in copies))
    best: dict[Site, Likeness] = {}
    for copy in inner.sites:
        for member in copy.ancestors():
            if member in outer.likeness:
                likeness = (same_hash if copy in same_class else compare)(site, copy)
                if member not in best or likeness.score > best[member].score:
                    best[member] = likeness
    fragment = site.fragment
    return Part(
        symbol=fragment.symbol,
        begin_line=fragment.begin_line,
        end_line=fragment.end_line,
        **weakest(best.values())._asdict(),
    )


def _with_unique_ids(groups: Iterable[Group]) -> Iterator[Group]:
    """At level `exact`, two groups can have the same tokens."""
    uses: Counter[str] = Counter()
    for group in groups:
        uses[group.id] += 1
        yield group if uses[group.id] == 1 else replace(group, id=f"{group.id}-{uses[group.id]}")

"""Putting findings into words, best worth merging first."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from clonegraph._clones.clusters import Cluster, weakest
from clonegraph._clones.corpus import Corpus, Site, Tokenized
from clonegraph._clones.extension import Compare, Likeness
from clonegraph._clones.outermost import Finding
from clonegraph._clones.results import Group, Member, Part
from clonegraph._clones.rules import CATEGORIES, group_category
from clonegraph._clones.sites import same_hash
from clonegraph._near.differences import differences
from clonegraph._results import Difference

_ID_DIGITS = 16

_Changes = dict[Site, tuple[Difference, ...]]


def ranked_groups(
    corpus: Corpus, findings: Iterable[Finding], compare: Compare
) -> tuple[Group, ...]:
    # In order of file, since a store keeps only recent files' tokens at hand.
    ordered = sorted(findings, key=lambda finding: finding.cluster.sites[0].number)
    sites = [site for finding in ordered for site in finding.cluster.sites]
    with ThreadPoolExecutor(1) as aside:  # workers hash while this process compares
        completion = aside.submit(corpus.complete, sites)
        changes = [_changes(finding.cluster, corpus.tokens) for finding in ordered]
        completion.result()
    groups = [_group(*found, compare) for found in zip(ordered, changes, strict=True)]
    groups.sort(key=lambda group: (CATEGORIES.index(group.category), -group.saved_tokens, group.id))
    return tuple(_with_unique_ids(groups))


def _changes(cluster: Cluster, tokens: Tokenized) -> _Changes:
    first = cluster.sites[0]
    return {
        site: differences(
            tokens.sketch(first.file), first.fragment, tokens.sketch(site.file), site.fragment
        )
        for site, likeness in cluster.likeness.items()
        if likeness.level == "near"
    }


def _group(finding: Finding, changes: _Changes, compare: Compare) -> Group:
    cluster = finding.cluster
    members = tuple(
        Member(
            **site.fields(),
            **cluster.likeness[site]._asdict(),
            category=site.category,
            differences=changes.get(site, ()),
        )
        for site in cluster.sites
    )
    # What differs would survive a merge, and take about as much again to tell the cases apart.
    spare = [(s.fragment, max(0, 2 * cluster.likeness[s].score - 1)) for s in finding.distinct[1:]]
    hashes = sorted({site.fragment.lexical for site in cluster.sites})
    return Group(
        id=hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:_ID_DIGITS],
        **cluster.weakest._asdict(),
        category=group_category(member.category for member in members),
        saved_tokens=round(sum(f.token_count * share for f, share in spare)),
        saved_lines=round(sum((f.end_line - f.begin_line + 1) * share for f, share in spare)),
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

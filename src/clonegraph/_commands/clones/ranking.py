"""Putting findings into words, best worth merging first."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from clonegraph._commands.clones.results import Category, Group, Member, Part
from clonegraph._core.results import Difference
from clonegraph._corpus.corpus import Corpus, Site, Tokenized
from clonegraph._corpus.grouping.clusters import Cluster, weakest
from clonegraph._corpus.grouping.extension import Compare, Likeness
from clonegraph._corpus.grouping.outermost import Finding
from clonegraph._corpus.grouping.selection import same_hash
from clonegraph._match.differences import differences
from clonegraph._sources.path_kinds import CATEGORIES, group_category

_ID_DIGITS = 16

_Changes = dict[Site, tuple[Difference, ...]]


class Ranked(NamedTuple):
    """A finding with what ranks it, which is cheap to know. Describing it is not."""

    finding: Finding
    id: str
    category: Category
    saved_tokens: int
    saved_lines: int


def ranked(findings: Iterable[Finding]) -> list[Ranked]:
    by_file = sorted(findings, key=lambda finding: finding.cluster.sites[0].number)
    best_first = sorted(
        map(_valued, by_file), key=lambda r: (CATEGORIES.index(r.category), -r.saved_tokens, r.id)
    )
    return list(_with_unique_ids(best_first))


def described(corpus: Corpus, ranking: Sequence[Ranked], compare: Compare) -> tuple[Group, ...]:
    # In order of file, since a store keeps only recent files' tokens at hand.
    clusters = {r.id: r.finding.cluster for r in ranking}
    by_file = sorted(clusters, key=lambda group_id: clusters[group_id].sites[0].number)
    sites = [site for group_id in by_file for site in clusters[group_id].sites]
    with ThreadPoolExecutor(1) as aside:  # workers hash while this process compares
        completion = aside.submit(corpus.complete, sites)
        changes = {group_id: _changes(clusters[group_id], corpus.tokens) for group_id in by_file}
        completion.result()
    return tuple(_group(r, changes[r.id], compare) for r in ranking)


def _valued(finding: Finding) -> Ranked:
    cluster = finding.cluster
    # What differs would survive a merge, and take about as much again to tell the cases apart.
    spare = [(s.fragment, max(0, 2 * cluster.likeness[s].score - 1)) for s in finding.distinct[1:]]
    hashes = sorted({site.fragment.lexical for site in cluster.sites})
    return Ranked(
        finding,
        id=hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:_ID_DIGITS],
        category=group_category(site.category for site in cluster.sites),
        saved_tokens=round(sum(f.token_count * share for f, share in spare)),
        saved_lines=round(sum((f.end_line - f.begin_line + 1) * share for f, share in spare)),
    )


def _changes(cluster: Cluster, tokens: Tokenized) -> _Changes:
    first = cluster.sites[0]
    return {
        site: differences(
            tokens.sketch(first.file), first.fragment, tokens.sketch(site.file), site.fragment
        )
        for site, likeness in cluster.likeness.items()
        if likeness.level == "near"
    }


def _group(rank: Ranked, changes: _Changes, compare: Compare) -> Group:
    finding, cluster = rank.finding, rank.finding.cluster
    members = tuple(
        Member(
            **site.fields(),
            **cluster.likeness[site]._asdict(),
            category=site.category,
            differences=changes.get(site, ()),
        )
        for site in cluster.sites
    )
    return Group(
        id=rank.id,
        **cluster.weakest._asdict(),
        category=rank.category,
        saved_tokens=rank.saved_tokens,
        saved_lines=rank.saved_lines,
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


def _with_unique_ids(ranking: Iterable[Ranked]) -> Iterator[Ranked]:
    """At level `exact`, two groups can have the same tokens."""
    uses: Counter[str] = Counter()
    for rank in ranking:
        uses[rank.id] += 1
        yield rank if uses[rank.id] == 1 else rank._replace(id=f"{rank.id}-{uses[rank.id]}")

"""Ranking clone groups by what a maintainer gains, and describing the best of them."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from clonegraph._commands.clones.results import Group, Member, Part
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.grouping.clusters import Cluster, member_verdict, weakest
from clonegraph._corpus.grouping.outermost import Finding
from clonegraph._corpus.grouping.overlaps import overlaps
from clonegraph._corpus.grouping.search import CloneSearch
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria, Verdict
from clonegraph._match.differences import Described, group_differences
from clonegraph._sources.path_kinds import CATEGORIES, Category

_ID_DIGITS = 16
# A pair's gain says how surely it is worth acting on. These points add how much there is of it.
_SIZE_POINTS, _USUAL_LINES = 4, 40
# What a group loses for each better one in one of its files, and at most.
_REPEAT_POINTS, _MOST_REPEAT_POINTS = 2, 20

_Changes = dict[ChunkRef, Described]


class Ranked(NamedTuple):
    """A finding with what ranks it, which is cheap to know. Describing it is not."""

    finding: Finding
    id: str
    category: Category
    routine: str | None
    saved_tokens: int
    saved_lines: int
    gain: int
    related: tuple[ChunkRef, ...] = ()


def ranked(findings: Iterable[Finding], selection: Selection) -> list[Ranked]:
    by_file = sorted(findings, key=lambda finding: finding.cluster.members[0].position)
    valued = sorted((_valued(finding, selection) for finding in by_file), key=_merit)
    spread = _with_repeats_lowered(_with_overlaps_folded(valued))
    return list(_with_unique_ids(sorted(spread, key=_merit)))


def _merit(rank: Ranked) -> tuple[object, ...]:
    category = CATEGORIES.index(rank.category)
    return bool(rank.routine), category, -rank.gain, -rank.saved_tokens, rank.id


def _with_overlaps_folded(ranking: Sequence[Ranked]) -> list[Ranked]:
    """A group that adds at most one copy to the others is routine, and one of those lists it."""
    folded = list(ranking)
    shown = [n for n, rank in enumerate(ranking) if not rank.routine]
    for guest, host, others in overlaps([ranking[n].finding.cluster for n in shown]):
        rank, kept = folded[shown[guest]], folded[shown[host]]
        if CATEGORIES.index(kept.category) <= CATEGORIES.index(rank.category):
            folded[shown[guest]] = rank._replace(routine="overlap")
            folded[shown[host]] = kept._replace(
                related=tuple(dict.fromkeys((*kept.related, *others)))
            )
    return folded


def _with_repeats_lowered(ranking: Iterable[Ranked]) -> Iterator[Ranked]:
    """The tenth group in one file is little news, and a bundled file must not fill the top."""
    groups_in: Counter[File] = Counter()
    for rank in ranking:
        files = () if rank.routine else {chunk.file for chunk in rank.finding.cluster.members}
        repeats = max((groups_in[file] for file in files), default=0)
        groups_in.update(files)
        loss = min(rank.gain, repeats * _REPEAT_POINTS, _MOST_REPEAT_POINTS)
        yield rank._replace(gain=rank.gain - loss)


def described(search: CloneSearch, ranking: Sequence[Ranked], brief: bool) -> tuple[Group, ...]:
    if brief:
        return tuple(_group(rank, {}, search) for rank in ranking)
    # In order of file, since a store keeps only recent files' tokens cached.
    clusters = {r.id: r.finding.cluster for r in ranking}
    by_file = sorted(clusters, key=lambda group_id: clusters[group_id].members[0].position)
    chunks = [chunk for group_id in by_file for chunk in clusters[group_id].members]
    chunks += (chunk for rank in ranking for chunk in rank.related)
    with ThreadPoolExecutor(1) as aside:  # workers hash while this process compares
        completion = aside.submit(search.corpus.complete, chunks)
        changes = {group_id: _changes(clusters[group_id]) for group_id in by_file}
        completion.result()
    return tuple(_group(r, changes[r.id], search) for r in ranking)


def _valued(finding: Finding, selection: Selection) -> Ranked:
    cluster = finding.cluster
    # What differs would survive a merge, and take about as much again to tell the cases apart.
    spare = [(s.fragment, max(0, 2 * cluster.verdicts[s].score - 1)) for s in finding.distinct[1:]]
    hashes = sorted({chunk.fragment.lexical for chunk in cluster.members})
    # A group has the category of its second best member: a merge takes two copies that one edits.
    categories = sorted(
        map(selection.categories.__getitem__, cluster.members), key=CATEGORIES.index
    )
    lines = sum((f.end_line - f.begin_line + 1) * share for f, share in spare)
    gain = 0.0
    if cluster.gains:
        gain = sum(cluster.gains.values()) / len(cluster.gains)
        gain += _SIZE_POINTS * math.log2(1 + lines / _USUAL_LINES)
    return Ranked(
        finding,
        id=hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:_ID_DIGITS],
        category=categories[1],
        routine=cluster.routine,
        saved_tokens=round(sum(f.token_count * share for f, share in spare)),
        gain=max(0, round(gain)),
        saved_lines=round(lines),
    )


def _changes(cluster: Cluster) -> _Changes:
    edited = [chunk for chunk, verdict in cluster.verdicts.items() if verdict.level == "near"]
    unedited = sum(cluster.verdicts[chunk].level in HASH_LEVELS for chunk in cluster.members[1:])
    is_complete = 1 + unedited + len(edited) == len(cluster.members)  # else a model matched some
    return group_differences(cluster.members[0], edited, unedited if is_complete else None)


def _group(rank: Ranked, changes: _Changes, search: CloneSearch) -> Group:
    finding, cluster = rank.finding, rank.finding.cluster
    members = tuple(
        Member(
            **chunk.fields(),
            **cluster.verdicts[chunk]._asdict(),
            category=search.selection.categories[chunk],
            **changes.get(chunk, Described())._asdict(),
        )
        for chunk in cluster.members
    )
    return Group(
        id=rank.id,
        **cluster.weakest._asdict(),
        category=rank.category,
        routine=rank.routine,
        saved_tokens=rank.saved_tokens,
        saved_lines=rank.saved_lines,
        gain=rank.gain,
        members=members,
        related=tuple(chunk.result() for chunk in rank.related),
        parts=tuple(
            _part(chunk, inner, cluster, search.criteria) for chunk, inner in finding.parts
        ),
    )


def _part(chunk: ChunkRef, inner: Cluster, outer: Cluster, criteria: Criteria) -> Part:
    """A part is as alike as its best copy in the member where that is worst."""
    best: dict[ChunkRef, Verdict] = {}
    for copy in inner.members:
        for member in copy.ancestors():
            if member in outer.verdicts:
                verdict = member_verdict(criteria, chunk, copy)
                if member not in best or verdict.score > best[member].score:
                    best[member] = verdict
    fragment = chunk.fragment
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

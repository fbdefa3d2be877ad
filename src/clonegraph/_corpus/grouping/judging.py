"""Telling the clusters that are worth acting on from the routine ones.

Twenty handlers share a skeleton, and two of them are verbatim copies. The two become a cluster of
their own. The first of them stays with the other eighteen in the routine cluster.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.hash_classes import Copies
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria
from clonegraph._match.routine import Judge

# A hash class is judged against this many earlier sets, so that n members do not cost n² pairs.
_SETS_TRIED = 6
# A cluster stays whole, and is worth acting on, if one set holds this share of its members.
_WHOLE_SHARE = 2 / 3


@dataclass(eq=False)
class _Set:
    """Hash classes that are each worth merging with the first of them."""

    classes: list[Copies] = field(default_factory=list)
    gains: dict[ChunkRef, int] = field(default_factory=dict)
    is_plain_copy: bool = False


def judged(
    clusters: Iterable[Cluster], selection: Selection, criteria: Criteria, judge: Judge
) -> Iterator[Cluster]:
    """Each cluster with its `routine`, less the sets in it that deserve a cluster of their own."""
    for cluster in clusters:
        if cluster.level == "embedding":  # its tokens say nothing of why it matched
            yield cluster
            continue
        sets, reasons = _sets(cluster, judge)
        most = max(len(found.gains) + 1 for found in sets)
        if most > 1 and most >= len(cluster.members) * _WHOLE_SHARE:
            gains = {chunk: gain for found in sets for chunk, gain in found.gains.items()}
            yield replace(cluster, gains=gains)
            continue
        ((reason, _),) = reasons.most_common(1)
        # Among many routine pairs a few pass by chance, so only plain copies are taken out.
        plain = [found for found in sets if found.is_plain_copy]
        for found in plain:
            if copies := cluster_of(found.classes, selection, criteria):
                yield replace(copies, gains=found.gains)
        rest = [c for s in sets for c in ([s.classes[0][:1]] if s in plain else s.classes)]
        if others := cluster_of(rest, selection, criteria) if plain else cluster:
            yield replace(others, routine=reason)


def _sets(cluster: Cluster, judge: Judge) -> tuple[list[_Set], Counter[str]]:
    """The cluster's members in sets, and why those are apart."""
    sets: list[_Set] = []
    reasons: Counter[str] = Counter()

    def joins(found: _Set, first: ChunkRef, chunks: Copies) -> bool:
        judgement = judge.judgement(first, chunks[0])
        if judgement.routine:
            reasons[judgement.routine] += 1
            return False
        found.gains |= dict.fromkeys(chunks, judgement.gain)
        found.is_plain_copy |= judgement.is_plain_copy
        return True

    for listed in cluster.classes:
        if not (copies := [chunk for chunk in listed if chunk in cluster.levels]):
            continue
        tried = sets[:1] + sets[1:][-_SETS_TRIED:]
        home = next((found for found in tried if joins(found, found.classes[0][0], copies)), None)
        if home is None:
            sets.append(home := _Set())
        home.classes.append(copies)
        if copies[1:]:
            joins(home, copies[0], copies[1:])
    return sets, reasons

"""Telling the clusters that are worth acting on from the routine ones.

Twenty handlers share a skeleton, and two of them are verbatim copies. The two become a cluster of
their own. The first of them stays with the other eighteen in the routine cluster.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.hash_classes import Copies
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria
from clonegraph._match.routine import Judge

# A hash class is judged against this many earlier sets, so that n members do not cost n² pairs.
_SETS_TRIED = 12
# A cluster stays whole, and is worth acting on, if one set holds this share of its members.
_WHOLE_SHARE = 2 / 3


def judged(
    clusters: Iterable[Cluster], selection: Selection, criteria: Criteria, judge: Judge
) -> Iterator[Cluster]:
    """Each cluster with its `routine`, less the sets in it that deserve a cluster of their own."""
    for cluster in clusters:
        listed = ([c for c in copies if c in cluster.verdicts] for copies in cluster.classes)
        classes = [copies for copies in listed if copies]
        sets, reasons = _sets(classes, judge)
        cores = [found for found in sets if found[1:] or _is_real_copy(found[0], judge, reasons)]
        if any(sum(map(len, core)) >= len(cluster.members) * _WHOLE_SHARE for core in cores):
            yield cluster
            continue
        ((reason, _),) = reasons.most_common(1)
        if not cores:
            yield replace(cluster, routine=reason)
            continue
        yield from filter(None, (cluster_of(core, selection, criteria) for core in cores))
        rest = [[found[0][:1]] if found in cores else found for found in sets]
        if others := cluster_of([c for found in rest for c in found], selection, criteria):
            yield replace(others, routine=reason)


def _sets(classes: list[Copies], judge: Judge) -> tuple[list[list[Copies]], Counter[str]]:
    """Sets of hash classes that are worth merging with their first, and why the rest are not."""
    sets: list[list[Copies]] = []
    reasons: Counter[str] = Counter()
    for copies in classes:
        for found in sets[:1] + sets[1:][-_SETS_TRIED:]:
            if (reason := judge.routine(found[0][0], copies[0])) is None:
                found.append(copies)
                break
            reasons[reason] += 1
        else:
            sets.append([copies])
    return sets, reasons


def _is_real_copy(copies: list[ChunkRef], judge: Judge, reasons: Counter[str]) -> bool:
    if len(copies) < 2:
        return False
    if (reason := judge.routine(*copies[:2])) is not None:
        reasons[reason] += 1
    return reason is None

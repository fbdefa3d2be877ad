"""A group before it is put into words: its members, and how each compares with the first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clonegraph._core.chunks import ChunkRef, by_position
from clonegraph._core.results import LEVELS
from clonegraph._corpus.grouping.hash_classes import Copies
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria, Verdict, similarity
from clonegraph._sources.path_kinds import CATEGORIES


@dataclass(frozen=True, slots=True, eq=False)
class Cluster:
    members: list[ChunkRef]  # the one to keep, then the others in order
    verdicts: dict[ChunkRef, Verdict]
    classes: Sequence[Copies]
    routine: str | None = None  # why nobody would act on it
    # What merging each member gains, for all but one of them. None if it was not judged.
    gains: dict[ChunkRef, int] | None = None

    @property
    def weakest(self) -> Verdict:
        return weakest(self.verdicts.values())


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    levels, scores = zip(*verdicts, strict=True)
    return Verdict(max(set(levels), key=LEVELS.index), min(scores))


def member_verdict(criteria: Criteria, first: ChunkRef, other: ChunkRef) -> Verdict:
    """A hash class joins a group whole, so one of its variants may fall short of the threshold."""
    if first is other:
        return Verdict("exact", 1.0)
    return criteria.compare(first, other) or similarity(first, other)


def cluster_of(
    classes: Sequence[Copies], selection: Selection, criteria: Criteria
) -> Cluster | None:
    """The cluster of these hash classes, if they hold two chunks that can be listed together."""
    copy_counts = {
        c: len(copies) for copies in classes for c in copies if c not in selection.ungrouped
    }
    members = selection.latest(sorted(copy_counts, key=by_position))
    if len(members) < 2:
        return None
    # The original is most likely in the project's own code, and the variant that is most copied.
    first = min(members, key=lambda c: (CATEGORIES.index(selection.categories[c]), -copy_counts[c]))
    members.remove(first)
    members.insert(0, first)
    return Cluster(members, {c: member_verdict(criteria, first, c) for c in members}, classes)

"""A group before it is put into words: its members, and how each compares with the first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from clonegraph._core.chunks import ChunkRef, by_position
from clonegraph._core.results import LEVELS, Level
from clonegraph._corpus.grouping.hash_classes import Copies
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria, Verdict, similarity
from clonegraph._sources.path_kinds import CATEGORIES


@dataclass(frozen=True, eq=False)
class Cluster:
    members: list[ChunkRef]  # the one to keep, then the others in order
    levels: dict[ChunkRef, Level]
    classes: Sequence[Copies]
    criteria: Criteria
    routine: str | None = None  # why nobody would act on it
    # What merging each member gains, for all but one of them. None if it was not judged.
    gains: dict[ChunkRef, int] | None = None

    @property
    def level(self) -> Level:
        return max(set(self.levels.values()), key=LEVELS.index)

    @cached_property
    def verdicts(self) -> dict[ChunkRef, Verdict]:
        """Scores are costly, and most clusters are only counted."""
        return {c: member_verdict(self.criteria, self.members[0], c) for c in self.members}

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
    if criteria.vectors is not None and (verdict := criteria.compare(first, other)):
        return verdict
    return similarity(first, other, criteria.memo)


def _member_level(criteria: Criteria, first: ChunkRef, other: ChunkRef) -> Level:
    if criteria.vectors is not None:
        return member_verdict(criteria, first, other).level
    return first.hash_level(other) or "near"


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
    levels = {chunk: _member_level(criteria, first, chunk) for chunk in members}
    return Cluster(members, levels, classes, criteria)

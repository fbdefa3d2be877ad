"""A group before it is put into words: its sites, and how each compares with the first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clonegraph._core.results import LEVELS
from clonegraph._corpus.corpus import Site
from clonegraph._corpus.grouping.extension import Compare, Likeness
from clonegraph._corpus.grouping.selection import Copies, latest_revisions, same_hash
from clonegraph._sources.path_kinds import CATEGORIES


@dataclass(frozen=True, slots=True, eq=False)
class Cluster:
    sites: list[Site]  # the one to keep, then the others in order
    likeness: dict[Site, Likeness]
    classes: Sequence[Copies]

    @property
    def weakest(self) -> Likeness:
        return weakest(self.likeness.values())


def weakest(likenesses: Iterable[Likeness]) -> Likeness:
    levels, scores = zip(*likenesses, strict=True)
    return Likeness(max(set(levels), key=LEVELS.index), min(scores))


def cluster_of(classes: Sequence[Copies], compare: Compare = same_hash) -> Cluster | None:
    """The cluster of these hash classes, if they hold two sites that can be listed together."""
    class_of = {site: copies for copies in classes for site in copies if site.listed}
    sites = latest_revisions(sorted(class_of, key=lambda site: site.number))
    if len(sites) < 2:
        return None
    # The original is most likely in the project's own code, and the variant that is most copied.
    first = min(sites, key=lambda s: (CATEGORIES.index(s.category), -len(class_of[s])))
    sites.remove(first)
    likeness = {
        site: (same_hash if class_of[site] is class_of[first] else compare)(first, site)
        for site in (first, *sites)
    }
    return Cluster([first, *sites], likeness, classes)

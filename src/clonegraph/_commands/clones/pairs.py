"""Every pair of functions or methods that match each other directly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from clonegraph._commands.clones.results import Pair
from clonegraph._core.results import Chunk
from clonegraph._core.tokens import family
from clonegraph._corpus.corpus import Corpus, Site
from clonegraph._corpus.grouping.extension import Likeness, Link
from clonegraph._corpus.grouping.selection import Copies, latest_revisions, same_hash


def direct_pairs(
    corpus: Corpus, classes: Iterable[Copies], links: Iterable[Link]
) -> Iterator[Pair]:
    """In order of their first chunk, then their second. Only one chunk's are held at a time."""
    partners: defaultdict[Site, list[tuple[Sequence[Site], Likeness | None]]] = defaultdict(list)
    current = set()
    for copies in classes:
        if family(copies[0].fragment.kind) == "function":
            latest = latest_revisions(copies)
            current.update(latest)
            if len(latest) > 1:
                for site in latest:
                    partners[site].append((latest, None))
    for left, right, likeness in links:
        for sites, others in ((left, right), (right, left)):
            entry = others, likeness
            for site in sites:
                partners[site].append(entry)
    corpus.complete(partners)

    chunk = cache(lambda site: Chunk(**site.fields()))
    if any(file.age for file in corpus.files):
        found = _once_for_all_revisions(_site_pairs(partners, current))
    else:
        found = _site_pairs(partners, current)
    for a, b, (level, score) in found:
        yield Pair(a=chunk(a), b=chunk(b), level=level, score=score)


_SitePair = tuple[Site, Site, Likeness]


def _site_pairs(
    partners: dict[Site, list[tuple[Sequence[Site], Likeness | None]]], current: set[Site]
) -> Iterator[_SitePair]:
    for a in sorted(partners.keys() & current, key=lambda site: site.number):
        later: dict[Site, Likeness] = {}
        for others, likeness in partners[a]:
            for b in others:
                if b.number > a.number and b in current and b not in later:
                    later[b] = likeness or same_hash(a, b)
        for b in sorted(later, key=lambda site: site.number):
            if b.file is not a.file or a not in b.ancestors():
                yield a, b, later[b]


def _once_for_all_revisions(pairs: Iterable[_SitePair]) -> Iterator[_SitePair]:
    """Two definitions are paired in the latest revisions in which they match, and no others."""
    listed = [
        (frozenset((a.identity, b.identity)), sorted((a.file.age, b.file.age)), (a, b, likeness))
        for a, b, likeness in pairs
        if a.identity != b.identity or a.file is b.file
    ]
    latest: dict[object, list[int]] = {}
    for definitions, ages, _ in listed:
        latest[definitions] = min(ages, latest.get(definitions, ages))
    return (pair for definitions, ages, pair in listed if ages == latest[definitions])

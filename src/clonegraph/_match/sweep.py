"""The pairs among many chunks that are close enough for the scorer to look at."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from operator import mul

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from clonegraph._core.alphabet import names_in
from clonegraph._core.memo import NO_MEMO, Memo, digest
from clonegraph._core.tokens import Family, TokenSpan
from clonegraph._match.candidates import Effort, RunIndex, packed, unpacked
from clonegraph._match.known_partners import Partners, identities, recalled, recorded
from clonegraph._match.noise import AGREEMENT, agreement
from clonegraph._match.scorer import DEFAULT_THRESHOLD, stretch
from clonegraph._match.signatures import Numbers, Signatures, distinct, fold, plausible, signatures
from clonegraph.errors import InputError

# Groups need each chunk's closest matches, and a list of pairs needs all of them.
_FOR_GROUPS = Effort(entries=500, reach=64, partners=32)
_FOR_PAIRS = Effort(entries=2000, reach=512, partners=160)
# Fewer chunks than this leave time for more effort, up to this many times as much.
_MANY = 8000
_MOST_EFFORT = 4
# A chunk with this many close partners may have more than its effort reaches.
_CROWDED = 16
# For groups, further chunks with the same blinded tokens are paired with their like only.
_SAME_SHAPE = 8
# Files and classes match only if their names agree. With more tokens than this in a pair, counting
# those exactly costs less than a comparison, and a signature holds too few of them to tell.
_LONG_PAIR = 3000
_OWN_FACTOR = 0x2545F4914F6CDD1D
_BATCH = 16384
_CROWD_BATCH = 64
_MOST_PAIRS = 3_000_000


def closest_in_order(
    blinded: Sequence[str], family: Family, threshold: float, jobs: int, record: bytes = b""
) -> tuple[Numbers, Numbers, bytes]:
    """The costly part of `closest_pairs`, on strings that are sorted by length.

    It also gives a record, with which a later sweep of that family and threshold is quicker.
    """
    is_spare = np.array(
        [n >= _SAME_SHAPE and text == blinded[n - _SAME_SHAPE] for n, text in enumerate(blinded)]
    )
    spare, swept = np.flatnonzero(is_spare), np.flatnonzero(~is_spare)
    with _Sweep([blinded[n] for n in swept.tolist()], family, threshold, jobs) as sweep:
        found, record = sweep.partners(_FOR_GROUPS, record)
    pairs, first = np.unique(packed(found.own, found.other), return_index=True)
    a, b = unpacked(pairs[found.distance[first].argsort(kind="stable")])
    before = [spare - back for back in range(1, _SAME_SHAPE + 1)]
    a, b = np.concatenate([*before, swept[a]]), np.concatenate([*[spare] * _SAME_SHAPE, swept[b]])
    return a, b, record


def closest_pairs(
    spans: Sequence[TokenSpan],
    threshold: float,
    jobs: int,
    sweep: Callable[..., tuple[Numbers, Numbers, bytes]] = closest_in_order,
    memo: Memo = NO_MEMO,
) -> Iterator[tuple[int, int]]:
    """Each span with those closest to it, closest first, in linear time. They share a family."""
    if len(spans) < 2:
        return iter(())
    order = _by_length(spans)
    family, blinded = spans[0].family, [spans[n].blinded for n in order]
    subject = closest_in_order, digest(family.encode()), threshold
    a, b, record = sweep(blinded, family, threshold, jobs, memo.known(*subject) or b"")
    memo.add(record, *subject)
    return _listed(order[a], order[b])


def close_pairs(
    spans: Sequence[TokenSpan], threshold: float, jobs: int
) -> Iterator[tuple[int, int]]:
    """As `closest_pairs`, but all of them and in no useful order."""
    if len(spans) < 2:
        return
    order = _by_length(spans)
    strings = [spans[n].blinded for n in order]
    with _Sweep(strings, spans[0].family, threshold, jobs) as sweep:
        close, _ = sweep.partners(_FOR_PAIRS, b"")
        pairs = distinct(packed(close.own, close.other))
        partners = np.bincount(np.concatenate(unpacked(pairs)), minlength=len(order))
        crowded = partners >= _CROWDED
        found, count, summary = [pairs], 0, signatures(strings)
        for block in np.array_split(np.flatnonzero(crowded), crowded.sum() // _CROWD_BATCH + 1):
            found.append(sweep.close(sweep.neighbours(block, crowded, summary), summary)[0])
            if (count := count + len(found[-1])) > _MOST_PAIRS:
                raise InputError(
                    f"over {_MOST_PAIRS:,} pairs of functions are near clones, too many to list:"
                    " raise --threshold or --min-tokens, or ask for groups in another --format"
                )
    a, b = unpacked(_united(found))
    yield from _listed(order[a], order[b])


def _by_length(spans: Sequence[TokenSpan]) -> Numbers:
    """An order that only the tokens decide, so that names of folders cannot change a result."""
    keys = [(len(e.blinded), e.blinded, e.verbatim) for e in spans]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def _listed(a: Numbers, b: Numbers) -> Iterator[tuple[int, int]]:
    for n in range(0, len(a), _BATCH):
        yield from zip(a[n : n + _BATCH].tolist(), b[n : n + _BATCH].tolist(), strict=True)


class _Sweep(ThreadPoolExecutor):
    """Threads are enough, since numpy and rapidfuzz release the interpreter's lock."""

    def __init__(self, strings: Sequence[str], family: Family, threshold: float, jobs: int) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._family = family
        self._threshold = threshold
        self._stretch = stretch(self._family, threshold)
        index = self.submit(RunIndex, strings, self._stretch)
        self._strings, self._ids = strings, identities(strings)
        self._folded = cache(lambda n: fold(strings[n]))
        self._names = cache(lambda n: frozenset(names_in(strings[n])))
        self._index = index.result()

    def partners(self, effort: Effort, record: bytes) -> tuple[Partners, bytes]:
        """The close ones among those that the index proposes, and their record."""
        laxness = max(1, (1 - self._threshold) / (1 - DEFAULT_THRESHOLD))
        factor = min(_MOST_EFFORT, max(1, _MANY / len(self._strings)) * laxness**3)
        index, effort = self._index, Effort(*(round(n * factor) for n in effort))
        reads = list(self.map(partial(index.reads, effort=effort), index.blocks))
        # The factor keeps a string apart from the entries, among which it is too.
        keys = self._ids * _OWN_FACTOR + index.sums(reads, self._ids) + effort.partners
        settled, known = recalled(record, keys, self._ids)
        is_new = np.ones(len(keys), bool)
        is_new[settled] = False
        proposed = self.map(lambda part: index.partners(part.of(is_new), effort), reads)
        new = self._close_partners(*unpacked(np.concatenate(list(proposed))))
        found = Partners(*map(np.concatenate, zip(known, new, strict=True)))
        return found, recorded(found, keys, self._ids)

    def _close_partners(self, own: Numbers, other: Numbers) -> Partners:
        proposed = packed(own, other)
        pairs = distinct(proposed.copy())
        # After an edit, few strings are in any pair. The others can do without a signature.
        paired = np.bincount(np.concatenate(unpacked(pairs)), minlength=len(self._strings))
        needed = list(map(mul, self._strings, (paired > 0).tolist()))
        pairs, distances = self.close(pairs, signatures(needed))
        at = pairs.searchsorted(proposed)
        kept = np.append(pairs, -1).take(at) == proposed
        return Partners(own[kept], other[kept], distances[at[kept]])

    def neighbours(
        self, owners: Numbers, chosen: NDArray[np.bool_], summary: Signatures
    ) -> Numbers:
        """All plausible partners of some chosen spans. Two chosen ones are paired once."""
        lengths = summary.length

        def around(own: int) -> Numbers:
            bounds = lengths[own] / self._stretch, lengths[own] * self._stretch
            first, end = lengths.searchsorted(bounds).tolist()
            sides = summary.at(slice(own, own + 1)), summary.at(slice(first, end))
            others = plausible(*sides, self._family, self._threshold)[0] + first
            others = others[(others > own) | ~chosen[others]]
            return packed(np.full(len(others), own), others)

        return _united(map(around, owners.tolist()))

    def close(self, pairs: Numbers, summary: Signatures) -> tuple[Numbers, Numbers]:
        """The pairs that no bound rules out, and how far apart each is, in millionths."""
        # Pairs are in order of length, so each batch takes every nth to share the work evenly.
        count = max(self._jobs, len(pairs) // _BATCH + 1)
        found = list(
            self.map(partial(self._close, summary), (pairs[n::count] for n in range(count)))
        )
        kept, distances = map(np.concatenate, zip(*found, strict=True))
        order = kept.argsort()
        return kept[order], distances[order]

    def _close(self, summary: Signatures, pairs: Numbers) -> tuple[Numbers, Numbers]:
        a, b = unpacked(pairs)
        sides = summary.at(a), summary.at(b)
        rows, allowed = plausible(*sides, self._family, self._threshold)
        totals = sides[0].length[rows] + sides[1].length[rows]
        if self._family != "function":
            kept, long = np.ones(len(rows), bool), np.flatnonzero(totals > _LONG_PAIR)
            kept[long] = list(map(self._names_agree, *(x[rows[long]].tolist() for x in (a, b))))
            rows, allowed, totals = rows[kept], allowed[kept], totals[kept]
        strings = (list(map(self._folded, side[rows].tolist())) for side in (a, b))
        # A cutoff lets long strings be compared along a band only. Past it, similarity is 0.
        least = max(0, 1 - float(((allowed + 1) / totals).max(initial=0)))
        similarity = cpdist(
            *strings, scorer=Indel.normalized_similarity, score_cutoff=least, dtype=np.float64
        )
        edits = np.rint((1 - similarity.reshape(-1)) * totals).astype(np.int64)
        kept = edits <= allowed
        return pairs[rows[kept]], (edits * 1_000_000 // totals)[kept]

    def _names_agree(self, a: int, b: int) -> bool:
        return agreement(self._names(a), self._names(b)) >= AGREEMENT


def _united(blocks: Iterable[Numbers]) -> Numbers:
    return distinct(np.concatenate([np.empty(0, np.int64), *blocks]))

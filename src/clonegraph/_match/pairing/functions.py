"""Pairing the functions of two revisions, the surest pairs first.

    before   cart.py: total, tax, get_id        after   cart.py: total     money.py: tax, read_id

`total` has its name and hash, so it is paired at once. `tax` has one hash and no rival, so it is
a plain move. That pair is evidence that functions of cart.py went to money.py, which is what lets
the short `get_id` be paired with `read_id`, though its code alone would not be enough.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._core.chunks import ChunkRef, Container, File, functions_of
from clonegraph._match.pairing.candidates import (
    Bucket,
    Pair,
    bounded_pairs,
    grouped,
    hash_groups,
    joined,
    parameters,
    sharing_rare_words,
    stable_name,
)
from clonegraph._match.pairing.evidence import ENOUGH, Evidence
from clonegraph._match.scorer import HIGHEST_SCORE

# Rivals are ranked mostly by their code, so that names which were swapped or shifted are seen.
_CONTEXT_IN_RANK = 0.35
# Each round makes the pairs down to a rank, which gives context to those of the next.
_ROUNDS = (1.15, 1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.0, 0.0)
# What stays under a function's name is that function, unless another is this much more like it.
_STAYING_MARGIN = 0.25
_LEAST_SIMILARITY_TO_LEAVE = 0.65
_LEAST_SIMILARITY_TO_MERGE = 0.8


@dataclass(frozen=True, slots=True)
class Link:
    old: ChunkRef
    new: ChunkRef
    confidence: float


def pair_functions(
    before: Sequence[File], after: Sequence[File], *, overloads_by_parameters: bool = True
) -> list[Link]:
    """One link for each old function that lives on. Only a pull-up gives a new one several.

    Without `overloads_by_parameters`, an overload is followed to wherever its body went.
    """
    olds, news = functions_of(before), functions_of(after)
    pairing = _Pairing(olds, news)
    pairing.pair_unchanged()
    if pairing.free(olds) and pairing.free(news):
        groups = hash_groups(olds, news)
        if overloads_by_parameters:
            pairing.pair_overloads()
        pairing.pair_plain_moves(groups)
        pairing.pair_by_evidence(groups)
        pairing.prefer_same_name_pairs()
    pairing.pair_pull_ups({chunk.member_container for file in after for chunk in file.chunks})
    return pairing.links()


class _Pairing:
    def __init__(self, olds: Sequence[ChunkRef], news: Sequence[ChunkRef]) -> None:
        self._olds, self._news = olds, news
        self._evidence = Evidence(olds, news)
        self._partner: dict[ChunkRef, ChunkRef] = {}  # both ways, as the sides share nothing

    def free(self, definitions: Iterable[ChunkRef]) -> list[ChunkRef]:
        return [d for d in definitions if d not in self._partner]

    def _pair(self, old: ChunkRef, new: ChunkRef) -> None:
        self._partner[old] = new
        self._partner.setdefault(new, old)
        self._evidence.learn(old, new)

    def pair_unchanged(self) -> None:
        """Those with their full name and their hash."""
        for level in ("exact", "lexical", "canonical"):

            def key(d: ChunkRef, level: str = level) -> object:
                return d.full_name, getattr(d.fragment, level) or d

            for olds, news in joined(self.free(self._olds), self.free(self._news), key):
                for old, new in zip(olds, news, strict=False):
                    self._pair(old, new)

    def pair_overloads(self) -> None:
        """Among overloads the parameters are part of the name, wherever the body went."""
        for olds, news in joined(
            self.free(self._olds), self.free(self._news), lambda d: d.full_name
        ):
            if len(olds) + len(news) > 2:
                for same_olds, same_news in joined(olds, news, parameters):
                    is_unique = len(same_olds) == len(same_news) == 1
                    # A new `@overload` stub may have the parameters that its implementation had.
                    if is_unique and _is_stub(same_olds[0]) == _is_stub(same_news[0]):
                        self._pair(same_olds[0], same_news[0])

    def pair_plain_moves(self, groups: Sequence[Bucket]) -> None:
        """Those with one name and body and no rival, which is most of a moved folder."""
        places = [{d.full_name for d in self.free(side)} for side in (self._olds, self._news)]
        for olds, news in groups:
            if len(olds) == len(news) == 1 and len(self.free((*olds, *news))) == 2:
                old, new = olds[0], news[0]
                has_rival = old.full_name in places[1] or new.full_name in places[0]
                if (
                    stable_name(old) == stable_name(new)
                    and not has_rival
                    and self._weight(old, new) >= ENOUGH
                ):
                    self._pair(old, new)

    def pair_by_evidence(self, groups: Sequence[Bucket]) -> None:
        olds, news = self.free(self._olds), self.free(self._news)
        pairs = dict.fromkeys(sharing_rare_words(olds, news, self._evidence.vocabulary))
        related = [*groups, *joined(olds, news, stable_name)]
        for floor in _ROUNDS:
            for some_olds, some_news in (*related, *self._in_related_containers()):
                pairs |= dict.fromkeys(bounded_pairs(self.free(some_olds), self.free(some_news)))
            # A tie waits for what the clear pairs teach, and then goes by the order in the files.
            for break_ties in (False, True):
                pairs = {pair: None for pair in pairs if len(self.free(pair)) == 2}
                self._pair_down_to(floor, pairs, break_ties=break_ties)

    def _in_related_containers(self) -> Iterator[Bucket]:
        arrivals = grouped(self.free(self._news), lambda d: d.container)
        for container, olds in grouped(self.free(self._olds), lambda d: d.container).items():
            for destination in dict.fromkeys((container, *self._evidence.destinations(container))):
                if destination in arrivals:
                    yield olds, arrivals[destination]

    def _pair_down_to(self, floor: float, pairs: Iterable[Pair], *, break_ties: bool) -> None:
        ranked = []
        for old, new in pairs:
            content, context = self._evidence.content(old, new), self._evidence.context(old, new)
            rank = round(content + _CONTEXT_IN_RANK * context, 6)
            if rank >= floor and (content + context >= ENOUGH or old.full_name == new.full_name):
                ranked.append((rank, old, new))
        ranked.sort(key=lambda edge: (-edge[0], edge[1].position, edge[2].position))
        rivals = Counter((rank, end) for rank, *ends in ranked for end in ends)
        waiting: set[ChunkRef] = set()
        for rank, old, new in ranked:
            if old in self._partner or new in self._partner:
                continue
            is_tied = rivals[rank, old] > 1 or rivals[rank, new] > 1
            if not break_ties and (is_tied or old in waiting or new in waiting):
                waiting.update((old, new))
            else:
                self._pair(old, new)

    def prefer_same_name_pairs(self) -> None:
        """Undo a move that leaves a function of the same name unpaired, unless it is far closer."""
        namesakes = joined(self._olds, self._news, lambda d: d.full_name)
        for olds, news in namesakes:
            for unpaired, others in ((self.free(news), olds), (self.free(olds), news)):
                leavers = [d for d in others if self._partner.get(d, d).full_name != d.full_name]
                for namesake, leaver in zip(unpaired, leavers, strict=False):
                    rival = self._partner[leaver]
                    old, new = (leaver, namesake) if others is olds else (namesake, leaver)
                    taken = (leaver, rival) if others is olds else (rival, leaver)
                    if not self._outweighs(taken, (old, new)):
                        del self._partner[leaver], self._partner[rival]
                        self._pair(old, new)
        for olds, news in namesakes:
            for old, new in zip(self.free(olds), self.free(news), strict=False):
                self._pair(old, new)

    def _outweighs(self, leaving: Pair, staying: Pair) -> bool:
        old, new = leaving
        if old.hash_level(new) and old.container == new.container:
            return True  # renamed, and its name given to another
        code_similarity = self._evidence.code_similarity(old, new)
        margin = code_similarity - self._evidence.code_similarity(*staying)
        if old is staying[0] and _delegates(staying[1], new):
            return code_similarity >= _LEAST_SIMILARITY_TO_LEAVE and margin > 0
        return code_similarity >= _LEAST_SIMILARITY_TO_MERGE and margin >= _STAYING_MARGIN

    def pair_pull_ups(self, remaining: set[Container]) -> None:
        """Copies that left containers which remain, for the one place where another copy went."""
        arrivals = [
            new
            for new in self._news
            if (old := self._partner.get(new)) and old.container != new.container
        ]
        for olds, news in joined(self.free(self._olds), arrivals, stable_name):
            for old, new in sorted(
                bounded_pairs(olds, news), key=lambda pair: -self._evidence.code_similarity(*pair)
            ):
                sources = {old.container, self._partner[new].container}
                if (
                    old not in self._partner
                    and len(sources) == 2
                    and sources <= remaining
                    and new.container not in sources
                    and self._evidence.code_similarity(old, new) >= _LEAST_SIMILARITY_TO_MERGE
                ):
                    self._pair(old, new)

    def _weight(self, old: ChunkRef, new: ChunkRef) -> float:
        return self._evidence.content(old, new) + self._evidence.context(old, new)

    def links(self) -> list[Link]:
        pairs = ((old, self._partner[old]) for old in self._olds if old in self._partner)
        return [Link(old, new, self._confidence(old, new)) for old, new in pairs]

    def _confidence(self, old: ChunkRef, new: ChunkRef) -> float:
        """A half for a pair that is barely accepted, and 1 only for equal hashes."""
        if old.full_name == new.full_name and old.hash_level(new):
            return 1.0
        confidence = max(0.5, 0.5 + self._weight(old, new) - ENOUGH)
        return round(min(confidence, 1.0 if old.hash_level(new) else HIGHEST_SCORE), 2)


def _is_stub(function: ChunkRef) -> bool:
    return [text for text, _ in function.tokens() if text.strip()][-1] in ("...", "pass", ";")


def _delegates(stub: ChunkRef, target: ChunkRef) -> bool:
    """Whether one function is much shorter than another, and names it after its own header."""
    mentions = [text for text, _ in stub.tokens()].count(target.fragment.symbol)
    own = stub.fragment.symbol == target.fragment.symbol
    return mentions > own and stub.size * 3 <= target.size * 2

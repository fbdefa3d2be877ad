"""Pairing the functions of two revisions, the surest pairs first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._commands.history.definitions import (
    Container,
    Definition,
    Document,
    HashGroup,
    functions_of,
    hash_level,
)
from clonegraph._match.pairing.candidates import (
    Pair,
    bounded_pairs,
    grouped,
    joined,
    sharing_rare_words,
)
from clonegraph._match.pairing.evidence import ENOUGH, Evidence
from clonegraph._match.scorer import HIGHEST_SCORE

# Rivals are ranked mostly by their code, so that names which were swapped or shifted are seen.
_CONTEXT_IN_RANK = 0.35
# Each round settles the pairs down to a rank, which gives context to those of the next.
_ROUNDS = (1.15, 1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.0, 0.0)
# What stays under a function's name is that function, unless another is this much more like it.
_STAYING_MARGIN = 0.25
_LEAST_LIKENESS_TO_LEAVE = 0.65
_LEAST_LIKENESS_TO_MERGE = 0.8


@dataclass(frozen=True, slots=True)
class Link:
    old: Definition
    new: Definition
    confidence: float


def pair_functions(
    before: Sequence[Document], after: Sequence[Document], hash_groups: Iterable[HashGroup]
) -> list[Link]:
    """One link for each old function that lives on. Only a pull-up gives a new one several."""
    olds, news = functions_of(before), functions_of(after)
    pairing = _Pairing(olds, news)
    pairing.settle_unchanged()
    if pairing.free(olds) and pairing.free(news):
        groups = [(sorted(a, key=_position), sorted(b, key=_position)) for a, b in hash_groups]
        pairing.settle_overloads()
        pairing.settle_plain_moves(groups)
        pairing.settle_by_evidence(groups)
        pairing.settle_stayers()
    pairing.settle_pull_ups({d.interior for document in after for d in document.definitions})
    return pairing.links()


def _position(definition: Definition) -> tuple[str, int]:
    return definition.position


class _Pairing:
    def __init__(self, olds: Sequence[Definition], news: Sequence[Definition]) -> None:
        self._olds, self._news = olds, news
        self._evidence = Evidence(olds, news)
        self._partner: dict[Definition, Definition] = {}  # both ways, as the sides share nothing

    def free(self, definitions: Iterable[Definition]) -> list[Definition]:
        return [d for d in definitions if d not in self._partner]

    def _settle(self, old: Definition, new: Definition) -> None:
        self._partner[old] = new
        self._partner.setdefault(new, old)
        self._evidence.learn(old, new)

    def settle_unchanged(self) -> None:
        """Those with their place and their hash."""
        for level in ("exact", "lexical", "canonical"):

            def key(d: Definition, level: str = level) -> object:
                return d.place, getattr(d.fragment, level) or d

            for olds, news in joined(self.free(self._olds), self.free(self._news), key):
                for old, new in zip(olds, news, strict=False):
                    self._settle(old, new)

    def settle_overloads(self) -> None:
        """Among overloads the parameters are part of the name, wherever the body went."""
        for olds, news in joined(self.free(self._olds), self.free(self._news), lambda d: d.place):
            if len(olds) + len(news) > 2:
                for same_olds, same_news in joined(olds, news, Definition.parameters):
                    if len(same_olds) == len(same_news) == 1:
                        self._settle(same_olds[0], same_news[0])

    def settle_plain_moves(self, groups: Sequence[HashGroup]) -> None:
        """Those with one name and body and no rival, which is most of a moved folder."""
        places = [{d.place for d in self.free(side)} for side in (self._olds, self._news)]
        for olds, news in groups:
            if len(olds) == len(news) == 1 and len(self.free((*olds, *news))) == 2:
                old, new = olds[0], news[0]
                has_rival = old.place in places[1] or new.place in places[0]
                if old.name == new.name and not has_rival and self._weight(old, new) >= ENOUGH:
                    self._settle(old, new)

    def settle_by_evidence(self, groups: Sequence[HashGroup]) -> None:
        olds, news = self.free(self._olds), self.free(self._news)
        pairs = dict.fromkeys(sharing_rare_words(olds, news, self._evidence.vocabulary))
        related = [*groups, *joined(olds, news, lambda d: d.name)]
        for floor in _ROUNDS:
            for some_olds, some_news in (*related, *self._in_kindred_containers()):
                pairs |= dict.fromkeys(bounded_pairs(self.free(some_olds), self.free(some_news)))
            # A tie waits for what the clear pairs teach, and then goes by the order in the files.
            for break_ties in (False, True):
                pairs = {pair: None for pair in pairs if len(self.free(pair)) == 2}
                self._settle_down_to(floor, pairs, break_ties=break_ties)

    def _in_kindred_containers(self) -> Iterator[HashGroup]:
        arrivals = grouped(self.free(self._news), lambda d: d.container)
        for container, olds in grouped(self.free(self._olds), lambda d: d.container).items():
            for destination in dict.fromkeys((container, *self._evidence.destinations(container))):
                if destination in arrivals:
                    yield olds, arrivals[destination]

    def _settle_down_to(self, floor: float, pairs: Iterable[Pair], *, break_ties: bool) -> None:
        ranked = []
        for old, new in pairs:
            content, context = self._evidence.content(old, new), self._evidence.context(old, new)
            rank = round(content + _CONTEXT_IN_RANK * context, 6)
            if rank >= floor and (content + context >= ENOUGH or old.place == new.place):
                ranked.append((rank, old, new))
        ranked.sort(key=lambda edge: (-edge[0], edge[1].position, edge[2].position))
        rivals = Counter((rank, end) for rank, *ends in ranked for end in ends)
        waiting: set[Definition] = set()
        for rank, old, new in ranked:
            if old in self._partner or new in self._partner:
                continue
            is_tied = rivals[rank, old] > 1 or rivals[rank, new] > 1
            if not break_ties and (is_tied or old in waiting or new in waiting):
                waiting.update((old, new))
            else:
                self._settle(old, new)

    def settle_stayers(self) -> None:
        """Give a name back its function where a rival took it and left the name unexplained."""
        namesakes = joined(self._olds, self._news, lambda d: d.place)
        for olds, news in namesakes:
            for stayers, others in ((self.free(news), olds), (self.free(olds), news)):
                leavers = [d for d in others if self._partner.get(d, d).place != d.place]
                for stayer, leaver in zip(stayers, leavers, strict=False):
                    rival = self._partner[leaver]
                    old, new = (leaver, stayer) if others is olds else (stayer, leaver)
                    taken = (leaver, rival) if others is olds else (rival, leaver)
                    if not self._outweighs(taken, (old, new)):
                        del self._partner[leaver], self._partner[rival]
                        self._settle(old, new)
        for olds, news in namesakes:
            for old, new in zip(self.free(olds), self.free(news), strict=False):
                self._settle(old, new)

    def _outweighs(self, leaving: Pair, staying: Pair) -> bool:
        old, new = leaving
        if hash_level(old, new) and old.container == new.container:
            return True  # renamed, and its name given to another
        likeness = self._evidence.likeness(old, new)
        margin = likeness - self._evidence.likeness(*staying)
        if old is staying[0] and _delegates(staying[1], new):
            return likeness >= _LEAST_LIKENESS_TO_LEAVE and margin > 0
        return likeness >= _LEAST_LIKENESS_TO_MERGE and margin >= _STAYING_MARGIN

    def settle_pull_ups(self, remaining: set[Container]) -> None:
        """Copies that left containers which remain, for the one place where another copy went."""
        arrivals = [
            new
            for new in self._news
            if (old := self._partner.get(new)) and old.container != new.container
        ]
        for olds, news in joined(self.free(self._olds), arrivals, lambda d: d.name):
            for old, new in sorted(
                bounded_pairs(olds, news), key=lambda pair: -self._evidence.likeness(*pair)
            ):
                sources = {old.container, self._partner[new].container}
                if (
                    old not in self._partner
                    and len(sources) == 2
                    and sources <= remaining
                    and new.container not in sources
                    and self._evidence.likeness(old, new) >= _LEAST_LIKENESS_TO_MERGE
                ):
                    self._settle(old, new)

    def _weight(self, old: Definition, new: Definition) -> float:
        return self._evidence.content(old, new) + self._evidence.context(old, new)

    def links(self) -> list[Link]:
        pairs = ((old, self._partner[old]) for old in self._olds if old in self._partner)
        return [Link(old, new, self._confidence(old, new)) for old, new in pairs]

    def _confidence(self, old: Definition, new: Definition) -> float:
        """A half for a pair that is barely believed, and 1 only for equal hashes."""
        if old.place == new.place and hash_level(old, new):
            return 1.0
        confidence = max(0.5, 0.5 + self._weight(old, new) - ENOUGH)
        return round(min(confidence, 1.0 if hash_level(old, new) else HIGHEST_SCORE), 2)


def _delegates(stub: Definition, target: Definition) -> bool:
    """Whether one function is much shorter than another, and names it after its own header."""
    mentions = [text for text, _ in stub.tokens()].count(target.fragment.symbol)
    own = stub.fragment.symbol == target.fragment.symbol
    return mentions > own and stub.size * 3 <= target.size * 2

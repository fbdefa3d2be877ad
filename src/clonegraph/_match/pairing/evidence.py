"""Weighing whether an old function and a new one are the same function."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from clonegraph._core.chunks import ChunkRef, Container
from clonegraph._match.criteria import similarity
from clonegraph._match.pairing.candidates import grouped, parameters, stable_name
from clonegraph._match.words import Vocabulary, name_similarity
from clonegraph.model import Role

# A pair is accepted when its content and its context add up to this. So long code may be found by
# content alone, and a getter needs its name or its surroundings.
ENOUGH = 0.8
_EQUAL_HASH = 0.2
_RARE_NAME = 0.4
_COMMON_NAME = 0.15
_LIKE_NAME = 0.3
_CONTAINER = 0.15
_NEIGHBOUR = 0.07
_PARAMETERS = 0.05
_CALLERS = 0.3
# Short functions look alike: content counts half at this many tokens.
_HALF_WEIGHT_TOKENS = 8
_LEAST_DISTINCTIVE_TOKENS = 12  # strangers with fewer, such as empty tests, share a hash by chance
_NAMING_ROLES = frozenset({Role.CALL, Role.MEMBER, Role.VARIABLE})


class Evidence:
    """What speaks for a pair. Each pair that is made tells about those around it."""

    def __init__(self, olds: Sequence[ChunkRef], news: Sequence[ChunkRef]) -> None:
        self.vocabulary = Vocabulary([*olds, *news])
        self._containers = {d.container for d in olds}, {d.container for d in news}
        self._owners = Counter(name for name, _ in {(stable_name(d), d.container) for d in olds})
        self._owners |= Counter(name for name, _ in {(stable_name(d), d.container) for d in news})
        self._before: dict[ChunkRef, ChunkRef] = {}
        self._after: dict[ChunkRef, ChunkRef] = {}
        for side in (olds, news):
            for siblings in grouped(side, lambda d: d.container).values():
                for first, second in pairwise(siblings):
                    self._after[first], self._before[second] = second, first
        self._successors: dict[ChunkRef, ChunkRef] = {}
        self._destinations: defaultdict[Container, Counter[Container]] = defaultdict(Counter)
        self._member_containers: set[tuple[Container, Container]] = set()
        self._renamed_callees: set[tuple[str, str]] = set()
        self._known: dict[tuple[ChunkRef, ChunkRef], tuple[float, float]] = {}

    def learn(self, old: ChunkRef, new: ChunkRef) -> None:
        self._successors[old] = new
        self._destinations[old.container][new.container] += 1
        self._member_containers.add((old.member_container, new.member_container))
        if old.fragment.lexical != new.fragment.lexical:
            self._renamed_callees.update(_replaced_names(old, new))

    def destinations(self, container: Container) -> Mapping[Container, int]:
        """Where this container's functions are known to have gone."""
        return self._destinations.get(container, {})

    def code_similarity(self, old: ChunkRef, new: ChunkRef) -> float:
        """How alike their code is, from 0 to 1, by the scorer and by their words."""
        return self._fixed(old, new)[0]

    def content(self, old: ChunkRef, new: ChunkRef) -> float:
        size = min(old.size, new.size)
        is_related = old.fragment.symbol == new.fragment.symbol or old.container == new.container
        is_distinctive = is_related or size >= _LEAST_DISTINCTIVE_TOKENS
        bonus = _EQUAL_HASH if is_distinctive and old.hash_level(new) else 0.0
        return self.code_similarity(old, new) * size / (size + _HALF_WEIGHT_TOKENS) + bonus

    def context(self, old: ChunkRef, new: ChunkRef) -> float:
        total = self._fixed(old, new)[1]
        if (old.fragment.symbol, new.fragment.symbol) in self._renamed_callees:
            total += _CALLERS
        if continuity := self._continuity(old.container, new.container):
            total += _CONTAINER * continuity
            for beside in (self._before, self._after):
                if old not in beside:
                    total += continuity * _NEIGHBOUR / 2 * (new not in beside)
                elif new in beside and self._successors.get(beside[old]) is beside[new]:
                    total += _NEIGHBOUR
        return total

    def _fixed(self, old: ChunkRef, new: ChunkRef) -> tuple[float, float]:
        """Their code_similarity, and the context that no other pair changes."""
        if (old, new) not in self._known:
            code_similarity = 1.0
            if not old.hash_level(new):
                code_similarity = (
                    similarity(old, new).score + self.vocabulary.cosine(old, new)
                ) / 2
            if stable_name(old) != stable_name(new):
                named = _LIKE_NAME * name_similarity(stable_name(old), stable_name(new)) ** 2
            elif old.container == new.container:
                named = _RARE_NAME
            else:
                named = _COMMON_NAME + (_RARE_NAME - _COMMON_NAME) / self._owners[stable_name(old)]
            alike = bool(header := parameters(old)) and header == parameters(new)
            self._known[old, new] = code_similarity, named + _PARAMETERS * alike
        return self._known[old, new]

    def _continuity(self, old: Container, new: Container) -> float:
        """How sure it is that a new container took over from an old one, or from a part of it."""
        if old == new or (old, new) in self._member_containers:
            return 1.0
        went = self.destinations(old).get(new, 0)
        continuity = 0.9 * went / (went + 1)
        if old[1] == new[1] and new not in self._containers[0]:
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], _from_the_end(old, new))))
            alike = shared + bool(old[1])
            continuity = max(continuity, 0.95 * alike / (alike + 0.5))
        return continuity


def _from_the_end(old: Container, new: Container) -> Iterator[tuple[str, str]]:
    return zip(reversed(old[0].split("/")), reversed(new[0].split("/")), strict=False)


def _replaced_names(old: ChunkRef, new: ChunkRef) -> Iterator[tuple[str, str]]:
    """Names that an edit put in place of others, as a caller does when its callee is renamed."""
    from rapidfuzz.distance import Levenshtein

    a, b = old.tokens(), new.tokens()
    for edit in Levenshtein.opcodes([text for text, _ in a], [text for text, _ in b]):
        if edit.tag == "replace" and edit.src_end - edit.src_start == 1:
            (was, old_role), (now, new_role) = a[edit.src_start], b[edit.dest_start]
            if old_role == new_role and old_role in _NAMING_ROLES:
                yield was, now

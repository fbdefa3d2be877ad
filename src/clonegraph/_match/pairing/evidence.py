"""Weighing whether an old function and a new one are the same function."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from clonegraph._commands.history.definitions import Container, Definition, hash_level
from clonegraph._match.pairing.candidates import grouped
from clonegraph._match.scorer import similarity
from clonegraph._match.words import Vocabulary, name_likeness
from clonegraph.model import Role

# A pair is believed when its content and its context add up to this. So long code may be found by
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
_LEAST_TELLING_TOKENS = 12  # strangers with fewer, such as empty tests, share a hash by chance
_NAMING_ROLES = frozenset({Role.CALL, Role.MEMBER, Role.VARIABLE})


def score(old: Definition, new: Definition) -> float:
    if hash_level(old, new):
        return 1.0
    if old.document.sketch is None or new.document.sketch is None:
        return 0.0
    return similarity(old.sketch, old.fragment, new.sketch, new.fragment)


class Evidence:
    """What speaks for a pair. Each pair that is settled tells about those around it."""

    def __init__(self, olds: Sequence[Definition], news: Sequence[Definition]) -> None:
        self.vocabulary = Vocabulary([*olds, *news])
        self._containers = {d.container for d in olds}, {d.container for d in news}
        self._owners = Counter(name for name, _ in {(d.name, d.container) for d in olds})
        self._owners |= Counter(name for name, _ in {(d.name, d.container) for d in news})
        self._before: dict[Definition, Definition] = {}
        self._after: dict[Definition, Definition] = {}
        for side in (olds, news):
            for siblings in grouped(side, lambda d: d.container).values():
                for first, second in pairwise(siblings):
                    self._after[first], self._before[second] = second, first
        self._successors: dict[Definition, Definition] = {}
        self._went: defaultdict[Container, Counter[Container]] = defaultdict(Counter)
        self._interiors: set[tuple[Container, Container]] = set()
        self._respelled: set[tuple[str, str]] = set()
        self._known: dict[tuple[Definition, Definition], tuple[float, float]] = {}

    def learn(self, old: Definition, new: Definition) -> None:
        self._successors[old] = new
        self._went[old.container][new.container] += 1
        self._interiors.add((old.interior, new.interior))
        if old.fragment.lexical != new.fragment.lexical:
            self._respelled.update(_respellings(old, new))

    def destinations(self, container: Container) -> Mapping[Container, int]:
        """Where this container's functions are known to have gone."""
        return self._went.get(container, {})

    def likeness(self, old: Definition, new: Definition) -> float:
        """How alike their code is, from 0 to 1, by the scorer and by their words."""
        return self._fixed(old, new)[0]

    def content(self, old: Definition, new: Definition) -> float:
        size = min(old.size, new.size)
        is_related = old.fragment.symbol == new.fragment.symbol or old.container == new.container
        is_telling = is_related or size >= _LEAST_TELLING_TOKENS
        bonus = _EQUAL_HASH if is_telling and hash_level(old, new) else 0.0
        return self.likeness(old, new) * size / (size + _HALF_WEIGHT_TOKENS) + bonus

    def context(self, old: Definition, new: Definition) -> float:
        total = self._fixed(old, new)[1]
        if (old.fragment.symbol, new.fragment.symbol) in self._respelled:
            total += _CALLERS
        if kinship := self._kinship(old.container, new.container):
            total += _CONTAINER * kinship
            for beside in (self._before, self._after):
                if old not in beside:
                    total += kinship * _NEIGHBOUR / 2 * (new not in beside)
                elif new in beside and self._successors.get(beside[old]) is beside[new]:
                    total += _NEIGHBOUR
        return total

    def _fixed(self, old: Definition, new: Definition) -> tuple[float, float]:
        """Their likeness, and the context that no other pair changes."""
        if (old, new) not in self._known:
            likeness = 1.0
            if not hash_level(old, new):
                likeness = (score(old, new) + self.vocabulary.cosine(old, new)) / 2
            if old.name != new.name:
                named = _LIKE_NAME * name_likeness(old.name, new.name) ** 2
            elif old.container == new.container:
                named = _RARE_NAME
            else:
                named = _COMMON_NAME + (_RARE_NAME - _COMMON_NAME) / self._owners[old.name]
            alike = bool(parameters := old.parameters()) and parameters == new.parameters()
            self._known[old, new] = likeness, named + _PARAMETERS * alike
        return self._known[old, new]

    def _kinship(self, old: Container, new: Container) -> float:
        """How sure it is that a new container took over from an old one, or from a part of it."""
        if old == new or (old, new) in self._interiors:
            return 1.0
        went = self.destinations(old).get(new, 0)
        kinship = 0.9 * went / (went + 1)
        if old[1] == new[1] and new not in self._containers[0]:
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], _from_the_end(old, new))))
            alike = shared + bool(old[1])
            kinship = max(kinship, 0.95 * alike / (alike + 0.5))
        return kinship


def _from_the_end(old: Container, new: Container) -> Iterator[tuple[str, str]]:
    return zip(reversed(old[0].split("/")), reversed(new[0].split("/")), strict=False)


def _respellings(old: Definition, new: Definition) -> Iterator[tuple[str, str]]:
    """Names that an edit put in place of others, as a caller does when its callee is renamed."""
    from rapidfuzz.distance import Levenshtein

    a, b = old.tokens(), new.tokens()
    for edit in Levenshtein.opcodes([text for text, _ in a], [text for text, _ in b]):
        if edit.tag == "replace" and edit.src_end - edit.src_start == 1:
            (was, old_role), (now, new_role) = a[edit.src_start], b[edit.dest_start]
            if old_role == new_role and old_role in _NAMING_ROLES:
                yield was, now

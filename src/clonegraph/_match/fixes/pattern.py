"""An edit as something to look for: the code before it, and the hunks that change it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from clonegraph._match.fixes.plain import ENDS, IN_STRING, Term, texts
from clonegraph.model import Role

# A name says more than a bracket. Each term is repeated so often, which weights a plain LCS.
WORD_WEIGHT = 3
_MARKS = frozenset("()[]{},.;:=")
_CHANCE_WEIGHT = 3  # so little, unchanged between two changes, does not keep them apart
_MOST_CELLS = 1_000_000  # `difflib` is quadratic, so a larger rewrite stays one hunk
_RENAMABLE = frozenset({Role.VARIABLE, Role.CALL, Role.NAME})


class Hunk(NamedTuple):
    """Terms of the code before an edit, and those that take their place. Either may be empty."""

    a_first: int
    a_end: int
    b_first: int
    b_end: int


def weight(term: Term) -> int:
    if term.text.startswith(IN_STRING):
        return 2 if term.text[1].isalnum() else 1
    return 1 if term.text in _MARKS else WORD_WEIGHT


def total_weight(terms: Iterable[Term]) -> int:
    return sum(map(weight, terms))


def words_of(terms: Iterable[Term]) -> set[str]:
    return {term.text for term in terms if term.is_word}


class Pattern:
    def __init__(
        self,
        before: Sequence[Term],
        after: Sequence[Term],
        is_own: Callable[[Sequence[Term], Sequence[Term]], bool] = lambda *_: True,
    ) -> None:
        """`is_own` is given what a hunk removes and adds. It may leave that to another edit."""
        self.before, self.after = before, after
        self.hunks = [hunk for hunk in _hunks(before, after) if is_own(*self.sides(hunk))]
        known = dict.fromkeys(term.text for term in (*before, *after))
        self._characters = {text: chr(number) for number, text in enumerate(known, 1)}
        self.words = words_of((*before, *after))
        self.new_words = words_of(after) - words_of(before)

    def sides(self, hunk: Hunk) -> tuple[Sequence[Term], Sequence[Term]]:
        return self.before[hunk.a_first : hunk.a_end], self.after[hunk.b_first : hunk.b_end]

    def letters(self, terms: Iterable[Term]) -> str:
        """A character for each term. Those that the pattern does not have are all the same."""
        return "".join([self._characters.get(term.text, "\0") for term in terms])

    def weighted(self, terms: Iterable[Term]) -> str:
        return "".join([self._characters.get(term.text, "\0") * weight(term) for term in terms])

    def near_hunks(self, reach: int) -> "Pattern":
        """The pattern of the hunks alone, with so many terms on either side."""
        first, last = self.hunks[0], self.hunks[-1]
        left = self.before[max(0, first.a_first - reach) : first.a_first]
        right = self.before[last.a_end : last.a_end + reach]
        old, new = self.before[first.a_first : last.a_end], self.after[first.b_first : last.b_end]
        return Pattern([*left, *old, *right], [*left, *new, *right])

    def with_its_names(self, copy: Sequence[Term]) -> Sequence[Term]:
        """A copy with the variables that it renamed given the pattern's names again.

        What the edit itself names must not be read into a copy. So a name inside a hunk counts
        only if it is a variable that lines up twice, and with no other.
        """
        free = self._characters.keys() - {term.text for term in copy}
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for side, first in ((self.before, 0), (self.after, 2)):
            changed = {at for hunk in self.hunks for at in range(*hunk[first : first + 2])}
            for at, theirs in _lined_up(side, copy):
                ours = side[at]
                if ours.text in free and theirs.text not in self._characters:
                    votes[theirs.text][ours.text] += (
                        ours.role == Role.VARIABLE if at in changed else 2
                    )
        names: dict[str, str] = {}
        for name, counts in sorted(votes.items(), key=lambda item: -max(item[1].values())):
            (best, most), (_, second), *_ = (*counts.most_common(2), ("", 0))
            if most >= 2 and most > second and best in free:
                names[name] = best
                free.remove(best)
        return [t._replace(text=names[t.text]) if t.text in names else t for t in copy]


def _lined_up(ours: Sequence[Term], theirs: Sequence[Term]) -> Iterator[tuple[int, Term]]:
    """The names that correspond when names are blinded, amid code that corresponds too."""

    def blinded(terms: Sequence[Term]) -> list[str]:
        return [
            "" if term.role in _RENAMABLE and (at == 0 or terms[at - 1].text != ".") else term.text
            for at, term in enumerate(terms)
        ]

    left = blinded(ours)
    for block in Indel.opcodes(left, blinded(theirs)).as_matching_blocks():
        for offset in range(block.size if block.size >= 4 else 0):
            if not left[block.a + offset]:
                yield block.a + offset, theirs[block.b + offset]


def _hunks(before: Sequence[Term], after: Sequence[Term]) -> Iterator[Hunk]:
    """Statement by statement, and then term by term within the statements that differ."""
    old, new = texts(before), texts(after)
    old_cuts, new_cuts = _cuts(old), _cuts(new)
    olds, news = (
        [tuple(word for word in words[a:b] if word not in ENDS) for a, b in pairwise(cuts)]
        for words, cuts in ((old, old_cuts), (new, new_cuts))
    )
    for tag, i, i_end, j, j_end in SequenceMatcher(None, olds, news, False).get_opcodes():
        pairs = [(x, x + 1, x + j - i, x + j - i + 1) for x in range(i, i_end)]
        for x, x_end, y, y_end in pairs if tag == "equal" else [(i, i_end, j, j_end)]:
            whole = Hunk(old_cuts[x], old_cuts[x_end], new_cuts[y], new_cuts[y_end])
            yield from _within(whole, before, old, new)


def _cuts(words: Sequence[str]) -> list[int]:
    """Where each statement starts, and the last one ends."""
    starts = (at for at in range(1, len(words)) if words[at - 1] in ENDS and words[at] not in ENDS)
    return [0, *starts, len(words)]


def _within(
    whole: Hunk, before: Sequence[Term], old: Sequence[str], new: Sequence[str]
) -> list[Hunk]:
    left, right = old[whole.a_first : whole.a_end], new[whole.b_first : whole.b_end]
    if left == right:
        return []
    if len(left) * len(right) > _MOST_CELLS:
        return [whole]
    found: list[Hunk] = []
    for tag, i, i_end, j, j_end in SequenceMatcher(None, left, right, False).get_opcodes():
        if tag != "equal":
            a, b = whole.a_first, whole.b_first
            hunk = Hunk(a + i, a + i_end, b + j, b + j_end)
            if found and total_weight(before[found[-1].a_end : hunk.a_first]) <= _CHANCE_WEIGHT:
                earlier = found.pop()
                hunk = hunk._replace(a_first=earlier.a_first, b_first=earlier.b_first)
            found.append(hunk)
    return found

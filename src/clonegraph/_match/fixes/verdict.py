"""Whether a copy has an edit.

Each hunk is tried three ways: as it was, as it became, and left out. What the longest common
subsequence with the copy gains over the last tells how much of either side the copy has there.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from clonegraph._match.fixes.pattern import (
    WORD_WEIGHT,
    Hunk,
    Pattern,
    total_weight,
    weight,
    words_of,
)
from clonegraph._match.fixes.plain import ENDS, Term

State = Literal["unpatched", "patched", "unknown"]
# What a copy has at a hunk: the code that was removed, the place of an insertion without it, the
# code that was added, the place of a removal without it, or none of these.
Shows = Literal["old", "missing", "new", "gone", "other"]

_CONTEXT = 10  # terms on either side of a hunk
# Shares of a hunk's side, or of its context, that a copy has.
_HAS_NEW = 0.8
_HAS_OLD = 0.65
_LACKS = 0.45
_HAS_CONTEXT = 0.6
# A lighter side lines up by chance, so it must stand between the same terms.
_SMALL = 3 * WORD_WEIGHT
_CLOSELY = 5, 5
_LOOSELY = (2, 2), (5, 1), (1, 5)
# Shares of an edit's weight.
_ENOUGH_OLD = 0.3
_ENOUGH_NEW = 0.7


class Finding(NamedTuple):
    shows: Shows
    hunk: Hunk
    weight: int
    has_new: float


@dataclass
class Verdict:
    """`copy` has been through `Pattern.with_its_names`."""

    pattern: Pattern
    copy: Sequence[Term]

    def __post_init__(self) -> None:
        pattern = self.pattern
        self._weighted, self._letters = pattern.weighted(self.copy), pattern.letters(self.copy)
        old, new = (
            Indel.normalized_similarity(pattern.weighted(side), self._weighted)
            for side in (pattern.before, pattern.after)
        )
        self.score: float = max(old, new)
        self._is_nearer_after = new > old
        self._side = pattern.after if self._is_nearer_after else pattern.before

    @cached_property
    def findings(self) -> list[Finding]:
        """Braces and brackets follow the other changes, so they count only when alone."""
        pattern = self.pattern
        telling = [
            hunk
            for hunk in pattern.hunks
            if any(term.text not in "(){};," for side in pattern.sides(hunk) for term in side)
        ]
        return [self._finding(hunk) for hunk in telling or pattern.hunks]

    @cached_property
    def state(self) -> State:
        def share(*kinds: Shows) -> float:
            chosen = sum(finding.weight for finding in self.findings if finding.shows in kinds)
            return chosen / sum(finding.weight for finding in self.findings)

        if share("old", "missing"):
            # A copy may never have had what the edit removes, so `gone` speaks for neither side.
            is_clear = share("old", "missing") >= _ENOUGH_OLD and not share("new")
            return (
                "unpatched"
                if is_clear and self._has_the_fault and not self._is_revised
                else "unknown"
            )
        adding = [finding for finding in self.findings if finding.hunk.b_end > finding.hunk.b_first]
        has_all = all(finding.has_new > _LACKS for finding in adding)
        is_shown = share("new") > 0 or not adding
        return (
            "patched" if has_all and is_shown and share("new", "gone") >= _ENOUGH_NEW else "unknown"
        )

    @property
    def _has_the_fault(self) -> bool:
        """If an edit takes code out, a copy with none of that code has nothing to fix."""
        removed = words_of(t for f in self.findings for t in self.pattern.sides(f.hunk)[0])
        gone = removed - words_of(self.pattern.after)
        shows_old = any(finding.shows == "old" for finding in self.findings)
        return shows_old or not gone or not gone.isdisjoint(words_of(self.copy))

    @property
    def _is_revised(self) -> bool:
        """Whether the copy has gained, near the hunks, what the edit gains, in another order."""
        before, hunks = self.pattern.before, self.pattern.hunks
        gains = _counts(self.pattern.after) - _counts(before)
        lost, gained = list[Term](), list[Term]()
        for tag, i, i_end, j, j_end in Indel.opcodes(
            self.pattern.letters(before), self._letters
        ).as_list():
            if tag != "equal" and any(
                h.a_first - _CONTEXT <= i <= h.a_end + _CONTEXT for h in hunks
            ):
                lost += before[i:i_end]
                gained += self.copy[j:j_end]
        shared = gains & (_counts(gained) - _counts(lost))
        return shared.total() > 1 and shared.total() >= _HAS_OLD * gains.total()

    def _finding(self, hunk: Hunk) -> Finding:
        old, new = self.pattern.sides(hunk)
        first, end = self._range(hunk)
        left, right = self._side[:first], self._side[end:]
        neither = self._common(left, right)

        def gain(side: Sequence[Term]) -> float:
            return (self._common(left, side, right) - neither) / total_weight(side) if side else 0

        def stands(side: Sequence[Term], *reaches: tuple[int, int]) -> bool:
            """Whether the copy has exactly these terms, with so many on their left and right.

            The original may have the same text at another place too, which does not count.
            """
            other = self.pattern.letters((*left, *(new if side is old else old), *right))
            amid = (self.pattern.letters((*left[-a:], *side, *right[:b])) for a, b in reaches)
            return any(self._letters.count(letters) > other.count(letters) for letters in amid)

        def is_there(side: Sequence[Term]) -> bool:
            return total_weight(side) > _SMALL or stands(side, *_LOOSELY)

        has_old, has_new = gain(old), gain(new)
        is_old, is_new = stands(old, _CLOSELY), stands(new, _CLOSELY)
        # Gains mislead where a side repeats the code around it, so exact text decides first.
        if is_old == is_new and (new or not old):
            is_new = has_new >= _HAS_NEW and has_new > has_old and is_there(new)
            if old:
                is_old = has_old >= _HAS_OLD and has_old > has_new and is_there(old)
            else:
                has_seam = total_weight(new) > _SMALL or stands(old, *_LOOSELY)
                is_old = has_new <= _LACKS and has_seam and self._has_place(left, right)
        elif not new and not is_old:
            is_old = has_old >= _HAS_OLD and not is_new
        shows: Shows = "other"
        if is_old and (old or self._lacks(new)):
            shows = "old" if old else "missing"
        elif is_new and not is_old:
            shows = "new" if new else "gone"
        has_new = 1 if shows == "new" else has_new
        return Finding(shows, hunk, max(total_weight(old), total_weight(new)), has_new)

    def _lacks(self, added: Sequence[Term]) -> bool:
        """A copy that has the new code or names elsewhere may have the fix in another form."""
        letters, before = map(self.pattern.letters, (added, self.pattern.before))
        if total_weight(added) > _SMALL and self._letters.count(letters) > before.count(letters):
            return False
        new_words = words_of(added) & self.pattern.new_words
        return 2 * len(new_words & words_of(self.copy)) <= len(new_words)

    def _has_place(self, left: Sequence[Term], right: Sequence[Term]) -> bool:
        near = total_weight((*left[-_CONTEXT:], *right[:_CONTEXT]))
        gained = self._common(left, right) - self._common(left[:-_CONTEXT], right[_CONTEXT:])
        return near > 0 and gained / near >= _HAS_CONTEXT

    def _common(self, *parts: Sequence[Term]) -> int:
        return LCSseq.similarity("".join(map(self.pattern.weighted, parts)), self._weighted)

    def _range(self, hunk: Hunk) -> tuple[int, int]:
        return (hunk.b_first, hunk.b_end) if self._is_nearer_after else (hunk.a_first, hunk.a_end)

    def place(self, finding: Finding) -> Sequence[Term]:
        """The copy's terms at a hunk or, where it has none, the two on either side of it."""
        first, end = self._range(finding.hunk)
        left, right = self._side[:first], self._side[end:]
        old, new = self.pattern.sides(finding.hunk)
        middle = {"old": old, "new": new, "other": self._side[first:end]}.get(finding.shows, ())
        letters, end = self.pattern.letters((*left, *middle, *right)), first + len(middle)
        blocks = Indel.opcodes(letters, self._letters).as_matching_blocks()
        pairs = [(b.a + n, b.b + n) for b in blocks if b.size > 1 for n in range(b.size)]
        inside = [theirs for ours, theirs in pairs if first <= ours < end]
        if inside and finding.shows != "other":
            return [self.copy[at] for at in inside]
        low = max((theirs for ours, theirs in pairs if ours < first), default=0)
        high = min((theirs for ours, theirs in pairs if ours >= end), default=len(self.copy) - 1)
        if low + 1 < high and finding.shows == "other":
            return self.copy[low + 1 : high]
        while low > 0 and self.copy[low].text in ENDS:
            low -= 1
        while high + 1 < len(self.copy) and self.copy[high].text in ENDS:
            high += 1
        return self.copy[low : high + 1]


def _counts(terms: Sequence[Term]) -> Counter[str]:
    """Without punctuation."""
    return Counter(term.text for term in terms if weight(term) > 1)

"""Whether a match is worth acting on, or routine. Reports and the gate both ask `Judge`.

Rules settle the clear cases, such as built files, test cases and whole copies. The rest must
reach a least gain, which grows with the distinctive logic that the two share.

    def get_user(id):                     def get_team(id):
        row = db.users.find(id)               row = db.teams.find(id)
        return User(row) if row else None     return Team(row) if row else None

These share 20 tokens between two edits, so they are routine. Were ten more lines the same in
both, they would not be.
"""

import math
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from clonegraph._core.chunks import ChunkRef
from clonegraph._core.memo import NO_MEMO, Memo
from clonegraph._match.names import words
from clonegraph._match.noise import branch_count, logic_weight
from clonegraph._match.routine_body import body_of, header_size, name_position
from clonegraph._match.routine_gain import POINTS, Signs, gain, signs_of
from clonegraph._match.routine_overlap import Overlap, full_overlap, overlap
from clonegraph._match.routine_tests import holds_test_case

if TYPE_CHECKING:
    from clonegraph._match.routine_idioms import Idioms

Reason = Literal[
    "sibling-tests",
    "signature",
    "wrapper",
    "table",
    "different-text",
    "async-twins",
    "skeleton",
    "data",
    "compiled",
    "not-source",
]

LISTED_GAIN, BLOCKING_GAIN = 27, 60  # the least: stopping a commit costs more than a listing
_DOUBT = 16  # more for thin bodies and bare skeletons, whose slight matches are noise
_VARIED_SHARE = 2 / 3  # a skeleton is bare if it replaces this many words for each that it keeps
_PLAIN_GAIN = 60  # a margin that no pair in a routine family reaches by chance
_LEAST_LOGIC = 3  # see `logic_weight`
_SMALL = 40  # a body of fewer tokens, with a few calls and no branch, only passes its arguments on
_LARGE = 60  # so many shared tokens are worth merging even if they only declare
_DISTINCTIVE = 24  # so many shared tokens, with idioms counting less, show that code was pasted
_EDITED_SHARE = 0.9  # of the smaller body, that an edited copy keeps
# A paste may have so many more tokens, and lack the phrases around one word of a string.
_PASTE_ADDITION, _PASTE_PHRASES = 20, 3
# Text is their content if more phrases differ than agree, by this many and this share of the code.
_OTHER_PHRASES, _OTHER_TEXT_SHARE = 12, 0.4
_COPIED_SUITE = 0.95  # of a file or class of tests, the share that makes it a copy
_LARGE_SUITE, _COPIED_LARGE_SUITE = 1500, 0.7  # the same, for two files that share so many tokens
_REPLACED_WORD = 3  # tokens, that such a suite loses for each
_USUAL_MIN_TOKENS = 50  # whoever asks for smaller clones than this wants smaller gains too
_BODIES_CACHED = 256

_DATA_LANGUAGES = frozenset(("json", "toml", "xml", "yaml", "yamldata", "text"))
# The functions in these have a language of their own.
_HOST_LANGUAGES = frozenset(("html", "markdown"))
_DECLARATIONS = (".d.ts", ".d.cts", ".d.mts", ".pyi")
_ASYNC = re.compile(r"(?i)sync|aio")
_DIST = re.compile(r"(?:^|[-_/])dist[-_/]")
_BUILT_BESIDE = re.compile(r"(.*)\.js\0\1\.ts|(.*)\.css\0\2\.(?:less|rtl\.css|s[ac]ss)")


class Judgement(NamedTuple):
    routine: Reason | None  # None if a maintainer would act on the match
    gain: int = 0
    is_plain_copy: bool = False  # whether it is worth acting on by a wide margin


class Judge:
    """For one thread. `idioms` is called when a judgement first needs them."""

    def __init__(
        self,
        category: Callable[[ChunkRef], str],
        idioms: Callable[[], "Idioms"],
        min_tokens: int,
        least_gain: int = LISTED_GAIN,
        memo: Memo = NO_MEMO,
    ) -> None:
        self._category = category
        self._idioms = cache(idioms)
        self._min_tokens = min_tokens
        scale = min(1, max(1, min_tokens) / _USUAL_MIN_TOKENS)
        size_points = POINTS.lines + POINTS.stretch + POINTS.verbatim
        self._least_gain = least_gain + size_points * math.log2(scale)
        self._body = lru_cache(_BODIES_CACHED)(body_of)
        self._memo = memo
        self._holds_test_case = cache(lambda c: category(c) == "test" and holds_test_case(c))

    def judgement(self, a: ChunkRef, b: ChunkRef) -> Judgement:
        """On two chunks that match."""
        if self._is_compiled(a, b):
            return Judgement("compiled")
        if _is_markup(a) and "source" not in map(self._category, (a, b)):
            return Judgement("data")
        if a.file.path.endswith(_DECLARATIONS) and b.file.path.endswith(_DECLARATIONS):
            return Judgement("signature")
        if _are_whole_copies(a, b):
            is_asked_for = self._min_tokens <= b.size < _USUAL_MIN_TOKENS
            if not is_asked_for and (reason := _why_trivial(b)):
                return Judgement(reason)
            points = gain(self._signs(a, b, self._shared(a, b))) if a.has_span and b.has_span else 0
            return Judgement(None, round(points), is_plain_copy=True)
        if a.language in _DATA_LANGUAGES:
            return Judgement("data")
        if not any(map(self.is_maintained, (a, b))):
            return Judgement("not-source")
        are_tests = self._holds_test_case(a) and self._holds_test_case(b)
        if are_tests and a.family in ("function", "block") and not _are_large_suites(a, b):
            return Judgement("sibling-tests")
        shared = self._shared(a, b)
        if are_tests and not _is_copied_suite(a, b, shared):
            return Judgement("sibling-tests")
        if _has_other_text(shared):
            return Judgement("different-text")
        if shared.one_awaits and _are_async_twins(a, b):
            return Judgement("async-twins")
        signs = self._signs(a, b, shared)
        points = round(gain(signs))
        if a.hash_level(b) and shared.logic > _LEAST_LOGIC and _is_distinctive(shared, signs):
            return Judgement(None, points, is_plain_copy=True)
        reason = _reason(shared, max(a.size, b.size))
        is_mostly_varied = shared.replaced > shared.kept * _VARIED_SHARE
        is_doubtful = is_mostly_varied or reason in ("signature", "wrapper")
        if points >= self._least_gain + _DOUBT * is_doubtful:
            return Judgement(None, points, is_plain_copy=points >= _PLAIN_GAIN)
        return Judgement(reason)

    def _signs(self, a: ChunkRef, b: ChunkRef, shared: Overlap) -> Signs:
        is_test = "test" in map(self._category, (a, b))
        # Whole copies are shown anyway, and a search for hashes alone should not pay for idioms.
        idioms = None if _are_whole_copies(a, b) else self._idioms()
        return signs_of(a, b, shared, idioms, is_markup=_is_markup(a), is_test=is_test)

    def _shared(self, a: ChunkRef, b: ChunkRef) -> Overlap:
        if _are_whole_copies(a, b):
            return full_overlap(b.span.blinded[header_size(b) :])
        return Overlap(*self._memo(self._overlap, a, b))

    def _overlap(self, a: ChunkRef, b: ChunkRef) -> Overlap:
        return overlap(self._body(a), self._body(b))

    def is_paste(self, original: ChunkRef, copy: ChunkRef) -> bool:
        """Whether a function is another but for a small edit, or a block but for its variables."""
        if copy.family not in ("function", "block") or self._holds_test_case(copy):
            return False
        if self._is_compiled(original, copy) or copy.language in _DATA_LANGUAGES:
            return False
        if copy.is_function and _adds_one_statement(original, copy):
            old, new = self._body(original), self._body(copy)
            # A callback may be a chunk in the copy alone, whose body then lacks its signature.
            lost_words = old.words - new.words - {text for text, _ in copy.tokens()}
            return len(lost_words) <= 1 and len(old.phrases - new.phrases) <= _PASTE_PHRASES
        if not any(map(self.is_maintained, (original, copy))):
            return False
        shared = self._shared(original, copy)
        if not copy.is_function:
            return shared.distinct >= _LARGE and not (shared.edits or shared.replaced)
        signs = self._signs(original, copy, shared)
        return (
            shared.equal >= shared.smaller * _EDITED_SHARE
            and shared.logic >= _LEAST_LOGIC
            and shared.replaced <= 1
            and _is_distinctive(shared, signs)
            and not (signs.twins and signs.same_file)
        )

    def _is_compiled(self, a: ChunkRef, b: ChunkRef) -> bool:
        """Whether one is a build in `dist/`, or what a compiler wrote beside the other."""
        first, second = sorted((a.file.path, b.file.path))
        if first.endswith((".js", ".css")) and _BUILT_BESIDE.fullmatch(f"{first}\0{second}"):
            return True
        return any(self._category(c) == "generated" and _DIST.search(c.file.path) for c in (a, b))

    def is_maintained(self, chunk: ChunkRef) -> bool:
        """Examples must stand alone, and nobody edits vendored code or an old migration."""
        return self._category(chunk) in ("source", "test")


def _is_markup(chunk: ChunkRef) -> bool:
    return not chunk.file.analysis.is_code or chunk.language in _HOST_LANGUAGES


def _are_whole_copies(a: ChunkRef, b: ChunkRef) -> bool:
    return a.hash_level(b) is not None and "block" not in (a.family, b.family)


def _why_trivial(chunk: ChunkRef) -> Reason | None:
    """Equal hashes are routine only for a function with next to nothing in its body."""
    if not (chunk.is_function and chunk.file.analysis.is_code):
        return None
    header = header_size(chunk)
    body = chunk.span.blinded[header:]
    logic = logic_weight(body)
    only_forwards = len(body) < _SMALL and logic <= _LEAST_LOGIC and not branch_count(body)
    if only_forwards or (len(body) < _LARGE and logic <= 1):
        return "signature" if header > len(body) else "wrapper"
    return None


def _are_large_suites(a: ChunkRef, b: ChunkRef) -> bool:
    return a.file is not b.file and min(a.size, b.size) >= _LARGE_SUITE and a.family != "block"


def _is_copied_suite(a: ChunkRef, b: ChunkRef, shared: Overlap) -> bool:
    changed = _REPLACED_WORD * shared.replaced + shared.added
    is_large = _are_large_suites(a, b) and not shared.one_awaits
    least = _COPIED_LARGE_SUITE if is_large else _COPIED_SUITE
    return shared.equal - changed >= shared.larger * least


def _are_async_twins(a: ChunkRef, b: ChunkRef) -> bool:
    """Of two with one name, one may just be newer, unless their classes or paths say `async`."""
    if a.fragment.symbol != b.fragment.symbol:
        return _job(a) == _job(b)
    return any(_ASYNC.search(f"{c.file.path} {c.fragment.parent_symbol}") for c in (a, b))


def _job(chunk: ChunkRef) -> str:
    """Its name, without what marks it as asynchronous: `aread`, `ReadAsync` and `read` are one."""
    parts = (word for word in words(chunk.fragment.symbol) if word not in ("sync", "async"))
    return "".join(parts).lstrip("a")


def _has_other_text(shared: Overlap) -> bool:
    excess = shared.other_phrases - shared.same_phrases
    return excess > max(_OTHER_PHRASES, shared.equal * _OTHER_TEXT_SHARE)


def _is_distinctive(shared: Overlap, signs: Signs) -> bool:
    weight = (1 + signs.rarity) / 2
    return shared.distinct * weight >= _DISTINCTIVE and not _has_other_text(shared)


def _adds_one_statement(original: ChunkRef, copy: ChunkRef) -> bool:
    """Whether, from its name on, it has the same tokens but for one short stretch in the body."""
    from rapidfuzz.distance import Prefix

    old, new = (chunk.span.blinded[name_position(chunk) :] for chunk in (original, copy))
    header = header_size(original) - name_position(original)
    same = Prefix.similarity(old, new)
    is_short = 0 <= len(new) - len(old) <= _PASTE_ADDITION
    return is_short and same >= header and new.endswith(old[same:])


def _reason(shared: Overlap, whole: int) -> Reason:
    """What chiefly keeps the gain low, if it is."""
    if shared.larger * 2 < whole:
        return "signature"
    if shared.larger < _SMALL:
        return "wrapper"
    if shared.logic < _LEAST_LOGIC or shared.distinct * 3 < shared.equal * 2:
        return "table"
    return "skeleton"

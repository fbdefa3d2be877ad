"""Whether a match is worth acting on, or routine. Reports and the gate both ask `Judge`.

One question decides: would merging the two gain more than it costs? It gains the stretches that
both bodies have, the more so the longer they run unbroken and the more they decide. It costs a
parameter for each call, member or literal that is replaced.

    def get_user(id):                     def get_team(id):
        row = db.users.find(id)               row = db.teams.find(id)
        return User(row) if row else None     return Team(row) if row else None

These share 20 tokens and need two parameters, so they are routine. Were ten more lines the same
in both, they would not be.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from clonegraph._core.alphabet import verbatim
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.memo import NO_MEMO, Memo
from clonegraph._match.names import is_distinctive, words
from clonegraph._match.noise import branch_count, logic_weight
from clonegraph._match.routine_body import Body, body_of, header_size, name_position

if TYPE_CHECKING:
    from clonegraph._match.routine_idioms import Idioms

Reason = Literal[
    "sibling-tests",
    "signature",
    "wrapper",
    "table",
    "different-text",
    "skeleton",
    "data",
    "compiled",
    "not-source",
]

# Gains and costs are in tokens.
LISTED_GAIN, BLOCKING_GAIN = 9, 18  # the least: stopping a commit costs more than a listing
_LEAST_TEST_GAIN = 36  # tests repeat themselves in order to be read alone
_PLAIN_GAIN = 40  # a margin that no pair in a routine family reaches by chance
_RUN_COST = 6  # of each stretch that they share, so that scraps gain nothing
_PARAMETER_COST = 3  # of a word that is replaced by another
_EXTRA_WORD_COST = 1
_BLOCK_COST = 8  # a block must first be made a function
_NEIGHBOUR_COST, _NEIGHBOUR_LINES = 8, 80  # copies this close are read and edited together
_PHRASE_WEIGHT = 0.5
# Fields, markup and lists of calls decide nothing, so they seldom need the same fix twice.
_FLAT_WEIGHT, _FULL_BRANCHES = 0.65, 3
_TWIN_WEIGHT, _SAME_NAME_WEIGHT = 0.6, 1.35  # see `_risk`
_MARKUP_WEIGHT = 0.1  # in the ranking: pages, styles and prose run long and are often built
_LEAST_LOGIC = 3  # see `logic_weight`
_SMALL = 40  # a body of fewer tokens, with a few calls and no branch, only passes its arguments on
_LARGE = 60  # so many shared tokens are worth merging even if they only declare
# An edited copy has nearly all of the smaller body, with this many tokens and few words replaced.
_EDITED_SHARE, _EDITED_TOKENS, _EDITED_PARAMETERS = 0.9, 24, 1
# A paste may have so many more tokens, and lack the phrases around one word of a string.
_PASTE_ADDITION, _PASTE_PHRASES = 20, 3
_RUN = 4  # a shorter run of equal tokens is chance, and a run this long that recurs is repetition
_COPIED_SUITE = 0.95  # of a file or class of tests, the share that makes it a copy
_USUAL_MIN_TOKENS = 50  # whoever asks for smaller clones than this wants smaller gains too
_BODIES_CACHED = 256

_DATA_LANGUAGES = frozenset(("json", "toml", "xml", "yaml", "yamldata", "text"))
# The functions in these have a language of their own.
_HOST_LANGUAGES = frozenset(("html", "markdown"))
_BUILD = re.compile(r"(?:^|/)dist/.*\.(?:[cm]?js|css|d\.[cm]?ts)$")
_BUILT_BESIDE = re.compile(r"(.*)\.js\0\1\.ts|(.*)\.css\0\2\.(?:less|rtl\.css|s[ac]ss)")
_TEST_WORDS = frozenset(("test", "tests", "should", "benchmark", "bench", "fuzz", "example"))
_TEST_MARK = re.compile(
    "[{}]".format(
        verbatim(
            *("Test", "test", "ParameterizedTest", "RepeatedTest", "Fact", "Theory", "TestCase"),
            *("TestMethod", "DataTestMethod", "Benchmark", "bench", "rstest"),
        )
    )
)


class Judgement(NamedTuple):
    routine: Reason | None  # None if a maintainer would act on the match
    gain: int = 0  # the distinctive tokens that a merge would save, less its costs
    is_plain_copy: bool = False  # whether it is worth acting on by a wide margin


class _Overlap(NamedTuple):
    pieces: list[str]  # the runs of tokens that both have, blinded
    equal: int  # how many tokens those hold
    distinct: int  # those of them that do not repeat an earlier run
    unbroken: int  # those, less the cost of each run
    logic: int
    branches: int
    parameters: int
    cost: int
    text: float  # what their strings share, less what they do not
    smaller: int  # the sizes of the bodies
    larger: int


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
        self._min_tokens, self._least_gain = min_tokens, least_gain
        self._scale = min(1, min_tokens / _USUAL_MIN_TOKENS)
        self._body = lru_cache(_BODIES_CACHED)(body_of)
        self._memo = memo

    def judgement(self, a: ChunkRef, b: ChunkRef) -> Judgement:
        """On two chunks that match."""
        if _is_compiled(a.file.path, b.file.path):
            return Judgement("compiled")
        categories = self._category(a), self._category(b)
        is_markup = not a.file.analysis.is_code or a.language in _HOST_LANGUAGES
        if is_markup and "source" not in categories:
            return Judgement("data")
        if a.hash_level(b) and "block" not in (a.family, b.family):
            is_asked_for = self._min_tokens <= b.size < _USUAL_MIN_TOKENS
            return _whole_copy(b, is_markup=is_markup, is_asked_for=is_asked_for)
        if a.language in _DATA_LANGUAGES:
            return Judgement("data")
        if not any(map(self._is_maintained, (a, b))):
            return Judgement("not-source")
        are_tests = self._holds_test_case(a) and self._holds_test_case(b)
        if are_tests and a.family in ("function", "block"):
            return Judgement("sibling-tests")
        shared = _Overlap(*self._memo(self._overlap, a, b))
        size = shared.larger
        if are_tests and shared.equal - shared.cost < size * _COPIED_SUITE:
            return Judgement("sibling-tests")
        rarity = self._idioms().distinctiveness(shared.pieces)
        weight, risk = _weight(shared.branches), _risk(a, b)
        cost = shared.cost + (_BLOCK_COST if a.family == "block" else 0)
        cost += _NEIGHBOUR_COST if _are_neighbours(a, b) else 0
        net = max(0, shared.unbroken * rarity * weight + shared.text - cost) * risk
        # Flat code may be worth listing, but seldom first.
        gain = round(net * (_MARKUP_WEIGHT if is_markup else weight))
        is_rare = shared.distinct * rarity + min(0, shared.text) >= _EDITED_TOKENS
        if is_rare and shared.logic > _LEAST_LOGIC and a.hash_level(b):
            return Judgement(None, gain, is_plain_copy=True)
        is_edited = is_rare and a.family != "block" and _is_edited_copy(shared)
        has_logic = shared.logic >= _LEAST_LOGIC * self._scale or shared.distinct >= _LARGE
        least = _LEAST_TEST_GAIN if "test" in categories else self._least_gain
        if (is_edited and risk > _TWIN_WEIGHT) or (has_logic and net >= least * self._scale):
            return Judgement(None, gain, is_plain_copy=net >= _PLAIN_GAIN)
        return Judgement(_reason(shared, size, max(a.size, b.size)))

    def _overlap(self, a: ChunkRef, b: ChunkRef) -> _Overlap:
        return _overlap(*sorted(map(self._body, (a, b)), key=lambda x: (len(x.tokens), x.tokens)))

    def is_paste(self, original: ChunkRef, copy: ChunkRef) -> bool:
        """Whether a function is another but for names, one literal and one added statement."""
        if not copy.is_function or self._holds_test_case(copy):
            return False
        if _is_compiled(original.file.path, copy.file.path):
            return False
        if not _adds_one_statement(original, copy):
            return False
        old, new = self._body(original), self._body(copy)
        return len(old.words - new.words) <= 1 and len(old.phrases - new.phrases) <= _PASTE_PHRASES

    def _is_maintained(self, chunk: ChunkRef) -> bool:
        """Examples must stand alone, and nobody edits vendored code or an old migration."""
        return self._category(chunk) in ("source", "test") and chunk.file.language != "markdown"

    def _holds_test_case(self, chunk: ChunkRef) -> bool:
        """Whether it is a test case, lies in one, or is a class or file of them."""
        if self._category(chunk) != "test":
            return False
        inner = () if chunk.is_function else chunk.descendants()
        return any(map(_is_test_case, (chunk, *chunk.ancestors(), *inner)))


def _whole_copy(chunk: ChunkRef, *, is_markup: bool, is_asked_for: bool) -> Judgement:
    """Equal hashes are routine only for a function with next to nothing in its body."""
    if chunk.is_function and chunk.file.analysis.is_code and not is_asked_for:
        header = header_size(chunk)
        body = chunk.span.blinded[header:]
        logic = logic_weight(body)
        only_forwards = len(body) < _SMALL and logic <= _LEAST_LOGIC and not branch_count(body)
        if only_forwards or (len(body) < _LARGE and logic <= 1):
            return Judgement("signature" if header > len(body) else "wrapper")
    branches = branch_count(chunk.span.blinded) if chunk.has_span else 0
    gain = chunk.size * (_MARKUP_WEIGHT if is_markup else _weight(branches) ** 2)
    return Judgement(None, round(gain), is_plain_copy=True)


def _weight(branches: int) -> float:
    return _FLAT_WEIGHT + (1 - _FLAT_WEIGHT) * min(1, branches / _FULL_BRANCHES)


def _are_neighbours(a: ChunkRef, b: ChunkRef) -> bool:
    x, y = a.fragment, b.fragment
    gap = max(x.begin_line, y.begin_line) - min(x.end_line, y.end_line)
    return a.file is b.file and gap < _NEIGHBOUR_LINES


def _risk(a: ChunkRef, b: ChunkRef) -> float:
    """How likely it is that a fix reaches one copy and misses the other.

    Twins such as `rotateLeft` and `rotateRight` are edited as a pair. One name in two files is one
    job done twice.
    """
    first, second = (set(words(c.fragment.symbol)) if c.is_function else set() for c in (a, b))
    if a.file is not b.file:
        is_namesake = first and first == second and is_distinctive(a.fragment.symbol)
        return _SAME_NAME_WEIGHT if is_namesake else 1
    return _TWIN_WEIGHT if len(first - second) == len(second - first) == 1 else 1


def _is_compiled(*paths: str) -> bool:
    """Whether one is a build in `dist/`, or what a compiler wrote beside the other."""
    first, second = sorted(paths)
    return (
        any(map(_BUILD.search, paths)) or _BUILT_BESIDE.fullmatch(f"{first}\0{second}") is not None
    )


def _is_edited_copy(shared: _Overlap) -> bool:
    """A paste with a small edit is worth knowing of, however little a merge would gain."""
    return (
        shared.equal >= shared.smaller * _EDITED_SHARE
        and shared.logic >= _LEAST_LOGIC
        and shared.parameters <= _EDITED_PARAMETERS
    )


def _adds_one_statement(original: ChunkRef, copy: ChunkRef) -> bool:
    """Whether, from its name on, it has the same tokens but for one short stretch in the body."""
    from rapidfuzz.distance import Prefix

    old, new = (chunk.span.blinded[name_position(chunk) :] for chunk in (original, copy))
    header = header_size(original) - name_position(original)
    same = Prefix.similarity(old, new)
    is_short = 0 <= len(new) - len(old) <= _PASTE_ADDITION
    return is_short and same >= header and new.endswith(old[same:])


def _is_test_case(chunk: ChunkRef) -> bool:
    """In test code, a function that a framework calls and no code does, unlike a helper."""
    if not chunk.is_function:
        return False
    name = chunk.fragment.symbol
    if "(" in name or " " in name:  # a callback, such as `it("adds")`
        return True
    parts = words(name)
    if not name.startswith("_") and not _TEST_WORDS.isdisjoint(parts[:1] + parts[-1:]):
        return True
    return _TEST_MARK.search(chunk.span.verbatim, 0, name_position(chunk)) is not None


def _overlap(a: Body, b: Body) -> _Overlap:
    from rapidfuzz.distance import Indel

    blocks = Indel.editops(a.tokens, b.tokens).as_matching_blocks()
    runs = [block for block in blocks if block.size >= _RUN]
    seen: set[tuple[str, ...]] = set()
    distinct = []
    for run in runs:
        tokens, known = a.tokens[run.a : run.a + run.size], len(seen)
        seen.update(zip(*(tokens[n:] for n in range(_RUN)), strict=False))
        distinct.append((len(seen) - known) * run.size // (run.size - _RUN + 1))
    pieces = [a.blinded[run.a : run.a + run.size] for run in runs]
    together = "".join(pieces)
    replaced, unshared = sorted((len(a.words - b.words), len(b.words - a.words)))
    return _Overlap(
        pieces=pieces,
        equal=len(together),
        distinct=sum(distinct),
        unbroken=sum(max(0, size - _RUN_COST) for size in distinct),
        logic=logic_weight(together),
        branches=branch_count(together),
        parameters=replaced,
        cost=_PARAMETER_COST * replaced + _EXTRA_WORD_COST * (unshared - replaced),
        text=_PHRASE_WEIGHT * (len(a.phrases & b.phrases) - len(a.phrases ^ b.phrases)),
        smaller=len(a.tokens),
        larger=len(b.tokens),
    )


def _reason(shared: _Overlap, body: int, whole: int) -> Reason:
    """What chiefly keeps the gain low."""
    if -shared.text > _RUN_COST:
        return "different-text"
    if body * 2 < whole:
        return "signature"
    if body < _LARGE * 2 / 3:
        return "wrapper"
    if shared.logic < _LEAST_LOGIC or shared.distinct * 3 < shared.equal * 2:
        return "table"
    return "skeleton"

"""Finding the copies of an edit's code, however old or reworked.

Three things propose candidates: the matcher, for close copies with any names; the function's own
name; and places where the edit's rarer words are close together. A candidate is a copy if its
code is alike enough, and the same name and neighbours make up for much.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.fuzz import partial_ratio_alignment

from clonegraph._commands.fixes.edits import EditRef
from clonegraph._core.blocks import block_of, chunk_around
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.matcher import Matcher
from clonegraph._match.criteria import Criteria, similarity
from clonegraph._match.fixes.pattern import Pattern, words_of
from clonegraph._match.fixes.plain import Term, plain, plain_range
from clonegraph._match.fixes.verdict import Verdict
from clonegraph._match.fixes.word_index import WordIndex
from clonegraph._match.words import name_similarity, split_words

# The score that a copy needs with nothing else in its favour, if it has so many of the words.
_LEAST_SCORE, _LEAST_STRETCH_SCORE, _ENOUGH_WORDS = 0.65, 0.75, 10
_LEAST_WORDS = 3
# What lowers it.
_FOR_LONG_NAME, _FOR_SHORT_NAME, _FOR_NEIGHBOURS = 0.25, 0.12, 0.2
# A function that the fix's own file has beside the edited one is mostly a sibling and no copy.
_AGAINST_SIBLING = 0.2
# With so much in its favour it is the same function, and is listed even if it was rewritten.
_SAME_FUNCTION, _LEAST_REWRITE_SCORE = 0.35, 0.2
_HIGHEST_NEED = 0.95
_LIKE_NAME = 0.7
_NEIGHBOURS = 3  # functions on either side
_LEAST_WORD_SHARE = 0.2  # for a candidate to be compared at all
_MOST_NAMESAKES = 200  # more are only compared if they share words too
_MOST_GROWTH = 6
_SHORTEST_WINDOW = 48


@dataclass(frozen=True, slots=True)
class Found:
    chunk: ChunkRef
    verdict: Verdict


class CopySearch:
    def __init__(self, corpus: Corpus, edits: Sequence[EditRef]) -> None:
        holders: defaultdict[Analysis, list[File]] = defaultdict(list)
        for file in corpus.files:
            if file.analysis.has_tokens:
                holders[file.analysis].append(file)
        self._holders = list(holders.values())
        self._words = WordIndex([analysis.verbatim() for analysis in holders])
        # For all the edits at once, since a search by name reads every stored chunk.
        names = {name for edit in edits if edit.whole for name in _names(edit)}
        self._named = list(corpus.search(lambda layer: layer.functions_named(names)))
        self._matcher = Matcher(corpus, Criteria(noise_rules=False))

    def copies(self, edit: EditRef) -> list[Found]:
        found = self._functions(edit, edit.whole) if edit.whole else []
        for pattern in edit.stretches:
            for new in self._stretches(edit, pattern):
                if not any(new.chunk.overlaps(old.chunk) for old in found):
                    found.append(new)
        return found

    def _weights(self, edit: EditRef, pattern: Pattern) -> dict[str, float]:
        """Of the tokens before the edit. A patched copy keeps most of those too."""
        tokens = edit.before.file.analysis.tokens
        spellings = set()
        for token in {term.token for term in pattern.before if term.is_word}:
            (text,) = tokens.texts(token, token + 1)
            spellings |= {text, text.replace("'", '"'), text.replace('"', "'")}
        return self._words.weights(spellings)

    def _windows(self, edit: EditRef, pattern: Pattern) -> Iterator[tuple[list[File], int, int]]:
        length = max(_SHORTEST_WINDOW, len(pattern.before))
        for text, first, end in self._words.windows(self._weights(edit, pattern), length):
            yield self._holders[text], first, end

    def _functions(self, edit: EditRef, pattern: Pattern) -> list[Found]:
        sides = edit.before, edit.after
        close = {hit.chunk: None for side in sides for hit in self._matcher.matches(side).hits}
        names = _names(edit)
        others = [function for function in self._named if function.fragment.symbol in names]
        if len(others) <= _MOST_NAMESAKES:
            close |= dict.fromkeys(others)
        for files, first, end in self._windows(edit, pattern):
            for file in files:
                start = chunk_around(file, first, first + 1)
                near = start, *start.ancestors(), *file.chunk(0).chunks_within(first, end)
                others += (chunk for chunk in near if chunk.is_function)
        weights = self._weights(edit, pattern)
        largest = _MOST_GROWTH * max(side.size for side in sides)
        for other in others:
            if other.size <= largest and other not in close:
                shared = weights.keys() & set(other.span.verbatim)
                if sum(map(weights.__getitem__, shared)) >= _LEAST_WORD_SHARE:
                    close[other] = None

        compared: dict[tuple[Analysis, int], tuple[Verdict, int]] = {}  # once for equal files
        found = []
        for function in close:
            if (key := (function.file.analysis, function.ordinal)) not in compared:
                compared[key] = _compare(pattern, plain(function))
            verdict, words = compared[key]
            is_alike = verdict.score >= _LEAST_REWRITE_SCORE
            if is_alike and verdict.score >= _need(_LEAST_SCORE, words, _support(edit, function)):
                found.append(Found(function, verdict))
        # A function around a copy, or inside one, is much like it too.
        kept: defaultdict[File, list[Found]] = defaultdict(list)
        for one in sorted(found, key=lambda one: (-one.verdict.score, one.chunk.position)):
            if not any(one.chunk.overlaps(other.chunk) for other in kept[one.chunk.file]):
                kept[one.chunk.file].append(one)
        return [one for some in kept.values() for one in some]

    def _stretches(self, edit: EditRef, pattern: Pattern) -> Iterator[Found]:
        for files, first, end in self._windows(edit, pattern):
            pending = [plain_range(files[0], first, end)]
            while pending:
                terms = pending.pop()
                if 2 * len(terms) < min(len(pattern.before), len(pattern.after)) or not terms:
                    continue
                low, high = _best_stretch(pattern, terms)
                verdict, words = _compare(pattern, terms[low:high])
                support = _stretch_support(edit, files[0], terms[low:high])
                if verdict.score >= _need(_LEAST_STRETCH_SCORE, words, support):
                    yield from (Found(_chunk_at(file, verdict), verdict) for file in files)
                    pending += terms[:low], terms[high:]


def _names(edit: EditRef) -> set[str]:
    return {edit.before.fragment.symbol, edit.after.fragment.symbol}


def _compare(pattern: Pattern, terms: Sequence[Term]) -> tuple[Verdict, int]:
    """The verdict, and how many of the pattern's words the code has as it stands."""
    return Verdict(pattern, pattern.with_its_names(terms)), len(pattern.words & words_of(terms))


def _need(least: float, words: int, support: float) -> float:
    """Short code is alike by chance, so the fewer words it shares, the closer it must be."""
    if support >= _SAME_FUNCTION:
        return _LEAST_REWRITE_SCORE
    if words < _LEAST_WORDS and support < _FOR_LONG_NAME:
        return float("inf")
    return min(_HIGHEST_NEED, least + (1 - least) * max(0, 1 - words / _ENOUGH_WORDS) - support)


def _for_name(name: str) -> float:
    return _FOR_LONG_NAME if len(split_words(name)) > 1 else _FOR_SHORT_NAME


def _support(edit: EditRef, function: ChunkRef) -> float:
    """What a function's name and neighbours say for its being a copy."""
    own, theirs = edit.before, function.fragment
    is_namesake = theirs.symbol in _names(edit)
    if is_namesake and theirs.parent_symbol == own.fragment.parent_symbol:
        for_name = _for_name(function.qualified_name)
    elif _is_sibling(own, function):
        return -_AGAINST_SIBLING
    elif name_similarity(theirs.symbol, own.fragment.symbol) >= _LIKE_NAME:
        for_name = _for_name(theirs.symbol) / 2
    else:
        return 0
    ours = _neighbours(own, _NEIGHBOURS)
    return for_name + _FOR_NEIGHBOURS * len(ours & _neighbours(function, 3 * _NEIGHBOURS)) / len(
        ours
    )


def _is_sibling(edited: ChunkRef, function: ChunkRef) -> bool:
    """Whether it is more like its namesake in the fix's file than like the edited function."""
    return any(
        similarity(other, function).score > similarity(edited, function).score
        for other in edited.file.functions
        if other.fragment.symbol == function.fragment.symbol and other is not edited
    )


def _neighbours(function: ChunkRef, reach: int) -> set[str]:
    """The names of its file and of the chunks nearest to it."""
    near = function.file.chunks[max(1, function.ordinal - reach) : function.ordinal + reach + 1]
    names = {chunk.fragment.symbol for chunk in near if chunk is not function}
    return names | {function.file.path.rpartition("/")[2]}


def _stretch_support(edit: EditRef, file: File, terms: Sequence[Term]) -> float:
    around = chunk_around(file, terms[len(terms) // 2].token, terms[len(terms) // 2].token + 1)
    if edit.whole:
        # A callback may have become a loop in the function around it.
        if (
            (outer := edit.before.parent)
            and outer.is_function
            and outer.fragment.symbol == around.fragment.symbol
        ):
            return _FOR_LONG_NAME
        return -_AGAINST_SIBLING * _is_sibling(edit.before, around)
    names = {around.fragment.symbol, *words_of(terms)}
    return _for_name(edit.name) * 0.6 if edit.name in names else 0


def _best_stretch(pattern: Pattern, terms: Sequence[Term]) -> tuple[int, int]:
    """The part of some code that is most like either side of the edit."""
    letters = pattern.letters(terms)
    options = []
    for side in (pattern.before, pattern.after):
        if len(side) >= len(terms):
            options.append((0.0, 0, len(terms)))
        elif best := partial_ratio_alignment(pattern.letters(side), letters):
            # Of two that fit, the longer explains more: a side may be part of the other.
            options.append((len(side) * (best.score - 50), best.dest_start, best.dest_end))
    return max(options)[1:]


def _chunk_at(file: File, verdict: Verdict) -> ChunkRef:
    """The whole statements at the edit's hunks."""
    tokens = [term.token for finding in verdict.findings for term in verdict.place(finding)]
    first, end = min(tokens), max(tokens) + 1
    longest = 2 * len(verdict.copy)
    firsts, ends, _ = file.analysis.tokens.statement_columns(first - longest, end)
    statements = list(zip(firsts, ends, strict=True))
    for token in (first, end - 1):
        holding = next(((a, b) for a, b in reversed(statements) if a <= token < b), None)
        if holding and holding[1] - holding[0] <= longest:
            first, end = min(first, holding[0]), max(end, holding[1])
    return block_of(file, first, end)

"""The functions of an edited file, from a parse of little more than the edit.

Of each series of statements that stayed as they were, only the first and the last are parsed:

    def a(): ...        def a(): ...
    def b(): ...                            a gap, which is filled from the earlier analysis
    def c(): ...        def c(): ...
    def edited(): ...   def edited(): ...

Those two show whether the edit changed what the gap is in, by opening a string or a class, say.
"""

import hashlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from clonegraph._analysis.analysis import AnalysisJob, FreshAnalysis, SplicedAnalysis, analyze
from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import Analysis, File
from clonegraph._core.skips import Failure
from clonegraph._core.tokens import FileTokens, family, joined
from clonegraph.model import Fragment, Role, SourceText

_LEAST_GAP_TOKENS = 100  # fewer are quickly parsed, and may be in a callback that is no chunk yet


class _Gap(NamedTuple):
    first: int  # its tokens in the earlier file
    end: int
    start: int  # its bytes in the edited file
    stop: int


class _Shift(NamedTuple):
    tokens: int = 0
    bytes: int = 0
    lines: int = 0
    counted: int = 0  # tokens that are not layout


def spliced(old: File, content: bytes, executor: Executor) -> SplicedAnalysis | None:
    """None if the whole content has to be parsed."""
    if not _is_plain(old.analysis, before := old.read()) or SourceText(content).utf8 != content:
        return None
    if not (gaps := list(_gaps(old.analysis, before, content))):
        return None
    edges = [0, *(edge for gap in gaps for edge in (gap.start, gap.stop)), len(content)]
    parts = [content[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    rest = next(executor.map(analyze, [AnalysisJob(text := b"".join(parts), old.language)]))
    if isinstance(rest, Failure) or not _is_plain(rest, text):
        return None
    offsets = list(accumulate(map(len, parts[:-1])))
    places = [_token_at(rest.tokens, offset) for offset in offsets]
    for gap, place, offset in zip(gaps, places, offsets, strict=True):
        around = _around(rest, place)
        if around is None or rest.tokens.starts[place] != offset:
            return None
        if not around == _around(old.analysis, gap.first) == _around(old.analysis, gap.end):
            return None
    return _filled(rest, old.analysis, gaps, places, content)


def _is_plain(analysis: Analysis, content: bytes) -> bool:
    """Whether a grammar read all of it, and its tokens' offsets are those of its bytes."""
    whole = analysis.fragment(0)
    is_parsed = whole.canonical is not None and not whole.has_errors
    return is_parsed and SourceText(content).utf8 == content


def _gaps(old: Analysis, before: bytes, content: bytes) -> Iterator[_Gap]:
    lines, new_lines = before.splitlines(keepends=True), content.splitlines(keepends=True)
    offsets, new_offsets = (list(accumulate(map(len, it), initial=0)) for it in (lines, new_lines))
    kept = Levenshtein.editops(lines, new_lines).as_matching_blocks()
    kept_starts = [offsets[block.a] for block in kept]
    starts = old.tokens.starts
    series = defaultdict(list)
    for first, end, run in _outside_functions(old):
        if (number := bisect_right(kept_starts, starts[first]) - 1) >= 0:
            block = kept[number]
            if starts[end - 1] < offsets[block.a + block.size]:
                series[run, block.a, new_offsets[block.b] - offsets[block.a]].append(first)
    reached = 0
    for first, end, shift in sorted(
        (it[1], it[-1], key[2]) for key, it in series.items() if it[2:]
    ):
        if first >= reached and end - first >= _LEAST_GAP_TOKENS:
            reached = end
            yield _Gap(first, end, starts[first] + shift, starts[end] + shift)


def _outside_functions(analysis: Analysis) -> list[list[int]]:
    """The first token, end token and run of each statement that is in no function."""
    inside = np.zeros(len(analysis.tokens.roles), bool)
    for fragment in analysis.fragments:
        if family(fragment.kind) == "function":
            inside[fragment.first_token + 1 : fragment.end_token] = True
    statements = _statements(analysis.tokens)
    return list(statements[~inside[statements[:, 0]]].tolist())


def _statements(tokens: FileTokens) -> NDArray[np.int64]:
    return np.array(tokens.statements, np.int64).reshape(-1, 3)


def _token_at(tokens: FileTokens, offset: int) -> int:
    """A layout token has no width, and comes before the one that starts where it does."""
    return max(0, bisect_right(tokens.starts, offset) - 1)


def _around(analysis: Analysis, token: int) -> tuple[Any, ...] | None:
    """What the statement that starts at a token is in. None if none does."""
    firsts, ends, _ = _statements(analysis.tokens).T
    if token not in firsts:
        return None
    chunks = (it for it in analysis.fragments if it.first_token < token < it.end_token)
    depth = np.count_nonzero((firsts < token) & (token < ends))
    return depth, *((it.kind, it.symbol, it.ignored) for it in chunks)


def _filled(
    rest: FreshAnalysis, old: Analysis, gaps: Sequence[_Gap], places: Sequence[int], content: bytes
) -> SplicedAnalysis:
    """`places` are the tokens of `rest` before which the gaps go."""
    shifts = [_Shift()]  # of the tokens of `rest` before the first gap, and after each
    pieces: list[tuple[FileTokens, int, int, int]] = []
    fragments: list[Fragment] = []
    statements = []
    tokens, old_firsts = old.tokens, [fragment.first_token for fragment in old.fragments]
    old_statements, rest_statements = _statements(tokens), _statements(rest.tokens)
    for gap, (reached, place) in zip(gaps, pairwise([0, *places]), strict=True):
        last, start = shifts[-1], tokens.starts[gap.first]
        lines = content.count(b"\n", 0, gap.start) + 1 - bisect_right(tokens.line_starts, start)
        moved = _Shift(place + last.tokens - gap.first, gap.start - start, lines)
        pieces += (rest.tokens, reached, place, last.bytes), (tokens, *gap[:2], moved.bytes)
        inside = slice(*(bisect_left(old_firsts, token) for token in gap[:2]))
        fragments += (_moved(it, moved, moved) for it in old.fragments[inside])
        own = old_statements[slice(*old_statements[:, 0].searchsorted(gap[:2]))]
        # The outermost continue the run that they were taken from, and the others get new numbers.
        run = rest_statements[rest_statements[:, 0].searchsorted(place), 2]
        runs = np.where(own[:, 2] == own[0, 2], run, own[:, 2] + rest_statements[:, 2].max() + 1)
        statements.append(np.column_stack([own[:, :2] + moved.tokens, runs]))
        size = gap.end - gap.first
        shifts.append(
            _Shift(
                last.tokens + size,
                last.bytes + gap.stop - gap.start,
                last.lines + content.count(b"\n", gap.start, gap.stop),
                last.counted + size - tokens.roles.count(Role.LAYOUT, gap.first, gap.end),
            )
        )
    pieces.append((rest.tokens, places[-1], len(rest.tokens.roles), shifts[-1].bytes))

    def shift_of(token: int) -> _Shift:
        return shifts[bisect_right(places, token)]

    for fragment in rest.fragments:
        begin, end = shift_of(fragment.first_token), shift_of(fragment.end_token - 1)
        fragment = _moved(fragment, begin, end)
        if begin is not end:
            exact = hashlib.sha256(content[fragment.begin_byte : fragment.end_byte]).hexdigest()
            fragment = replace(fragment, exact=exact, lexical=exact, canonical=None)
        fragments.append(fragment)
    moved_statements = [
        (first + shift_of(first).tokens, end + shift_of(end - 1).tokens, run)
        for first, end, run in rest_statements.tolist()
    ]
    rows = np.concatenate([np.array(moved_statements), *statements])
    rows = rows[rows[:, 0].argsort(kind="stable")]
    fragments.sort(key=lambda fragment: fragment.first_token)
    whole = joined(pieces, content, array("I", rows.astype(np.uint32).tobytes()))
    return SplicedAnalysis(rest.language, fragments, rest.missing_canonical, True, whole, b"")


def _moved(fragment: Fragment, begin: _Shift, end: _Shift) -> Fragment:
    return replace(
        fragment,
        begin_line=fragment.begin_line + begin.lines,
        end_line=fragment.end_line + end.lines,
        begin_byte=fragment.begin_byte + begin.bytes,
        end_byte=fragment.end_byte + end.bytes,
        first_token=fragment.first_token + begin.tokens,
        end_token=fragment.end_token + end.tokens,
        token_count=fragment.token_count + end.counted - begin.counted,
    )
